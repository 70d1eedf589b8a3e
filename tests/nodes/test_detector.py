"""The detector node, in this process, over real rclpy."""

import time

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("pybullet")

from deixis_ros.messages.detection import DETECTION, Detection
from deixis_ros.messages.jpeg import to_jpeg
from deixis_ros.messages.standard import FRAME, Frame
from deixis_ros.messages.topics import LOOK, FrameRequest
from deixis_ros.nodes import detector
from deixis_ros.nodes.runtime.lifetime import Ended
from deixis_ros.sim import meddling
from deixis_ros.sim.profile import load_profile
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.vision.detector import build_detector
from deixis_ros.vision.reading import Doubt
from deixis_ros.world.scene import Scene

PROFILE = load_profile("ideal")


@pytest.fixture(scope="module")
def picture():
    with VirtualRig(PROFILE, Scene((("blue",), ("green", "red"), ())), lockstep=True) as rig:
        meddling.nudge(rig, 1, 0.04, 0.0)
        return rig.frame()


@pytest.mark.parametrize(("lockstep", "is_stale"), [(False, True), (True, False)])
def test_a_picture_that_waited_for_the_detector_is_stale(link, picture, lockstep, is_stale):
    def stop(detection):
        answers.append(detection)
        raise Ended

    answers, asked_ns = [], time.time_ns() - 9 * 10**9
    link.listen(DETECTION, stop)
    link.every(0.2, lambda: (ask(FrameRequest(asked_ns)), send(frame)))
    ask, send, frame = link.sender(LOOK), link.sender(FRAME), Frame(asked_ns + 1, to_jpeg(picture))
    with pytest.raises(Ended):
        detector.serve(link, build_detector(PROFILE.camera, PROFILE.layout), lockstep)
    assert (answers[0].id, answers[0].frame) == (asked_ns, frame.id)
    assert (answers[0].doubt == Doubt.STALE.value) == is_stale


def test_every_field_of_a_reading_crosses_the_wire(picture):
    reading = build_detector(PROFILE.camera, PROFILE.layout).read(picture)
    reading = reading._replace(held_pose=PROFILE.layout.shown)
    assert all(reading), "the example must use every field"
    received = DETECTION.decode(DETECTION.encode(Detection.of(1, 2, reading))).reading(
        PROFILE.layout
    )
    assert received._replace(view=None) == reading._replace(view=None)
    point = [(0.2, 0.1, 0.0)]
    assert (received.view.project(point) == reading.view.project(point)).all()
