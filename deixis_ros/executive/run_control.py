"""Pause, single steps, slow motion and stop. `RunControl` owns them; `StepGate` only obeys."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from deixis_ros.messages.topics import Mode

SERVICES = ("pause", "step", "slow", "resume", "stop")
SLOW_STEP_S = 0.35

Answer = tuple[bool, str]  # of a `std_srvs/Trigger` service: success and message
_STOPPED = False, "the arm is stopped; resume first"


class RunControl:
    """It lives beside the arm, so that a stop takes effect whatever the other nodes are doing."""

    def __init__(self, on_change: Callable[[Mode], None]) -> None:
        self._on_change = on_change
        # Ids start at the time, so that none from an older run or a played bag can be the next.
        self.mode = Mode(last_id=time.time_ns())

    def pause(self) -> Answer:
        if self.mode.state == "stopped":
            return _STOPPED
        return self._set("paused after the present step", state="paused")

    def step(self) -> Answer:
        if self.mode.state != "paused":
            return False, "pause first"
        return self._set("one step", single_steps=self.mode.single_steps + 1)

    def slow(self) -> Answer:
        if self.mode.state == "stopped":
            return _STOPPED
        return self._set("slow motion", state="running", slow=True)

    def resume(self) -> Answer:
        return self._set("running", state="running")

    def stop(self) -> Answer:
        return self._set("the arm holds still until it is resumed", state="stopped")

    def admit(self, command_id: int) -> bool:
        """Only the next id may move the arm, and only once."""
        is_next = command_id == self.mode.last_id + 1
        if is_next:
            self.mode = replace(self.mode, last_id=command_id)
        return is_next

    def _set(self, answer: str, slow: bool = False, **changes: Any) -> Answer:
        self.mode = replace(self.mode, slow=slow, **changes)
        self._on_change(self.mode)
        return True, answer


class StepGate:
    """Counts the glances and arm moves that were taken against the single steps granted."""

    def __init__(self) -> None:
        self._taken = 0

    def is_open(self, mode: Mode) -> bool:
        if mode.state != "paused":
            self._taken = mode.single_steps  # unused ones expire
        return mode.state == "running" or self._taken < mode.single_steps

    def take_step(self, mode: Mode) -> None:
        self._taken = min(self._taken + 1, mode.single_steps)
