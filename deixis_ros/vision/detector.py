"""The detector seam: whatever turns pictures into readings, and the one place that builds it."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from deixis_ros.errors import InputError
from deixis_ros.plugins import load_class
from deixis_ros.vision.measured import reading_of
from deixis_ros.vision.reader import OLDEST_S, SceneReader
from deixis_ros.vision.reading import Doubt, Reading
from deixis_ros.vision.settings import CameraSettings
from deixis_ros.world.layout import Layout
from deixis_ros.world.scene import Scene


class Detector(Protocol):
    """Reads one camera's pictures, in order. It knows the mat, and no task."""

    layout: Layout

    def read(
        self,
        image: np.ndarray,
        *,
        age_s: float = 0.0,
        cubes: Sequence[str] | None = None,
        gripping: bool | None = None,
        expected: Sequence[Scene] = (),
    ) -> Reading:
        """Read a BGR picture of the arm at rest, captured `age_s` ago.

        A picture that cannot be read gives a doubt, never an error. The hints are optional and
        never overrule what is plain to see: `cubes` are the colours in play, `gripping` is what
        the jaw feels, and `expected` holds the last sure scene of the whole mat and the scene
        after each move since.
        """


class UsersDetector:
    """A user's class, whose `detect(image)` gives the colour and pose of each cube."""

    def __init__(self, name: str, settings: CameraSettings, layout: Layout) -> None:
        self.layout, self._finder = layout, users_class(name)(settings, layout)

    def read(
        self,
        image: np.ndarray,
        *,
        age_s: float = 0.0,
        cubes: Sequence[str] | None = None,
        gripping: bool | None = None,
        expected: Sequence[Scene] = (),
    ) -> Reading:
        if (measured := self._finder.detect(image)) is None:
            return reading_of([], self.layout).doubting(
                Doubt.NO_MAT, "the detector cannot see the mat"
            )
        reading = reading_of(measured, self.layout, cubes, gripping)
        is_stale = age_s > OLDEST_S
        return (
            reading.doubting(Doubt.STALE, f"the picture is {age_s:.0f} s old")
            if is_stale
            else reading
        )


def users_class(name: str) -> Any:
    found = load_class(name, "detector")
    if not callable(getattr(found, "detect", None)):
        raise InputError(f"detector {name}: it has no method detect(image)")
    return found


def build_detector(settings: CameraSettings, layout: Layout, name: str | None = None) -> Detector:
    """`name` is that of a user's class, as `module:Class`."""
    return UsersDetector(name, settings, layout) if name else SceneReader(settings, layout)
