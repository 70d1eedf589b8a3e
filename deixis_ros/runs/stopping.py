"""Ending work on a signal, at a point where it can be saved."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

FORCE_AFTER_S = 3.0  # a repeated signal then interrupts work that reports no progress


class StopRequest:
    def __init__(self) -> None:
        self._signal, self._at_s = 0, 0.0

    def checked(self, on_progress: Callable[[float], None]) -> Callable[[float], None]:
        """The same callback, but it raises KeyboardInterrupt once a signal has come."""

        def check(share: float) -> None:
            if self._signal:
                raise KeyboardInterrupt
            on_progress(share)

        return check

    def next_stage(self) -> None:
        """Ctrl-C ends one stage of a run. The other signals end them all."""
        if self._signal == signal.SIGINT:
            self._signal = 0

    def receive(self, number: int, _: object) -> None:
        if not self._signal:
            self._signal, self._at_s = number, time.monotonic()
        elif time.monotonic() > self._at_s + FORCE_AFTER_S:
            self._at_s = time.monotonic()
            raise KeyboardInterrupt


@contextmanager
def stop_requests() -> Iterator[StopRequest]:
    """Defers SIGINT, SIGTERM and, except under `nohup`, SIGHUP."""
    request, numbers = StopRequest(), [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    usual = {number: signal.signal(number, request.receive) for number in numbers}
    try:
        yield request
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
