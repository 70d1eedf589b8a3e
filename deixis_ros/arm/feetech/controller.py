"""The controller for Feetech servos: their torque, limits and alarms."""

import numpy as np

from deixis_ros.arm.controller import (
    TICK_S,
    ArmError,
    ArmState,
    Health,
    ObstructedError,
)
from deixis_ros.arm.feetech.driver import GENTLE, WORKING, Driver
from deixis_ros.arm.feetech.health import assess, describe
from deixis_ros.arm.feetech.protocol import Alarm
from deixis_ros.arm.model import Vector
from deixis_ros.arm.so101.kinematics import JAW, JOINTS
from deixis_ros.arm.streaming import StreamingController

BRAKING_TICKS = 8
WEAK_AFTER_RESTARTS = 2  # such a supply fails under the current that pressing draws
GIVE_WAY = Alarm.ANGLE_SENSOR | Alarm.OVERHEAT | Alarm.OVER_CURRENT | Alarm.OVERLOAD


class ServoController(StreamingController):
    feels_contact = True

    def __init__(self, driver: Driver) -> None:
        super().__init__(JOINTS)
        self.driver, self.cancelled = driver, driver.cancelled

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
        goals_rad, state = self.driver.power_on(jaw_rad), self.driver.read()
        for _ in range(BRAKING_TICKS):  # an arm that was in motion stays where it comes to rest
            if np.abs(state.speeds_rad_s[:JAW]).max() > GENTLE.speed_rad_s / 2:
                goals_rad = np.append(state.joints_rad[:JAW], goals_rad[JAW])
                state = self.driver.step(goals_rad)
        self._start_at(goals_rad)
        self.feels_contact = self.driver.restarts < WEAK_AFTER_RESTARTS

    def use_full_power(self) -> None:
        self.driver.set_limits(WORKING)

    def disable(self, keep_grip: bool = False) -> None:
        self.driver.power_off(keep_grip)

    def close(self) -> None:
        self.driver.close()

    def health(self, fault: str, pause: str) -> Health:
        return assess(self.driver, fault, pause)

    def give_way(self) -> bool:
        """Stop pushing, which also clears an overload. An overheated arm cannot move on."""
        driver = self.driver
        state = driver.read()
        if state.alarms[JAW] & Alarm.OVERLOAD:
            driver.relieve_jaw()
            self.goal = state.joints_rad
        state = self._stop_pushing()
        if alarm := self._alarm_text(state, GIVE_WAY & ~Alarm.OVERHEAT):
            raise ArmError(f"{alarm}, which does not clear; switch the power off and on")
        return not self._alarm_text(state, Alarm.OVERHEAT)

    def check_alarms(self) -> None:
        self._heed_alarms(self.read())

    def _step(self, goals_rad: Vector) -> ArmState:
        return self.driver.step(goals_rad[0])

    def _halt_at(self, goal_rad: Vector) -> None:
        self.driver.hold(goal_rad)

    @property
    def _agility(self) -> float:
        return self.driver.agility

    @property
    def _answering(self) -> list[bool]:
        return self.driver.answering

    def _heed_alarms(self, state: ArmState) -> None:
        if any(state.alarms) and (alarm := self._alarm_text(state, GIVE_WAY)):
            raise ObstructedError(alarm)

    def _alarm_text(self, state: ArmState, heeded: Alarm) -> str:
        for name, alarms, answers in zip(JOINTS, state.alarms, self.driver.answering, strict=True):
            if answers and alarms & heeded:
                return f"{name} reports {describe(alarms)}"
        return ""
