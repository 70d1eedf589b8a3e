"""Everything that can be told from one photograph, with or without the mat."""

from typing import NamedTuple

import cv2
import numpy as np

from deixis_ros.vision import poses
from deixis_ros.vision.colours import ColourModel
from deixis_ros.vision.columns import judge_by_features
from deixis_ros.vision.detector import build_detector
from deixis_ros.vision.photographs import OVERLAP, Found, find_cubes, shared
from deixis_ros.vision.reading import Doubt, Reading
from deixis_ros.vision.settings import CameraSettings
from deixis_ros.world.layout import Layout

LONG_SIDE_PX = 1920


class PhotoReading(NamedTuple):
    cubes: list[Found]  # far ones first
    reading: Reading | None  # if the mat is in view


def detect(image: np.ndarray, settings: CameraSettings, layout: Layout) -> PhotoReading:
    """On the mat, cubes are read as in a run. Anywhere else they are found by their looks alone."""
    scale = min(LONG_SIDE_PX / max(image.shape[:2]), 1.0)
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    reading = build_detector(settings, layout).read(small)
    by_looks = find_cubes(image, ColourModel(settings), judge_by_features)
    if reading.view is None or reading.doubt is Doubt.NO_MAT:
        return PhotoReading(by_looks, None)
    read = [
        Found(
            colour, (poses.outline(reading.view, np.array(at), layout.cube_m) + 0.5) / scale - 0.5
        )
        for colour, at in reading.cubes
    ]
    others = [
        cube
        for cube in by_looks
        if all(shared(known.outline, cube.outline) < OVERLAP for known in read)
        and _cube_sized(cube, scale, reading)
    ]
    return PhotoReading([*others, *read], reading)


def _cube_sized(cube: Found, scale: float, reading: Reading) -> bool:
    """Whether a thing on the table would be in front of the arm, and as large as a cube."""
    assert reading.view is not None
    size_m = reading.layout.cube_m
    centre = reading.view.on_plane(np.multiply(cube.centre, scale), size_m / 2)
    expected = cv2.contourArea(poses.outline(reading.view, np.r_[centre, 0.0], size_m))
    return (
        centre[0] > 0 and 0.6 * expected < cv2.contourArea(cube.outline) * scale**2 < 1.6 * expected
    )
