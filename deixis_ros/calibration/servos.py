"""Getting a calibration, and making the servos agree with it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from deixis_ros.arm.feetech import protocol as reg
from deixis_ros.arm.feetech.bus import Bus, BusError
from deixis_ros.arm.feetech.inspection import (
    ServoRegisters,
    describe_missing,
    hardware_faults,
    read_servos,
    stored_by,
)
from deixis_ros.arm.feetech.protocol import PhaseBit, Register
from deixis_ros.arm.settings import TICKS_PER_TURN, ArmSettings
from deixis_ros.arm.so101.kinematics import JOINTS
from deixis_ros.arm.so101.lerobot import find_calibrations, read_calibration
from deixis_ros.calibration.person import Person
from deixis_ros.errors import DeixisError, InputError
from deixis_ros.files import check_settings

USUAL_IDS = {name: number for number, name in enumerate(JOINTS, start=1)}
HALF_TURN = TICKS_PER_TURN // 2
NAMES = {
    reg.HOMING_OFFSET: "offset",
    reg.MIN_POSITION: "lowest position",
    reg.MAX_POSITION: "highest position",
    reg.MODE: "mode",
    reg.PHASE: "phase",
}
MIDDLE_POSE = (
    "Clear the mat. Hold the arm like a crane: upper arm upright, forearm and hand level and "
    "pointing at the middle of the mat, jaws half open with the moving jaw on top."
)
MOTIONS = {  # what turning each joint looks like: to lower angles, and to higher
    "shoulder_pan": ("the base to the arm's own left", "the base to the arm's own right"),
    "shoulder_lift": ("the upper arm backward", "the upper arm forward"),
    "elbow_flex": ("the forearm up", "the forearm down"),
    "wrist_flex": ("the hand up", "the hand down"),
    "wrist_roll": (
        "the top of the hand to the arm's right",
        "the top of the hand to the arm's left",
    ),
    "gripper": ("the jaws shut", "the jaws open"),
}


def require_servos(bus: Bus, ids: Mapping[str, int]) -> dict[str, ServoRegisters]:
    servos = read_servos(bus, ids)
    if missing := {name: id_ for name, id_ in ids.items() if name not in servos}:
        raise BusError(describe_missing(bus, missing))
    for name, servo in servos.items():
        for fault in hardware_faults(servo):
            raise DeixisError(f"{name}: {fault}")
    return servos


def release_torque(bus: Bus, servos: Mapping[str, ServoRegisters], person: Person) -> None:
    if any(servo.get(reg.TORQUE_ENABLE) for servo in servos.values()):
        person.ask("support", "The arm is about to go limp. Take its weight.")
        bus.write(reg.TORQUE_ENABLE, {servo.id: 0 for servo in servos.values()})


def obtain_calibration(bus: Bus, person: Person, say: Callable[[str], None]) -> ArmSettings:
    """LeRobot's file for this arm, or the one that the servos hold, or else a new one."""
    servos = require_servos(bus, USUAL_IDS)
    files: dict[Path, ArmSettings] = {}
    for path in find_calibrations():
        try:
            files[path] = read_calibration(path)
        except InputError as error:
            say(f"Passing over {error}")
    for path, settings in files.items():
        if not eeprom_changes(servos, settings):
            say(f"Using LeRobot's {path}, which the servos agree with.")
            return settings
    with suppress(InputError):
        stored = _checked({name: stored_by(servo) for name, servo in servos.items()})
        if person.ask("agree", "The servos hold a calibration already. Use it?"):
            return stored
    for path, settings in files.items():
        if person.ask("agree", f"The servos differ from LeRobot's {path}. Is it this arm's?"):
            return settings
    release_torque(bus, servos, person)
    return _sweep_ranges(bus, person)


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


def store(bus: Bus, settings: ArmSettings, person: Person) -> None:
    """The only place that writes a servo's EEPROM. It asks first, and writes what differs."""
    servos = require_servos(bus, {name: joint.id for name, joint in settings.joints.items()})
    if not (needed := eeprom_changes(servos, settings)):
        return
    listed = "".join(
        f"\n  {servo.joint}: {NAMES[register]} {servo.get(register)} -> {value}"
        for servo, register, value in needed
    )
    question = f"These stored values must change:{listed}\nWrite them to the servos?"
    if not person.ask("agree", question):
        raise DeixisError("the servos are unchanged; --restart lets you choose another calibration")
    release_torque(bus, servos, person)
    ids = {servo.id for servo, _, _ in needed}
    try:
        bus.write(reg.LOCK, dict.fromkeys(ids, 0))
        for servo, register, value in needed:
            bus.write(register, {servo.id: value})
    finally:
        bus.write(reg.LOCK, dict.fromkeys(ids, 1))


def _sweep_ranges(bus: Bus, person: Person) -> ArmSettings:
    """The same numbers as LeRobot's: the middle pose reads 2047, and a range runs stop to stop."""

    def encoder(name: str) -> int:
        servo = require_servos(bus, {name: USUAL_IDS[name]})[name]
        return (servo.get(reg.POSITION) + servo.get(reg.HOMING_OFFSET)) % TICKS_PER_TURN

    person.ask("middle", MIDDLE_POSE)
    offsets = {name: min(encoder(name) - (HALF_TURN - 1), HALF_TURN - 1) for name in JOINTS}
    calibration = {}
    for name, offset in offsets.items():
        ends = [0, TICKS_PER_TURN - 1]
        for side, motion in enumerate(MOTIONS[name] if name != "wrist_roll" else ()):
            person.ask("stop", f"Turn {motion}, all the way.", joint=name, positive=bool(side))
            ends[side] = (encoder(name) - offset) % TICKS_PER_TURN
        calibration[name] = (offset, min(ends), max(ends))
    try:
        return _checked(calibration)
    except InputError as error:
        raise DeixisError(str(error)) from None


def _checked(calibration: Mapping[str, tuple[int, ...]]) -> ArmSettings:
    keys = ("id", "homing_offset", "range_min", "range_max")
    joints = {
        name: dict(zip(keys, (USUAL_IDS[name], *values), strict=True))
        for name, values in calibration.items()
    }
    return check_settings({"joints": joints}, ArmSettings, "the calibration")
