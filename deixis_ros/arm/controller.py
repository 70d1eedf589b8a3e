"""The controller: what runs a timed trajectory on an arm, and holds still when it is stopped."""

import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from deixis_ros.arm.model import Vector
from deixis_ros.errors import DeixisError

TICK_S = 0.02  # between two rows of a trajectory
LAG_TICKS = 5  # a healthy joint is somewhere among its last few goals
ARRIVED_RAD = 0.005
STOP_TIMEOUT_S = 3600.0
WARM_C = 55  # an arm rests from here on; the STS3215 cuts out at 70


class ArmState(NamedTuple):
    """One reading of the arm, in the order of its model's joints."""

    robot_seconds: float
    joints_rad: Vector
    speeds_rad_s: Vector
    loads: Vector  # shares of full drive, signed like the angles; zeros if unknown
    volts: float = 0.0  # the lowest
    temperatures_c: tuple[int, ...] = ()
    alarms: tuple[int, ...] = ()
    goals_rad: Vector | None = None  # as last sent, after clipping


class Health(NamedTuple):
    level: Literal["ok", "warn", "error"]
    message: str
    values: dict[str, str]


class ArmError(DeixisError):
    """The arm cannot go on until a person has seen to it."""


class ObstructedError(DeixisError):
    """A motion had to be given up, but the arm may be able to back away."""


class StoppedError(DeixisError):
    """The arm was stopped, and nobody resumed it."""


Until = Callable[[ArmState], bool]


class Controller(ABC):
    """One thread calls the methods, which block. Any thread may set the two events."""

    feels_contact = False  # whether the arm yields enough to be driven gently into things

    def __init__(self) -> None:
        self.stopped = threading.Event()  # hold still from the next tick on
        self.cancelled = threading.Event()  # give up every wait
        self.goal: Vector = np.zeros(0)  # where the last trajectory ended
        self.trail: deque[Vector] = deque(maxlen=40)  # the last ticks' joints, while unobstructed

    @property
    @abstractmethod
    def state(self) -> ArmState | None:
        """The newest reading."""

    @property
    @abstractmethod
    def robot_seconds(self) -> float:
        """The time spent following trajectories so far."""

    @property
    @abstractmethod
    def enabled(self) -> bool:
        """Whether every joint follows goals."""

    @property
    def powered(self) -> bool:
        """Whether any joint may have torque on."""
        return self.enabled

    @property
    def powered_joints(self) -> list[str]:
        """Those whose torque was switched on from here, and is not known to be off again."""
        return []

    @property
    def speed_limit(self) -> float:
        """The share of full speed that the hardware has shown it can sustain."""
        return 1.0

    @abstractmethod
    def connect(self, with_any: bool = False) -> None:
        """Check the arm, and move nothing. `with_any` goes on without joints that are silent."""

    @abstractmethod
    def read(self) -> ArmState: ...

    @abstractmethod
    def enable(self, jaw_rad: float | None = None) -> None:
        """Hold the arm where it is, with gentle limits. `jaw_rad` keeps up a grip."""

    def use_full_power(self) -> None:  # noqa: B027
        """Lift the gentle limits, if there are any."""

    @abstractmethod
    def follow(
        self,
        trajectory: Vector,
        speed: float,
        within_rad: float = ARRIVED_RAD,
        until: Until | None = None,
    ) -> ArmState:
        """Run a trajectory at a share of its speed, until the arm has settled at its end.

        It ends early, at the goal of that moment, on the first reading for which `until` holds.
        A stop pauses it. `ObstructedError` tells of an obstacle or a missed deadline.
        """

    def check_alarms(self) -> None:  # noqa: B027
        """Raise `ObstructedError` for an alarm that giving way may clear."""

    @abstractmethod
    def give_way(self) -> bool:
        """Stop pushing on an obstacle. Returns whether the arm can move on."""

    @abstractmethod
    def disable(self, keep_grip: bool = False) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def health(self, fault: str, pause: str) -> Health:
        """`fault` is what has ended the arm's work and `pause` what delays it, if anything."""

    def wait_while_stopped(self) -> None:
        deadline = time.monotonic() + STOP_TIMEOUT_S
        while self.stopped.is_set():
            if self.cancelled.wait(0.05) or time.monotonic() > deadline:
                raise StoppedError("the arm is stopped, and was not resumed")
            self.read()
