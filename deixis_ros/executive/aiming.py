"""Aimed moves: each goes where the aim says, and what it feels and what is seen correct the aim."""

import dataclasses
import math
from collections.abc import Callable

import numpy as np

from deixis_ros.arm.aim_filter import AimFilter
from deixis_ros.arm.model import OutOfReachError, Vector
from deixis_ros.executive.grasps import admits_wide_jaws, grasp_turn
from deixis_ros.messages.topics import Command, Result
from deixis_ros.vision.reading import Doubt, Reading
from deixis_ros.world.layout import Layout, Pose

DOUBT_M = 0.0027  # the standard deviation from which on the aim is in doubt
PADS_FORGIVE = 0.42  # an outward error counts for this much in a grasp
TALL = 3  # cubes under the one to pick
SEARCH_M = (0.0, 0.0, 0.009, -0.009)  # where a grasp goes, after so many misses in a row
CALIBRATION = "calibration"  # the purpose of a check's commands
MEASURED = (None, Doubt.STRAY)  # the doubts with which a reading's poses can be trusted


class Aiming:
    """`send` carries out a command. Every reading must pass through `observe`."""

    def __init__(self, aim: AimFilter, layout: Layout, send: Callable[[Command], Result]) -> None:
        self.aim, self.layout, self._send = aim, layout, send
        self.failures = self.failed_slot = 0  # in a row at one place, and the slot of the last
        self._failed_at: Pose | None = None
        self._misses = 0  # in a row, anywhere
        self._trusted = aim.mean  # the last estimate that was beyond doubt
        self._landed_on_top = False  # how the last grasp missed
        self._reading: Reading | None = None  # the last with poses, as corrected
        self._measured: dict[Pose, Pose] = {}  # its poses as they were before that
        self._joints = np.zeros(0)  # after the last command
        self._unseen: tuple[Command, Result] | None = None  # the last move, until it is looked at

    def show(self) -> Result:
        return self._command(Command(0, "show"))

    def observe(self, reading: Reading) -> Reading:
        """Learn from a reading, and return it with the poses of its stacks corrected."""
        if reading.doubt not in MEASURED:
            return reading
        camera = _camera(reading)
        if self._reading is None:
            for stack in filter(None, reading.poses):
                self.aim.seen_upright(stack[0], stack[-1], camera)
        if self._unseen:
            self._learn_by_sight(*self._unseen, reading)
        poses = tuple(tuple(self.aim.corrected(p, camera) for p in s) for s in reading.poses)
        self._measured = dict(zip(sum(poses, ()), sum(reading.poses, ()), strict=True))
        self._reading, self._unseen = reading._replace(poses=poses), None
        return self._reading

    def touch(self, place: Pose, heights: tuple[int, ...]) -> bool:
        """Feel for the mat there. False if the arm feels nothing, so that it is no use."""
        place = place._replace(z=self.aim.model.fingertip_m)
        result = self._command(Command(0, "touch", 0, heights, place, purpose=CALIBRATION))
        if result.ok and result.touched:
            self._insist(lambda: self.aim.touched(np.array(result.at), place.z, holding=False))
        return result.touched or not result.ok

    def move(self, command: Command) -> Result:
        """One pick or put, carefully if the aim is in doubt."""
        cube = self.place_of(command)
        result = self._pick(command, cube) if command.verb == "pick" else self._put(command, cube)
        self._unseen = (command, result) if result.ok else None
        if not result.ok:
            self._landed_on_top = result.touched
            self.count_failure(command.slot, cube)
            if result.at:  # the hand went there, and did not find what was expected
                self.aim.doubt()
                self._misses += 1
            if self._misses == len(SEARCH_M):  # what was learned in doubt has misled it
                self.aim.mean = self._trusted
            return result
        if command.purpose != CALIBRATION:
            self.failures = self._misses = 0
        if not self.in_doubt(cube, holding=False):
            self._trusted = self.aim.mean
        return result

    def in_doubt(self, cube: Pose, holding: bool, limit_m: float = DOUBT_M) -> bool:
        """About a put or a pick at that place, on the mat's level."""
        try:
            outward, leftward, _ = self.aim.deviations_m(cube._replace(z=0.0), holding)
        except OutOfReachError:
            return True
        return bool(max(outward * (1 if holding else PADS_FORGIVE), leftward) > limit_m)

    def unsure_of_height(self, slot: int, holding: bool) -> bool:
        return bool(self.aim.deviations_m(self.layout.cell(slot, 0), holding)[2] > DOUBT_M)

    def count_failure(self, slot: int, cube: Pose) -> None:
        self.failed_slot = slot
        self.failures, self._failed_at = self._failures_at(cube) + 1, cube

    def place_of(self, command: Command) -> Pose:
        """The pose of the cube to pick, at its level's exact height, or of the cell to fill."""
        if not command.cube:
            level = command.heights[command.slot] - (command.verb == "pick")
            return self.layout.cell(command.slot, level)
        cube, side_m = Pose(*command.cube), self.layout.cube_m
        level_m = (cube.z // side_m + 0.5) * side_m
        return cube if cube in self._measured else cube._replace(z=level_m)

    def _pick(self, command: Command, cube: Pose) -> Result:
        assert self._reading, "look before you move"
        # A knock shows only when a move meets it, and then a tall stack has most to lose.
        careful = cube.z > TALL * self.layout.cube_m or self.in_doubt(cube, holding=False)
        target = self._searching(cube)
        seen = Pose(*command.cube) if command.cube else cube
        wide = careful and admits_wide_jaws(self._reading, seen, command.turned)
        result = self._command(
            dataclasses.replace(command, cube=target, careful=careful, wide=wide)
        )
        if result.ok:
            measured, camera = self._measured.get(cube, cube), _camera(self._reading)
            turn_rad = grasp_turn(cube) if command.turned else 0.0
            self.aim.grasped(np.array(result.at), measured, camera, turn_rad)
            if target != cube:
                self.aim.found_by_search()
        return result

    def _put(self, command: Command, cell: Pose) -> Result:
        careful = self.in_doubt(cell, holding=True) or self.unsure_of_height(command.slot, True)
        target = self.aim.grasp_point_for(cell)
        result = self._command(dataclasses.replace(command, cube=target, careful=careful))
        if result.ok and result.touched and not command.turned:  # or the cube lands on an edge
            self._insist(lambda: self.aim.touched(np.array(result.at), cell.z, holding=True))
        return result

    def _searching(self, cube: Pose) -> Pose:
        """Misses in a row mean that the hand is further off than its open jaws allow for."""
        shift_m = SEARCH_M[max(self._misses, self._failures_at(cube)) % len(SEARCH_M)]
        heading = math.atan2(cube.y, cube.x) + math.pi / 2 * self._landed_on_top
        return cube._replace(
            x=cube.x + shift_m * math.cos(heading), y=cube.y + shift_m * math.sin(heading)
        )

    def _failures_at(self, cube: Pose) -> int:
        same = self._failed_at and math.dist(cube[:3], self._failed_at[:3]) < self.layout.cube_m
        return self.failures if same else 0

    def _learn_by_sight(self, command: Command, result: Result, reading: Reading) -> None:
        camera = _camera(reading)
        if command.verb == "pick":
            if (held := reading.held_pose) and not command.turned:  # or it is shown tilted
                self._insist(lambda: self.aim.seen(self._joints, held, camera, resting=False))
            return
        # A surprise here may be a person's doing, so it is not taken for the arm's error.
        landed = reading.poses[command.slot][command.heights[command.slot] :]
        if len(landed) != 1 or not self.aim.seen(np.array(result.at), landed[0], camera, True):
            self.aim.doubt()
            if command.purpose == CALIBRATION:  # the cube was held by an edge, and fell
                self._misses, self._landed_on_top = self._misses + 1, False
        else:
            self._misses = 0
        self.aim.released()

    def _insist(self, update: Callable[[], bool]) -> None:
        """Take a surprise for a change in the rig."""
        if not update():
            self.aim.doubt()
            update()

    def _command(self, command: Command) -> Result:
        result = self._send(dataclasses.replace(command, aim=self.aim.coefficients))
        self._joints = np.array(result.joints)
        return result


def _camera(reading: Reading) -> Vector | None:
    return reading.view.position if reading.view else None
