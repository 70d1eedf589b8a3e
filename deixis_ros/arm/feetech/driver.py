"""The six servos as one arm: a start without a jump, goals in, angles out, and their faults."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress
from statistics import median_low
from typing import NamedTuple, NoReturn, TypeVar

import numpy as np

from deixis_ros.arm.controller import TICK_S, ArmError, ArmState, ObstructedError
from deixis_ros.arm.feetech import inspection
from deixis_ros.arm.feetech import protocol as reg
from deixis_ros.arm.feetech.bus import ATTEMPTS, TIMEOUT_S, Bus, BusError, Traffic
from deixis_ros.arm.feetech.protocol import PhaseBit, Register
from deixis_ros.arm.settings import TICK_RAD, ArmSettings, Encoders
from deixis_ros.arm.so101.kinematics import JAW, JOINTS, Vector

LOCKSTEP_TIMEOUT_S = 0.25  # the simulator may be busy; a timeout there changes no result
OUTAGE_S = 300.0
MAX_JUMP_TICKS = 1024  # between two readings of a moving arm
HEAT_READINGS = 9  # a temperature is the median of these, because single readings spike
FEEDBACK_START, FEEDBACK_END = reg.TORQUE_ENABLE.address, reg.ALARMS.end


class ServoLimits(NamedTuple):
    """What each servo enforces by itself, whatever goal it is sent."""

    speed_rad_s: float
    acceleration: int
    drive: int  # thousandths
    jaw_drive: int


# 24% of drive squeezes with about 5 N, and is below even LeRobot's overload threshold of 25%.
GENTLE = ServoLimits(speed_rad_s=0.8, acceleration=40, drive=600, jaw_drive=240)
WORKING = ServoLimits(speed_rad_s=3.6, acceleration=254, drive=950, jaw_drive=240)

ResultT = TypeVar("ResultT")


class Driver:
    """With `lockstep`, the far end's clock follows the goals sent, so there is no waiting."""

    def __init__(self, settings: ArmSettings, port: str, lockstep: bool = False) -> None:
        self.settings, self.port, self.lockstep = settings, port, lockstep
        self.encoders = Encoders(settings)
        self.traffic = Traffic()
        self.cancelled = threading.Event()  # ends the wait for a lost bus
        self.on_state: Callable[[ArmState], None] | None = None
        self.servos: dict[str, inspection.ServoRegisters] = {}
        self.state: ArmState | None = None
        self.powered: set[str] = set()  # the servos that may have torque on through us
        self.limits: ServoLimits | None = None  # set only while all of them are known to
        self.outage = ""  # why the bus is silent, while it is
        self.outages = self.restarts = self.ticks = 0
        self.lowest_volts = math.inf
        self._ids = dict(zip(JOINTS, self.encoders.ids, strict=True))
        self._bus: Bus | None = None
        self._feedback: dict[int, bytes] = {}
        self._written: dict[Register, dict[int, int]] = {}
        self._due = 0.0
        self._heats_c: deque[list[int]] = deque(maxlen=HEAT_READINGS)
        self._speed_units = np.ones(len(JOINTS))  # ticks/s, of goal speeds and readings alike

    @property
    def bus(self) -> Bus:
        if self._bus is None:
            raise BusError(f"{self.port} is not open")
        return self._bus

    def connect(self, with_any: bool = False) -> ArmState:
        """Open the port and check that the servos are those of the rig file. Writes nothing.

        `with_any` goes on without the servos that are silent, so that the rest can be parked.
        """
        self.close()
        timeout_s = LOCKSTEP_TIMEOUT_S if self.lockstep else TIMEOUT_S
        self._bus = Bus(self.port, timeout_s, self.traffic)
        try:
            servos = inspection.read_servos(self.bus, self._ids)
            if with_any and servos:
                self._ids = {name: servo.id for name, servo in servos.items()}
            self._require_all(servos)
            for name, servo in servos.items():
                faults = [] if with_any else [*inspection.hardware_faults(servo)]
                faults += inspection.calibration_faults(servo, self.settings.joints[name])
                if faults:
                    raise ArmError(f"{name}: {faults[0]}")
            self.servos |= servos
            fine = [servo.get(reg.PHASE) & PhaseBit.FINE_SPEED for servo in self.servos.values()]
            self._speed_units = np.where(fine, 1, 50)
            while len(self._heats_c) < HEAT_READINGS - 1:
                self._read()
            return self._read()
        except (BusError, ArmError):
            self.close()
            raise

    def close(self) -> None:
        if self._bus:
            self._bus.close()
            self._bus = None

    def power_on(self, jaw_rad: float | None = None) -> Vector:
        """Hold the arm where it is, and return the goals. `jaw_rad` keeps up a grip.

        The order of the writes is safe whether or not a servo heeds a stale goal.
        """
        braking = np.abs(self.read().speeds_rad_s).max() > GENTLE.speed_rad_s / 2
        self._patiently(self._lift_acceleration_caps)
        self.set_limits(GENTLE._replace(acceleration=WORKING.acceleration) if braking else GENTLE)
        goals_rad = self.read().joints_rad.copy()
        goals_rad[JAW] = goals_rad[JAW] if jaw_rad is None else jaw_rad
        self.powered = set(JOINTS)
        self.hold(goals_rad)
        self._write(reg.TORQUE_ENABLE, [1] * len(JOINTS))
        return goals_rad

    def power_off(self, keep_grip: bool = False) -> None:
        """Let the arm go limp. Every servo is told, whichever of them fail to answer."""
        self.limits, torques = None, [0] * JAW + [int(keep_grip)]
        self.bus.send(reg.TORQUE_ENABLE, dict(zip(self.encoders.ids, torques, strict=True)))
        try:
            self._write(reg.TORQUE_ENABLE, torques)
        except BusError:
            self.powered -= self._limp_servos()
            raise
        self.powered -= {name for name in self._ids if not torques[JOINTS.index(name)]}

    def set_limits(self, limits: ServoLimits) -> None:
        self.limits = None
        # A speed of 0 means "full" to some servos and "stand still" to others.
        speeds = limits.speed_rad_s / TICK_RAD / self._speed_units
        self._write(reg.GOAL_SPEED, [math.ceil(speed) for speed in speeds])
        self._write(reg.GOAL_TIME, [0] * len(JOINTS))
        for _ in range(3):  # a servo may cap it, so it need not read back
            self._write(reg.ACCELERATION, [limits.acceleration] * len(JOINTS), verified=False)
        self._write(reg.TORQUE_LIMIT, [limits.drive] * JAW + [limits.jaw_drive])
        self.limits = limits

    def hold(self, goals_rad: Vector) -> None:
        """Send goals and make sure that they have arrived."""
        self._write(reg.GOAL_POSITION, self._goal_ticks(goals_rad))
        self.ticks += 1

    def step(self, goals_rad: Vector) -> ArmState:
        """Send goals, let one tick pass, and read the arm."""
        if self.limits is None:
            raise ArmError("the arm is switched off, and a goal would switch it on")
        before, outages = self._values(reg.POSITION), self.outages
        self._write(reg.GOAL_POSITION, self._goal_ticks(goals_rad), verified=False)
        self.ticks += 1
        if not self.lockstep:
            now = time.monotonic()
            self._due = max(self._due + TICK_S, now + TICK_S / 2)
            time.sleep(self._due - now)
        state = self.read()
        for name, old, new in zip(JOINTS, before, self._values(reg.POSITION), strict=True):
            if abs(new - old) > MAX_JUMP_TICKS and outages == self.outages:
                self._refuse(
                    f"{name} jumped from {old} to {new} ticks, so its encoder wraps within its "
                    "travel; calibrate again"
                )
        return state

    def read(self) -> ArmState:
        """The arm now. Waits out a lost bus."""
        return self._patiently(self._read)

    @property
    def agility(self) -> float:
        """The share of full speed at which a path keeps its shape, if a servo caps acceleration."""
        lowest = min(value or WORKING.acceleration for value in self._values(reg.ACCELERATION))
        return math.sqrt(lowest / WORKING.acceleration)

    @property
    def answering(self) -> list[bool]:
        return [name in self._ids for name in JOINTS]

    def relieve_jaw(self) -> None:
        """Torque off and on again clears most overloads."""
        jaw = self.encoders.ids[JAW]
        self._patiently(lambda: self.bus.write(reg.TORQUE_ENABLE, {jaw: 0}))

    def _lift_acceleration_caps(self) -> None:
        """New servos may cap it at 50, which halves the arm's speed. LeRobot lifts it too."""
        cap, wanted = reg.MAX_ACCELERATION, WORKING.acceleration
        for _ in range(ATTEMPTS):  # one that keeps its cap shows in `agility`
            found = self.bus.read(list(self._ids.values()), cap.address, cap.size)
            if not (capped := [id_ for id_, value in found.items() if value[0] < wanted]):
                return
            self.bus.send(cap, dict.fromkeys(capped, wanted))

    def _limp_servos(self) -> set[str]:
        with suppress(BusError):
            found = self.bus.read(list(self._ids.values()), reg.TORQUE_ENABLE.address, 1)
            return {name for name, id_ in self._ids.items() if found.get(id_) == b"\0"}
        return set()

    def _read(self) -> ArmState:
        ids = list(self._ids.values())
        found = self.bus.read(ids, FEEDBACK_START, FEEDBACK_END - FEEDBACK_START)
        self._require_all([name for name, id_ in self._ids.items() if id_ in found])
        self._feedback |= found
        ticks = self._values(reg.POSITION)
        for (name, joint), position in zip(self.settings.joints.items(), ticks, strict=True):
            if self.limits and (fault := inspection.position_fault(position, joint)):
                self._refuse(f"{name}: {fault}")
        signs = self.encoders.signs
        self._heats_c.append(self._values(reg.TEMPERATURE))
        self.state = ArmState(
            self.ticks * TICK_S,
            self.encoders.radians(np.array(ticks)),
            signs * self._values(reg.SPEED) * self._speed_units * TICK_RAD,
            signs * self._values(reg.LOAD) / 1000,
            min(self._values(reg.VOLTAGE)) / 10,
            tuple(map(median_low, zip(*self._heats_c, strict=True))),
            tuple(self._values(reg.ALARMS)),
            self._sent_goals_rad(),
        )
        self.lowest_volts = min(self.lowest_volts, self.state.volts)
        if self.on_state:
            self.on_state(self.state)
        if self.limits:
            self._check_for_restarts()
        return self.state

    def _check_for_restarts(self) -> None:
        """A restarted servo is limp and has forgotten its limits: a goal would make it jump."""
        for name, id_ in self._ids.items():
            for register in (reg.GOAL_SPEED, reg.TORQUE_LIMIT):
                held = register.decode(self._feedback[id_], FEEDBACK_START)
                if held != self._written[register][id_]:
                    self.limits, self.restarts = None, self.restarts + 1
                    raise ObstructedError(
                        f"{name} restarted, as when the supply sags "
                        f"(lowest seen: {self.lowest_volts} V)"
                    )

    def _refuse(self, fault: str) -> NoReturn:
        """A servo whose readings are wrong would chase its goal into a stop."""
        self.power_off()
        raise ArmError(fault)

    def _values(self, register: Register) -> list[int]:
        return [register.decode(self._feedback[id_], FEEDBACK_START) for id_ in self.encoders.ids]

    def _require_all(self, answered: Collection[str]) -> None:
        if missing := {name: id_ for name, id_ in self._ids.items() if name not in answered}:
            raise BusError(inspection.describe_missing(self.bus, missing))

    def _sent_goals_rad(self) -> Vector | None:
        sent = self._written.get(reg.GOAL_POSITION)
        return self.encoders.radians(np.array(list(sent.values()))) if sent else None

    def _goal_ticks(self, goals_rad: Vector) -> list[int]:
        encoders = self.encoders
        ticks = np.minimum(
            np.maximum(encoders.ticks(goals_rad), encoders.min_ticks), encoders.max_ticks
        )
        return [round(tick) for tick in ticks.tolist()]

    def _write(self, register: Register, values: list[int], verified: bool = True) -> None:
        self._written[register] = dict(zip(self.encoders.ids, values, strict=True))
        by_id = {id_: self._written[register][id_] for id_ in self._ids.values()}
        self._patiently(lambda: (self.bus.write if verified else self.bus.send)(register, by_id))

    def _patiently(self, exchange: Callable[[], ResultT]) -> ResultT:
        """Do an exchange, reconnecting for as long as `OUTAGE_S`. The servos hold meanwhile."""
        deadline = time.monotonic() + OUTAGE_S
        try:
            while True:
                try:
                    if self.outage:
                        self.connect()
                    return exchange()
                except BusError as error:
                    again = bool(self.outage)
                    self.outages += not again
                    self.outage = str(error)
                    if again and (self.cancelled.wait(0.2) or time.monotonic() > deadline):
                        raise
        finally:
            self.outage = ""
