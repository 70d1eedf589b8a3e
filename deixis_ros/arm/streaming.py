"""Following a trajectory tick by tick: integrating out sag, stopping, and detecting obstacles."""

from abc import abstractmethod

import numpy as np

from deixis_ros.arm.controller import (
    ARRIVED_RAD,
    LAG_TICKS,
    TICK_S,
    ArmState,
    Controller,
    ObstructedError,
    Until,
)
from deixis_ros.arm.model import GRIPPER, Vector

BRAKING_S = 0.06
STILL_RAD_S = 0.15
SETTLE_TICKS = 25  # at most
RAMP_TICKS = 8  # from a standstill back to full speed

# The encoders sit after the gears, so they show both sag and backlash, and an integral term
# (the trim) cancels them. Only a slow joint's error counts: a fast one's is mostly lag.
TRIM_GAIN = 0.2
TRIM_BELOW_RAD_S = 1.0
MAX_TRIM_RAD = 0.07

# A trajectory waits for a joint that falls behind, so a weak servo keeps its shape and an obstacle
# meets a bounded push.
SLOW_FROM_RAD, WAIT_FROM_RAD = 0.06, 0.14
FREE_RAD, STALL_RAD = 0.015, 0.05
STALL_TICKS, HEADWAY_RAD = 8, 0.06  # the servo's own overload takes 100 ticks
DEADLINE = 4  # times a trajectory's planned duration
PUSHING, STRAINING = 0.15, 0.8  # of full drive
STRAIN_TICKS = 3  # a hand that slides along an obstacle makes headway, but strains


class StreamingController(Controller):
    """For any arm that takes a position goal each tick, and reports where its joints are."""

    lookahead_ticks = 0  # how many goals after the present one `_step` is given
    trim_gain = TRIM_GAIN

    def __init__(self, joints: tuple[str, ...]) -> None:
        super().__init__()
        self._joints = joints
        self.goal = self._trim = self._trim_at_start = self._stalled_at = np.zeros(len(joints))
        self._stalled_ticks = self._strained_ticks = 0

    @abstractmethod
    def _step(self, goals_rad: Vector) -> ArmState:
        """Send rows of goals, the first for now. Let one tick pass, and read the arm."""

    @abstractmethod
    def _halt_at(self, goal_rad: Vector) -> None: ...

    @property
    def _agility(self) -> float:
        """The share of full speed at which a trajectory keeps its shape."""
        return 1.0

    @property
    def _answering(self) -> list[bool]:
        return [True] * len(self._joints)

    def _heed_alarms(self, state: ArmState) -> None:
        pass

    def _start_at(self, goal_rad: Vector) -> None:
        self.goal = goal_rad
        self._trim = self._trim_at_start = np.zeros(len(goal_rad))
        self.trail.clear()

    def _stop_pushing(self) -> ArmState:
        self._trim = self._trim_at_start  # the integrator has wound up since
        self.hold(braking_s=0.0)  # any distance to brake in would lie within the obstacle
        for _ in range(LAG_TICKS):
            state = self._step(self.goal[None])
        return state

    def follow(
        self,
        trajectory: Vector,
        speed: float,
        within_rad: float = ARRIVED_RAD,
        until: Until | None = None,
    ) -> ArmState:
        phase, pace, settling, end = 0.0, 1.0, 0, len(trajectory) - 1
        offset = self.goal - trajectory[0]
        sent = np.tile(self.goal, (LAG_TICKS, 1))
        speed, self._trim_at_start = min(speed, self._agility), self._trim
        self._stalled_ticks = self._strained_ticks = 0
        for tick in range(round(DEADLINE * len(trajectory) / speed) + 2 * SETTLE_TICKS):
            if self.stopped.is_set():
                self.hold()
                self.wait_while_stopped()
                pace, settling, sent[:] = 0.0, 0, self.goal
                offset = self.goal - _interpolate(trajectory, phase)
            phase, offset = min(phase + pace * speed, end), offset * 0.8
            ahead = (min(phase + n * pace * speed, end) for n in range(self.lookahead_ticks + 1))
            goals = np.array([_interpolate(trajectory, each) for each in ahead]) + offset
            self.goal = sent[tick % LAG_TICKS] = goals[0]
            state = self._step(goals + self._trim)
            behind = self._track(state, sent.min(axis=0), sent.max(axis=0))
            if until and until(state):
                return state
            allowed = (WAIT_FROM_RAD - behind) / (WAIT_FROM_RAD - SLOW_FROM_RAD)
            pace = max(0.0, min(1.0, allowed, pace + 1 / RAMP_TICKS))
            if phase == end:
                settling += 1
                arrived = np.abs(self._errors(trajectory[-1], state)).max() < within_rad
                still = np.abs(state.speeds_rad_s).max() < STILL_RAD_S * within_rad / ARRIVED_RAD
                if (arrived and still) or settling >= SETTLE_TICKS:
                    return state
        raise ObstructedError("the arm keeps falling behind; check its power supply and its limits")

    def hold(self, braking_s: float = BRAKING_S) -> None:
        """Brake and stand still, keeping the grip."""
        state = self.read()
        halt = state.joints_rad + state.speeds_rad_s * braking_s
        halt = np.median([state.joints_rad, halt, self.goal], axis=0)  # never past the goal
        self.goal = np.append(halt[:GRIPPER], self.goal[GRIPPER])
        self._halt_at(self.goal + self._trim)

    def _errors(self, expected_rad: Vector, state: ArmState) -> Vector:
        """The jaw has none: it is meant to stop short, on a cube."""
        errors = (expected_rad - state.joints_rad) * self._answering
        errors[GRIPPER] = 0.0
        return errors

    def _track(self, state: ArmState, lowest_rad: Vector, highest_rad: Vector) -> float:
        """Integrate how far the joints are outside their recent goals, and return the worst."""
        expected = np.minimum(np.maximum(state.joints_rad, lowest_rad), highest_rad)
        errors = self._errors(expected, state)
        behind = float(np.abs(errors).max())
        self._detect_obstacle(state, errors, behind)
        slow = highest_rad - lowest_rad < TRIM_BELOW_RAD_S * (LAG_TICKS - 1) * TICK_S
        self._trim = (self._trim + self.trim_gain * errors * slow).clip(-MAX_TRIM_RAD, MAX_TRIM_RAD)
        return behind

    def _detect_obstacle(self, state: ArmState, errors: Vector, behind: float) -> None:
        self._heed_alarms(state)
        joint = int(np.abs(errors).argmax())
        headway_rad = (state.joints_rad - self._stalled_at)[joint] * np.sign(errors[joint])
        self._stalled_ticks += 1
        if behind < STALL_RAD or headway_rad > HEADWAY_RAD:
            self._stalled_ticks, self._stalled_at = 0, state.joints_rad
        strains = np.abs(state.loads) * (np.abs(state.speeds_rad_s) < 1.0) * self._answering
        straining = strains.max() > STRAINING and behind > FREE_RAD
        self._strained_ticks = self._strained_ticks + 1 if straining else 0
        if behind < FREE_RAD:
            self.trail.append(state.joints_rad)
        if self._stalled_ticks >= STALL_TICKS or self._strained_ticks >= STRAIN_TICKS:
            joint = int(strains.argmax()) if straining else joint
            load = abs(state.loads[joint])
            cause = "has met an obstacle" if load > PUSHING else "does not follow its goal"
            raise ObstructedError(f"{self._joints[joint]} {cause}, at {load:.0%} of its drive")


def _interpolate(rows: Vector, phase: float) -> Vector:
    row, share = int(phase), phase % 1
    return rows[row] + share * (rows[row + 1] - rows[row]) if share else rows[row]
