"""Checked moves: each pick and put is followed by a look, and by recovery if that is needed."""

import dataclasses
import itertools
import time
from collections.abc import Sequence
from typing import Protocol

from deixis_ros.arm.aim_filter import AimFilter
from deixis_ros.errors import DeixisError
from deixis_ros.executive import recovery
from deixis_ros.executive.aim_checks import CheckedMoves
from deixis_ros.executive.aiming import CALIBRATION, Aiming
from deixis_ros.messages.topics import Command, FrameRequest, Outcome, Result, Status
from deixis_ros.vision.reading import Doubt, Reading
from deixis_ros.world.cells import after
from deixis_ros.world.layout import Layout
from deixis_ros.world.scene import Move, Scene
from deixis_ros.world.task import Task

QUICK_LOOKS = 2
RETRIES = 2  # of a grasp that missed
FAILURES = 6  # in a row at one place, before a person is asked
RETRY_S = 0.5
HAND_GONE_S = 1.0
CONFIRMATIONS, BEYOND_DOUBT = 4, 0.999
BLIND = (Doubt.STALE, Doubt.FROZEN, Doubt.DARK, Doubt.NO_MAT, Doubt.HAND)  # no torque on these


class Ports(Protocol):
    """The executive's way to the detector, the motor and the people who watch."""

    def detect(self, request: FrameRequest) -> tuple[int, Reading]:
        """The id and the reading of a picture taken from now on."""

    def command(self, command: Command) -> Result:
        """Give a command its id, and return once the arm has settled."""

    def moved(self, outcome: Outcome) -> None: ...

    def report(self, status: Status) -> None: ...

    def await_turn(self) -> bool:
        """Wait while the run is paused. True if the move that follows is a single step."""

    def sleep(self, seconds: float) -> None: ...


@dataclasses.dataclass(frozen=True)
class Timing:
    help_s: float  # how long a person has to answer a request
    fresh_s: float  # a scene that was seen longer ago is checked before the arm moves
    quiet_s: float = 5.0  # how long a doubt may last before a person is asked


class Executive:
    """The `Table` of a `PhysicalWorld`, played on the first slots of the mat."""

    def __init__(
        self,
        ports: Ports,
        layout: Layout,
        task: Task,
        timing: Timing,
        status: Status,
        aim: AimFilter,
    ) -> None:
        self._aiming = Aiming(aim, layout, self._command)
        self.checks = CheckedMoves(self._aiming, self._look_during_check)
        self._ports, self._timing = ports, timing
        self._slots, self._cubes = layout.slots_for(task.slots), tuple(task.first_scene.cubes)
        self.status = status
        self._reading: Reading | None = None  # the last sure one
        self._looked_at_s, self._frame_id = 0.0, 0
        self._moves: list[Move] = []  # since that reading
        self._resetting = self._saw_hand = self._single_step = False
        self._plan_failed = False  # so the other moves planned from that reading are skipped
        self._retried = False  # one of those moves failed at the first try
        self._tolerated: set[tuple[int, int]] = set()  # cells that stayed askew
        self._checking: tuple[Scene, ...] | None = None  # expected within a check of the aim
        self._waited_s = 0.0
        self._cubes_may_change = self._hand_came = False  # the latter since that reading

    def look(self) -> Scene:
        if self._reading is None or (not self._moves and self._is_old()):
            self._wait_for_a_good_frame()
        expected = self._expected()[-1] if self._reading else None
        reading = self._straightened_reading(expected)
        seen = self._on_task_slots(reading.scene)
        if self._reading and self._moves:
            slots = tuple(move.slot for move in self._moves)
            before = self._on_task_slots(self._reading.scene)
            self._ports.moved(Outcome(before, slots, seen, self._resetting, self._frame_id))
            self._count(failed_moves=self._retried or reading.scene != expected)
        self._reading, self._moves, self._looked_at_s = reading, [], time.monotonic()
        self._plan_failed = self._retried = self._hand_came = False
        return seen

    def survey(self) -> Scene:
        """Look at whatever cubes a person has left on the slots, without straightening any."""
        self.expect_cubes([])
        self._reading, self._moves = None, []
        self._wait_for_a_good_frame()
        self._reading = self._sure_reading(None, self._read_at_rest())
        self._looked_at_s = time.monotonic()
        self.withdraw_request()
        return self._on_task_slots(self._reading.scene)

    def expect_cubes(self, colours: list[str], may_change: bool = False) -> None:
        """With `may_change`, a person may add or take cubes, and is not asked to undo that."""
        self._cubes, self._cubes_may_change = tuple(colours), may_change

    def move(self, move: Move, resetting: bool) -> None:
        assert self._reading, "look before you move"
        self.withdraw_request()
        if self._moves and self._single_step and not self._plan_failed:  # a pause comes next
            expected = self._on_task_slots(self._expected()[-1])
            self._plan_failed = self.look() != expected
        if not self._moves and not self._plan_failed:
            self._single_step = self._ports.await_turn()
            if self._is_old():
                self._wait_for_a_good_frame()  # the arm may have parked, and must not wake blindly
                self._plan_failed = self._has_changed()
        if self._plan_failed:
            return
        if self._aiming.failures >= FAILURES:
            self._plan_failed = True
            self._wait_for_a_person(self._aiming.failed_slot)
            return
        self._resetting = resetting
        done = self._attempt(move)
        for _ in range(RETRIES if move.verb == "pick" and not self._moves else 0):
            if not done:
                self._retried, before = True, self._reading
                if self._has_changed():
                    self._reading = before
                    break
                done = self._attempt(move)
        self._moves.append(move)
        self._count(reset_moves=resetting)
        self._plan_failed, self._retried = not done, self._retried or not done

    def ask_for_help(self, request: str) -> None:
        if self._waited_s > self._timing.help_s:
            raise DeixisError(f"waited {self._timing.help_s:.0f} s in vain for help: {request}")
        if request != self.status.request:
            self._count(help_requests=not self.status.request)
            self._say(request)
        self._ports.sleep(RETRY_S)
        self._waited_s += RETRY_S

    def withdraw_request(self) -> None:
        if self.status.request:
            self._waited_s = 0.0
            self._say("")

    def _is_old(self) -> bool:
        return time.monotonic() - self._looked_at_s >= self._timing.fresh_s

    def _expected(self) -> tuple[Scene, ...]:
        """The whole mat as it was last seen for sure, and after each move since."""
        if self._reading is None:
            return ()
        moves = [Move(verb, self._slots[slot]) for verb, slot in self._moves]
        return tuple(itertools.accumulate(moves, after, initial=self._reading.scene))

    def _attempt(self, move: Move) -> bool:
        assert self._reading
        slot, picks = self._slots[move.slot], move.verb == "pick"
        measured = self._reading.poses[slot][-1] if picks and not self._moves else ()
        # A reset looks only after its put, so its pick need not show the cube to the camera.
        rest = self._single_step or not (self._resetting and picks)
        heights, purpose = self._expected()[-1].heights, "reset" if self._resetting else "task"
        command = Command(0, move.verb, slot, heights, measured, rest, purpose)
        return self.checks.move(command, self._reading)

    def _wait_for_a_person(self, slot: int) -> None:
        """Checks and a search have not helped, so the table cannot be as the camera reads it."""
        assert self._reading
        while (
            reading := self._read()
        ).doubt is not Doubt.HAND and reading.scene == self._reading.scene:
            self.ask_for_help(
                f"The arm keeps failing at slot {slot}: set its cubes up anew, clear what lies "
                "behind it, and check that the arm's clamp and the mat are firm."
            )
        self._aiming.failures = 0

    def _wait_for_a_good_frame(self) -> None:
        """The arm gets no torque until the camera shows the mat, and no hand over it."""
        looks = 0
        while (reading := self._read()).doubt in BLIND:
            self._look_again(looks := looks + 1, reading.reason)

    def _straightened_reading(self, expected: Scene | None) -> Reading:
        reading = self._sure_reading(expected, self._read_at_rest())
        self._tolerated &= set(reading.askew)
        new = sorted(set(reading.askew) - self._tolerated)
        if not new or reading.scene.held:
            return reading
        self._tolerated.add(new[0])  # one try only, since the error may be the camera's
        scene = reading.scene
        for source, target in recovery.straightening(reading, *new[0]):
            moved = after(after(reading.scene, Move("pick", source)), Move("put", target))
            self._recover(recovery.top_move(reading, source, target), reading)
            reading = self._read_at_rest()
            if not reading.sure or reading.scene != moved:
                break
        return self._sure_reading(scene, reading)

    def _sure_reading(self, expected: Scene | None, reading: Reading) -> Reading:
        """Look until the reading is sure: recover what the arm can, and wait out the rest."""
        planner, looks = recovery.RecoveryPlanner(self._slots, expected), 0
        while problem := self._problem(reading):
            looks += 1
            # Act on a second look, when cubes are at rest, and search only once waiting has failed.
            planned = looks > 1 and planner.next_move(reading, may_search=self._is_overdue(looks))
            if planned:
                self._recover(planned, reading)
                looks = 0
            else:
                self._look_again(looks, problem)
            reading = self._read_at_rest() if planned else self._confirmed()
        return reading

    def _confirmed(self) -> Reading:
        """A look after a doubt. Among repeated looks, noise alone can make one barely sure."""
        reading = self._read_at_rest()
        for _ in range(CONFIRMATIONS):
            if reading.sure and reading.confidence < BEYOND_DOUBT:
                reading = self._read_at_rest()
        return reading

    def _is_overdue(self, looks: int) -> bool:
        return looks > QUICK_LOOKS + self._timing.quiet_s / RETRY_S

    def _recover(self, move: recovery.RecoveryMove, reading: Reading) -> None:
        self.withdraw_request()
        heights = reading.scene.heights
        if move.cube:
            obstacles = recovery.obstacles(reading)
            pick = Command(
                0, "pick", move.to_slot, obstacles, move.cube, False, "recovery", turned=move.turned
            )
            self._count(mending_moves=1)
            if not self.checks.move(pick, reading):
                return
            taken = move.cube[:3]  # its yaw is that of the grasp
            heights = tuple(sum(pose[:3] != taken for pose in poses) for poses in reading.poses)
        self._count(mending_moves=1)
        self.checks.move(Command(0, "put", move.to_slot, heights, purpose="recovery"), reading)

    def _look_again(self, looks: int, reason: str) -> None:
        """Most doubts pass in moments, so a person is asked only after some seconds."""
        if self._is_overdue(looks):
            self.ask_for_help(f"{reason[:1].upper()}{reason[1:].rstrip('.')}.")
        elif looks > QUICK_LOOKS:
            self._ports.sleep(RETRY_S)

    def _read_at_rest(self) -> Reading:
        return self._read(gripping=self._aiming.show().holding)

    def _look_during_check(self, expected: Sequence[Scene]) -> Reading:
        self._checking = tuple(expected)
        try:
            looks = 0
            while (reading := self._read_at_rest()).doubt in BLIND:
                self._look_again(looks := looks + 1, reading.reason)
            return reading
        finally:
            self._checking = None

    def _read(self, gripping: bool | None = None) -> Reading:
        """A hand that has just left may return, so that picture is taken again after a wait."""
        reading = self._read_at_once(gripping)
        if self._saw_hand and reading.doubt not in BLIND:
            self._ports.sleep(HAND_GONE_S)
            reading = self._read_at_once(gripping)
        self._saw_hand = reading.doubt is Doubt.HAND
        return reading

    def _read_at_once(self, gripping: bool | None) -> Reading:
        jaws = {True: "holding", False: "empty", None: ""}[gripping]
        expected = self._expected() if self._checking is None else self._checking
        request = FrameRequest(time.time_ns(), self._cubes, jaws, expected)
        self._frame_id, reading = self._ports.detect(request)
        self._hand_came |= reading.doubt is Doubt.HAND
        # With no hand seen, a cube that is missing is more likely hidden than taken.
        is_persons_doing = self._hand_came or len(reading.cubes) > len(self._cubes)
        if reading.doubt is Doubt.COUNT and self._cubes_may_change and is_persons_doing:
            self.expect_cubes([])
            return self._read_at_once(gripping)
        return self._aiming.observe(reading)

    def _problem(self, reading: Reading) -> str:
        if reading.doubt is Doubt.STRAY:
            return recovery.fetch_request(reading)
        for slot, stack in enumerate(reading.scene.stacks):
            if reading.sure and stack and slot not in self._slots:
                return (
                    f"clear slot {slot}: this task uses slots {self._slots[0]} to {self._slots[-1]}"
                )
        return "" if reading.sure else reading.reason

    def _has_changed(self) -> bool:
        assert self._reading
        before, self._reading = self._reading.scene, self._straightened_reading(self._reading.scene)
        self.withdraw_request()
        return self._reading.scene != before

    def _command(self, command: Command) -> Result:
        result = self._ports.command(command)
        seconds = result.robot_seconds
        if command.purpose == CALIBRATION:
            self._count(calibration_moves=1)
            self._tolerated.clear()  # a better aim may straighten them
        self._count(moves=command.verb != "show")
        self._count(robot_seconds=seconds, reset_seconds=seconds * self._resetting)
        return result

    def _on_task_slots(self, mat: Scene) -> Scene:
        return Scene(tuple(mat.stacks[slot] for slot in self._slots), mat.held)

    def _count(self, **gains: float) -> None:
        totals = {name: getattr(self.status, name) + gain for name, gain in gains.items()}
        self.status = dataclasses.replace(self.status, **totals)

    def _say(self, request: str) -> None:
        self.status = dataclasses.replace(self.status, request=request)
        self._ports.report(self.status)
