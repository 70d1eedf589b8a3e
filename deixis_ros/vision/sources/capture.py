"""Pictures through OpenCV: video devices, RTSP and TCP."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from concurrent.futures import TimeoutError as FutureTimeoutError
from contextlib import suppress
from pathlib import Path
from queue import Empty, Queue, SimpleQueue

import cv2
import numpy as np

TIMEOUT_S, REOPEN_S = 5.0, 0.2
WARM_UP_FRAMES = 15  # a camera that was just opened is still finding its exposure
FOCUS_STEADY_FRAMES, FOCUS_S = 45, 3.0  # autofocus has settled after the first, or the second


def find_cameras(root: Path = Path("/")) -> list[str]:
    """This computer's video devices, by names that outlast a replug where there are any."""
    stable = {link.resolve().name: link for link in root.glob("dev/v4l/by-id/*")}
    return [
        str(stable.get(device.name, root / "dev" / device.name))
        for device in sorted(root.glob("sys/class/video4linux/video*"))
        if (device / "index").read_text().strip() == "0"  # the others carry metadata
    ]


def lock_focus(capture: cv2.VideoCapture, focus: int | None) -> int | None:
    """Fix the focus, since focusing changes the focal length. Returns its value, if it has one.

    Without a stored value, autofocus finds one first.
    """
    if focus is None:
        if not capture.set(cv2.CAP_PROP_AUTOFOCUS, 1):
            return None
        steady, end = 0, time.monotonic() + FOCUS_S
        while steady < FOCUS_STEADY_FRAMES and time.monotonic() < end and capture.grab():
            now = round(capture.get(cv2.CAP_PROP_FOCUS))
            steady, focus = steady + 1 if now == focus else 0, now
    capture.set(cv2.CAP_PROP_AUTOFOCUS, 0)
    if focus is None or focus < 0:  # OpenCV's answer for a control that it cannot read
        return None
    capture.set(cv2.CAP_PROP_FOCUS, focus)
    return focus


class Capture:
    """A source that OpenCV opens. A thread drains its queue, and decodes only what is asked for."""

    def __init__(self, source: str, size: tuple[int, int], focus: int | None = None) -> None:
        self.focus = focus  # known once a device with autofocus has given a picture
        on_linux = source.isdigit() and sys.platform == "linux"
        self._source, self._size = f"/dev/video{int(source)}" if on_linux else source, size
        self._requests: SimpleQueue[Future[np.ndarray]] = SimpleQueue()
        self._streamed: Queue[np.ndarray] | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def frame(self, end: float) -> np.ndarray:
        request: Future[np.ndarray] = Future()
        self._requests.put(request)
        try:
            return request.result(end - time.monotonic())
        except FutureTimeoutError:
            raise OSError(self._trouble() or "it is busy, or sends nothing") from None

    def stream(self, timeout_s: float) -> Iterator[np.ndarray]:
        """Each picture as it comes, until none does for `timeout_s`."""
        pictures: Queue[np.ndarray] = Queue(1)
        self._streamed = pictures
        try:
            with suppress(Empty):
                while True:
                    yield pictures.get(timeout=timeout_s)
        finally:
            self._streamed = None

    def close(self) -> None:
        self._closed.set()
        self._thread.join(TIMEOUT_S)

    def _run(self) -> None:
        while not self._closed.is_set():
            if not self._trouble():
                capture = self._open()
                self._serve(capture)
                capture.release()
            self._closed.wait(REOPEN_S)

    def _open(self) -> cv2.VideoCapture:
        if "://" in self._source:
            waits = cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, cv2.CAP_PROP_READ_TIMEOUT_MSEC
            limits = [each for wait in waits for each in (wait, round(1000 * TIMEOUT_S))]
            return cv2.VideoCapture(self._source, cv2.CAP_FFMPEG, limits)
        if self._source.isdigit():
            capture = cv2.VideoCapture(int(self._source))
        else:
            capture = cv2.VideoCapture(self._source, cv2.CAP_V4L2)
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._size[1])
        self.focus = lock_focus(capture, self.focus)
        return capture

    def _serve(self, capture: cv2.VideoCapture) -> None:
        """Until the source fails. Requests wait out two pictures, which may have been under way."""
        waiting: list[tuple[int, Future[np.ndarray]]] = []
        count = 0
        while not self._closed.is_set() and capture.grab():
            count += 1
            streamed = self._streamed
            if streamed and streamed.empty() and (image := capture.retrieve()[1]) is not None:
                streamed.put(image)
            while waiting and waiting[0][0] <= count:
                if (image := capture.retrieve()[1]) is None:
                    break
                waiting.pop(0)[1].set_result(image)
            while not self._requests.empty():
                waiting.append((max(count + 2, WARM_UP_FRAMES), self._requests.get()))
        for _, request in waiting:
            request.set_exception(OSError("the connection was lost"))

    def _trouble(self) -> str:
        if not self._source.startswith("/dev/"):
            return ""
        if not Path(self._source).exists():
            return f"it is not plugged in; cameras found: {', '.join(find_cameras()) or 'none'}"
        if not os.access(self._source, os.R_OK | os.W_OK):
            return "permission denied; run `sudo usermod -aG video $USER` and log in again"
        return ""
