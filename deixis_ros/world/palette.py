"""The cubes' colours: their names, and the RGB that each is drawn and simulated in."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator, Field

from deixis_ros.world.scene import COLOURS

MAX_COLOURS = 8
MAX_NAME_BYTES = 24
NAME = re.compile(r"[^\W\d_][\w-]*")
RESERVED = ("any", "table", "nothing", "holding", "none")  # words of goals, scenes and percepts

Channel = Annotated[int, Field(ge=0, le=255)]


def _three_values(typed: object) -> object:
    if not (isinstance(typed, list | tuple) and len(typed) == 3):
        raise ValueError("expected [R, G, B], each from 0 to 255")
    return typed


Rgb = Annotated[tuple[Channel, Channel, Channel], BeforeValidator(_three_values)]

# Painted toy cubes, which are less saturated than the CSS colours of these names.
TOY_RGB = {
    "red": (200, 40, 45),
    "green": (45, 160, 80),
    "blue": (40, 100, 200),
    "yellow": (235, 205, 45),
    "wood": (200, 160, 110),
}
GREY = (128, 128, 128)


def colour_name(typed: object) -> str:
    """A colour's name in lower case. Raises ValueError for anything but one short word."""
    if typed is None or isinstance(typed, list | tuple | dict):
        raise ValueError("the colour is missing" if typed is None else "expected a single colour")
    name = typed.strip().lower() if isinstance(typed, str) else ""
    if not NAME.fullmatch(name) or len(name.encode()) > MAX_NAME_BYTES or name in RESERVED:
        raise ValueError(
            f"{typed!r} is no colour name; allowed: one word of up to {MAX_NAME_BYTES} letters, "
            f"such as red or light-blue, but not {', '.join(RESERVED)}"
        )
    return name


ColourName = Annotated[str, BeforeValidator(colour_name)]


def named_rgb(name: str) -> Rgb | None:
    """The usual RGB of a toy colour or a CSS colour. `light-blue` is CSS's `lightblue`."""
    if name in TOY_RGB:
        return TOY_RGB[name]
    from PIL import ImageColor

    css_name = re.sub("[-_]", "", name)
    return ImageColor.getrgb(css_name)[:3] if css_name in ImageColor.colormap else None


def is_light(rgb: Sequence[int]) -> bool:
    """Whether black text reads better on this colour than white."""
    return 0.3 * rgb[0] + 0.59 * rgb[1] + 0.11 * rgb[2] > 140


class Palette(NamedTuple):
    names: tuple[str, ...]
    rgbs: tuple[Rgb, ...]

    @staticmethod
    def of(names: Iterable[str], given: Mapping[str, Rgb] | None = None) -> "Palette":
        """`given` overrides the usual RGB of a name."""
        names, given = tuple(names), given or {}
        return Palette(names, tuple(given.get(name) or named_rgb(name) or GREY for name in names))

    def rgb(self, name: str) -> Rgb:
        """Also for a stray cube, whose colour the palette may lack."""
        return self.rgbs[self.names.index(name)] if name in self.names else named_rgb(name) or GREY


STANDARD = Palette.of(COLOURS)


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    """Each name once: the standard colours first, then the others alphabetically."""
    names = set(names)
    return (*(name for name in COLOURS if name in names), *sorted(names - set(COLOURS)))
