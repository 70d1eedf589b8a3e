"""Contact detection: whether a hand that is going down has met something."""

import math
from collections import deque

from deixis_ros.arm.aim import jacobian
from deixis_ros.arm.controller import ArmState, Controller
from deixis_ros.arm.model import Vector
from deixis_ros.arm.trajectories import TrajectoryPlanner

UNDER_WAY_M = 0.004  # a hand that has gone down less may still be taking up its backlash
HEADWAY_M, STALL_M = 0.0012, 0.0045  # a stalled hand gains less while its goal gains more
PUSH = 0.45  # drive a metre of lever, more than in the last ticks: 0.7 N on an SO-101
BASELINE_TICKS = 5


class ContactMonitor:
    """An `until` for a descent, which watches the last `watched_m` of it.

    A compliant arm shows contact by stalling, and a stiff one by its loads.
    """

    def __init__(
        self, planner: TrajectoryPlanner, controller: Controller, descent: Vector, watched_m: float
    ) -> None:
        self._model, self._cube_m = planner.model, planner.layout.cube_m
        self._controller, self._watched_m = controller, watched_m
        self._end_m = self._model.forward_kinematics(descent[-1], self._cube_m)
        self._top_m = -math.inf
        self._mark_m = (math.inf, -math.inf)  # the heights of hand and goal at the last headway
        self._supports: deque[float] = deque(maxlen=BASELINE_TICKS)  # the drives' upward force
        self._before_rad = controller.goal
        self.contact_rad: Vector | None = None  # the joints at which it began

    def __call__(self, state: ArmState) -> bool:
        joints = [state.joints_rad, self._controller.goal]
        hand, goal = self._model.forward_kinematics(joints, self._cube_m)
        self._top_m = max(self._top_m, hand[2])
        near = math.dist(hand, self._end_m) < self._watched_m
        if self._supports or (near and hand[2] < self._top_m - UNDER_WAY_M):
            if hand[2] < self._mark_m[0] - HEADWAY_M:
                self._mark_m = hand[2], goal[2]
            levers_m = jacobian(self._model, state.joints_rad, self._cube_m)[2]
            self._supports.append(levers_m @ state.loads[: len(levers_m)] / (levers_m @ levers_m))
            pushes = self._supports[-1] < max(self._supports) - PUSH
            if pushes or goal[2] < self._mark_m[1] - STALL_M:
                self.contact_rad = self._before_rad  # it shows a tick late
        self._before_rad = state.joints_rad
        return self.contact_rad is not None
