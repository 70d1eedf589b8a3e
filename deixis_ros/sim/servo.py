"""One virtual STS3215: its registers, its position loop and its protections."""

import math

from deixis_ros.arm.feetech import protocol as reg
from deixis_ros.arm.feetech.protocol import RAM_START, Alarm, PhaseBit, Register
from deixis_ros.arm.settings import TICKS_PER_TURN, JointCalibration
from deixis_ros.sim.profile import Servos

SUPPLY_V = 6.0
STALL_NM, NO_LOAD_TICKS_S = 1.62, 2870.0  # the 7.4 V servo on that supply
STALL_A, CURRENT_UNIT_A = 2.0, 0.0065
RECOVERY_C = 5  # an overheated servo drives again this far below its limit
CENTRE_HERE = 128  # written to TORQUE_ENABLE

FACTORY = {
    reg.FIRMWARE_MAJOR: 3,
    reg.FIRMWARE_MINOR: 10,
    reg.MODEL: reg.STS3215,
    reg.REPLY_LEVEL: 1,
    reg.MAX_POSITION: 4095,
    reg.MAX_TEMPERATURE: 70,
    reg.MAX_VOLTAGE: 80,
    reg.MIN_VOLTAGE: 40,
    reg.MAX_TORQUE: 1000,
    reg.PHASE: 12,
    reg.PROTECTIONS: 44,
    Register(20): 47,  # the alarms that flash the LED
    reg.P_GAIN: 32,
    Register(22): 32,  # D gain
    Register(24): 16,  # start-up force
    reg.PROTECTION_CURRENT: 500,
    reg.PROTECTIVE_TORQUE: 20,
    reg.OVERLOAD_TIME: 200,
    reg.OVERLOAD_TORQUE: 80,
    reg.OVER_CURRENT_TIME: 200,
    reg.LOCK: 1,
    reg.MAX_ACCELERATION: 254,
}
LEROBOT_GRIPPER = {reg.MAX_TORQUE: 500, reg.PROTECTION_CURRENT: 250, reg.OVERLOAD_TORQUE: 25}
READ_ONLY = {*range(reg.ID.address), *range(reg.POSITION.address, reg.CURRENT.end)}


class VirtualServo:
    """`shaft` and `setpoint` are encoder ticks before the homing offset, and never wrap."""

    def __init__(
        self, joint: JointCalibration, traits: Servos, is_gripper: bool, shaft: float
    ) -> None:
        self.traits = traits
        self.shaft, self.setpoint, self.speed, self.drive = shaft, shaft, 0.0, 0.0
        self.volts, self.temperature_c = SUPPLY_V, 30
        self.connected = self.obeys = True
        self.stored = bytearray(256)  # what power-up restores
        values = FACTORY | {reg.ID: joint.id}
        if traits.calibrated:
            values |= LEROBOT_GRIPPER if is_gripper else {}
            values |= {
                reg.HOMING_OFFSET: joint.homing_offset,
                reg.MIN_POSITION: joint.range_min,
                reg.MAX_POSITION: joint.range_max,
            }
        for register, value in values.items():
            self.stored[register.address : register.end] = register.encode(value)
        self.power_up()

    def power_up(self) -> None:
        self.memory = self.stored.copy()
        self.set(reg.TORQUE_LIMIT, self.get(reg.MAX_TORQUE))
        self.set(reg.TORQUE_ENABLE, self.traits.torque_at_power_up)
        self.overloaded = self._overheated = self._over_current = False
        self._target, self._setpoint_speed = self.shaft, 0.0
        self._overload_s = self._over_current_s = 0.0
        self._overload_from = self.shaft
        self._deferred_write = b""

    def get(self, register: Register) -> int:
        return register.decode(self.memory)

    def set(self, register: Register, value: int) -> None:
        self.memory[register.address : register.end] = register.encode(value)

    @property
    def id(self) -> int:
        return self.memory[reg.ID.address]

    @property
    def position(self) -> int:
        ticks = round(self.shaft) - self.get(reg.HOMING_OFFSET)
        return ticks if self.get(reg.PHASE) & PhaseBit.MULTI_TURN else ticks % TICKS_PER_TURN

    @property
    def alarms(self) -> int:
        voltage_ok = self.get(reg.MIN_VOLTAGE) <= self.volts * 10 <= self.get(reg.MAX_VOLTAGE)
        if voltage_ok and not (self._overheated or self._over_current or self.overloaded):
            return 0
        return int(
            Alarm.VOLTAGE * (not voltage_ok)
            | Alarm.OVERHEAT * self._overheated
            | Alarm.OVER_CURRENT * self._over_current
            | Alarm.OVERLOAD * self.overloaded
        )

    def read(self, address: int, count: int) -> bytes:
        self.set(reg.POSITION, self.position)
        self.set(reg.SPEED, round(self.speed / self._speed_unit))
        self.set(reg.LOAD, round(max(-1.0, min(1.0, self.drive)) * 1000))
        self.set(reg.CURRENT, round(self.amperes / CURRENT_UNIT_A))
        self.memory[reg.VOLTAGE.address : reg.MOVING.end] = bytes(
            (
                round(self.volts * 10),
                self.temperature_c,
                bool(self._deferred_write),
                self.alarms,
                abs(self.speed) > 10,
            )
        )
        return bytes(self.memory[address : address + count]).ljust(count, b"\0")

    def write(self, address: int, data: bytes) -> None:
        was_on = self.get(reg.TORQUE_ENABLE)
        if not was_on:
            self.setpoint = self.shaft
        written = range(address, min(address + len(data), len(self.memory)))
        for place, value in zip(written, data, strict=False):
            if place not in READ_ONLY:
                self.memory[place] = value
                if place < RAM_START and not self.get(reg.LOCK):
                    self.stored[place] = value
        self.set(reg.ACCELERATION, min(self.get(reg.ACCELERATION), self.get(reg.MAX_ACCELERATION)))
        if reg.TORQUE_ENABLE.address in written:
            self._switch_torque(bool(was_on))
        if reg.GOAL_POSITION.address in written:
            self.set(reg.TORQUE_ENABLE, 1)
            self._over_current = False
            self._accept_goal()

    def shift(self, ticks: int) -> None:
        self.shaft += ticks
        self.setpoint += ticks
        self._target += ticks

    def hold_write(self, request: bytes) -> None:
        self._deferred_write = request

    def apply_held_write(self) -> None:
        if self._deferred_write:
            self.write(self._deferred_write[0], self._deferred_write[1:])
        self._deferred_write = b""

    def advance(self, seconds: float) -> float:
        """Move the setpoint on towards the goal. Returns the share of full drive allowed."""
        self._protect(seconds)
        if not self.get(reg.TORQUE_ENABLE) or self._overheated:
            self.setpoint, self._setpoint_speed = self.shaft, 0.0
            return 0.0
        distance = (self._target - self.setpoint) * self.obeys
        change = 100 * (self.get(reg.ACCELERATION) or self.get(reg.MAX_ACCELERATION)) * seconds
        braking = math.sqrt(2 * change / seconds * abs(distance) + change**2 / 4) - change / 2
        wanted = math.copysign(min(self._top_speed, braking, abs(distance) / seconds), distance)
        self._setpoint_speed = max(
            self._setpoint_speed - change, min(self._setpoint_speed + change, wanted)
        )
        self.setpoint += self._setpoint_speed * seconds
        limit = self.get(reg.TORQUE_LIMIT) / 1000
        return min(limit, self.get(reg.PROTECTIVE_TORQUE) / 100) if self.overloaded else limit

    @property
    def demand(self) -> float:
        """The share of full drive that the position loop asks for at a standstill."""
        return (abs(self.setpoint - self.shaft) * self.get(reg.P_GAIN) / 4 + 16) / 1000

    @property
    def _top_speed(self) -> float:
        speed, phase = abs(self.get(reg.GOAL_SPEED)), self.get(reg.PHASE)
        if not speed:
            return NO_LOAD_TICKS_S if phase & PhaseBit.ZERO_IS_FULL_SPEED else 0.0
        return min(NO_LOAD_TICKS_S, speed * self._speed_unit)

    @property
    def _speed_unit(self) -> int:
        return 1 if self.get(reg.PHASE) & PhaseBit.FINE_SPEED else 50

    @property
    def amperes(self) -> float:
        return min(1.0, abs(self.drive - self.speed / NO_LOAD_TICKS_S)) * STALL_A

    def _accept_goal(self) -> None:
        low, high = self.get(reg.MIN_POSITION), self.get(reg.MAX_POSITION)
        goal = max(low, min(high, self.get(reg.GOAL_POSITION)))
        self._target = round(self.shaft) + goal - self.position

    def _switch_torque(self, was_on: bool) -> None:
        requested = self.get(reg.TORQUE_ENABLE)
        if requested == CENTRE_HERE:
            self.set(reg.HOMING_OFFSET, max(-2047, round(self.shaft) % TICKS_PER_TURN - 2048))
            self.set(reg.TORQUE_ENABLE, was_on)
        elif not requested:
            self.overloaded &= self.traits.overload_needs_power_cycle
        elif not was_on and self.traits.rushes_to_stale_goal:
            self._accept_goal()
        elif not was_on:
            self._target = self.shaft

    def _protect(self, seconds: float) -> None:
        limit_c = self.get(reg.MAX_TEMPERATURE)
        self._overheated = self.temperature_c > limit_c - self._overheated * (RECOVERY_C + 1)
        overloading = abs(self.drive) * 100 > self.get(reg.OVERLOAD_TORQUE)
        if not overloading or abs(self.shaft - self._overload_from) > 50:
            self._overload_s, self._overload_from = 0.0, self.shaft
        self._overload_s += seconds
        if overloading and self._overload_s * 100 > self.get(reg.OVERLOAD_TIME):
            self.overloaded = True
        elif self.overloaded and not self.traits.overload_needs_power_cycle:
            self.overloaded = self.demand * 100 >= self.get(reg.PROTECTIVE_TORQUE)
        over_current = self.amperes > self.get(reg.PROTECTION_CURRENT) * CURRENT_UNIT_A
        self._over_current_s = self._over_current_s + seconds if over_current else 0.0
        if self._over_current_s * 100 > self.get(reg.OVER_CURRENT_TIME):
            self._over_current, self._over_current_s = True, 0.0
            self.set(reg.TORQUE_ENABLE, 0)
