"""The detector seam: whatever turns pictures into readings, and the one place that builds it."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from deixis_ros.vision.reader import SceneReader
from deixis_ros.vision.reading import Reading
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


def build_detector(settings: CameraSettings, layout: Layout) -> Detector:
    return SceneReader(settings, layout)
