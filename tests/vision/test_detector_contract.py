"""What every detector must do. Add an implementation to `BUILDERS`."""

import math
from functools import partial

import numpy as np
import pytest

from deixis_ros.vision.detector import build_detector
from deixis_ros.vision.reading import Doubt
from deixis_ros.vision.settings import CameraSettings, Intrinsics
from deixis_ros.world.scene import Scene

BUILDERS = {
    "built in": build_detector,
    "a user's": partial(build_detector, name="examples.hue_detector:HueDetector"),
}


@pytest.fixture(params=BUILDERS)
def detector(request, bench):
    return BUILDERS[request.param](CameraSettings(lens=Intrinsics.ideal()), bench.layout)


def test_it_gives_the_scene_and_a_pose_for_each_cube(bench, detector):
    reading = detector.read(bench.picture())
    assert (reading.sure, reading.scene, reading.layout) == (True, bench.scene, detector.layout)
    assert tuple(map(len, reading.poses)) == bench.scene.heights
    for slot, stack in enumerate(reading.poses):
        for level, pose in enumerate(stack):
            assert math.dist(pose[:3], bench.layout.cell(slot, level)[:3]) < 0.003


def test_hints_never_overrule_what_is_plain_to_see(bench, detector):
    other = Scene((("red",), (), (), (), (), ()))
    for hints in ({"cubes": other.cubes}, {"gripping": False}, {"expected": [other]}):
        reading = detector.read(bench.picture(), **hints)
        assert reading.scene == bench.scene or not reading.sure
    assert not detector.read(bench.picture(), cubes=other.cubes).sure


def test_an_old_or_blank_picture_gives_a_doubt_with_a_reason(bench, detector):
    old = detector.read(bench.picture(), age_s=5.0)
    blank = detector.read(np.full((480, 640, 3), 128, np.uint8))
    assert (old.doubt, blank.sure) == (Doubt.STALE, False)
    assert old.reason
    assert blank.reason
