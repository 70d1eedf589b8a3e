"""What is printed on the mat: one drawing for the PDF, the simulator and finding the camera.

Points are (x, y) in metres in the mat frame of `world.layout`. The sheet is an A3 whose back edge
runs under the toes of the arm's base. All but the markers is pale, so that it passes for paper.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from deixis_ros.world.layout import Layout

BACK_M, FRONT_M, HALF_WIDTH_M = 0.008, 0.305, 0.210
BASE_FRONT_M, BASE_HALF_WIDTH_M = 0.026, 0.0555  # of an SO-101
RULER_X_M, RULER_LENGTH_M = 0.290, 0.100

DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
MARKER_M = 0.040
# No stack hides the front row, and the one in the middle shows between the two middle slots.
MARKER_CENTRES = {
    20: (0.276, -0.178),
    21: (0.276, -0.105),
    22: (0.276, 0.105),
    23: (0.276, 0.178),
    24: (0.110, 0.0),
    25: (0.070, -0.178),
    26: (0.070, 0.178),
}

BLACK, PALE, WHITE = 0.0, 0.68, 1.0
LINE_M = 0.0006
_SQUARE = np.array([(-0.5, -0.5), (-0.5, 0.5), (0.5, 0.5), (0.5, -0.5)])  # clockwise from top left


class MatPolygon(NamedTuple):
    """A convex polygon filled with a grey. Later patches cover earlier ones."""

    corners: np.ndarray
    grey: float


class Label(NamedTuple):
    """Pale text that is centred on a point and reads from the camera's side."""

    text: str
    x: float
    y: float
    height_m: float


def square(x: float, y: float, side_m: float, yaw: float = 0.0) -> np.ndarray:
    """The four corners of a square, in ArUco's order as the camera sees them."""
    cos, sin = np.cos(yaw), np.sin(yaw)
    return side_m * _SQUARE @ np.array([(cos, sin), (-sin, cos)]) + (x, y)


def marker_corners(marker: int) -> np.ndarray:
    """A marker's corners as (x, y, 0)."""
    return np.pad(square(*MARKER_CENTRES[marker], MARKER_M), ((0, 0), (0, 1)))


def marker_patches(marker: int, x: float, y: float, side_m: float) -> Iterator[MatPolygon]:
    yield MatPolygon(square(x, y, side_m), BLACK)
    cell_m = side_m / 6
    for row, column in np.argwhere(cv2.aruco.generateImageMarker(DICTIONARY, marker, 6)):
        centre = x + (row - 2.5) * cell_m, y + (column - 2.5) * cell_m
        yield MatPolygon(square(*centre, cell_m * 1.002), WHITE)  # overlapping leaves no seam


def patches(layout: Layout) -> Iterator[MatPolygon]:
    for slot in range(layout.slots):
        x, y, _, yaw = layout.cell(slot, 0)
        yield MatPolygon(square(x, y, layout.cube_m + 2 * LINE_M, yaw), PALE)
        yield MatPolygon(square(x, y, layout.cube_m, yaw), WHITE)
    for marker, (x, y) in MARKER_CENTRES.items():
        yield from marker_patches(marker, x, y, MARKER_M)

    yield _line(BASE_FRONT_M, -BASE_HALF_WIDTH_M, BASE_FRONT_M, BASE_HALF_WIDTH_M)
    for y in (-BASE_HALF_WIDTH_M, 0.0, BASE_HALF_WIDTH_M):
        yield _line(BACK_M, y, BASE_FRONT_M, y)

    yield _line(RULER_X_M, -RULER_LENGTH_M / 2, RULER_X_M, RULER_LENGTH_M / 2)
    for tick, y in enumerate(np.linspace(-RULER_LENGTH_M / 2, RULER_LENGTH_M / 2, 11)):
        yield _line(RULER_X_M - (0.002 if tick % 5 else 0.004), y, RULER_X_M, y)


def labels(layout: Layout) -> Iterator[Label]:
    for slot in range(layout.slots):
        x, y, _, _ = layout.cell(slot, 0)
        yield Label(str(slot), x + 0.7 * layout.cube_m + 0.008, y, 0.007)
    yield Label("front edge of the arm's base", BASE_FRONT_M + 0.006, 0.0, 0.004)
    ruler = f"{RULER_LENGTH_M * 1000:g} mm  -  deixis mat for {layout.cube_mm:g} mm cubes"
    yield Label(ruler, RULER_X_M + 0.006, 0.0, 0.004)


def _line(back: float, left: float, front: float, right: float) -> MatPolygon:
    size = (front - back + LINE_M, right - left + LINE_M)
    return MatPolygon(_SQUARE * size + ((back + front) / 2, (left + right) / 2), PALE)
