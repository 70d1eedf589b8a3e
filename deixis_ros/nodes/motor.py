"""The motor node: carries out commands on the arm, and hosts the `RunControl`.

The arm runs on a thread of its own, so that the stop service is answered also in mid-move.
"""

import importlib.util
import queue
import time
from concurrent.futures import ThreadPoolExecutor

from deixis_ros.arm.arm import Arm
from deixis_ros.arm.controller import ArmState, Health
from deixis_ros.executive.motor_commands import carry_out
from deixis_ros.executive.run_control import SERVICES, RunControl
from deixis_ros.messages.standard import (
    ARM,
    DESCRIPTION,
    DIAGNOSTICS,
    JOINT_COMMANDS,
    JOINT_STATES,
    MAT_FRAME,
    TF,
    BoxMarker,
    Diagnosis,
    JointState,
    Transform,
)
from deixis_ros.messages.topics import COMMAND, MODE, PORT, RESULT, Command, Mode, Result
from deixis_ros.nodes.runtime.arms import build_arm
from deixis_ros.nodes.runtime.link import START_S, Link
from deixis_ros.rig import Rig, load_rig
from deixis_ros.runs.folder import RunFolder

PARK_AFTER_S = 8.0  # without a command; the next one wakes the arm again
WATCH_S = 0.5
MOVING_EVERY_S = 0.05  # of robot time, between joint states
IDLE_EVERY_S = 0.2
DRAW_EVERY_S = 0.1
LEFT_POWERED = "Torque is still on in {}. Support the arm, and cut its power."


class Telemetry:
    """For people and bags: joint states, health, and the arm for RViz."""

    def __init__(self, link: Link, rig: Rig, video: bool = False) -> None:
        self._commands = link.sender(JOINT_COMMANDS) if video else None
        self._arm, self._namespace = rig.arm, link.node.get_namespace()
        self._names = rig.arm.model.joints
        self._joints, self._diagnosis = link.sender(JOINT_STATES), link.sender(DIAGNOSTICS)
        self._boxes = link.sender(ARM)
        self._state: ArmState | None = None
        self._sent_s = 0.0
        link.sender(DESCRIPTION)(rig.arm.model.urdf.read_text())
        link.every_while_heard(DRAW_EVERY_S, self._boxes, self._draw)
        # A stock ROS 2 has tf2_msgs. The wheels do not, and there the markers draw the arm.
        if importlib.util.find_spec("tf2_msgs"):
            self._tf = link.sender(TF)
            link.every_while_heard(DRAW_EVERY_S, self._tf, self._locate)

    def on_state(self, state: ArmState) -> None:
        """Called on the arm's thread at each tick."""
        moved_s = state.robot_seconds - self._state.robot_seconds if self._state else 0.0
        is_due = moved_s >= MOVING_EVERY_S or time.monotonic() > self._sent_s + IDLE_EVERY_S
        if self._commands and moved_s and state.goals_rad is not None:
            self._commands(JointState(self._names, state.goals_rad))
            is_due = True  # a video has both at every tick
        if is_due:
            self._state, self._sent_s = state, time.monotonic()
            self._joints(JointState(self._names, state.joints_rad, state.speeds_rad_s))

    def on_health(self, health: Health) -> None:
        self._diagnosis(Diagnosis("deixis: arm", self._namespace, *health))

    # These two import late, which spares a run that nobody watches the import of scipy.

    def _draw(self) -> None:
        from deixis_ros.arm.urdf import arm_boxes

        if self._state:
            self._boxes([BoxMarker(*box) for box in arm_boxes(self._arm, self._state.joints_rad)])

    def _locate(self) -> None:
        from deixis_ros.arm.urdf import link_transforms

        if self._state:
            tree = link_transforms(self._arm, self._state.joints_rad, MAT_FRAME)
            self._tf([Transform(*each) for each in tree])


class Motor:
    def __init__(self, link: Link, arm: Arm, telemetry: Telemetry, parks_when_idle: bool) -> None:
        self._arm, self._telemetry, self._parks_when_idle = arm, telemetry, parks_when_idle
        self._commands: queue.Queue[Command | None] = queue.Queue()
        self._answer, self._send_mode = link.sender(RESULT), link.sender(MODE)
        self._result: Result | None = None
        self._control = RunControl(self._obey)
        for service in SERVICES:
            link.serve(service, getattr(self._control, service))
        link.every(1.0, self._announce)
        self._send_mode(self._control.mode)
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

    def _obey(self, mode: Mode) -> None:
        self._arm.stop() if mode.state == "stopped" else self._arm.resume()
        self._announce()

    def _announce(self) -> None:
        self._telemetry.on_health(self._arm.health)
        self._send_mode(self._control.mode)

    def _accept(self, command: Command) -> None:
        """A repeat of the last command gets the same answer again."""
        if self._control.admit(command.id):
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
            if self._control.mode.state == "stopped":
                park_at_s = max(park_at_s, time.monotonic() + PARK_AFTER_S)
            elif time.monotonic() > park_at_s:
                self._arm.park()
                park_at_s = float("inf")


def main(link: Link, run: RunFolder) -> None:
    rig, settings = load_rig(run.rig), run.settings
    port = None
    if settings.simulated:
        port = link.receive(link.inbox(PORT), START_S, "the simulator's serial port").path
    telemetry = Telemetry(link, rig, settings.video)
    arm = build_arm(link, rig, port, settings.lockstep, telemetry.on_state)
    # In lockstep no simulated time passes between commands, however long they take to come.
    motor = Motor(link, arm, telemetry, parks_when_idle=not settings.lockstep)

    with ThreadPoolExecutor(1) as thread:
        work = thread.submit(motor.work)
        try:
            link.wait(work.done, float("inf"))
        finally:
            motor.finish()
            link.finish(work.done)  # the stop service still works while the arm parks
            if (powered := arm.controller.powered_joints) and not settings.simulated:
                link.node.get_logger().warning(LEFT_POWERED.format(", ".join(powered)))
            work.result()
