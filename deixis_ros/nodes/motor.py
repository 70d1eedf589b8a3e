"""The motor node: carries out commands on the arm, and offers pause, step, resume and stop.

The arm runs on a thread of its own, so that the stop service is answered also in mid-move.
"""

import queue
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from deixis_ros.arm.arm import Arm
from deixis_ros.executive.motor_commands import carry_out
from deixis_ros.messages.topics import COMMAND, MODE, PORT, RESULT, Command, Mode, Result
from deixis_ros.nodes.runtime.link import START_S, Link
from deixis_ros.nodes.runtime.telemetry import Telemetry
from deixis_ros.rig import load_rig
from deixis_ros.runs.folder import RunFolder

PARK_AFTER_S = 8.0  # without a command; the next one wakes the arm again
WATCH_S = 0.5
LEFT_HOLDING = "The arm was stopped, so it is not parked. Support it before you cut its power."


class Controls:
    """The four services. The motor obeys stop itself; perception obeys pause and step."""

    def __init__(self, link: Link, arm: Arm) -> None:
        self._arm = arm
        self._send = link.sender(MODE)
        # Ids start at the time, so that none from an older run or a played bag can be the next.
        self.mode = Mode(last_id=time.time_ns())
        for service in (self.pause, self.step, self.resume, self.stop):
            link.serve(service.__name__, service)
        link.every(1.0, self.announce)
        self.announce()

    def announce(self) -> None:
        self._send(self.mode)

    def pause(self) -> tuple[bool, str]:
        if self.mode.state == "stopped":
            return False, "the arm is stopped; resume first"
        return self._set("paused", "paused after the present step")

    def step(self) -> tuple[bool, str]:
        if self.mode.state != "paused":
            return False, "pause first"
        self.mode = replace(self.mode, single_steps=self.mode.single_steps + 1)
        return self._set("paused", "one step")

    def resume(self) -> tuple[bool, str]:
        self._arm.resume()
        return self._set("running", "running")

    def stop(self) -> tuple[bool, str]:
        self._arm.stop()
        return self._set("stopped", "the arm holds still until it is resumed")

    def _set(self, state: str, answer: str) -> tuple[bool, str]:
        self.mode = replace(self.mode, state=state)
        self.announce()
        return True, answer


class Motor:
    def __init__(self, link: Link, arm: Arm, parks_when_idle: bool) -> None:
        self._arm, self._parks_when_idle = arm, parks_when_idle
        self._commands: queue.Queue[Command | None] = queue.Queue()
        self._answer = link.sender(RESULT)
        self._result: Result | None = None
        self.controls = Controls(link, arm)
        link.listen(COMMAND, self._accept)

    def work(self) -> None:
        """Drive the arm until `finish`, and then park it."""
        try:
            self._arm.connect()
            while command := self._next_command():
                self._result = carry_out(self._arm, command)
                self._answer(self._result)
        finally:
            self._arm.close()

    def finish(self) -> None:
        """A move under way is completed, but nothing is waited for any more."""
        self._arm.cancel()
        self._commands.put(None)

    def _accept(self, command: Command) -> None:
        """Only the next id moves the arm. A repeat of the last gets the same answer again."""
        if command.id == self.controls.mode.last_id + 1:
            self.controls.mode = replace(self.controls.mode, last_id=command.id)
            self._commands.put(command)
        elif self._result and self._result.id == command.id:
            self._answer(self._result)

    def _next_command(self) -> Command | None:
        park_at_s = time.monotonic() + (PARK_AFTER_S if self._parks_when_idle else float("inf"))
        while True:
            try:
                return self._commands.get(timeout=WATCH_S)
            except queue.Empty:
                self._arm.watch()
            if self.controls.mode.state == "stopped":
                park_at_s = max(park_at_s, time.monotonic() + PARK_AFTER_S)
            elif time.monotonic() > park_at_s:
                self._arm.park()
                park_at_s = float("inf")


def main(link: Link, run: RunFolder) -> None:
    rig, settings = load_rig(run.rig), run.settings
    port = None
    if settings.simulated:
        port = link.receive(link.inbox(PORT), START_S, "the simulator's serial port").path
    telemetry = Telemetry(link, rig)
    arm = Arm(rig.arm, rig.layout, port, settings.lockstep, telemetry.on_state)
    link.every(1.0, lambda: telemetry.on_health(arm.health))
    # In lockstep no simulated time passes between commands, however long they take to come.
    motor = Motor(link, arm, parks_when_idle=not settings.lockstep)

    with ThreadPoolExecutor(1) as thread:
        work = thread.submit(motor.work)
        try:
            link.wait(work.done, float("inf"))
        finally:
            motor.finish()
            link.finish(work.done)  # the stop service still works while the arm parks
            if arm.stopped and not settings.simulated:
                link.node.get_logger().warning(LEFT_HOLDING)
            work.result()
