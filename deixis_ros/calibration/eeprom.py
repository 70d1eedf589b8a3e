"""Making the servos' stored registers agree with a calibration, with the person's consent."""

from collections.abc import Mapping

from deixis_ros.arm.feetech import protocol as reg
from deixis_ros.arm.feetech.bus import Bus, BusError
from deixis_ros.arm.feetech.inspection import (
    ServoRegisters,
    describe_missing,
    hardware_faults,
    read_servos,
)
from deixis_ros.arm.feetech.protocol import PhaseBit, Register
from deixis_ros.arm.settings import ArmSettings
from deixis_ros.calibration.person import Person
from deixis_ros.errors import DeixisError

NAMES = {
    reg.HOMING_OFFSET: "offset",
    reg.MIN_POSITION: "lowest position",
    reg.MAX_POSITION: "highest position",
    reg.MODE: "mode",
    reg.PHASE: "phase",
}


def require_servos(bus: Bus, ids: Mapping[str, int]) -> dict[str, ServoRegisters]:
    """The registers of all these servos. One that is missing or faulty raises."""
    servos = read_servos(bus, ids)
    if missing := {name: id_ for name, id_ in ids.items() if name not in servos}:
        raise BusError(describe_missing(bus, missing))
    for name, servo in servos.items():
        for fault in hardware_faults(servo):
            raise DeixisError(f"{name}: {fault}")
    return servos


def release_torque(bus: Bus, ids: Mapping[str, int], person: Person) -> None:
    """If any servo is powered, let the arm go limp once the person supports it."""
    if any(servo.get(reg.TORQUE_ENABLE) for servo in require_servos(bus, ids).values()):
        person.ask("support", "The arm is about to go limp. Take its weight.")
        bus.write(reg.TORQUE_ENABLE, dict.fromkeys(ids.values(), 0))


def eeprom_changes(
    servos: Mapping[str, ServoRegisters], settings: ArmSettings
) -> list[tuple[ServoRegisters, Register, int]]:
    """What would have to be stored for the servos to work by this calibration."""
    needed = []
    for name, joint in settings.joints.items():
        servo = servos[name]
        phase = servo.get(reg.PHASE) & ~PhaseBit.MULTI_TURN
        wanted = (joint.homing_offset, joint.range_min, joint.range_max, 0, phase)
        pairs = zip(NAMES, wanted, strict=True)
        needed += [
            (servo, register, value) for register, value in pairs if servo.get(register) != value
        ]
    return needed


def store(bus: Bus, settings: ArmSettings, person: Person, reason: str = "") -> bool:
    """List what differs after `reason`, and write it if the person agrees. False if not."""
    if not (needed := eeprom_changes(require_servos(bus, settings.ids), settings)):
        return True
    listed = "".join(
        f"\n  {servo.joint}: {NAMES[register]} {servo.get(register)} -> {value}"
        for servo, register, value in needed
    )
    question = f"{reason or 'These stored values must change:'}{listed}\nWrite them to the servos?"
    if not person.ask("agree", question):
        return False
    release_torque(bus, settings.ids, person)
    ids = {servo.id for servo, _, _ in needed}
    try:
        bus.write(reg.LOCK, dict.fromkeys(ids, 0))
        for servo, register, value in needed:
            bus.write(register, {servo.id: value})
    finally:
        bus.write(reg.LOCK, dict.fromkeys(ids, 1))
    return True
