"""Aimed moves: each one corrects the aim, and checks come first while the aim is in doubt."""

import dataclasses
import math
from collections.abc import Callable, Sequence

import numpy as np

from deixis_ros.arm.aim_filter import AimFilter
from deixis_ros.arm.model import OutOfReachError, Vector
from deixis_ros.executive.grasps import grasp_turn, in_the_way
from deixis_ros.messages.topics import Command, Result
from deixis_ros.vision.reading import Doubt, Reading
from deixis_ros.world.cells import after
from deixis_ros.world.layout import Layout, Pose
from deixis_ros.world.scene import Move, Scene

DOUBT_M = 0.0027  # a standard deviation, from which on the aim is checked
CHECKED_M = 0.004  # one that will do after a trial, which may have been far from its stack
TRIALS = 3  # for one put
SEARCH_M = (0.0, 0.0, 0.012, -0.012)  # where a grasp goes, after so many misses at one place
PROBE_RADIUS_M, PROBE_BEARINGS_RAD = 0.170, (-0.6, -0.3, 0.0, 0.3, 0.6)  # inside the row of slots
PROBE_ROOM_M = 0.060
CALIBRATION = "calibration"  # the purpose of a check's commands
UNCHECKED = Result(0, False, "the aim could not be checked", 0.0)


class Aiming:
    """`send` carries out a command. `look` reads the mat, given the scenes that it may show."""

    def __init__(
        self,
        aim: AimFilter,
        layout: Layout,
        send: Callable[[Command], Result],
        look: Callable[[Sequence[Scene]], Reading],
    ) -> None:
        self.aim, self._layout, self._send, self._look = aim, layout, send, look
        self.failures = 0  # in a row, at one place
        self._failed_at: Pose | None = None
        self._landed_on_top = False  # how the last grasp missed
        self._feels_contact = True
        self._camera: Vector | None = None
        self._measured: dict[Pose, Pose] = {}  # the last reading's poses, by their corrected ones
        self._joints = np.zeros(0)  # after the last command
        self._unseen: tuple[Command, Result] | None = None  # the last move, until it is looked at
        self._has_looked = False

    def show(self) -> Result:
        return self._command(Command(0, "show"))

    def observe(self, reading: Reading) -> Reading:
        """Learn from a reading, and return it with its poses corrected."""
        if reading.doubt not in (None, Doubt.STRAY):
            return reading
        self._camera = reading.view.position if reading.view else None
        if not self._has_looked:
            for stack in filter(None, reading.poses):
                self.aim.seen_upright(stack[0], stack[-1], self._camera)
        if self._unseen:
            self._learn_by_sight(*self._unseen, reading)
        self._has_looked, self._unseen = True, None
        poses = tuple(
            tuple(self.aim.corrected(pose, self._camera) for pose in stack)
            for stack in reading.poses
        )
        self._measured = dict(zip(sum(poses, ()), sum(reading.poses, ()), strict=True))
        return reading._replace(poses=poses)

    def move(self, command: Command, reading: Reading) -> Result:
        """Pick or put. `reading` is the newest, and `command.heights` may be newer still."""
        if command.verb == "pick":
            return self._checked_pick(command, reading)
        return self._checked_put(command, reading)

    def probe(self, reading: Reading, near: Pose) -> None:
        """Touch the mat with the empty hand, at the nearest place with room for a poor aim."""
        layout, heights = self._layout, reading.scene.heights
        places = [
            layout.cell(s, 0)
            for s in range(layout.slots)
            if not heights[s] and not _is_flanked(heights, s)
        ]
        places += [
            Pose(PROBE_RADIUS_M * math.cos(b), PROBE_RADIUS_M * math.sin(b), 0.0, b)
            for b in PROBE_BEARINGS_RAD
        ]
        strays = [pose for _, pose in reading.strays]
        free = [p for p in places if all(math.dist(p[:2], s[:2]) > PROBE_ROOM_M for s in strays)]
        if not free:
            return
        place = min(free, key=lambda each: math.dist(each[:2], near[:2]))
        place = place._replace(z=self.aim.model.fingertip_m)
        result = self._command(Command(0, "touch", 0, heights, place, purpose=CALIBRATION))
        self._feels_contact = result.touched or not result.ok
        if result.ok and result.touched:
            self._insist(lambda: self.aim.touched(np.array(result.at), place.z, False))

    def carry(self, command: Command, scene: Scene) -> Reading | None:
        """A move of a check, and the look after it. None unless both went as planned."""
        command = dataclasses.replace(command, rest=True, purpose=CALIBRATION)
        if not self._aimed(command).ok:
            return None
        return self._look_for(scene, after(scene, Move(command.verb, command.slot)))  # type: ignore[arg-type]

    def in_doubt(self, cube: Pose, holding: bool, limit_m: float = DOUBT_M) -> bool:
        """About a put or a pick at that place, on the mat's level."""
        try:
            outward, leftward, _ = self.aim.deviations_m(cube._replace(z=0.0), holding)
        except OutOfReachError:
            return True
        return bool(max(outward * holding, leftward) > limit_m)  # pads forgive an outward error

    def _checked_pick(self, command: Command, reading: Reading) -> Result:
        cube, heights = self._place(command), command.heights
        if self._feels_contact and self._unsure_of_height(command.slot, holding=False):
            self.probe(reading, cube)
        if not self.in_doubt(cube, holding=False):
            return self._aimed(command)
        if reading.sure and heights == reading.scene.heights and _is_flanked(heights, command.slot):
            slot = safest_pick(heights, near=command.slot)
            held = self.carry(
                Command(0, "pick", slot, heights, reading.poses[slot][-1]), reading.scene
            )
            back = held and Command(0, "put", slot, held.scene.heights, purpose=CALIBRATION)
            if not (held and back and self._checked_put(back, held).ok):
                return UNCHECKED
            if not self._look_for(held.scene, reading.scene):
                return UNCHECKED
        if command.rest or command.turned:
            return self._aimed(command)
        result = self._aimed(dataclasses.replace(command, rest=True))
        if result.ok:
            self._look(())
        return result

    def _checked_put(self, command: Command, reading: Reading) -> Result:
        """Before building on a stack in doubt, the cube is put on the mat, seen and taken again."""
        heights, cell = command.heights, self._layout.cell(command.slot, 0)
        for trial in range(TRIALS + 1):
            limit_m = CHECKED_M if trial else DOUBT_M
            if not heights[command.slot] or not self.in_doubt(cell, True, limit_m):
                return self._aimed(self._centred(command, reading))
            held = self._look(()) if trial == 0 else reading
            if trial == TRIALS or held.scene.heights != heights or not held.scene.held:
                break
            slot = _trial_slot(held, command.slot)
            lying = self.carry(Command(0, "put", slot, heights), held.scene)
            again = lying and Command(0, "pick", slot, lying.scene.heights, lying.poses[slot][-1])
            taken = lying and again and self.carry(again, lying.scene)
            if not taken:
                break
            reading = taken
        self._count_failure(cell)
        return UNCHECKED

    def _centred(self, put: Command, reading: Reading) -> Command:
        """Halfway between the slot and the cube below, so that a stack neither creeps nor leans."""
        level = put.heights[put.slot]
        cell, below = self._layout.cell(put.slot, level), reading.poses[put.slot][level - 1 : level]
        for pose in below:
            cell = cell._replace(x=(cell.x + pose.x) / 2, y=(cell.y + pose.y) / 2)
        return dataclasses.replace(put, cube=cell)

    def _aimed(self, command: Command) -> Result:
        cube, puts = self._place(command), command.verb == "put"
        careful = self.in_doubt(cube, holding=puts)
        if puts:
            target, careful = (
                self.aim.grasp_point_for(cube),
                careful or self._unsure_of_height(command.slot, True),
            )
        else:
            target = self._searching(cube)
        result = self._command(dataclasses.replace(command, cube=target, careful=careful))
        self._unseen = (command, result) if result.ok else None
        if not result.ok:
            self._landed_on_top = result.touched
            if result.at:  # the hand went there, and found something else than was expected
                self.aim.doubt()
            self._count_failure(cube)
            return result
        if puts and result.touched:
            self._insist(lambda: self.aim.touched(np.array(result.at), cube.z, True))
        elif not puts:
            turn_rad = grasp_turn(cube) if command.turned else 0.0
            self.aim.grasped(
                np.array(result.at), self._measured.get(cube, cube), self._camera, turn_rad
            )
            if target != cube:
                self.aim.found_by_search()
        if command.purpose != CALIBRATION:
            self.failures = 0
        return result

    def _unsure_of_height(self, slot: int, holding: bool) -> bool:
        return bool(self.aim.deviations_m(self._layout.cell(slot, 0), holding)[2] > DOUBT_M)

    def _searching(self, cube: Pose) -> Pose:
        """Misses in a row mean that the hand is further off than its open jaws allow for."""
        misses = self.failures if self._is_failed_place(cube) else 0
        shift_m, bearing = SEARCH_M[misses % len(SEARCH_M)], math.atan2(cube.y, cube.x)
        heading = bearing + math.pi / 2 * self._landed_on_top
        return cube._replace(
            x=cube.x + shift_m * math.cos(heading), y=cube.y + shift_m * math.sin(heading)
        )

    def _is_failed_place(self, cube: Pose) -> bool:
        near_m = self._layout.cube_m
        return self._failed_at is not None and math.dist(cube[:3], self._failed_at[:3]) < near_m

    def _count_failure(self, cube: Pose) -> None:
        self.failures = 1 + self.failures * self._is_failed_place(cube)
        self._failed_at = cube

    def _learn_by_sight(self, command: Command, result: Result, reading: Reading) -> None:
        if command.verb == "pick":
            if (held := reading.held_pose) and not command.turned:
                self._insist(lambda: self.aim.seen(self._joints, held, self._camera, False))
            return
        # A surprise here may be a person's doing, so it is not taken for the arm's error.
        landed = reading.poses[command.slot][command.heights[command.slot] :]
        if len(landed) != 1 or not self.aim.seen(
            np.array(result.at), landed[0], self._camera, True
        ):
            self.aim.doubt()
        self.aim.released()

    def _insist(self, update: Callable[[], bool]) -> None:
        """Take a surprise for a change in the rig."""
        if not update():
            self.aim.doubt()
            update()

    def _look_for(self, before: Scene, expected: Scene) -> Reading | None:
        for _ in range(TRIALS):
            reading = self._look((before, expected))
            if reading.doubt in (None, Doubt.STRAY) and reading.scene == expected:
                return reading
        return None

    def _place(self, command: Command) -> Pose:
        """The pose of the cube to pick, at its level's exact height, or of the cell to fill."""
        if not command.cube:
            level = command.heights[command.slot] - (command.verb == "pick")
            return self._layout.cell(command.slot, level)
        cube, side_m = Pose(*command.cube), self._layout.cube_m
        return (
            cube if cube in self._measured else cube._replace(z=(cube.z // side_m + 0.5) * side_m)
        )

    def _command(self, command: Command) -> Result:
        result = self._send(dataclasses.replace(command, aim=self.aim.coefficients))
        self._joints = np.array(result.joints)
        return result


def safest_pick(heights: Sequence[int], near: int) -> int:
    """The lowest stack whose top cube can be taken with a poor aim."""
    safe = (
        slot for slot, height in enumerate(heights) if height and not _is_flanked(heights, slot)
    )
    return min(safe, key=lambda slot: (heights[slot], abs(slot - near)))


def _is_flanked(heights: Sequence[int], slot: int) -> bool:
    """Whether a hand that misses this slot's top cube could strike a stack beside it."""
    return max(heights[max(slot - 1, 0) : slot + 2]) > heights[slot] + 1


def _trial_slot(reading: Reading, target: int) -> int:
    """A free slot near the target or, on a mat without one, the lowest stack."""
    layout, heights = reading.layout, reading.scene.heights
    strays = {pose for _, pose in reading.strays}

    def drawbacks(slot: int) -> tuple[int, ...]:
        crowded = bool(strays & set(in_the_way(reading, layout.cell(slot, 0))))
        return crowded, heights[slot], _is_flanked(heights, slot), abs(slot - target)

    return min(range(layout.slots), key=drawbacks)
