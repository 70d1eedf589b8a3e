"""What commands print: results on standard output, everything else on standard error."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import click

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the result as one JSON object."
)


def print_result(result: Mapping[str, Any], in_words: str, as_json: bool) -> None:
    """With `--json` the words go to standard error, and the result alone to standard output."""
    click.echo(in_words, err=as_json)
    if as_json:
        click.echo(json.dumps(result, default=str))


def say(line: str) -> None:
    click.echo(line, err=True)


def warn(problem: str) -> None:
    say(f"Warning: {problem}")


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done, 0 to 1. Draws on a terminal only."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        job = bar.add_task(title, total=1.0)
        yield lambda share: bar.update(job, completed=share)


def as_table(rows: Sequence[Mapping[str, Any]]) -> str:
    """Rows as an aligned Markdown table, with a column for every key that any of them has."""
    keys = list(dict.fromkeys(key for row in rows for key in row))
    lines = [[key.replace("_", " ") for key in keys]]
    lines += [[_as_cell(row.get(key)) for key in keys] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _as_cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "NO"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return "" if value is None else str(value)
