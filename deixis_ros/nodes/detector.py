"""The detector node: reads the frame that answers each request. It knows no task."""

import time

from deixis_ros.errors import DeixisError
from deixis_ros.messages.detection import CAMERA_INFO, DETECTION, Detection
from deixis_ros.messages.standard import FRAME, Frame
from deixis_ros.messages.topics import LOOK, FrameRequest
from deixis_ros.nodes.runtime.link import Link
from deixis_ros.rig import load_rig
from deixis_ros.runs.folder import RunFolder
from deixis_ros.vision.detector import Detector, build_detector
from deixis_ros.vision.pictures import decode
from deixis_ros.vision.placement import cannot_work
from deixis_ros.vision.reading import Doubt, Reading
from deixis_ros.world.scene import Scene


def detect(detector: Detector, request: FrameRequest, frame: Frame, age_s: float) -> Reading:
    if (image := decode(frame.jpeg)) is None:
        blank = Reading(detector.layout, Scene(()))
        return blank.doubting(Doubt.STALE, "the camera's picture cannot be decoded")
    return detector.read(
        image,
        age_s=age_s,
        cubes=request.cubes or None,
        gripping=request.jaws == "holding" if request.jaws else None,
        expected=request.expected,
    )


def serve(link: Link, detector: Detector, lockstep: bool, lag_s: float = 0.0) -> None:
    """A picture's age leaves out the camera's known lag. In lockstep, no picture ages.

    A view that cannot work is refused, unless one has worked: a bumped camera can be put back.
    """
    requests, frames = link.inbox(LOOK), link.inbox(FRAME)
    answer, describe_camera = link.sender(DETECTION), link.sender(CAMERA_INFO)
    detection, has_worked = None, False
    for _ in link.each(requests):
        # A request that the camera cannot answer is followed by another.
        link.wait(lambda: frames.count and frames.newest.id >= requests.newest.id, float("inf"))
        request, frame = requests.newest, frames.newest
        if detection is None or detection.id != request.id:  # or else it is a repeat
            age_s = 0.0 if lockstep else time.time() - frame.id / 1e9 - lag_s
            reading = detect(detector, request, frame, age_s)
            if not has_worked and cannot_work(reading):
                raise DeixisError(reading.reason)
            has_worked |= reading.view is not None
            detection = Detection.of(request.id, frame.id, reading)
            if reading.view:
                describe_camera((frame.id, reading.view.intrinsics))
        answer(detection)


def main(link: Link, run: RunFolder) -> None:
    rig = load_rig(run.rig)
    detector = build_detector(rig.camera, rig.layout, run.settings.detector)
    serve(link, detector, run.settings.lockstep, rig.camera.lag_s)
