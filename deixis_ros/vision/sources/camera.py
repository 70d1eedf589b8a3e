"""Cameras that answer a request with a picture taken after it, or say why not, in time."""

import http.client
import re
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

import numpy as np

from deixis_ros.errors import DeixisError, InputError
from deixis_ros.vision.settings import CameraSettings
from deixis_ros.vision.sources.capture import Capture
from deixis_ros.vision.sources.mjpeg import HttpFeed

DEADLINE_S = 5.0
RETRY_S = 0.2


class CameraError(DeixisError):
    """No picture came in time. Asking again reconnects."""


def is_device(source: str) -> bool:
    return source.isdigit() or source.startswith("/dev/")


class Camera:
    """A device or a stream. It connects by itself, and again after an unplug."""

    def __init__(self, settings: CameraSettings) -> None:
        source, self._lag_s = settings.source, settings.lag_s
        self.name = re.sub(r"//.*@", "//", source)  # without a password
        self._feed: HttpFeed | Capture
        if re.match("https?://", source, re.IGNORECASE):
            self._feed = HttpFeed(source, self.name)
        elif re.match(r"[0-9]+$|/dev/|(rtsp|tcp)://", source, re.IGNORECASE):
            self._feed = Capture(source, settings.size, settings.focus)
        else:
            allowed = "a device number, a path under /dev, or an http, https, rtsp or tcp URL"
            raise InputError(f"camera source {self.name!r}; allowed: {allowed}")

    def frame(self, deadline_s: float = DEADLINE_S) -> np.ndarray:
        """A BGR picture that was taken after this call began."""
        time.sleep(self._lag_s)  # until then, the newest picture is an older one
        end = time.monotonic() + deadline_s
        while True:
            try:
                return self._feed.frame(end)
            except (OSError, http.client.HTTPException) as error:
                if time.monotonic() + 2 * RETRY_S > end:
                    cause = getattr(error, "strerror", None) or error
                    raise CameraError(f"no picture from camera {self.name}: {cause}") from None
                time.sleep(RETRY_S)

    def stream(self, done: threading.Event) -> Iterator[np.ndarray]:
        """Every picture until `done` is set. An outage only leaves a gap."""
        while not done.is_set():
            with suppress(OSError, http.client.HTTPException):
                yield from takewhile(lambda _: not done.is_set(), self._feed.stream(DEADLINE_S))
            done.wait(RETRY_S)

    @property
    def focus(self) -> int | None:
        """The value that a device's focus is locked at."""
        return self._feed.focus if isinstance(self._feed, Capture) else None

    def close(self) -> None:
        if isinstance(self._feed, Capture):
            self._feed.close()
