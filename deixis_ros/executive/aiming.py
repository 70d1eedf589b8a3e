"""Aimed moves: each goes where the aim says, and what it feels and what is seen correct the aim."""

import dataclasses
import math
from collections.abc import Callable

import numpy as np

from deixis_ros.arm.aim_filter import AimFilter
from deixis_ros.arm.knocks import KnockDetector
from deixis_ros.arm.model import OutOfReachError, Vector
from deixis_ros.executive.grasps import admits_wide_jaws, grasp_turn, is_square
from deixis_ros.messages.topics import Command, Result
from deixis_ros.vision.reading import Doubt, Reading
from deixis_ros.world.layout import Layout, Pose

DOUBT_M = 0.0027  # the standard deviation from which on the aim is in doubt
REACH_DOUBT_M = 0.0037  # the same for the hand, along the reach
PADS_FORGIVE = 0.42  # an outward error counts for this much in a grasp
TALL = 3  # cubes under the one to pick
SEARCH_M = (0.0, 0.0, 0.009, -0.009)  # where a grasp goes, after so many misses in a row
CALIBRATION = "calibration"  # the purpose of a check's commands
MEASURED = (None, Doubt.STRAY)  # the doubts with which a reading's poses can be trusted


class Aiming:
    """`send` carries out a command. Every reading must pass through `observe`."""

    def __init__(self, aim: AimFilter, layout: Layout, send: Callable[[Command], Result]) -> None:
        self.aim, self.layout, self._send = aim, layout, send
        self._knocks = KnockDetector(aim)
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
            self._reading = self._reading or reading
            return reading
        camera = _camera(reading)
        if not self._measured:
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
            self._insist(lambda aim: aim.touched(np.array(result.at), place.z, holding=False))
        return result.touched or not result.ok

    def move(self, command: Command) -> Result:
        """One pick or put, carefully if the aim is in doubt."""
        cube = self.place_of(command)
        result = self._pick(command, cube) if command.verb == "pick" else self._put(command, cube)
        self._unseen = (command, result) if result.ok else None
        if not result.ok:
            self._landed_on_top = result.touched and command.verb == "pick"
            self.count_failure(command.slot, cube)
            if result.at:  # the hand went there, and did not find what was expected
                self._knocks.doubt()
                self._misses += 1
            if self._misses == len(SEARCH_M):  # what was learned in doubt has misled it
                self.aim.mean = self._trusted
            return result
        if command.purpose != CALIBRATION:
            self.failures = 0
        if not self.in_doubt(cube, holding=False):
            self._trusted = self.aim.mean
        return result

    def in_doubt(self, cube: Pose, holding: bool, limit_m: float = DOUBT_M) -> bool:
        """About a put or a pick at that place, on the mat's level."""
        outward, leftward, _ = self._deviations_m(cube, holding)
        return bool(max(outward * (1 if holding else PADS_FORGIVE), leftward) > limit_m)

    def unsure_of_height(self, place: Pose, holding: bool, limit_m: float = DOUBT_M) -> bool:
        return bool(self._deviations_m(place, holding)[2] > limit_m)

    def unsure_of_reach(self, place: Pose) -> bool:
        return bool(self._deviations_m(place, holding=False)[0] > REACH_DOUBT_M)

    def unsure_of_bearing(self, place: Pose) -> bool:
        """Too unsure for jaws that close along the reach."""
        return bool(self._deviations_m(place, holding=False)[1] * PADS_FORGIVE > DOUBT_M)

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

    def _deviations_m(self, place: Pose, holding: bool) -> Vector:
        try:
            return self.aim.deviations_m(place._replace(z=self.layout.cube_m / 2), holding)
        except OutOfReachError:
            return np.full(3, np.inf)

    def _pick(self, command: Command, cube: Pose) -> Result:
        assert self._reading, "look before you move"
        # A knock shows only when a move meets it, and then a tall stack has most to lose.
        tall = cube.z > TALL * self.layout.cube_m
        tight = command.turned or not is_square(cube)
        doubted = self.in_doubt(cube, holding=False)
        careful = tall or tight or doubted
        turn_rad = _turn_rad(command)
        sought = self._searching(cube, turn_rad)
        # A cube escapes sooner from a hand that is short, so doubt and a miss each reach further.
        heels = 1 + (sought == cube) * (doubted + bool(self._misses))
        target = _shifted(sought, 0.0 if command.turned else heels * self.aim.heel_m)
        wide = careful and admits_wide_jaws(self._reading, cube, command.turned)
        result = self._command(
            dataclasses.replace(command, cube=target, careful=careful, wide=wide)
        )
        if result.ok:
            measured, camera = self._measured.get(cube, cube), _camera(self._reading)
            self._knocks.allow_for_a_knock()
            self._knocks.update(
                lambda a: a.grasped(np.array(result.at), measured, camera, turn_rad)
            )
            if sought != cube and not self._landed_on_top:
                self._knocks.update(AimFilter.found_by_search)
        return result

    def _put(self, command: Command, cell: Pose) -> Result:
        careful = self.in_doubt(cell, holding=True) or self.unsure_of_height(cell, holding=True)
        target = self.aim.grasp_point_for(cell)
        result = self._command(dataclasses.replace(command, cube=target, careful=careful))
        self._knocks.allow_for_a_knock()
        if result.ok and result.touched and not command.turned:  # or the cube lands on an edge
            self._insist(lambda aim: aim.touched(np.array(result.at), cell.z, holding=True))
        return result

    def _searching(self, cube: Pose, turn_rad: float) -> Pose:
        """Misses in a row mean that the hand is further off than its open jaws allow for."""
        shift_m = SEARCH_M[max(self._misses, self._failures_at(cube)) % len(SEARCH_M)]
        return _shifted(cube, shift_m, turn_rad + math.pi / 2 * self._landed_on_top)

    def _failures_at(self, cube: Pose) -> int:
        same = self._failed_at and math.dist(cube[:3], self._failed_at[:3]) < self.layout.cube_m
        return self.failures if same else 0

    def _learn_by_sight(self, command: Command, result: Result, reading: Reading) -> None:
        camera = _camera(reading)
        if command.verb == "pick":
            if (held := reading.held_pose) and not command.turned:  # or it is shown tilted
                self._insist(lambda aim: aim.seen_held(self._joints, held, camera))
            return
        at, landed = np.array(result.at), _landed(command, reading)
        turn_rad = _turn_rad(command)
        if not (
            landed and self._knocks.update(lambda a: a.seen_resting(at, landed, camera, turn_rad))
        ):
            self._knocks.doubt()  # it may be a person's doing, so nothing is learned from it
            if command.purpose == CALIBRATION:  # the cube was held by an edge, and fell
                self._misses, self._landed_on_top = self._misses + 1, False
        else:
            self._misses = 0
        self._knocks.update(AimFilter.released)

    def _insist(self, step: Callable[[AimFilter], bool]) -> None:
        """Take a surprise for a change in the rig."""
        if not self._knocks.update(step):
            self._knocks.doubt()
            step(self.aim)

    def _command(self, command: Command) -> Result:
        result = self._send(dataclasses.replace(command, aim=self.aim.coefficients))
        self._joints = np.array(result.joints)
        return result


def _turn_rad(command: Command) -> float:
    return grasp_turn(Pose(*command.cube)) if command.turned else 0.0


def _landed(put: Command, reading: Reading) -> Pose | None:
    """The one cube that lies where a put let go, even if that is too far off to count as on it."""
    layout, level = reading.layout, put.heights[put.slot]
    cell = layout.cell(put.slot, level)
    near = [pose for _, pose in reading.strays if math.dist(pose[:3], cell[:3]) < layout.cube_m]
    found = reading.poses[put.slot][level:] or near
    return found[0] if len(found) == 1 else None


def _shifted(pose: Pose, shift_m: float, turn_rad: float = 0.0) -> Pose:
    """Outward, or turned from that to the left."""
    heading = math.atan2(pose.y, pose.x) + turn_rad
    return pose._replace(
        x=pose.x + shift_m * math.cos(heading), y=pose.y + shift_m * math.sin(heading)
    )


def _camera(reading: Reading) -> Vector | None:
    return reading.view.position if reading.view else None
