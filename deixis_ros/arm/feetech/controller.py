"""The controller for Feetech servos: streams goals, integrates out sag, and detects obstacles."""

import numpy as np

from deixis_ros.arm.controller import (
    ARRIVED_RAD,
    LAG_TICKS,
    TICK_S,
    ArmError,
    ArmState,
    Controller,
    Health,
    ObstructedError,
    Until,
)
from deixis_ros.arm.feetech.driver import WORKING, Driver
from deixis_ros.arm.feetech.health import assess, describe
from deixis_ros.arm.feetech.protocol import Alarm
from deixis_ros.arm.model import Vector
from deixis_ros.arm.so101.kinematics import JAW, JOINTS

BRAKING_S = 0.04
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

GIVE_WAY = Alarm.ANGLE_SENSOR | Alarm.OVERHEAT | Alarm.OVER_CURRENT | Alarm.OVERLOAD


class ServoController(Controller):
    def __init__(self, driver: Driver) -> None:
        super().__init__()
        self.driver, self.cancelled = driver, driver.cancelled
        self.goal = self._trim = self._trim_at_start = self._stalled_at = np.zeros(len(JOINTS))
        self._stalled_ticks = self._strained_ticks = 0

    @property
    def state(self) -> ArmState | None:
        return self.driver.state

    @property
    def robot_seconds(self) -> float:
        return self.driver.ticks * TICK_S

    @property
    def enabled(self) -> bool:
        return self.driver.limits is not None

    @property
    def powered(self) -> bool:
        return bool(self.driver.powered)

    @property
    def powered_joints(self) -> list[str]:
        return [name for name in JOINTS if name in self.driver.powered]

    @property
    def speed_limit(self) -> float:
        """Each restart of a servo lowers it, because a slower arm draws less current."""
        return 0.7**self.driver.restarts

    def connect(self, with_any: bool = False) -> None:
        self.driver.connect(with_any)

    def read(self) -> ArmState:
        return self.driver.read()

    def enable(self, jaw_rad: float | None = None) -> None:
        self.goal = self.driver.power_on(jaw_rad)
        self._trim = self._trim_at_start = np.zeros(len(JOINTS))
        self.trail.clear()

    def use_full_power(self) -> None:
        self.driver.set_limits(WORKING)

    def disable(self, keep_grip: bool = False) -> None:
        self.driver.power_off(keep_grip)

    def close(self) -> None:
        self.driver.close()

    def health(self, fault: str, pause: str) -> Health:
        return assess(self.driver, fault, pause)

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
        speed, self._trim_at_start = min(speed, self.driver.agility), self._trim
        self._stalled_ticks = self._strained_ticks = 0
        for _ in range(round(DEADLINE * len(trajectory) / speed) + 2 * SETTLE_TICKS):
            if self.stopped.is_set():
                self.hold()
                self.wait_while_stopped()
                pace, settling, sent[:] = 0.0, 0, self.goal
                offset = self.goal - _interpolate(trajectory, phase)
            phase, offset = min(phase + pace * speed, end), offset * 0.8
            self.goal = sent[self.driver.ticks % LAG_TICKS] = (
                _interpolate(trajectory, phase) + offset
            )
            state = self.driver.step(self.goal + self._trim)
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
        raise ObstructedError("the arm keeps falling behind; check its power supply")

    def hold(self) -> None:
        """Brake and stand still, keeping the grip."""
        state = self.driver.read()
        halt = state.joints_rad + state.speeds_rad_s * BRAKING_S
        halt = np.median([state.joints_rad, halt, self.goal], axis=0)  # never past the goal
        self.goal = np.append(halt[:JAW], self.goal[JAW])
        self.driver.hold(self.goal + self._trim)

    def give_way(self) -> bool:
        """Stop pushing, which also clears an overload. An overheated arm cannot move on."""
        driver = self.driver
        state = driver.read()
        if state.alarms[JAW] & Alarm.OVERLOAD:
            driver.relieve_jaw()
            self.goal = state.joints_rad
        self._trim = self._trim_at_start  # the integrator has wound up since
        self.hold()
        for _ in range(LAG_TICKS):
            state = driver.step(self.goal)
        if alarm := self._alarm_text(state, GIVE_WAY & ~Alarm.OVERHEAT):
            raise ArmError(f"{alarm}, which does not clear; switch the power off and on")
        return not self._alarm_text(state, Alarm.OVERHEAT)

    def check_alarms(self) -> None:
        self._heed_alarms(self.read())

    def _heed_alarms(self, state: ArmState) -> None:
        if any(state.alarms) and (alarm := self._alarm_text(state, GIVE_WAY)):
            raise ObstructedError(alarm)

    def _alarm_text(self, state: ArmState, heeded: Alarm) -> str:
        for name, alarms, answers in zip(JOINTS, state.alarms, self.driver.answering, strict=True):
            if answers and alarms & heeded:
                return f"{name} reports {describe(alarms)}"
        return ""

    def _errors(self, expected_rad: Vector, state: ArmState) -> Vector:
        """The jaw has none: it is meant to stop short, on a cube."""
        errors = (expected_rad - state.joints_rad) * self.driver.answering
        errors[JAW] = 0.0
        return errors

    def _track(self, state: ArmState, lowest_rad: Vector, highest_rad: Vector) -> float:
        """Integrate how far the joints are outside their recent goals, and return the worst."""
        expected = np.minimum(np.maximum(state.joints_rad, lowest_rad), highest_rad)
        errors = self._errors(expected, state)
        behind = float(np.abs(errors).max())
        self._detect_obstacle(state, errors, behind)
        slow = highest_rad - lowest_rad < TRIM_BELOW_RAD_S * (LAG_TICKS - 1) * TICK_S
        self._trim = (self._trim + TRIM_GAIN * errors * slow).clip(-MAX_TRIM_RAD, MAX_TRIM_RAD)
        return behind

    def _detect_obstacle(self, state: ArmState, errors: Vector, behind: float) -> None:
        self._heed_alarms(state)
        joint = int(np.abs(errors).argmax())
        headway_rad = (state.joints_rad - self._stalled_at)[joint] * np.sign(errors[joint])
        self._stalled_ticks += 1
        if behind < STALL_RAD or headway_rad > HEADWAY_RAD:
            self._stalled_ticks, self._stalled_at = 0, state.joints_rad
        strains = np.abs(state.loads) * (np.abs(state.speeds_rad_s) < 1.0) * self.driver.answering
        straining = strains.max() > STRAINING and behind > FREE_RAD
        self._strained_ticks = self._strained_ticks + 1 if straining else 0
        if behind < FREE_RAD:
            self.trail.append(state.joints_rad)
        if self._stalled_ticks >= STALL_TICKS or self._strained_ticks >= STRAIN_TICKS:
            joint = int(strains.argmax()) if straining else joint
            load = abs(state.loads[joint])
            cause = "has met an obstacle" if load > PUSHING else "does not follow its goal"
            raise ObstructedError(f"{JOINTS[joint]} {cause}, at {load:.0%} of its drive")


def _interpolate(rows: Vector, phase: float) -> Vector:
    row, share = int(phase), phase % 1
    return rows[row] + share * (rows[row + 1] - rows[row]) if share else rows[row]
