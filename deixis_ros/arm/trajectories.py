"""Trajectories that keep clear of the stacks: one row of joint angles a tick, at full speed."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from deixis_ros.arm.aim import aim_error, deviations
from deixis_ros.arm.controller import TICK_S
from deixis_ros.arm.model import GRIPPER, ArmModel, OutOfReachError, Vector
from deixis_ros.arm.settings import ArmSettings
from deixis_ros.world.layout import Layout, Pose

SMOOTHING_TICKS = 7  # a moving average: full speed is reached in 0.14 s, and corners are rounded
TRAVEL_M_S = 0.6
LANDING_M_S = 0.08  # for the last millimetres above a stack
CLEARANCE_M = 0.018  # under a cube that passes over a stack
PLUMB_M = 0.090  # gone straight down, while the base takes up its lag and backlash
RETREAT_M, HOUSING_ABOVE_M = 0.015, 0.045  # the latter above the grasp point
UPRIGHT_UP_TO_M = 0.075
HEADROOMS_M = (0.030, 0.012, 0.006, 0.0)  # above the rest pose, for a correction of aim
PAD_CLEARANCE_M = 0.006  # beside each open pad
SQUEEZE_M = 0.0152  # how far past the cube the jaw is sent
TOUCHING_M = 0.00228  # the slack that is left when the fixed pad has slid in
JAW_STOP_M = 0.00456  # the jaw is never sent nearer to its end stop
LIMIT_SLACK_RAD = 0.0016  # an encoder's resolution
WORKSPACE_RADIUS_M, WORKSPACE_BEARING_RAD = (0.15, 0.35), 1.15
SAMPLES = np.linspace(0, 1, 13)[1:, None]


class Waypoint(NamedTuple):
    """A place for the grasp point, round the mat's origin, and how fast to go there."""

    bearing_rad: float
    radius_m: float
    z_m: float
    jaw_rad: float
    pitch_rad: float  # of the fingers below level
    turn_rad: float = 0.0  # of the jaws about the fingers
    speed_m_s: float = TRAVEL_M_S


def within_workspace(pose: Pose) -> bool:
    inner, outer = WORKSPACE_RADIUS_M
    ahead = abs(math.atan2(pose.y, pose.x)) <= WORKSPACE_BEARING_RAD
    return ahead and inner <= math.hypot(pose.x, pose.y) <= outer and pose.z > 0


class TrajectoryPlanner:
    def __init__(self, settings: ArmSettings, layout: Layout) -> None:
        self.layout = layout
        self.model: ArmModel = settings.model
        self.open_rad = self.jaw_at(2 * PAD_CLEARANCE_M + 0.002)
        self.aim = np.zeros_like(deviations(self.model)[0])  # see `arm.aim`
        self._base_m = settings.base_m
        cells = [layout.cell(slot, 0) for slot in range(layout.slots)]
        self._bearings = [math.atan2(cell.y, cell.x) for cell in cells]
        off_the_stop_rad = self.model.lower_rad[GRIPPER] + self.jaw_at(JAW_STOP_M) - self.jaw_at(0)
        self.squeeze_rad = max(self.jaw_at(-SQUEEZE_M), off_the_stop_rad)

    def jaw_at(self, slack_m: float) -> float:
        """The gripper's position at which its pads are this much further apart than a cube."""
        return self.model.jaw_angle(self.layout.cube_m + slack_m)

    def holds(self, jaw_rad: float) -> bool:
        """Whether a squeezing jaw that stands at this angle has a cube in it."""
        widest_rad = self.jaw_at(2 * PAD_CLEARANCE_M + 0.002 - TOUCHING_M)
        return (self.squeeze_rad + self.jaw_at(0)) / 2 < jaw_rad < widest_rad

    def at(self, pose: Pose, jaw_rad: float) -> Waypoint:
        """In the working posture."""
        if not within_workspace(pose):
            place = ", ".join(f"{1000 * value:.0f}" for value in pose[:3])
            raise OutOfReachError(f"({place}) mm is outside the arm's workspace")
        return self._waypoint(pose[:3], jaw_rad)

    def where(self, joints_rad: Vector) -> Waypoint:
        """The place of these joints, with the working posture."""
        point = self.model.forward_kinematics(joints_rad, self.layout.cube_m) + self._base_m
        return self._waypoint((point + self._error(joints_rad)).tolist(), joints_rad[GRIPPER])

    def beside(self, grasp: Waypoint, clearance_m: float = PAD_CLEARANCE_M) -> Waypoint:
        """With the jaws open evenly round a cube: a fixed pad does not move by itself."""
        aside_m = self.model.fixed_pad * clearance_m
        return grasp._replace(
            bearing_rad=grasp.bearing_rad + aside_m * math.cos(grasp.turn_rad) / grasp.radius_m,
            radius_m=grasp.radius_m - aside_m * math.sin(grasp.turn_rad),
            jaw_rad=self.jaw_at(2 * clearance_m + 0.002),
        )

    def retreat_m(self, low: Waypoint, heights: Sequence[int]) -> float:
        """How much further in the open hand must go up and down, for its housing to pass a stack.

        The housing juts out behind a fixed pad, to within 3 mm of the stack on that side.
        """
        layout, model = self.layout, self.model
        on_row = abs(low.radius_m - layout.radius_m) < layout.cube_m
        flanked = any(
            0.5
            < (bearing - low.bearing_rad) * model.fixed_pad * low.radius_m / layout.pitch_m
            < 1.5
            and height * layout.cube_m > low.z_m + HOUSING_ABOVE_M
            for bearing, height in zip(self._bearings, heights, strict=True)
        )
        return RETREAT_M * (on_row and flanked and low.pitch_rad == model.pitch_rad)

    def down_to(
        self,
        start: Waypoint,
        end: Waypoint,
        heights: Sequence[int],
        landing_m: float,
        outward_m: float = 0.0,
    ) -> Vector:
        """Over the stacks, and slowly down the last `landing_m`, which may slant outward."""
        near = end._replace(z_m=end.z_m + landing_m, radius_m=end.radius_m - outward_m)
        way = self._over(start, near, heights, min(start.z_m, end.z_m + PLUMB_M))
        return self.through(start, *way, end._replace(speed_m_s=LANDING_M_S))

    def up_from(self, start: Waypoint, heights: Sequence[int], rest: bool) -> list[Waypoint]:
        """To the rest pose, or only until the hand is clear of the stack."""
        if not rest:
            return self._over(start, start, heights)[:1]
        return self._over(start, self.at(self.layout.shown, start.jaw_rad), heights)

    def _waypoint(self, point_m: Sequence[float], jaw_rad: float) -> Waypoint:
        x, y, z = point_m
        return Waypoint(math.atan2(y, x), math.hypot(x, y), z, jaw_rad, self.model.pitch_rad)

    def _over(
        self, start: Waypoint, end: Waypoint, heights: Sequence[int], down_from_m: float = 0.0
    ) -> list[Waypoint]:
        """Straight up, across above every stack on the way, and straight down."""
        reach = 0.75 * self.layout.pitch_m / self.layout.radius_m  # a hand fits between two stacks
        first, last = sorted((start.bearing_rad, end.bearing_rad))
        passed = [
            height
            for bearing, height in zip(self._bearings, heights, strict=True)
            if first - reach < bearing < last + reach
        ]
        clear_m = (max([1, *passed]) + 0.5) * self.layout.cube_m + CLEARANCE_M
        way_down = self._rise(end, max(clear_m, down_from_m))[::-1]
        return [*self._rise(start, clear_m), *way_down, end]

    def _rise(self, low: Waypoint, z_m: float) -> list[Waypoint]:
        """An upright hand cannot go high, so above that it tilts into the working posture."""
        high = low._replace(z_m=max(low.z_m, z_m), speed_m_s=TRAVEL_M_S)
        if low.pitch_rad == self.model.pitch_rad or high.z_m <= UPRIGHT_UP_TO_M:
            return [high]
        tilted = high._replace(pitch_rad=self.model.pitch_rad, turn_rad=0.0)
        return [high._replace(z_m=max(low.z_m, UPRIGHT_UP_TO_M)), tilted]

    def through(self, *waypoints: Waypoint) -> Vector:
        """The trajectory along straight lines in bearing, radius and height."""
        legs = [np.array([waypoints[0]])]
        for start, end in pairwise(waypoints):
            legs.append(start + SAMPLES * np.subtract(end, start))
            legs[-1][:, -1] = end.speed_m_s
        bearing, radius, z, *posture, speed = np.concatenate(legs).T
        points = np.stack([radius * np.cos(bearing), radius * np.sin(bearing), z], axis=-1)
        joints = self._aimed_at(points - self._base_m, *posture)
        self._check_ranges(joints)
        return self.timed(joints, np.linalg.norm(np.diff(points, axis=0), axis=1) / speed[1:])

    def _aimed_at(self, points_m: Vector, *posture: Vector) -> Vector:
        """The joints that really reach these points, or come nearest at the top of the reach."""
        solve, cube_m = self.model.inverse_kinematics, self.layout.cube_m
        joints = solve(points_m, cube_m, *posture)
        if not self.aim.any():
            return joints
        aimed_m, top_m = points_m - self._error(joints), points_m[:, 2].max()
        for headroom_m in HEADROOMS_M:
            with suppress(OutOfReachError):
                ceiling_m = (np.inf, np.inf, max(top_m, self.layout.shown.z) + headroom_m)
                self._check_ranges(
                    joints := solve(np.minimum(aimed_m, ceiling_m), cube_m, *posture)
                )
                return joints
        return solve(aimed_m, cube_m, *posture)

    def _error(self, joints_rad: Vector) -> Vector:
        return aim_error(self.model, self.aim, joints_rad, self.layout.cube_m)

    def timed(self, corners_rad: Vector, at_least_s: Vector | float = 0.0) -> Vector:
        return time_parameterize(corners_rad, self.model.max_speeds_rad_s, at_least_s)

    def parked(self, jaw_rad: float) -> Vector:
        model = self.model
        folded = model.inverse_kinematics(model.parked_m, self.layout.cube_m, jaw_rad)
        inside = folded.clip(model.lower_rad + 0.03, model.upper_rad - 0.03)
        return np.append(inside[:GRIPPER], jaw_rad)

    def check_reach(self) -> None:
        """Plan the way to the bottom and the top of every slot, with the jaws open and closed."""
        rest, full = self.at(self.layout.shown, self.open_rad), [self.layout.height]
        for slot, level in product(range(self.layout.slots), (0, self.layout.height - 1)):
            grasp = self.at(self.layout.cell(slot, level), self.squeeze_rad)
            for end in (grasp, self.beside(grasp)):
                self.down_to(rest, end, full * self.layout.slots, 0.0)

    def _check_ranges(self, joints: Vector) -> None:
        lower, upper = self.model.lower_rad, self.model.upper_rad
        outside = (joints < lower - LIMIT_SLACK_RAD) | (joints > upper + LIMIT_SLACK_RAD)
        if outside.any():
            row, joint = np.argwhere(outside)[0]
            low, high = np.degrees([lower[joint], upper[joint]])
            raise OutOfReachError(
                f"{self.model.joints[joint]} would have to turn to "
                f"{math.degrees(joints[row, joint]):.0f} degrees, past its calibrated range of "
                f"{low:.0f} to {high:.0f}"
            )


def time_parameterize(
    corners_rad: Vector, max_speeds_rad_s: Vector, at_least_s: Vector | float = 0.0
) -> Vector:
    """The trajectory along straight lines in joint space, within every joint's speed limit."""
    slowest_s = (np.abs(np.diff(corners_rad, axis=0)) / max_speeds_rad_s).max(axis=1, initial=0.0)
    times = np.concatenate([[0.0], np.cumsum(np.maximum(slowest_s, at_least_s))])
    ticks = np.arange(1 - SMOOTHING_TICKS, math.ceil(times[-1] / TICK_S) + SMOOTHING_TICKS)
    window = np.full(SMOOTHING_TICKS, 1 / SMOOTHING_TICKS)
    columns = [np.interp(ticks * TICK_S, times, joint) for joint in corners_rad.T]
    return np.stack([np.convolve(column, window, "valid") for column in columns], axis=-1)
