"""`--video`: publishing frames while the arm moves, on threads apart from the control loop."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import numpy as np

from deixis_ros.messages.jpeg import to_jpeg
from deixis_ros.messages.standard import JOINT_COMMANDS, VIDEO, VIDEO_FPS, Frame
from deixis_ros.nodes.runtime.link import Link
from deixis_ros.vision.settings import CameraSettings
from deixis_ros.vision.sources.camera import Camera

Film = Callable[[Callable[[], np.ndarray]], None]  # takes a function that gives a BGR picture

BACKLOG = 8  # frames that may wait to be encoded
LINGER_S = 1.5  # after the last commanded tick, for cameras whose pictures come late
MIN_SPACING_S = 0.7 / VIDEO_FPS  # keeps every frame at 30 a second, and every other at 60


class VideoPublisher:
    """Encodes and publishes one camera's frames in order, with a bounded backlog."""

    def __init__(self, link: Link, camera: str) -> None:
        self._send = link.sender(VIDEO[camera])
        self._room = threading.Semaphore(BACKLOG)
        self._thread = ThreadPoolExecutor(1)

    def put(self, picture: Callable[[], np.ndarray], age_s: float = 0, wait: bool = False) -> None:
        """With a full backlog, the frame is dropped unless the caller can `wait`."""
        if self._room.acquire(blocking=wait):
            self._thread.submit(self._publish, time.time_ns() - round(age_s * 1e9), picture)

    def close(self) -> None:
        self._thread.shutdown()

    def _publish(self, stamp_ns: int, picture: Callable[[], np.ndarray]) -> None:
        try:
            self._send(Frame(stamp_ns, to_jpeg(picture())))
        finally:
            self._room.release()


@contextmanager
def filming(link: Link, camera: str, lag_s: float = 0.0) -> Iterator[Film]:
    """A function to call with each picture of a real camera. It keeps those of a moving arm."""
    commands, last_s = link.inbox(JOINT_COMMANDS), 0.0

    def offer(picture: Callable[[], np.ndarray]) -> None:
        nonlocal last_s
        now_s = time.monotonic()
        if now_s < commands.heard_at_s + LINGER_S and now_s > last_s + MIN_SPACING_S:
            last_s = now_s
            publisher.put(picture, lag_s)

    with closing(VideoPublisher(link, camera)) as publisher:
        yield offer


@contextmanager
def filming_stream(link: Link, name: str, camera: Camera, lag_s: float = 0.0) -> Iterator[None]:
    done = threading.Event()

    def film(pictures: Iterable[np.ndarray]) -> None:
        for picture in pictures:
            offer(picture.view)

    with filming(link, name, lag_s) as offer, ThreadPoolExecutor(1) as thread:
        thread.submit(film, camera.stream(done))
        try:
            yield
        finally:
            done.set()


@contextmanager
def filming_wrist_camera(link: Link, source: str) -> Iterator[None]:
    """The second camera is only recorded. One that gives no picture ends the run at its start."""
    with ExitStack() as stack:
        if source:
            camera = stack.enter_context(closing(Camera(CameraSettings(source=source))))
            camera.frame()
            stack.enter_context(filming_stream(link, "wrist", camera))
        yield
