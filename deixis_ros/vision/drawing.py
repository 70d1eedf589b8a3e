"""Drawing what was seen, and where the learner looks, onto a picture."""

from collections.abc import Iterable, Mapping

import cv2
import numpy as np

from deixis_ros.vision import poses
from deixis_ros.vision.camera_pose import CameraPose
from deixis_ros.vision.reading import Reading
from deixis_ros.world.layout import Layout
from deixis_ros.world.palette import STANDARD

MARKER_INKS = ((255, 255, 255), (255, 130, 255), (255, 255, 90))
DARK, PLAIN, WARNING = (35, 30, 30), (255, 255, 255), (70, 190, 255)
FONT = cv2.FONT_HERSHEY_SIMPLEX


def annotate(
    image: np.ndarray,
    reading: Reading,
    markers: Mapping[str, tuple[int | None, int]] | None = None,
) -> np.ndarray:
    """A copy with the cubes outlined, a caption, and named markers at (slot, level).

    Slot None is the hand, and level -1 is the table.
    """
    view, layout = reading.view, reading.layout
    if view is None:
        return caption(image.copy(), str(reading), WARNING)
    cubes = [(name, poses.outline(view, np.array(at), layout.cube_m)) for name, at in reading.cubes]
    picture, labels = outlined(image, cubes), []
    for index, (name, (slot, level)) in enumerate((markers or {}).items()):
        x, y, z, _ = layout.shown if slot is None else layout.cell(slot, level)
        centre, side = view.project([(x, y, max(z, 0)), (x, y + layout.cube_m, max(z, 0))])
        radius = float(np.linalg.norm(side - centre)) * (0.85 + 0.17 * index)
        ink = MARKER_INKS[index % len(MARKER_INKS)]
        ring = cv2.ellipse2Poly((0, 0), (1000, 1000), 0, 0, 360, 10)
        _stroke(picture, centre + np.array(ring) * radius / 1000, ink, 2)
        labels.append((name, centre + radius * np.array([0.9, 0.75 * index - 0.6]), ink))
    for label in labels:  # last, so that no ring runs through one
        _label(picture, *label)
    return caption(picture, str(reading), PLAIN if reading.sure else WARNING)


def with_cells(image: np.ndarray, view: CameraPose, layout: Layout) -> np.ndarray:
    """A copy that outlines the lowest and highest cell of each slot, and the held cube."""
    levels = 0, layout.height - 1
    cells = [layout.cell(slot, level) for slot in range(layout.slots) for level in levels]
    picture = image.copy()
    for cell in [*cells, layout.shown]:
        _stroke(picture, poses.outline(view, np.array(cell), layout.cube_m), PLAIN, 1)
    return picture


def outlined(image: np.ndarray, cubes: Iterable[tuple[str, np.ndarray]]) -> np.ndarray:
    """A copy with a line around each (colour, polygon). Later ones hide earlier ones."""
    picture = image.copy()
    for colour, polygon in cubes:
        inside = cv2.fillPoly(np.zeros_like(image[..., 0]), [polygon.round().astype(np.int32)], 1)
        cv2.copyTo(image, inside, picture)
        _stroke(picture, polygon, _ink(colour), 1)
    return picture


def caption(picture: np.ndarray, text: str, ink: tuple[int, ...] = PLAIN) -> np.ndarray:
    """Write one line along the bottom, in place."""
    scale, (height, width) = _scale(picture), picture.shape[:2]
    picture[-round(26 * scale) :] //= 4
    size = 0.5 * scale
    while size > 0.2 and cv2.getTextSize(text, FONT, size, round(scale))[0][0] > 0.97 * width:
        size *= 0.95
    place = round(8 * scale), height - round(8 * scale)
    return cv2.putText(picture, text, place, FONT, size, ink, round(scale), cv2.LINE_AA)


def _ink(colour: str) -> tuple[int, ...]:
    """BGR, paler than the cube so that an outline shows on it."""
    rgb = STANDARD.rgb(colour)
    return tuple(round(110 + 145 * part / max(*rgb, 1)) for part in rgb[::-1])


def _stroke(picture: np.ndarray, polygon: np.ndarray, ink: tuple[int, ...], width: int) -> None:
    points, width = [(polygon * 16).round().astype(np.int32)], round(width * _scale(picture))
    for colour, thickness in ((DARK, width + 1), (ink, width)):
        cv2.polylines(picture, points, True, colour, thickness, cv2.LINE_AA, shift=4)


def _label(picture: np.ndarray, text: str, at: np.ndarray, ink: tuple[int, ...]) -> None:
    scale, (x, y) = _scale(picture), at.round().astype(int).tolist()
    (width, height), drop = cv2.getTextSize(text, FONT, 0.42 * scale, round(scale))
    cv2.rectangle(picture, (x - 3, y - height - 2), (x + width + 3, y + drop), DARK, cv2.FILLED)
    cv2.putText(picture, text, (x, y), FONT, 0.42 * scale, ink, round(scale), cv2.LINE_AA)


def _scale(picture: np.ndarray) -> float:
    return max(min(picture.shape[:2]) / 480, 0.75)
