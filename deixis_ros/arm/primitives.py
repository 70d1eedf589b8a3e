"""Motion primitives: pick, put, touch, rest, fold, back away. Each may raise `ObstructedError`."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from deixis_ros.arm.contact import ContactMonitor
from deixis_ros.arm.controller import LAG_TICKS, Controller
from deixis_ros.arm.model import GRIPPER, OutOfReachError, Vector
from deixis_ros.arm.trajectories import (
    PAD_CLEARANCE_M,
    TOUCHING_M,
    TrajectoryPlanner,
    Waypoint,
)
from deixis_ros.world.layout import Pose

ROUGHLY_RAD = 0.02  # near enough for a step that another follows at once
NEARLY_RAD = 0.012  # the aim is learned from measured joints, so a goal need not be met exactly
IN_POSTURE_RAD = 0.15
BACK_AWAY_RAD = 0.25
# The pitches at which a turned wrist keeps a cube nearly level. At 90 it cannot reach the slots.
UPRIGHT_RAD = (math.radians(80), math.radians(70))
SLIDING_M_S, SLIDING_OUT_M_S = 0.07, 0.12  # of a fixed pad, as the jaws close and open
WIDE_CLEARANCE_M = 0.017  # beside each open pad, in a wide pick
LANDING_M, CAREFUL_LANDING_M = 0.007, 0.014  # gone slowly, above where contact is expected
OVERTRAVEL_M = 0.012  # how far below that a put goes on feeling for it
PROBED_M = 0.025  # the same for a touch, above and below
SHORT_DESCENT_M = 0.120  # a shorter one ends before the joints have taken up their backlash
RELEASE_M = 0.0015  # an arm that feels no contact lets go this far above the stack


class Manner(NamedTuple):
    """How to pick or put."""

    speed: float  # a share of full speed
    rest: bool = True  # end at the rest pose, and not just above the slot
    careful: bool = False  # allow for a poor aim with a longer, slow approach that ends on contact
    wide: bool = False  # allow for it with wider jaws
    turned: bool = False  # turn the wrist to the cube's yaw


class Landing(NamedTuple):
    """How a descent ended."""

    done: bool
    joints_rad: Vector  # as the cube was gripped or let go, or at contact
    touched: bool


class MotionPrimitives:
    """`speed` is a share of full speed. `heights` are those of all the stacks, beforehand."""

    def __init__(self, planner: TrajectoryPlanner, controller: Controller) -> None:
        self.planner, self.controller = planner, controller
        self._grasp_pitch_rad = planner.model.pitch_rad
        self._away: tuple[Waypoint, Vector] | None = None  # where a move ended, if not at rest

    @property
    def holding(self) -> bool:
        """Whether the jaw squeezes, and something keeps it from closing."""
        state = self.controller.state
        squeezing = self.controller.goal[GRIPPER] < self.planner.squeeze_rad + 1e-3
        return bool(state and squeezing and self.planner.holds(state.joints_rad[GRIPPER]))

    @property
    def is_away(self) -> bool:
        """Whether the hand still waits where a pick without a rest has left it."""
        return self._away is not None and self._away[1] is self.controller.goal

    def enable(self) -> None:
        """Without letting go of a cube that may be between the jaws."""
        gripping = self.planner.holds(self.controller.read().joints_rad[GRIPPER])
        self.controller.enable(self.planner.squeeze_rad if gripping else None)

    def pick(self, cube: Pose, heights: Sequence[int], how: Manner) -> Landing:
        """Everything is planned before anything is begun, so that no plan fails halfway."""
        planner, side_m = self.planner, self.planner.layout.cube_m
        level_m = (cube.z // side_m + 0.5) * side_m  # more exact than the measured height
        grasp = planner.at(cube._replace(z=level_m), planner.squeeze_rad)
        *others, last = self._postures(grasp, cube.yaw) if how.turned else [grasp]
        for posture in others:
            with suppress(OutOfReachError):
                return self._pick(posture, heights, how)
        return self._pick(last, heights, how)

    def _postures(self, grasp: Waypoint, yaw_rad: float) -> list[Waypoint]:
        """Turned to a cube, the steepest first. The last is the working posture."""
        turned = _turned(grasp, yaw_rad)
        return [*(turned._replace(pitch_rad=max(p, grasp.pitch_rad)) for p in UPRIGHT_RAD), grasp]

    def _pick(self, grasp: Waypoint, heights: Sequence[int], how: Manner) -> Landing:
        planner, follow = self.planner, self.controller.follow
        beside = planner.beside(grasp, WIDE_CLEARANCE_M if how.wide else PAD_CLEARANCE_M)
        over_the_top_m = planner.layout.cube_m / 2 + planner.model.fingertip_m + LANDING_M / 2
        retreat_m = planner.retreat_m(grasp, heights)
        landing_m = over_the_top_m if how.careful or retreat_m else 0.0
        start = self._start()._replace(jaw_rad=beside.jaw_rad)
        down = planner.down_to(start, beside, heights, landing_m, retreat_m)
        touching = grasp._replace(jaw_rad=planner.jaw_at(TOUCHING_M), speed_m_s=SLIDING_M_S)
        way_up = planner.up_from(grasp, heights, how.rest)
        close, up = planner.through(beside, touching, grasp), planner.through(grasp, *way_up)

        joints, touched = self._descend(down, over_the_top_m + LANDING_M, how.speed)
        if (
            touched and planner.where(joints).z_m > grasp.z_m + LANDING_M
        ):  # on the cube, not the mat
            return Landing(False, joints, True)
        joints = follow(close, how.speed, ROUGHLY_RAD).joints_rad
        follow(up, how.speed, NEARLY_RAD if how.rest else ROUGHLY_RAD)
        self._grasp_pitch_rad = grasp.pitch_rad
        self._away = None if how.rest else (way_up[-1], self.controller.goal)
        return Landing(self.holding, joints, False)

    def put(self, cell: Pose, heights: Sequence[int], how: Manner) -> Landing:
        """Down until the cube touches, then release and up. It lands as level as it was taken."""
        planner, layout = self.planner, self.planner.layout
        release = planner.at(cell, planner.squeeze_rad)._replace(pitch_rad=self._grasp_pitch_rad)
        release = _turned(release, cell.yaw) if how.turned else release
        below_m = OVERTRAVEL_M if self.controller.feels_contact else -RELEASE_M
        lowest = release._replace(z_m=cell.z - below_m)
        start = self._start()
        short = cell.z > layout.cube_m and start.z_m - cell.z < SHORT_DESCENT_M
        landing_m = below_m + (CAREFUL_LANDING_M if how.careful or short else LANDING_M)
        down = planner.down_to(start, lowest, heights, landing_m)
        after = [
            height + (math.dist(cell[:2], layout.cell(slot, 0)[:2]) < layout.cube_m)
            for slot, height in enumerate(heights)
        ]
        self._way_out(release, after, how)  # fails now, if at all

        joints, touched = self._descend(down, landing_m + LANDING_M, how.speed)
        delivered = self.holding
        pressed, contact = (
            release._replace(z_m=planner.where(each).z_m) for each in (self.controller.goal, joints)
        )
        self.controller.follow(self._way_out(pressed, after, how), how.speed, NEARLY_RAD)
        self._grasp_pitch_rad = planner.model.pitch_rad
        return Landing(delivered, planner.through(contact)[0], touched)

    def touch(self, place: Pose, heights: Sequence[int], speed: float) -> Landing:
        """Feel for the mat with the fingertips, which are expected to meet it at `place`."""
        planner, start = self.planner, self._start()
        if not self.controller.feels_contact:
            return Landing(True, self.controller.goal, False)
        lowest = planner.at(place, start.jaw_rad)._replace(z_m=place.z - PROBED_M)
        down = planner.down_to(start, lowest, heights, 2 * PROBED_M)
        joints, touched = self._descend(down, 2 * PROBED_M + LANDING_M, speed)
        contact = planner.where(joints)
        up = planner.through(contact, *planner.up_from(contact, heights, rest=True))
        self.controller.follow(up, speed, NEARLY_RAD)
        return Landing(True, joints, touched)

    def _way_out(self, release: Waypoint, heights: Sequence[int], how: Manner) -> Vector:
        planner = self.planner
        loose, beside = (
            release._replace(jaw_rad=planner.jaw_at(2 * TOUCHING_M)),
            planner.beside(release),
        )
        back_m = planner.retreat_m(release, heights)
        back = beside._replace(radius_m=beside.radius_m - back_m, z_m=beside.z_m + back_m)
        way_up = [back, *planner.up_from(back, heights, how.rest)]
        return planner.through(release, loose, beside._replace(speed_m_s=SLIDING_OUT_M_S), *way_up)

    def _descend(self, down: Vector, watched_m: float, speed: float) -> tuple[Vector, bool]:
        """The joints at which the descent ended, and whether contact ended it."""
        monitor = ContactMonitor(self.planner, self.controller, down, watched_m)
        until = monitor if self.controller.feels_contact else None
        end_rad = self.controller.follow(down, speed, NEARLY_RAD, until).joints_rad
        if monitor.contact_rad is None:
            return end_rad, False
        # The goal has run ahead, and would go on pressing.
        self.controller.goal = np.append(end_rad[:GRIPPER], down[-1, GRIPPER])
        return monitor.contact_rad, True

    def _start(self) -> Waypoint:
        """Where the next motion begins. Only a pick leaves the hand out of its working posture."""
        if self._away and self.is_away:
            return self._away[0]
        return self.planner.where(self.controller.goal)

    def rest(self, speed: float) -> None:
        """From any pose to the rest pose, keeping a cube that is between the jaws."""
        state, planner = self.controller.read(), self.planner
        if planner.holds(state.joints_rad[GRIPPER]):  # only a squeeze shows whether it is a cube
            self.controller.follow(self._way_to_rest(planner.squeeze_rad), speed)
        if not self.holding:
            self._grasp_pitch_rad = planner.model.pitch_rad
            self.controller.follow(self._way_to_rest(planner.open_rad), speed)

    def fold(self, speed: float) -> None:
        self.rest(speed)
        start = self.controller.goal
        self.controller.follow(
            self.planner.timed(np.array([start, self.planner.parked(start[GRIPPER])])), speed
        )

    def back_away(self, speed: float) -> None:
        """A short way back along the path that led here."""
        start = self.controller.goal
        before_contact = list(self.controller.trail)[:-LAG_TICKS]  # detection lags contact
        way_back = np.array([start, *reversed(before_contact)])
        way_back[:, GRIPPER] = start[GRIPPER]
        apart_rad = np.maximum.accumulate(np.abs(way_back - way_back[:2][-1]).max(axis=1))
        self.controller.follow(
            self.planner.timed(way_back[apart_rad < apart_rad[0] + BACK_AWAY_RAD]), speed
        )

    def _way_to_rest(self, jaw_rad: float) -> Vector:
        planner, layout = self.planner, self.planner.layout
        start = np.append(self.controller.goal[:GRIPPER], jaw_rad)
        with suppress(OutOfReachError):
            here = self._start()._replace(jaw_rad=jaw_rad)
            way_up = planner.up_from(here, [layout.height] * layout.slots, rest=True)
            rise = planner.through(here, *way_up)
            if np.abs(rise[0] - start).max() < IN_POSTURE_RAD:
                return rise
        # The hand is not in its working posture: rise first, and turn the base last.
        rest = planner.through(planner.at(layout.shown, jaw_rad))[0]
        return self.planner.timed(np.array([self.controller.goal, [start[0], *rest[1:]], rest]))


def _turned(waypoint: Waypoint, yaw_rad: float) -> Waypoint:
    return waypoint._replace(turn_rad=math.remainder(yaw_rad - waypoint.bearing_rad, math.tau))
