"""HTML in which text stays text, for the dashboard and the report."""

from collections.abc import Iterable

from markupsafe import Markup

Html = Markup  # any other string is escaped on its way into a page


def tag(name: str, *children: object, **attributes: str) -> Html:
    """An element. As in CSS, `p.note.bad` is a `p` of the classes `note` and `bad`."""
    element, *classes = name.split(".")
    attributes |= {"class": " ".join(classes)} if classes else {}
    given = joined(Html(' {}="{}"').format(*pair) for pair in attributes.items())
    form = "<{0}{1}>" if element in ("img", "meta") else "<{0}{1}>{2}</{0}>"
    return Html(form).format(element, given, joined(children))


def joined(parts: Iterable[object]) -> Html:
    return Html().join(parts)  # type: ignore[arg-type]


def figures(values: dict[str, object]) -> Html:
    """A row of large values, each above its name."""
    cells = (tag("div", tag("b", value), tag("span", name)) for name, value in values.items())
    return tag("div.figures", *cells)


def belief(text: str) -> Html:
    """What a learner says it has learned. The first line is its gist."""
    gist, _, rest = text.partition("\n")
    lines = rest.strip().splitlines()  # a block each, so that a line that wraps is indented
    return tag("div.belief", tag("b", gist), *(tag("div", line) for line in lines))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def as_clock(seconds: float) -> str:
    """Minutes and seconds, such as `12:05`."""
    return "{}:{:02}".format(*divmod(round(seconds), 60))
