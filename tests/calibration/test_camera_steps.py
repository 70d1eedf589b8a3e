"""The camera's and the cubes' steps of the set-up, on pictures of the simulated rig."""

import time

import cv2
import numpy as np
import pytest

from deixis_ros.calibration.camera import check_view, measure_lag
from deixis_ros.calibration.colours import calibrate_colours
from deixis_ros.errors import DeixisError
from deixis_ros.sim.camera.solids import BALL, BOX, Solid, turned
from deixis_ros.sim.camera.truth import CameraTruth
from deixis_ros.sim.camera.webcam import SimCamera
from deixis_ros.vision.colour_calibration import sample_scene
from deixis_ros.vision.detector import build_detector
from deixis_ros.vision.pictures import read_picture
from deixis_ros.vision.settings import CameraSettings, Intrinsics
from deixis_ros.vision.sources.capture import lock_focus
from deixis_ros.world.layout import Layout
from deixis_ros.world.palette import STANDARD, Palette
from deixis_ros.world.scene import Scene

LAYOUT, SETTINGS = Layout(), CameraSettings(lens=Intrinsics.ideal())
EIGHT = ("red", "green", "blue", "yellow", "orange", "purple", "pink", "wood")


def picture_of(scene, camera, palette=STANDARD):
    cubes = [
        Solid(BOX, cell[:3], (0.0125,) * 3, palette.rgb(name), turned(cell.yaw))
        for slot, stack in enumerate(scene.stacks)
        for level, name in enumerate(stack)
        for cell in [LAYOUT.cell(slot, level)]
    ]
    return camera.render(cubes)


class Obliging:
    def __init__(self):
        self.asked = []

    def ask(self, step, words, **details):
        self.asked.append(words)
        return True


def calibrate(names, laid=None, palette=STANDARD, spoil=lambda image: image):
    camera, scene = SimCamera(CameraTruth(), LAYOUT), sample_scene(laid or names, LAYOUT)

    def picture():
        return np.ascontiguousarray(spoil(picture_of(scene, camera, palette)))

    return calibrate_colours(picture, Obliging(), SETTINGS, LAYOUT, names, lambda _: None)


def test_eight_colours_with_a_dull_green_and_wood_are_measured_and_then_read():
    palette = Palette.of(EIGHT, {"green": (80, 120, 88)})
    detector = build_detector(calibrate(EIGHT, palette=palette), LAYOUT)
    scene = Scene(
        (
            ("green",),
            ("wood", "orange", "yellow"),
            (),
            ("pink", "red"),
            ("purple", "blue"),
            ("wood", "wood"),
        )
    )
    reading = detector.read(picture_of(scene, SimCamera(CameraTruth(), LAYOUT), palette))
    assert (reading.reason, reading.scene) == ("", scene)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ({"spoil": lambda image: image[..., ::-1]}, "swaps these channels"),
        ({"laid": ("red", "green", "blue")}, "slot 3 should hold yellow, but shows 0 cubes"),
        ({"laid": ("red", "yellow", "blue", "green")}, "does not look|each other's place"),
        (
            {"palette": Palette.of(EIGHT, {"yellow": (205, 150, 50), "red": (205, 140, 50)})},
            "red and yellow look too alike",
        ),
    ],
)
def test_wrong_cubes_are_named(mistake, words):
    with pytest.raises(DeixisError, match=words):
        calibrate(STANDARD.names, **mistake)


@pytest.mark.parametrize(
    ("truth", "words"),
    [
        ({}, ""),
        ({"position_m": (0.3, 0.0, 0.75), "aim_m": (0.24, 0.0, 0.0)}, "move it lower"),
        ({"position_m": (0.62, 0.4, 0.35)}, "move it to your left"),
        ({"position_m": (0.62, -0.4, 0.35)}, "move it to your right"),
        ({"position_m": (0.68, 0.0, 0.13), "aim_m": (0.24, 0.0, 0.09)}, "raise it"),
        ({"aim_m": (0.24, 0.0, 0.0)}, "aim higher"),
        ({"aim_m": (0.24, 0.12, 0.12)}, "turn the camera to its left"),
    ],
)
def test_the_view_is_shown_with_the_way_to_move_the_camera(truth, words):
    image = SimCamera(CameraTruth(**truth), LAYOUT).render([])
    fault, path = check_view(image, Intrinsics.ideal(), LAYOUT)
    assert (words in fault, bool(fault)) == (True, bool(words)), fault
    assert read_picture(path).shape == image.shape


@pytest.mark.parametrize("lag_s", [0.0, 1.0])
def test_the_lag_of_a_stream_is_measured(lag_s, monkeypatch):
    """On a clock that only pictures, moves and sleep advance."""
    camera, now_s = SimCamera(CameraTruth(noise=5), LAYOUT), [0.0]

    def sleep(seconds):
        now_s[0] += seconds

    def picture():
        sleep(0.1)
        height_m = 0.05 + 0.04 * np.clip(now_s[0] - lag_s - 0.1, 0, 4)
        return camera.render([Solid(BALL, (0.2, 0.0, height_m), (0.03,) * 3, (40, 40, 40))])

    monkeypatch.setattr(time, "monotonic", lambda: now_s[0])
    monkeypatch.setattr(time, "sleep", sleep)
    wait_s = measure_lag(picture, lambda: sleep(4.0))
    assert lag_s <= wait_s <= 1.5 * lag_s
    assert measure_lag(picture, lambda: None) is None


class Autofocus:
    """The controls of a device whose focus hunts for thirty frames, and comes to rest at 35."""

    def __init__(self):
        self.controls, self.frames = {cv2.CAP_PROP_FOCUS: 215}, 0

    def set(self, control, value):
        self.controls[control] = value
        return True

    def get(self, control):
        return self.controls[control]

    def grab(self):
        if self.controls[cv2.CAP_PROP_AUTOFOCUS]:
            self.controls[cv2.CAP_PROP_FOCUS] = max(self.controls[cv2.CAP_PROP_FOCUS] - 6, 35)
        self.frames += 1
        return True


@pytest.mark.parametrize(("stored", "locked"), [(None, 35), (60, 60)])
def test_focus_settles_before_it_is_locked_unless_one_is_stored(stored, locked):
    assert lock_focus(device := Autofocus(), stored) == locked
    assert device.controls == {cv2.CAP_PROP_AUTOFOCUS: 0, cv2.CAP_PROP_FOCUS: locked}
    assert bool(device.frames) == (stored is None)
