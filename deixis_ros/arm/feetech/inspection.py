"""What the servos say about themselves, and what is wrong with it. Nothing here writes."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from deixis_ros.arm.feetech import protocol as reg
from deixis_ros.arm.feetech.bus import Bus
from deixis_ros.arm.feetech.protocol import Alarm, PhaseBit, Register
from deixis_ros.arm.settings import TICKS_PER_TURN, JointCalibration

BEYOND_RANGE_TICKS = 60  # a limp joint may lean this much harder on its stop than when calibrated
GOOD_FIRMWARE = (3, 10)


class ServoRegisters(NamedTuple):
    """A copy of one servo's registers."""

    joint: str
    id: int
    memory: bytes

    def get(self, register: Register) -> int:
        return register.decode(self.memory)

    @property
    def firmware(self) -> tuple[int, int]:
        return self.get(reg.FIRMWARE_MAJOR), self.get(reg.FIRMWARE_MINOR)

    def __str__(self) -> str:
        major, minor = self.firmware
        return (
            f"id {self.id}, model {self.get(reg.MODEL)}, firmware {major}.{minor}, "
            f"{self.get(reg.VOLTAGE) / 10} V, {self.get(reg.TEMPERATURE)} C"
        )


def read_servos(bus: Bus, ids: Mapping[str, int]) -> dict[str, ServoRegisters]:
    """The servos that answer, by joint."""
    found = bus.read(list(ids.values()), 0, reg.MOVING.end)
    return {
        name: ServoRegisters(name, id_, found[id_]) for name, id_ in ids.items() if id_ in found
    }


def describe_missing(bus: Bus, missing: Mapping[str, int]) -> str:
    """Who did not answer, and the likely cause."""
    garbled = {name: id_ for name, id_ in missing.items() if id_ in bus.garbled}
    silent = {name: id_ for name, id_ in missing.items() if name not in garbled}
    causes = []
    if garbled:
        causes.append(
            f"garbled replies from {_listed(garbled)}: two servos may share an id (new ones all "
            "have id 1; `deixis setup` offers to assign them), or a cable is damaged"
        )
    if silent:
        causes.append(
            f"no reply from {_listed(silent)}: check the power supply and the cable into "
            f"{next(iter(silent))}, and that every servo has been given its id"
        )
    return "; ".join(causes)


def hardware_faults(servo: ServoRegisters) -> Iterator[str]:
    """What forbids using this servo, however it is calibrated."""
    if servo.get(reg.MODEL) != reg.STS3215:
        yield f"model {servo.get(reg.MODEL)} is not an STS3215 ({reg.STS3215}); replace the servo"
    volts, low, high = (servo.get(r) / 10 for r in (reg.VOLTAGE, reg.MIN_VOLTAGE, reg.MAX_VOLTAGE))
    if not low <= volts <= high:
        yield f"the supply gives {volts} V, but the servo takes {low} to {high} V; replace it"
    if servo.get(reg.ALARMS) & Alarm.ANGLE_SENSOR:
        yield "its angle sensor reports a fault; switch the power off and on, or replace the servo"


def calibration_faults(servo: ServoRegisters, joint: JointCalibration) -> Iterator[str]:
    """What forbids moving this servo by this calibration."""
    if servo.get(reg.PHASE) & PhaseBit.MULTI_TURN:
        yield "it is set to count whole turns (Phase bit 4); `deixis setup` offers to clear that"
    if servo.get(reg.MODE):
        yield f"it is in mode {servo.get(reg.MODE)}, not 0; `deixis setup` offers to change that"
    stored = stored_by(servo)
    filed = (joint.homing_offset, joint.range_min, joint.range_max)
    if stored != filed:
        yield (
            f"the servo holds the offset and range {stored}, but the file says {filed}; "
            "if this is the right arm on this port, run `deixis setup` again"
        )
    elif fault := position_fault(servo.get(reg.POSITION), joint):
        yield fault


def stored_by(servo: ServoRegisters) -> tuple[int, ...]:
    """Its homing offset and range."""
    return tuple(servo.get(r) for r in (reg.HOMING_OFFSET, reg.MIN_POSITION, reg.MAX_POSITION))


def position_fault(ticks: int, joint: JointCalibration) -> str | None:
    if not 0 <= ticks < TICKS_PER_TURN:
        return f"it reads {ticks}, outside 0 to 4095; switch the power off and on"
    if not joint.range_min - BEYOND_RANGE_TICKS <= ticks <= joint.range_max + BEYOND_RANGE_TICKS:
        return (
            f"it reads {ticks}, outside its range of {joint.range_min} to {joint.range_max}; "
            "move it back by hand or, if its horn has slipped, calibrate again"
        )
    return None


def cautions(servos: Mapping[str, ServoRegisters]) -> Iterator[str]:
    """What deserves a warning, but does not stop a run."""
    versions = {servo.firmware for servo in servos.values()}
    if len(versions) > 1 or any(version < GOOD_FIRMWARE for version in versions):
        listed = ", ".join(f"{name} {s.firmware[0]}.{s.firmware[1]}" for name, s in servos.items())
        yield f"old or mixed firmware ({listed}); update all to 3.10 with Feetech's tool"
    for name, servo in servos.items():
        if not servo.get(reg.PROTECTIONS) & Alarm.OVERHEAT:
            yield f"{name} has its heat protection off; set register 19 to 44 with Feetech's tool"


def _listed(ids: Mapping[str, int]) -> str:
    return ", ".join(f"{name} (id {id_})" for name, id_ in ids.items())
