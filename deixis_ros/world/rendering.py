"""A world as a grid of tiles, and that grid as text or as a picture."""

import textwrap
from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import Record
from deixis_ros.world.actions import FOCUS, MARKER, NAMED, UNDER_HAND
from deixis_ros.world.cells import AIR, HAND, TABLE
from deixis_ros.world.maze import CELLS, PLAN
from deixis_ros.world.palette import Palette, Rgb
from deixis_ros.world.senses import PROPOSITIONAL, SCENE, TWO_MARKER
from deixis_ros.world.state import colours_of

Place = tuple[int, int]  # row from the top, column from the left

TILE_PX, LINE_PX, CAPTION_LINES, MIN_TILES_WIDE = 48, 16, 6, 8
PAPER, INK, WHITE = (248, 247, 243), (25, 25, 25), (255, 255, 255)
TILE_CHARACTERS = 5
DARK_LUMA, PALE_LUMA = 70, 210  # beyond these, ink or paper would not show against a tile


class Tile(NamedTuple):
    letters: str
    rgb: Rgb

    @property
    def luma(self) -> float:
        return float(np.dot(self.rgb, (0.299, 0.587, 0.114)))


SAND, SLATE = (176, 158, 132), (110, 114, 122)
TABLE_TILE, HAND_TILE = Tile("=", SAND), Tile("v", SLATE)
FLOOR_TILE, MAZE_TILES = (
    Tile(".", SAND),
    {"#": Tile("#", SLATE), CELLS[-1]: Tile("G", (62, 165, 90))},
)


class Sketch(NamedTuple):
    """Of the two marks, the first is drawn square and the second round."""

    rows: int
    columns: int
    tiles: dict[Place, Tile]
    labels: dict[Place, str]
    marks: dict[str, Place]


def sketch_table(state: Record, palette: Palette) -> Sketch:
    """From the side. The hand and what it holds hover over the slot where it last was."""
    slots, height, markers = int(state["slots"]), int(state["height"]), state["markers"].tolist()
    under_hand = markers[UNDER_HAND][0] - 1

    def place(column: int, level: int) -> Place:
        return (level, under_hand) if column == HAND else (height + 2 - level, column - 1)

    cells = np.ndenumerate(state["cells"][: slots + 1])
    colours, kinds = colours_of(state), {TABLE: TABLE_TILE}
    for code, name in enumerate(colours, start=1):
        kinds[code] = Tile(_initials(name, colours), palette.rgb(name))
    tiles = {place(*at): kinds[cell] for at, cell in cells if cell != AIR}
    tiles[place(HAND, 0)] = HAND_TILE
    named = markers[NAMED : state["marker_count"]]
    labels = {place(*at): str(name) for name, at in enumerate(named)}
    names = ("action", "attention") if state["view_kind"] == TWO_MARKER else ("focus", "marker")
    marks = {names[0]: place(*markers[FOCUS]), names[1]: place(*markers[MARKER])}
    is_deictic = state["view_kind"] not in (PROPOSITIONAL, SCENE)
    return Sketch(height + 3, slots, tiles, labels, marks if is_deictic else {})


def _initials(name: str, names: tuple[str, ...]) -> str:
    """As many of its letters as tell a name from the others, such as Blu and Bla."""
    letters = 1
    while letters < len(name) and sum(each.startswith(name[:letters]) for each in names) > 1:
        letters += 1
    return name[:letters].capitalize()


def sketch_maze(state: int) -> Sketch:
    """From above, north at the top."""
    plan = {(y, x): cell for y, row in enumerate(PLAN) for x, cell in enumerate(row)}
    tiles = {at: MAZE_TILES.get(cell, FLOOR_TILE) for at, cell in plan.items()}
    labels = {at: cell for at, cell in plan.items() if cell in CELLS}
    agent = next(at for at, cell in plan.items() if cell == CELLS[state])
    return Sketch(len(PLAN), len(PLAN[0]), tiles, labels, {"agent": agent})


def as_text(sketch: Sketch, caption: str) -> str:
    words = {at: tile.letters + sketch.labels.get(at, "") for at, tile in sketch.tiles.items()}
    legend = []
    for (name, at), brackets in zip(sketch.marks.items(), ("[{}]", "({})"), strict=False):
        words[at] = brackets.format(words[at])
        legend.append(brackets.format(name))
    width = max(TILE_CHARACTERS, *map(len, words.values()))
    rows = [
        "".join(words.get((y, x), "").center(width) for x in range(sketch.columns))
        for y in range(sketch.rows)
    ]
    return "\n".join([*map(str.rstrip, rows), " ".join(legend), caption, ""])


def as_picture(sketch: Sketch, caption: str) -> np.ndarray:
    """RGB. Its sides are multiples of 16, as video encoders like them."""
    from PIL import Image, ImageDraw, ImageFont

    width = TILE_PX * max(sketch.columns + 1, MIN_TILES_WIDE)
    left, bottom = (width - TILE_PX * sketch.columns) // 2, LINE_PX + TILE_PX * sketch.rows
    image = Image.new("RGB", (width, bottom + LINE_PX * (CAPTION_LINES + 3)), PAPER)
    pen, small, large = (
        ImageDraw.Draw(image),
        ImageFont.load_default(13),
        ImageFont.load_default(20),
    )

    def box(at: Place, inset: int) -> tuple[int, int, int, int]:
        x, y = left + TILE_PX * at[1], LINE_PX + TILE_PX * at[0]
        return x + inset, y + inset, x + TILE_PX - 1 - inset, y + TILE_PX - 1 - inset

    for at, tile in sketch.tiles.items():
        x0, y0, x1, y1 = box(at, 1)
        if tile is HAND_TILE:
            pen.rectangle((x0 + 17, y0 - LINE_PX - 1, x1 - 17, y1), tile.rgb)
            fingers = [(x0 - 3, y1 + 22), (x0 - 3, y1 - 3), (x1 + 3, y1 - 3), (x1 + 3, y1 + 22)]
            pen.line(fingers, tile.rgb, width=7, joint="curve")
        else:
            is_pale = tile.luma > PALE_LUMA
            label, ink = sketch.labels.get(at, ""), INK if is_pale else WHITE
            pen.rounded_rectangle((x0, y0, x1, y1), 4, tile.rgb, SLATE if is_pale else None)
            pen.text(((x0 + x1) / 2, (y0 + y1) / 2), label, ink, large, "mm")
    shapes = zip(sketch.marks.items(), (pen.rectangle, pen.ellipse), strict=False)
    for n, ((name, at), outline) in enumerate(shapes):
        ink = WHITE if sketch.tiles[at].luma < DARK_LUMA else INK
        outline(box(at, 5 + 7 * n), outline=ink, width=3)
        x, y = 12 + 100 * n, bottom + 12
        outline((x, y, x + 13, y + 13), outline=INK, width=2)
        pen.text((x + 20, y + 7), name, INK, small, "lm")
    lines = textwrap.wrap(caption, width // 7, max_lines=CAPTION_LINES, placeholder=" ...")
    pen.multiline_text((12, bottom + 2 * LINE_PX + 2), "\n".join(lines), INK, small, spacing=3)
    return np.array(image)
