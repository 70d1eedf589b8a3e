"""Reading a report as its user does."""

import re
from html import unescape

from tests.cli.commands import result_of


def rows_of(folder, *runs):
    """Those of the tables of results, in a report on some runs in `folder`."""
    result_of("report --out", page := folder / "rows.html", *(folder / run for run in runs))
    return rows_in(page.read_text())


def rows_in(page):
    rows = []
    for table in re.findall(r"<table.*?</table>", page, re.DOTALL):
        names, *lines = (
            [in_words(cell) for cell in re.findall(r"<t[hd]\b[^>]*>(.*?)</t[hd]>", line)]
            for line in re.findall(r"<tr>(.*?)</tr>", table)
        )
        rows += [dict(zip(names, line, strict=True)) for line in lines if "runs" in names]
    return rows


def in_words(page):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", page)).split())
