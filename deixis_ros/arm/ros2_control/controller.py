"""The controller for an arm behind a JointTrajectoryController and a JointStateBroadcaster.

Each tick it sends the next tenth of a second, which replaces what it sent before. So the arm
stands still by itself if this process dies. The first point is due at once, which keeps
ros2_control from interpolating anew from the measured position.
"""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

import numpy as np

from deixis_ros.arm.controller import (
    ARRIVED_RAD,
    TICK_S,
    ArmError,
    ArmState,
    Health,
    ObstructedError,
    Until,
)
from deixis_ros.arm.model import GRIPPER, Vector
from deixis_ros.arm.settings import ArmSettings
from deixis_ros.arm.streaming import StreamingController

if TYPE_CHECKING:
    from deixis_ros.arm.ros2_control.model import UrdfArm

CONNECT_S, CANCELLED_S = 15.0, 5.0
LATE_S, STALE_S = 0.06, 0.3  # joint states this old delay the next goal, and end the move
OUTAGE_S = 300.0
BRAKING_TICKS = 3
MOVED_RAD = 0.05  # between two trajectories, which only another program or a person can do
UNDER_TABLE_M = -0.03


class JointReport(NamedTuple):
    """One `JointState`: position, speed and effort by joint, with NaN for what it leaves out."""

    stamp_s: float
    joints: Mapping[str, tuple[float, float, float]]


class Transport(Protocol):
    """The two topics."""

    topics: tuple[str, str]  # of trajectories and of joint states

    @property
    def is_heard(self) -> bool: ...

    def send(self, names: Sequence[str], rows: Vector) -> None:
        """A trajectory with one row of positions a tick, the first due at once."""

    def receive(self, timeout_s: float) -> list[JointReport]:
        """All that have come, after waiting this long for the first."""

    def close(self) -> None: ...


class TrajectoryController(StreamingController):
    """With `lockstep`, a simulator's stamps advance by a tick for each trajectory sent."""

    lookahead_ticks = 5

    def __init__(
        self,
        settings: ArmSettings,
        transport: Transport,
        lockstep: bool = False,
        on_state: Callable[[ArmState], None] | None = None,
    ) -> None:
        model = cast("UrdfArm", settings.model)
        super().__init__(model.joints)
        self._yields = not settings.is_stiff
        self.trim_gain *= self._yields  # a stiff arm has no sag, and its latency would wind up
        self._model, self._table_m = model, -settings.base_m[2]
        self._transport, self._lockstep, self._on_state = transport, lockstep, on_state
        self._readings: dict[str, tuple[float, ...]] = {}  # position, speed, effort, stamp
        self._heard_s = dict.fromkeys(model.joints, -math.inf)
        self._state: ArmState | None = None
        self._enabled, self._ticks, self._outages, self._outage = False, 0, 0, ""
        self._stamp_s = self._due_s = 0.0
        self._left_at = self._last_sent = self.goal[None]

    @property
    def state(self) -> ArmState | None:
        return self._state

    @property
    def robot_seconds(self) -> float:
        return self._ticks * TICK_S

    @property
    def enabled(self) -> bool:
        return self._enabled

    @property
    def speed_limit(self) -> float:
        return self._model.speed_limit

    def connect(self, with_any: bool = False) -> None:
        self._await(self._silence, OUTAGE_S if self._lockstep else CONNECT_S)
        self.read()
        # A cube slides in the jaws before the joints stall, so only efforts show a put's contact.
        efforts = [self._readings[name][2] for name in self._joints]
        self.feels_contact = self._yields and bool(np.isfinite(efforts).all())

    def read(self) -> ArmState:
        """The newest joint states. Waits out a silence, during which the arm holds."""
        self._take(0.0)
        self._await(self._silence, OUTAGE_S)
        rows = np.array([self._readings[name] for name in self._joints])
        positions, speeds, efforts = np.nan_to_num(rows[:, :3]).T * self._model.signs
        loads = efforts / self._model.max_efforts
        self._state = ArmState(
            self.robot_seconds,
            positions,
            speeds,
            loads,
            goals_rad=self.goal if len(self.goal) else None,
        )
        if self._on_state:
            self._on_state(self._state)
        return self._state

    def enable(self, jaw_rad: float | None = None) -> None:
        """ros2_control owns the torque. Nothing is sent until the first trajectory."""
        goal = self.read().joints_rad.copy()
        goal[GRIPPER] = goal[GRIPPER] if jaw_rad is None else jaw_rad
        self._start_at(goal)
        self._enabled, self._left_at = True, goal

    def disable(self, keep_grip: bool = False) -> None:
        self._enabled = False

    def close(self) -> None:
        self._transport.close()

    def follow(
        self,
        trajectory: Vector,
        speed: float,
        within_rad: float = ARRIVED_RAD,
        until: Until | None = None,
    ) -> ArmState:
        self._refuse_if_moved()
        heights_m = self._model.forward_kinematics(trajectory[::5], 0.0)[:, 2] - self._table_m
        if heights_m.min() < min(UNDER_TABLE_M, heights_m[0]):
            raise ArmError("the way from here leads through the table; move the hand over the mat")
        try:
            return super().follow(trajectory, speed, within_rad, until)
        finally:
            if np.ptp(self._last_sent, axis=0).any():  # it ended early, with goals still to come
                self._send(self._last_sent[:1])
            self._left_at = self._state.joints_rad if self._state else self.goal

    def give_way(self) -> bool:
        self._left_at = self._stop_pushing().joints_rad
        return True

    def health(self, fault: str, pause: str) -> Health:
        values = {"readings": "stale" if self._outage else "fresh", "outages": str(self._outages)}
        if self._outage or fault:
            return Health("error", self._outage or fault, values)
        return Health("warn", pause, values) if pause else Health("ok", "working", values)

    def _step(self, goals_rad: Vector) -> ArmState:
        if not self._enabled:
            raise ArmError("the arm is not enabled")
        self._send(goals_rad)
        if not self._lockstep:
            now_s = time.monotonic()
            self._due_s = max(self._due_s + TICK_S, now_s + TICK_S / 2)
            time.sleep(self._due_s - now_s)
            self._take(0.0)
            while LATE_S < time.monotonic() - self._heard_s[self._joints[0]] <= STALE_S:
                self._take(TICK_S)
        outages, state = self._outages, self.read()
        if self._outages > outages and not self._lockstep:  # it ran on, or was restarted
            self._enabled, self._last_sent = False, self._last_sent[:1]
            raise ObstructedError(f"{self._transport.topics[1]} fell silent in mid-move")
        return state

    def _halt_at(self, goal_rad: Vector) -> None:
        self._send(np.linspace(self._last_sent[0], goal_rad, BRAKING_TICKS))
        self._last_sent = goal_rad[None]

    def _send(self, goals_rad: Vector) -> None:
        model, before_s = self._model, self._stamp_s
        self._transport.send(
            self._joints, goals_rad.clip(model.lower_rad, model.upper_rad) * model.signs
        )
        self._ticks, self._last_sent = self._ticks + 1, goals_rad
        if self._lockstep:
            self._await(lambda: "" if self._stamp_s > before_s else "the simulator hangs", OUTAGE_S)

    def _refuse_if_moved(self) -> None:
        """Its next goal, due at once, would make such an arm jump back."""
        now = self.read().joints_rad
        moved = np.minimum(np.abs(now - self.goal), np.abs(now - self._left_at))[:GRIPPER]
        if moved.max() > MOVED_RAD:
            self._enabled = False
            raise ObstructedError(f"{self._joints[moved.argmax()]} was moved by something else")

    def _silence(self) -> str:
        trajectories, states = self._transport.topics
        fresh_from_s = -1e9 if self._lockstep else time.monotonic() - STALE_S
        if silent := [name for name, at_s in self._heard_s.items() if at_s < fresh_from_s]:
            return f"no position of {', '.join(silent)} comes on {states}; is ros2_control running?"
        if not self._transport.is_heard:
            return f"nothing listens on {trajectories}; is its trajectory controller loaded?"
        return ""

    def _await(self, problem: Callable[[], str], timeout_s: float) -> None:
        began_s = time.monotonic()
        try:
            while found := problem():
                waited_s = time.monotonic() - began_s
                if waited_s > timeout_s or (waited_s > CANCELLED_S and self.cancelled.is_set()):
                    raise ArmError(found)
                if self._state and not self._outage and (waited_s > 1 or not self._lockstep):
                    self._outage, self._outages = found, self._outages + 1
                self._take(0.1)
        finally:
            self._outage = ""

    def _take(self, timeout_s: float) -> None:
        """Several publishers may share the topic, each with its own joints."""
        for stamp_s, joints in self._transport.receive(timeout_s):
            for name in self._heard_s.keys() & joints.keys():
                position, speed, effort = joints[name]
                if not math.isfinite(position):
                    continue
                before = self._readings.get(name)
                if before and not math.isfinite(speed) and stamp_s > before[3]:
                    speed = (position - before[0]) / (stamp_s - before[3])
                self._readings[name] = position, speed, effort, stamp_s
                self._heard_s[name], self._stamp_s = time.monotonic(), max(self._stamp_s, stamp_s)
