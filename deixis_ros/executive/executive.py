"""A table that an arm moves and a camera checks. Needs no ROS: it is given plain callables."""

import dataclasses
import time
from typing import Protocol

import numpy as np

from deixis_ros.errors import DeixisError
from deixis_ros.executive import recovery
from deixis_ros.messages.standard import Frame
from deixis_ros.messages.topics import Command, Outcome, Result, Status
from deixis_ros.vision.pictures import decode
from deixis_ros.vision.reader import SceneReader
from deixis_ros.vision.reading import Doubt, Reading
from deixis_ros.world.cells import after
from deixis_ros.world.scene import Move, Scene
from deixis_ros.world.task import Task

QUICK_LOOKS = 2
RETRIES = 2  # of a grasp that missed
RETRY_S = 0.5
HAND_GONE_S = 1.0
CONFIRMATIONS, BEYOND_DOUBT = 4, 0.999
BLIND = (Doubt.STALE, Doubt.FROZEN, Doubt.DARK, Doubt.NO_MAT, Doubt.HAND)  # no torque on these


class Ports(Protocol):
    """What the table asks of the other nodes, and tells them."""

    def frame(self) -> Frame:
        """A picture taken from now on."""

    def command(self, command: Command) -> Result:
        """Give a command its id, and return once the arm has settled."""

    def saw(self, frame: Frame, image: np.ndarray, reading: Reading) -> None: ...

    def moved(self, outcome: Outcome) -> None: ...

    def report(self, status: Status) -> None: ...

    def hold_if_paused(self) -> None: ...

    def sleep(self, seconds: float) -> None: ...


@dataclasses.dataclass(frozen=True)
class Timing:
    help_s: float  # how long a person has to answer a request
    fresh_s: float  # a scene that was seen longer ago is checked before the arm moves
    quiet_s: float = 5.0  # how long a doubt may last before a person is asked


class Executive:
    """The `Table` of a `PhysicalWorld`, played on the middle slots of the mat."""

    def __init__(
        self, ports: Ports, reader: SceneReader, task: Task, timing: Timing, status: Status
    ) -> None:
        self._ports, self._reader, self._timing = ports, reader, timing
        self._slots, self._cubes = reader.layout.slots_for(task.slots), task.first_scene.cubes
        self.status = status
        self._reading: Reading | None = None  # the last sure one
        self._active_at_s, self._frame_id = 0.0, 0
        self._moves: list[Move] = []  # since then
        self._resetting = self._saw_hand = False
        self._gave_up = False  # on the moves that were planned from that reading
        self._stumbled = False  # one of those moves failed at the first try
        self._put_up_with: set[tuple[int, int]] = set()  # cells that stayed askew
        self._waited_s = 0.0

    def look(self) -> Scene:
        if self._reading is None:
            self._wait_for_a_good_frame()
        hoped = self._reading and _after_all(self._reading.scene, self._on_mat(self._moves))
        reading = self._tidy_reading(hoped)
        if self._reading and self._moves:
            slots = tuple(move.slot for move in self._moves)
            before, seen = self._cut_out(self._reading.scene), self._cut_out(reading.scene)
            self._ports.moved(Outcome(before, slots, seen, self._resetting, self._frame_id))
            self._count(failed_moves=self._stumbled or reading.scene != hoped)
        self._reading, self._moves, self._active_at_s = reading, [], time.monotonic()
        self._gave_up = self._stumbled = False
        return self._cut_out(reading.scene)

    def move(self, move: Move, resetting: bool) -> None:
        assert self._reading, "look before you move"
        self.carry_on()
        if not self._moves and not self._gave_up:
            self._ports.hold_if_paused()
            if time.monotonic() - self._active_at_s >= self._timing.fresh_s:
                self._wait_for_a_good_frame()  # the arm may have parked, and must not wake blindly
                self._gave_up = self._has_changed()
        if self._gave_up:
            return
        self._resetting = resetting
        done = self._attempt(move)
        for _ in range(RETRIES if move.verb == "pick" and not self._moves else 0):
            if not done:
                self._stumbled, before = True, self._reading
                if self._has_changed():
                    self._reading = before
                    break
                done = self._attempt(move)
        self._moves.append(move)
        self._count(reset_moves=resetting)
        self._gave_up, self._stumbled = not done, self._stumbled or not done

    def ask_for_help(self, request: str) -> None:
        if self._waited_s > self._timing.help_s:
            raise DeixisError(f"waited {self._timing.help_s:.0f} s in vain for help: {request}")
        if request != self.status.request:
            self._count(help_requests=not self.status.request)
            self._say(request)
        self._ports.sleep(RETRY_S)
        self._waited_s += RETRY_S

    def carry_on(self) -> None:
        """Withdraw any request for help."""
        if self.status.request:
            self._waited_s = 0.0
            self._say("")

    def _attempt(self, move: Move) -> bool:
        assert self._reading
        slot, picks = self._slots[move.slot], move.verb == "pick"
        mat = _after_all(self._reading.scene, self._on_mat(self._moves))
        measured = self._reading.poses[slot][-1] if picks and not self._moves else ()
        # A reset looks only after its put, so its pick need not show the cube to the camera.
        rest = not (self._resetting and picks)
        return self._command(Command(0, move.verb, slot, mat.heights, tuple(measured), rest)).ok

    def _wait_for_a_good_frame(self) -> None:
        """The arm gets no torque until the camera shows the mat, and no hand over it."""
        looks = 0
        while (reading := self._read()).doubt in BLIND:
            self._look_again(looks := looks + 1, reading.reason)

    def _tidy_reading(self, hoped: Scene | None) -> Reading:
        reading = self._sure_reading(hoped, self._shown())
        self._put_up_with &= set(reading.askew)
        new = sorted(set(reading.askew) - self._put_up_with)
        if not new or reading.scene.held:
            return reading
        self._put_up_with.add(new[0])  # once is enough, where it is the camera that errs
        scene = reading.scene
        for source, target in recovery.straightening(reading, *new[0]):
            expected = _after_all(reading.scene, [Move("pick", source), Move("put", target)])
            self._run(recovery.RecoveryMove(reading.poses[source][-1], target), reading)
            reading = self._shown()
            if not reading.sure or reading.scene != expected:
                break
        return self._sure_reading(scene, reading)

    def _sure_reading(self, hoped: Scene | None, reading: Reading) -> Reading:
        """Look, fetch what has strayed, and wait for what the arm cannot mend to pass."""
        mess, looks = recovery.RecoveryPlanner(self._slots, hoped), 0
        while problem := self._problem(reading):
            looks += 1
            # Act on a second look, when cubes are at rest, and search only once waiting has failed.
            errand = looks > 1 and mess.next_errand(reading, may_search=self._is_overdue(looks))
            if errand:
                self._run(errand, reading)
                looks = 0
            else:
                self._look_again(looks, problem)
            reading = self._shown() if errand else self._confirmed()
        return reading

    def _confirmed(self) -> Reading:
        """A look after a doubt. Noise alone would sooner or later make one of those barely sure."""
        reading = self._shown()
        for _ in range(CONFIRMATIONS):
            if reading.sure and reading.confidence < BEYOND_DOUBT:
                reading = self._shown()
        return reading

    def _is_overdue(self, looks: int) -> bool:
        return looks > QUICK_LOOKS + self._timing.quiet_s / RETRY_S

    def _run(self, errand: recovery.RecoveryMove, reading: Reading) -> None:
        self.carry_on()
        heights = list(reading.scene.heights)
        if errand.cube:
            pick = Command(
                0, "pick", errand.to_slot, recovery.obstacles(reading), errand.cube, False
            )
            self._count(mending_moves=1)
            if not self._command(pick).ok:
                return
            heights = [len(poses) - (errand.cube in poses) for poses in reading.poses]
        self._count(mending_moves=1)
        self._command(Command(0, "put", errand.to_slot, tuple(heights)))

    def _look_again(self, looks: int, reason: str) -> None:
        """Most doubts pass in moments, so a person is asked only after some seconds."""
        if self._is_overdue(looks):
            self.ask_for_help(f"{reason[:1].upper()}{reason[1:].rstrip('.')}.")
        elif looks > QUICK_LOOKS:
            self._ports.sleep(RETRY_S)

    def _shown(self) -> Reading:
        return self._read(gripping=self._command(Command(0, "show")).holding)

    def _read(self, gripping: bool | None = None) -> Reading:
        """A hand that has just left may come back, so then the look after a while counts."""
        reading = self._read_at_once(gripping)
        if self._saw_hand and reading.doubt not in BLIND:
            self._ports.sleep(HAND_GONE_S)
            reading = self._read_at_once(gripping)
        self._saw_hand = reading.doubt is Doubt.HAND
        return reading

    def _read_at_once(self, gripping: bool | None) -> Reading:
        frame = self._ports.frame()
        image, self._frame_id = decode(frame.jpeg), frame.id
        if image is None:
            blank = Reading(self._reader.layout, Scene(()))
            return blank.doubting(Doubt.STALE, frame.problem or "the camera sent no picture")
        reading = self._reader.read(image, cubes=self._cubes, gripping=gripping)
        self._ports.saw(frame, image, reading)
        return reading

    def _problem(self, reading: Reading) -> str:
        if reading.doubt is Doubt.STRAY:
            return recovery.whereabouts(reading)
        for slot, stack in enumerate(reading.scene.stacks):
            if reading.sure and stack and slot not in self._slots:
                return (
                    f"clear slot {slot}: this task uses slots {self._slots[0]} to {self._slots[-1]}"
                )
        return "" if reading.sure else reading.reason

    def _has_changed(self) -> bool:
        assert self._reading
        before, self._reading = self._reading.scene, self._tidy_reading(self._reading.scene)
        self.carry_on()
        return self._reading.scene != before

    def _command(self, command: Command) -> Result:
        result = self._ports.command(command)
        seconds = result.robot_seconds
        self._count(robot_seconds=seconds, reset_seconds=seconds * self._resetting)
        return result

    def _cut_out(self, mat: Scene) -> Scene:
        return Scene(tuple(mat.stacks[slot] for slot in self._slots), mat.held)

    def _on_mat(self, moves: list[Move]) -> list[Move]:
        return [Move(verb, self._slots[slot]) for verb, slot in moves]

    def _count(self, **gains: float) -> None:
        totals = {name: getattr(self.status, name) + gain for name, gain in gains.items()}
        self.status = dataclasses.replace(self.status, **totals)

    def _say(self, request: str) -> None:
        self.status = dataclasses.replace(self.status, request=request)
        self._ports.report(self.status)


def _after_all(scene: Scene, moves: list[Move]) -> Scene:
    for move in moves:
        scene = after(scene, move)
    return scene
