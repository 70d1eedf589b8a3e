"""The arm as the motor node sees it: picks and puts, parking, stop and resume."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np

from deixis_ros.arm.controller import (
    WARM_C,
    ArmError,
    ArmState,
    Controller,
    Health,
    ObstructedError,
    StoppedError,
)
from deixis_ros.arm.feetech.controller import ServoController
from deixis_ros.arm.feetech.driver import Driver
from deixis_ros.arm.model import GRIPPER, OutOfReachError
from deixis_ros.arm.primitives import Landing, Manner, MotionPrimitives
from deixis_ros.arm.settings import ArmSettings
from deixis_ros.arm.trajectories import TrajectoryPlanner
from deixis_ros.errors import DeixisError
from deixis_ros.world.layout import Layout, Pose
from deixis_ros.world.scene import Move

SLOW = 0.35  # the share of full speed for a run's first moves, and for parking
TOUCHING = 0.7  # for feeling for the mat
SLOWEST = 0.2  # on a weak supply
CAREFUL = 0.25  # from an unknown pose
COOLED_C = 48
COOLING_S = 1800.0


class MoveResult(NamedTuple):
    ok: bool
    reason: str  # empty if ok
    robot_seconds: float


class Arm:
    """One thread calls the verbs, which block. Any thread may stop, resume, cancel and read.

    A verb raises `DeixisError` only for a fault that needs a person, and the arm then refuses to
    work until `connect` is called again. `lockstep` is for a simulator whose clock follows the
    driver, never for a real arm. Without `controller`, the arm is Feetech servos on `port`.
    """

    def __init__(
        self,
        settings: ArmSettings,
        layout: Layout,
        port: str | None = None,
        lockstep: bool = False,
        on_state: Callable[[ArmState], None] | None = None,
        controller: Controller | None = None,
    ) -> None:
        self.settings, self.layout = settings, layout
        if controller is None:
            driver = Driver(settings, port or settings.port, lockstep)
            driver.on_state, controller = on_state, ServoController(driver)
        self.controller = controller
        self._primitives = MotionPrimitives(TrajectoryPlanner(settings, layout), self.controller)
        self.landing: Landing | None = None  # of the last move or touch, if the hand got there
        self._moves = 0
        self._fault = ""
        self._ready = self._cooling = False

    @property
    def state(self) -> ArmState | None:
        return self.controller.state

    @property
    def robot_seconds(self) -> float:
        """The time spent moving so far."""
        return self.controller.robot_seconds

    @property
    def holding(self) -> bool:
        return self._primitives.holding

    @property
    def stopped(self) -> bool:
        return self.controller.stopped.is_set()

    @property
    def health(self) -> Health:
        pause = f"warm: resting until every servo is at {COOLED_C} C" if self._cooling else ""
        return self.controller.health(self._fault, pause)

    def stop(self) -> None:
        """Hold still from the next tick on. A move under way waits for `resume`."""
        self.controller.stopped.set()

    def resume(self) -> None:
        self.controller.stopped.clear()

    def cancel(self) -> None:
        """Give up every wait, now and later: for a resume, for the bus, for cooler servos."""
        self.controller.cancelled.set()

    def connect(self) -> None:
        """Open the port and check the servos. Nothing is written, so nothing moves."""
        self._fault = ""
        with suppress(StoppedError), self._working():
            self.controller.connect()

    def wake(self) -> None:
        """Switch on without a jump, and rise slowly to the rest pose."""
        with suppress(StoppedError), self._working():
            self._ready = self._ready and not self._primitives.is_away
            self._get_ready()

    def watch(self) -> None:
        """Call a few times a second while idle, to catch heat, restarts and a lost bus."""
        with suppress(StoppedError), self._working():
            if self._ready and not self.stopped:
                self._get_ready()
            else:
                self._read()

    def set_aim(self, coefficients: Sequence[float]) -> None:
        """Correct every later motion by the error that `arm.aim` gives for these."""
        planner = self._primitives.planner
        if len(coefficients) == len(planner.aim) and np.isfinite(coefficients).all():
            planner.aim = np.array(coefficients)

    def move(
        self,
        move: Move,
        heights: Sequence[int],
        cube: Pose | None = None,
        rest: bool = True,
        **manner: bool,
    ) -> MoveResult:
        """Pick or put, given the height of every stack on the mat beforehand.

        `cube` is where to pick or put, if not squarely on the slot. Without `rest` the hand stays
        above the slot, where it may hide the stacks, unless the move fails.
        `manner` holds further fields of `Manner`.
        """

        def pick_or_put() -> str:
            return self._precondition_failure(move, heights, cube) or self._pick_or_put(
                move, heights, cube, Manner(self._next_speed(), rest, **manner)
            )

        return self._execute(pick_or_put)

    def touch(self, place: Pose, heights: Sequence[int]) -> MoveResult:
        """Feel for the mat with the empty hand, round the height of `place`, and rest again."""

        def feel() -> str:
            if self.holding:
                return "the hand is full"
            self.landing = self._primitives.touch(place, heights, min(self._next_speed(), TOUCHING))
            return ""

        return self._execute(feel)

    def park(self) -> None:
        """Fold and switch torque off, but for a grip on a cube. A stopped arm stays as it is."""
        if self.controller.enabled and not self.stopped:
            with suppress(StoppedError), self._working():
                self._fold(keep_grip=self.holding)

    def close(self) -> None:
        """Park with whichever servos still answer, and close the port whatever happens."""
        self.cancel()
        try:
            if self.controller.powered and not self.stopped:
                with suppress(DeixisError):
                    with suppress(ObstructedError):
                        self.controller.connect(with_any=True)
                    self._fold(keep_grip=False)
        finally:
            self.controller.close()

    def _precondition_failure(self, move: Move, heights: Sequence[int], cube: Pose | None) -> str:
        if len(heights) != self.layout.slots or not 0 <= move.slot < self.layout.slots:
            return f"the mat has {self.layout.slots} slots, numbered from 0"
        if move.verb == "pick":
            if self.holding:
                return "the hand is full"
            return "" if heights[move.slot] or cube else f"slot {move.slot} is empty"
        if not self.holding:
            return "the hand is empty"
        return f"slot {move.slot} is full" if heights[move.slot] >= self.layout.height else ""

    def _execute(self, motion: Callable[[], str]) -> MoveResult:
        """`motion` returns why it failed, or nothing."""
        began_s, self.landing = self.robot_seconds, None
        try:
            with self._working():
                self._get_ready()
                began_s = self.robot_seconds
                try:
                    reason = motion()
                except OutOfReachError as error:
                    reason = str(error)
                except ObstructedError as error:
                    self.landing = Landing(False, self.controller.goal, True)
                    self._recover()
                    reason = str(error)
        except StoppedError as error:
            reason = str(error)
        return MoveResult(not reason, reason, round(self.robot_seconds - began_s, 2))

    def _next_speed(self) -> float:
        share = SLOW if self._moves < self.settings.slow_moves else 1.0
        self._moves += 1
        return min(self.settings.speed, share, max(SLOWEST, self.controller.speed_limit))

    def _pick_or_put(
        self, move: Move, heights: Sequence[int], cube: Pose | None, how: Manner
    ) -> str:
        picks = move.verb == "pick"
        cube = cube or self.layout.cell(move.slot, heights[move.slot] - picks)
        primitive = self._primitives.pick if picks else self._primitives.put
        self.landing = primitive(cube, heights, how)
        if self.landing.done:
            return ""
        self._primitives.rest(how.speed)
        missed = "landed on something at" if self.landing.touched else "closed on nothing at"
        return f"the jaws {missed if picks else 'lost the cube before'} slot {move.slot}"

    def _get_ready(self) -> None:
        self.controller.wait_while_stopped()
        self._read()
        try:
            self._cool_if_warm()
            if not self._ready:
                self._start_up()
            self.controller.check_alarms()
        except ObstructedError:
            self._recover()

    def _read(self) -> None:
        try:
            self.controller.read()
        except ObstructedError:  # a servo has restarted
            self._ready = False

    def _start_up(self) -> None:
        self._primitives.enable()
        self._primitives.rest(CAREFUL)
        self.controller.use_full_power()
        self._ready = True

    def _recover(self) -> None:
        """Give way to whatever obstructed a motion, and try once to return to rest."""
        self._ready, speed_limit = False, self.controller.speed_limit
        try:
            if self.controller.enabled and self.controller.give_way():
                self._primitives.back_away(CAREFUL)
            self._cool_if_warm()
            self._start_up()
        except ObstructedError as error:
            if SLOWEST < self.controller.speed_limit < speed_limit:  # braking sagged the supply
                self._recover()
                return
            if self.controller.enabled:
                self.controller.give_way()
            raise ArmError(f"{error}, even after backing away; see to the arm") from None

    def _fold(self, keep_grip: bool) -> None:
        self._ready = False
        if self.controller.enabled:
            with suppress(ObstructedError, ArmError):  # then limp is safer than pushing on
                self._primitives.fold(SLOW)
        self.controller.disable(keep_grip)

    def _cool_if_warm(self) -> None:
        heats_c = self.controller.read().temperatures_c
        if max(heats_c, default=0) < WARM_C:
            return
        self._cooling, deadline = True, time.monotonic() + COOLING_S
        try:
            self._fold(keep_grip=self.holding and heats_c[GRIPPER] <= COOLED_C)
            while (hottest_c := max(self.controller.read().temperatures_c)) > COOLED_C:
                if self.controller.cancelled.wait(0.2):
                    raise StoppedError("the arm is resting because it is warm")
                if time.monotonic() > deadline:
                    raise ArmError(f"a servo stays at {hottest_c} C; switch the power off")
        finally:
            self._cooling = False
        self.controller.wait_while_stopped()

    @contextmanager
    def _working(self) -> Iterator[None]:
        if self._fault:
            raise ArmError(self._fault)
        try:
            yield
        except StoppedError:
            self._ready = False
            raise
        except DeixisError as error:
            self._fault, self._ready = str(error), False
            raise
