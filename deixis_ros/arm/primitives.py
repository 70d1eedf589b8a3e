"""Motion primitives: pick, put, rest, fold and back away. Each may raise `ObstructedError`."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from deixis_ros.arm.controller import LAG_TICKS, Controller
from deixis_ros.arm.model import GRIPPER, OutOfReachError, Vector
from deixis_ros.arm.trajectories import TrajectoryPlanner
from deixis_ros.world.layout import Pose

ROUGHLY_RAD = 0.02  # near enough for a step that another follows at once
IN_POSTURE_RAD = 0.15
BACK_AWAY_RAD = 0.25


class MotionPrimitives:
    """`speed` is a share of full speed. `heights` are those of all the stacks, beforehand."""

    def __init__(self, planner: TrajectoryPlanner, controller: Controller) -> None:
        self.planner, self.controller = planner, controller

    @property
    def holding(self) -> bool:
        """Whether the jaw squeezes, and something keeps it from closing."""
        state = self.controller.state
        squeezing = self.controller.goal[GRIPPER] < self.planner.squeeze_rad + 1e-3
        return bool(state and squeezing and self.planner.holds(state.joints_rad[GRIPPER]))

    def enable(self) -> None:
        """Without letting go of a cube that may be between the jaws."""
        gripping = self.planner.holds(self.controller.read().joints_rad[GRIPPER])
        self.controller.enable(self.planner.squeeze_rad if gripping else None)

    def pick(self, cube: Pose, heights: Sequence[int], speed: float, rest: bool) -> bool:
        """Whether the cube is in the hand at the end."""
        down, close, up = self.planner.pick(self.controller.goal, cube, heights, rest)
        self.controller.follow(down, speed)
        self.controller.follow(close, speed, ROUGHLY_RAD)
        self.controller.follow(up, speed)
        return self.holding

    def put(self, cell: Pose, heights: Sequence[int], speed: float, rest: bool) -> bool:
        """Whether the cube was still in the hand at the stack."""
        down, release, up = self.planner.put(self.controller.goal, cell, heights, rest)
        self.controller.follow(down, speed)
        delivered = self.holding
        self.controller.follow(release, speed, ROUGHLY_RAD)
        self.controller.follow(up, speed)
        return delivered

    def rest(self, speed: float) -> None:
        """From any pose to the rest pose, keeping a cube that is between the jaws."""
        state, planner = self.controller.read(), self.planner
        if planner.holds(state.joints_rad[GRIPPER]):  # only a squeeze shows whether it is a cube
            self.controller.follow(self._way_to_rest(planner.squeeze_rad), speed)
        if not self.holding:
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
            rise = planner.up_from(planner.where(start), [layout.height] * layout.slots, rest=True)
            if np.abs(rise[0] - start).max() < IN_POSTURE_RAD:
                return rise
        # The hand is not in its working posture: rise first, and turn the base last.
        rest = planner.through(planner.at(layout.shown, jaw_rad))[0]
        return self.planner.timed(np.array([self.controller.goal, [start[0], *rest[1:]], rest]))
