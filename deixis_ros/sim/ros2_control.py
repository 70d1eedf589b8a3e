"""A stand-in for ros2_control: a JointTrajectoryController with position commands, a
JointStateBroadcaster, and two kinds of hardware under them.
"""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

import numpy as np

from deixis_ros.arm.feetech import protocol as reg
from deixis_ros.arm.model import Vector
from deixis_ros.arm.ros2_control.controller import JointReport
from deixis_ros.arm.ros2_control.profile import RosArm
from deixis_ros.arm.settings import TICK_RAD, Encoders
from deixis_ros.sim.table import BulletTable
from deixis_ros.sim.transmission import TICK_S, TICK_STEPS, Transmission

# What the community's Feetech hardware interface sends with every goal.
FEETECH_SPEED, FEETECH_ACCELERATION = 2400, 50


class Hardware(Protocol):
    def read(self) -> tuple[Vector, Vector, Vector]:
        """Positions, speeds and efforts. An effort that it does not measure is NaN."""

    def tick(self, commands: Vector) -> None: ...


class PositionDrives:
    """Stiff joints with the URDF's limits on effort and speed, as an industrial arm has."""

    def __init__(self, table: BulletTable) -> None:
        self._table = table

    def read(self) -> tuple[Vector, Vector, Vector]:
        return self._table.joint_states()

    def tick(self, commands: Vector) -> None:
        self._table.drive(
            commands.tolist(), self._table.body.max_efforts, self._table.body.max_speeds
        )
        self._table.step(TICK_STEPS)


class FeetechDrives:
    """The virtual servos, with their sag and play, and nothing to make up for either."""

    def __init__(self, transmission: Transmission, encoders: Encoders) -> None:
        self._transmission, self._encoders = transmission, encoders
        for servo in transmission.servos:
            servo.set(reg.GOAL_SPEED, FEETECH_SPEED)
            servo.set(reg.ACCELERATION, FEETECH_ACCELERATION)

    def read(self) -> tuple[Vector, Vector, Vector]:
        ticks, speeds = np.array([(s.position, s.speed) for s in self._transmission.servos]).T
        return self._encoders.radians(ticks), speeds * TICK_RAD, np.full(len(ticks), math.nan)

    def tick(self, commands: Vector) -> None:
        goals = self._encoders.ticks(commands).tolist()
        for servo, goal in zip(self._transmission.servos, goals, strict=True):
            servo.write(reg.GOAL_POSITION.address, reg.GOAL_POSITION.encode(round(goal)))
        self._transmission.tick()


class SimulatedRos2Control:
    """With `lockstep`, the stamps count the trajectories received. It is also a `Transport`."""

    def __init__(
        self,
        arm: RosArm,
        hardware: Hardware,
        lock: AbstractContextManager[object],
        lockstep: bool,
        on_command: Callable[[], None],
    ) -> None:
        self.arm, self.lock = arm, lock
        self.topics, self.is_heard = (arm.trajectory_topic, arm.joint_states_topic), True
        self.on_report: Callable[[JointReport], None] | None = None
        self.broadcasting = True
        self._hardware, self._lockstep, self._on_command = hardware, lockstep, on_command
        self._names = (*arm.joints, arm.gripper.joint)
        self._times_s, self._rows = np.zeros(1), hardware.read()[0][None]
        self._elapsed_s, self._commands = 0.0, 0

    def command(
        self, names: Sequence[str], times_s: Sequence[float], rows: Sequence[Sequence[float]]
    ) -> str:
        """Replace the trajectory, or say why not. A new one starts from the measured position."""
        if sorted(names) != sorted(self._names):
            return f"the joints must be {', '.join(self._names)}"
        if not rows or any(len(row) != len(names) for row in rows) or not np.isfinite(rows).all():
            return "each point needs a position for each joint"
        if (np.diff(times_s) <= 0).any():
            return "the times must increase"
        with self.lock:
            ordered = np.array(rows)[:, [list(names).index(name) for name in self._names]]
            self._times_s, self._rows, self._elapsed_s = np.array(times_s), ordered, 0.0
            if times_s[0] > 0:
                self._times_s = np.append(0.0, times_s)
                self._rows = np.vstack([self._hardware.read()[0], ordered])
            self._commands += 1
            self._on_command()
        return ""

    def tick(self) -> None:
        commands = [np.interp(self._elapsed_s, self._times_s, joint) for joint in self._rows.T]
        self._elapsed_s += TICK_S
        self._hardware.tick(np.array(commands))
        self.broadcast()

    def broadcast(self) -> None:
        with self.lock:
            if self.on_report and self.broadcasting:
                self.on_report(self._report())

    def send(self, names: Sequence[str], rows: Vector) -> None:
        if problem := self.command(names, (np.arange(len(rows)) * TICK_S).tolist(), rows.tolist()):
            raise ValueError(problem)

    def receive(self, timeout_s: float) -> list[JointReport]:
        with self.lock:
            if self.broadcasting:
                return [self._report()]
        time.sleep(timeout_s)
        return []

    def close(self) -> None:
        pass

    def _report(self) -> JointReport:
        """In alphabetical order, as a broadcaster's is not the trajectory's."""
        values = zip(*(part.tolist() for part in self._hardware.read()), strict=True)
        stamp_s = self._commands * TICK_S if self._lockstep else time.time()
        return JointReport(stamp_s, dict(sorted(zip(self._names, values, strict=True))))
