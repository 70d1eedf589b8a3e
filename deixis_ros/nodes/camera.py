"""The camera node: a device, a stream or a ROS image topic, answering as the simulator does."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Any

import cv2
import numpy as np
from rclpy.qos import QoSProfile, ReliabilityPolicy

from deixis_ros.nodes.runtime.frames import serve_frames
from deixis_ros.nodes.runtime.link import Inbox, Link, ros_class
from deixis_ros.nodes.runtime.video import Film, filming, filming_stream, filming_wrist_camera
from deixis_ros.rig import load_rig
from deixis_ros.runs.folder import RunFolder, image_topic
from deixis_ros.vision.pictures import decode
from deixis_ros.vision.sources.camera import DEADLINE_S, Camera, CameraError

TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
ENCODINGS = {  # bytes a pixel, and the conversion to BGR
    "bgr8": (3, None),
    "8uc3": (3, None),  # what cv_bridge calls a picture of OpenCV's that it is told nothing about
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "yuv422": (2, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUY2),
    "nv21": (1, cv2.COLOR_YUV2BGR_NV21),
    "nv12": (1, cv2.COLOR_YUV2BGR_NV12),
}
PLANAR = ("nv21", "nv12")  # the rows of brightness are followed by half as many of colour
OTHER_CLOCK_S = 3.0  # a stamp further than this from our clock tells nothing of the picture's age


class ImageTopic:
    """An `Image` or `CompressedImage` topic of some other node, as a camera."""

    def __init__(
        self, link: Link, topic: str, film: Film | None = None, lag_s: float = 0.0
    ) -> None:
        self._lag_s = lag_s
        self._link, self._topic, self._film = link, topic, film
        self._images: Inbox[Any] = Inbox()
        self._subscribed = False

    def frame(self, deadline_s: float = DEADLINE_S) -> np.ndarray:
        """A BGR picture that was taken after this call began."""
        asked_s = time.time()
        self._link.idle(self._lag_s)  # a driver may stamp a picture when it arrives, not when taken
        if not self._link.wait(self._subscribe, deadline_s):
            raise CameraError(f"nobody publishes an Image or a CompressedImage on {self._topic}")
        # One picture may be waiting in our queue, and the next may have been under way.
        fresh_from = self._images.count + 3
        if not self._link.wait(
            lambda: self._images.count >= fresh_from and _is_after(self._images.newest, asked_s),
            deadline_s,
        ):
            raise CameraError(f"no new picture came on {self._topic}")
        return to_bgr(self._images.newest, self._topic)

    def _receive(self, message: Any) -> None:
        self._images.put(message)
        if self._film:
            self._film(lambda: to_bgr(message, self._topic))

    def _subscribe(self) -> bool:
        """With the publisher's type and reliability: best effort would lose many large frames."""
        node = self._link.node
        for publisher in [] if self._subscribed else node.get_publishers_info_by_topic(self._topic):
            if publisher.topic_type in TYPES and not self._subscribed:
                reliable = publisher.qos_profile.reliability == ReliabilityPolicy.RELIABLE
                reliability = ReliabilityPolicy["RELIABLE" if reliable else "BEST_EFFORT"]
                qos = QoSProfile(depth=1, reliability=reliability)
                message_type = ros_class(publisher.topic_type)
                node.create_subscription(message_type, self._topic, self._receive, qos)
                self._subscribed = True
        return self._subscribed


def to_bgr(message: Any, topic: str) -> np.ndarray:
    if not hasattr(message, "encoding"):
        if (image := decode(message.data)) is None:
            raise CameraError(f"{topic}: cannot decode a picture of format {message.format!r}")
        return image
    if message.encoding.lower() not in ENCODINGS:
        raise CameraError(
            f"{topic}: encoding {message.encoding!r}; allowed: {', '.join(ENCODINGS)}"
        )
    depth, conversion = ENCODINGS[message.encoding.lower()]
    height, step = message.height, message.step
    if message.encoding.lower() in PLANAR and height:
        # Drivers disagree on whether `step` counts the colour rows, so it is worked out.
        height = height * 3 // 2
        step = len(message.data) // height
    try:
        rows = np.frombuffer(message.data, np.uint8).reshape(height, step)
        image = rows[:, : message.width * depth].reshape(height, message.width, depth)
        return image.copy() if conversion is None else cv2.cvtColor(image, conversion)
    except (ValueError, cv2.error):
        raise CameraError(f"{topic}: a picture's data does not fit its size") from None


def _is_after(message: Any, asked_s: float) -> bool:
    taken_s = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
    return taken_s >= asked_s or time.time() - taken_s > OTHER_CLOCK_S


def main(link: Link, run: RunFolder) -> None:
    def serve(take_picture: Callable[[], np.ndarray]) -> None:
        def capture() -> tuple[int, np.ndarray]:
            image = take_picture()
            return time.time_ns() - round(settings.lag_s * 1e9), image

        serve_frames(link, capture)

    settings = load_rig(run.rig).camera
    with filming_wrist_camera(link, run.settings.wrist_camera), ExitStack() as stack:
        if topic := image_topic(settings.source):
            film = stack.enter_context(filming(link, "front")) if run.settings.video else None
            serve(ImageTopic(link, topic, film, settings.lag_s).frame)
        else:
            camera = stack.enter_context(closing(Camera(settings)))
            if run.settings.video:
                stack.enter_context(filming_stream(link, "front", camera, settings.lag_s))
            serve(camera.frame)
