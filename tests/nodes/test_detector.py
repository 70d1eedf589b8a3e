"""The detector node, in this process, over real rclpy."""

import time

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

pytest.importorskip("rclpy")
pytest.importorskip("pybullet")

from deixis_ros.errors import DeixisError
from deixis_ros.messages.codec import DEFINITIONS
from deixis_ros.messages.detection import CAMERA_INFO, DETECTION, Detection, transforms
from deixis_ros.messages.jpeg import to_jpeg
from deixis_ros.messages.standard import FRAME, TF, Frame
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


@pytest.mark.parametrize(
    ("flaw", "words"), [(np.s_[:, ::-1], "mirrored"), (np.s_[..., [1, 1, 1]], "no colour")]
)
@pytest.mark.parametrize("has_worked", [False, True])
def test_a_view_that_cannot_work_ends_a_run_only_at_its_start(
    link, picture, flaw, words, has_worked
):
    def next_picture():
        if len(answers) == len(pictures):
            raise Ended
        ask(FrameRequest(len(answers) + 1))
        send(Frame(len(answers) + 1, to_jpeg(pictures[len(answers)])))

    answers, pictures = {}, [picture] * has_worked + [picture[flaw].copy()]
    ask, send = link.sender(LOOK), link.sender(FRAME)
    link.listen(DETECTION, lambda detection: answers.update({detection.id: detection}))
    link.every(0.05, next_picture)
    with pytest.raises(Ended if has_worked else DeixisError) as ended:
        detector.serve(link, build_detector(PROFILE.camera, PROFILE.layout), lockstep=True)
    assert words in (answers[2].reason if has_worked else str(ended.value))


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


def test_camera_info_and_transforms_project_a_cube_onto_its_pixel(picture):
    reading = build_detector(PROFILE.camera, PROFILE.layout).read(picture)
    sent = CAMERA_INFO.encode((1, reading.view.intrinsics))
    info = DEFINITIONS.deserialize_cdr(sent, CAMERA_INFO.ros_type)
    message = DEFINITIONS.deserialize_cdr(TF.encode(transforms(reading)), TF.ros_type)
    frames = {each.child_frame_id: each.transform for each in message.transforms}
    cube, camera = (frames[name].translation for name in ("cube_0", "camera"))
    turn = frames["camera"].rotation
    offset = [cube.x - camera.x, cube.y - camera.y, cube.z - camera.z]
    seen = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).inv().apply([offset])
    pixel, _ = cv2.projectPoints(seen, np.zeros(3), np.zeros(3), info.k.reshape(3, 3), info.d)
    assert pixel.ravel() == pytest.approx(reading.view.project(reading.cubes[0][1][:3]), abs=0.01)
    assert (info.height, info.width) == picture.shape[:2]
