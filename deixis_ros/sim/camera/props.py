"""What the simulated camera sees besides the arm and the cubes: table, mat, clutter, a hand."""

import colorsys
import functools
from collections.abc import Sequence

import cv2
import numpy as np

from deixis_ros.sim.camera.solids import BALL, BOX, CYLINDER, Solid, turned
from deixis_ros.sim.camera.truth import Room
from deixis_ros.vision import mat
from deixis_ros.world.layout import Layout

WALL_X_M = -0.42
TABLE_PX_PER_M, TABLE_PX = 1000, 768  # the texture is mirrored beyond its edges
MAT_PX_PER_M = 4000
PAPER, INK = 240, 28


def surface(points: np.ndarray, room: Room, layout: Layout) -> np.ndarray:
    """The colours of the mat, the table and the wall, seen towards points (h, w, 3) at z = 0."""
    x, y = points[..., 0].astype(np.float32), points[..., 1].astype(np.float32)
    columns, rows = y.clip(-9, 9) * TABLE_PX_PER_M + 400, x.clip(-9, 9) * TABLE_PX_PER_M + 400
    table = _table(room.table, room.table_colour, room.seed)
    picture = cv2.remap(table, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    picture[x < WALL_X_M] = (222, 218, 214)
    on_mat = (x > mat.BACK_M) & (x < mat.FRONT_M) & (np.abs(y) < mat.HALF_WIDTH_M)
    printed = cv2.remap(
        _mat(layout), *_on_sheet(x, y), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    return cv2.copyTo(printed, on_mat.view(np.uint8), picture)


def clutter(room: Room) -> list[Solid]:
    """Mugs, boxes and balls of any colour, behind the mat and clear of the arm's base."""
    random = np.random.default_rng([room.seed, 1])
    things = []
    for _ in range(room.clutter):
        shape = int(random.choice([BALL, BOX, BOX, CYLINDER]))
        half = random.uniform((0.015, 0.015, 0.005), (0.05, 0.06, 0.07))
        half = {BALL: half[[0, 0, 0]], BOX: half, CYLINDER: half[[0, 0, 2]]}[shape]
        x, y = random.uniform(-0.34, -0.07), random.choice([-1, 1]) * random.uniform(0.13, 0.45)
        rgb = colorsys.hsv_to_rgb(*random.uniform((0, 0.1, 60), (1, 0.95, 240)))
        things.append(Solid(shape, (x, y, half[2]), half, rgb, turned(random.uniform(0, np.pi))))
    return things


def hand(
    x: float, y: float, z: float, from_rad: float = 1.3, rgb: Sequence[float] = (224, 172, 140)
) -> list[Solid]:
    """A flat hand with its palm at a point, reaching in from a bearing in the mat frame."""
    axes = turned(from_rad)
    parts = [  # centre and half size; x points up the forearm
        ((0.0, 0.0, 0.0), (0.052, 0.043, 0.017)),
        ((0.17, 0.0, 0.008), (0.16, 0.034, 0.028)),
        ((-0.015, 0.05, -0.008), (0.036, 0.011, 0.011)),
        *(((-0.07 + abs(i) * 0.006, i * 0.019, 0), (0.047, 0.01, 0.01)) for i in np.r_[-1.5:2]),
    ]
    return [Solid(BALL, axes @ centre + (x, y, z), half, rgb, axes) for centre, half in parts]


@functools.lru_cache(maxsize=2)
def _table(kind: str, rgb: tuple[int, int, int], seed: int) -> np.ndarray:
    random = np.random.default_rng([seed, 0])

    def blotches(rows: int, columns: int) -> np.ndarray:
        coarse = random.standard_normal((rows, columns), dtype=np.float32)
        return cv2.resize(coarse, (TABLE_PX, TABLE_PX), interpolation=cv2.INTER_CUBIC)

    rows, columns = np.indices((TABLE_PX, TABLE_PX), dtype=np.float32)
    shade = 0.01 * blotches(12, 12)
    if kind == "wood":
        rings = np.sin(rows / 3.5 + 2.5 * blotches(14, 4))
        shade += 0.03 * rings + 0.025 * blotches(300, 14) + 0.025 * blotches(20, 3)
    elif kind == "cloth":
        check_px = random.uniform(6, 16)
        shade += 0.14 * (np.sign(np.sin(rows / check_px)) + np.sign(np.sin(columns / check_px)))
    elif kind == "stone":
        shade += 0.08 * blotches(30, 30) + 0.1 * blotches(160, 160)
    # Dark grain is also deeper in colour.
    channels = [value * (1 + shade * (1.5 - 0.5 * value / max(*rgb, 1))) for value in rgb[::-1]]
    return cv2.merge(channels).clip(0, 255).astype(np.uint8)


@functools.lru_cache(maxsize=2)
def _mat(layout: Layout) -> np.ndarray:
    width, height = _on_sheet(np.array(mat.FRONT_M), np.array(mat.HALF_WIDTH_M))
    sheet = np.full((int(height) + 1, int(width) + 1), PAPER, np.uint8)
    for corners, grey in mat.patches(layout):
        outline = np.stack(_on_sheet(*corners.T), axis=1)
        outline += 0.5 * np.sign(outline.mean(axis=0) - outline)  # the fill includes its outline
        cv2.fillConvexPoly(sheet, outline.round().astype(np.int32), INK + grey * (PAPER - INK))
    font, pale = cv2.FONT_HERSHEY_SIMPLEX, INK + mat.PALE * (PAPER - INK)
    for text, x, y, height_m in mat.labels(layout):
        scale = height_m * MAT_PX_PER_M / 30
        (across, up), _ = cv2.getTextSize(text, font, scale, 2)
        column, row = _on_sheet(np.array(x), np.array(y))
        cv2.putText(
            sheet, text, (int(column - across / 2), int(row + up / 2)), font, scale, pale, 2
        )
    return cv2.cvtColor(cv2.GaussianBlur(sheet, (0, 0), 1.0), cv2.COLOR_GRAY2BGR)


def _on_sheet(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Column and row in the picture of the mat."""
    return (y + mat.HALF_WIDTH_M) * MAT_PX_PER_M - 0.5, (x - mat.BACK_M) * MAT_PX_PER_M - 0.5
