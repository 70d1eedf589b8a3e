"""What the hand does: pick, put, rest, fold and back away. Each may raise `HinderedError`."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from deixis_ros.arm.follower import LAG_TICKS, Follower
from deixis_ros.arm.so101.kinematics import JAW, OutOfReachError, Vector
from deixis_ros.arm.trajectories import TrajectoryPlanner, timed
from deixis_ros.world.layout import Pose

ROUGHLY_RAD = 0.02  # near enough for a step that another follows at once
IN_POSTURE_RAD = 0.15
BACK_AWAY_RAD = 0.25


class Manoeuvres:
    """`speed` is a share of full speed. `heights` are those of all the stacks, beforehand."""

    def __init__(self, planner: TrajectoryPlanner, follower: Follower) -> None:
        self.planner, self.follower = planner, follower

    @property
    def holding(self) -> bool:
        """Whether the jaw squeezes, and something keeps it from closing."""
        state = self.follower.driver.state
        squeezing = self.follower.goal[JAW] < self.planner.squeeze_rad + 0.01
        return bool(state and squeezing and self.planner.holds(state.joints_rad[JAW]))

    def switch_on(self) -> None:
        """Without letting go of a cube that may be between the jaws."""
        driver, planner = self.follower.driver, self.planner
        gripping = planner.holds(driver.read().joints_rad[JAW])
        self.follower.start_at(driver.power_on(planner.squeeze_rad if gripping else None))

    def pick(self, cube: Pose, heights: Sequence[int], speed: float, rest: bool) -> bool:
        """Whether the cube is in the hand at the end."""
        down, close, up = self.planner.pick(self.follower.goal, cube, heights, rest)
        self.follower.follow(down, speed)
        self.follower.follow(close, speed, ROUGHLY_RAD)
        self.follower.follow(up, speed)
        return self.holding

    def put(self, slot: int, heights: Sequence[int], speed: float, rest: bool) -> bool:
        """Whether the cube was still in the hand at the stack."""
        down, let_go, up = self.planner.put(self.follower.goal, slot, heights, rest)
        self.follower.follow(down, speed)
        delivered = self.holding
        self.follower.follow(let_go, speed, ROUGHLY_RAD)
        self.follower.follow(up, speed)
        return delivered

    def rest(self, speed: float) -> None:
        """From any pose to the rest pose, keeping a cube that is between the jaws."""
        state, planner = self.follower.driver.read(), self.planner
        if planner.holds(state.joints_rad[JAW]):  # only a squeeze tells
            self.follower.follow(self._way_to_rest(planner.squeeze_rad), speed)
        if not self.holding:
            self.follower.follow(self._way_to_rest(planner.open_rad), speed)

    def fold(self, speed: float) -> None:
        self.rest(speed)
        start = self.follower.goal
        self.follower.follow(timed(np.array([start, self.planner.parked(start[JAW])])), speed)

    def back_away(self, speed: float) -> None:
        """A short way back along the path that led here."""
        start = self.follower.goal
        before_contact = list(self.follower.trail)[:-LAG_TICKS]  # a contact shows that late
        way_back = np.array([start, *reversed(before_contact)])
        way_back[:, JAW] = start[JAW]
        apart_rad = np.maximum.accumulate(np.abs(way_back - way_back[:2][-1]).max(axis=1))
        self.follower.follow(timed(way_back[apart_rad < apart_rad[0] + BACK_AWAY_RAD]), speed)

    def _way_to_rest(self, jaw_rad: float) -> Vector:
        planner, layout = self.planner, self.planner.layout
        start = np.append(self.follower.goal[:JAW], jaw_rad)
        with suppress(OutOfReachError):
            path = planner.up_from(planner.where(start), [layout.height] * layout.slots, rest=True)
            if np.abs(path[0] - start).max() < IN_POSTURE_RAD:
                return path
        # The hand is not in its working posture: rise first, and turn the base last.
        rest = planner.through(planner.at(layout.shown, jaw_rad))[0]
        return timed(np.array([self.follower.goal, [start[0], *rest[1:]], rest]))
