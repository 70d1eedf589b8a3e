"""LeRobot's part of a calibration, each joint's homing offset and range: found, or swept anew."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from deixis_ros.arm.feetech import protocol as reg
from deixis_ros.arm.feetech.bus import Bus
from deixis_ros.arm.feetech.inspection import stored_by
from deixis_ros.arm.settings import TICK_RAD, TICKS_PER_TURN, ArmSettings
from deixis_ros.arm.so101.kinematics import JOINTS, LOWER_RAD, ROLL, UPPER_RAD
from deixis_ros.arm.so101.lerobot import find_calibrations, read_calibration
from deixis_ros.calibration.eeprom import eeprom_changes, release_torque, require_servos
from deixis_ros.calibration.person import Person
from deixis_ros.calibration.servo_ids import USUAL_IDS
from deixis_ros.errors import DeixisError, InputError
from deixis_ros.files import check_settings

MIDDLE_TICKS = TICKS_PER_TURN // 2 - 1
TRAVEL_DEG = dict(zip(JOINTS[:ROLL], np.degrees(UPPER_RAD - LOWER_RAD).tolist(), strict=False))
# How much of its travel a sweep may miss, at one end, and still cover the slots.
SPARE_DEG = {"shoulder_pan": 55, "shoulder_lift": 20, "elbow_flex": 15, "wrist_flex": 7}
MIDDLE_POSE = (
    "Hold the arm like a crane: upper arm upright, forearm and hand level and pointing at the "
    "middle of the mat, jaws half open with the moving jaw on top."
)
MOTIONS = {  # what turning each swept joint looks like: to lower angles, and to higher
    "shoulder_pan": ("the base to the arm's own left", "the base to the arm's own right"),
    "shoulder_lift": ("the upper arm backward", "the upper arm forward"),
    "elbow_flex": ("the forearm up", "the forearm down"),
    "wrist_flex": ("the hand up", "the hand down"),
    "gripper": ("the jaws shut", "the jaws open"),
}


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
    with suppress(DeixisError):
        stored = _checked({name: stored_by(servo) for name, servo in servos.items()})
        if person.ask("agree", "The servos hold a calibration already. Use it?"):
            return stored
    for path, settings in files.items():
        if person.ask("agree", f"The servos differ from LeRobot's {path}. Is it this arm's?"):
            return settings
    return sweep_all(bus, person)


def short_sweeps(arm: ArmSettings) -> dict[str, str]:
    """The joints whose range may end before the slots do, each with its description."""
    spans_deg = {
        name: np.degrees((joint.range_max - joint.range_min) * TICK_RAD)
        for name, joint in arm.joints.items()
    }
    return {
        name: f"{name} was swept short: over {spans_deg[name]:.0f} degrees, where the joint turns "
        f"{TRAVEL_DEG[name]:.0f} or more"
        for name, spare_deg in SPARE_DEG.items()
        if spans_deg[name] < TRAVEL_DEG[name] - spare_deg
    }


def sweep_again(bus: Bus, arm: ArmSettings, name: str, person: Person) -> ArmSettings:
    """With a new range for one joint. Its homing offset stays."""
    release_torque(bus, arm.ids, person)
    joint = arm.joints[name]
    low, high = _sweep(bus, person, name, joint.id, joint.homing_offset)
    return arm.with_joint(name, range_min=low, range_max=high)


def centred(arm: ArmSettings, name: str, ticks: int) -> ArmSettings:
    """With a freely turning joint's offset changed so that what read `ticks` is mid-range."""
    offset = _offset_for((ticks + arm.joints[name].homing_offset) % TICKS_PER_TURN)
    return arm.with_joint(name, homing_offset=offset, range_min=0, range_max=TICKS_PER_TURN - 1)


def sweep_all(bus: Bus, person: Person) -> ArmSettings:
    """The same numbers as LeRobot's: the middle pose reads 2047, and a range runs stop to stop."""
    release_torque(bus, USUAL_IDS, person)
    person.ask("middle", MIDDLE_POSE)
    offsets = {name: _offset_for(_encoder(bus, name, id_)) for name, id_ in USUAL_IDS.items()}
    return _checked(
        {
            name: (offset, *_sweep(bus, person, name, USUAL_IDS[name], offset))
            for name, offset in offsets.items()
        }
    )


def _sweep(bus: Bus, person: Person, name: str, id_: int, offset: int) -> tuple[int, int]:
    ends = [0, TICKS_PER_TURN - 1]
    for side, motion in enumerate(MOTIONS.get(name, ())):
        person.ask("stop", f"Turn {motion}, all the way.", joint=name, positive=bool(side))
        ends[side] = (_encoder(bus, name, id_) - offset) % TICKS_PER_TURN
    return min(ends), max(ends)


def _encoder(bus: Bus, name: str, id_: int) -> int:
    """The reading before the homing offset that the servo holds."""
    servo = require_servos(bus, {name: id_})[name]
    return (servo.get(reg.POSITION) + servo.get(reg.HOMING_OFFSET)) % TICKS_PER_TURN


def _offset_for(encoder: int) -> int:
    return min(encoder - MIDDLE_TICKS, MIDDLE_TICKS)  # the register ends at 2047


def _checked(calibration: Mapping[str, tuple[int, ...]]) -> ArmSettings:
    keys = ("id", "homing_offset", "range_min", "range_max")
    joints = {
        name: dict(zip(keys, (USUAL_IDS[name], *values), strict=True))
        for name, values in calibration.items()
    }
    try:
        return check_settings({"joints": joints}, ArmSettings, "the calibration")
    except InputError as error:  # a failed step, not bad input
        raise DeixisError(str(error)) from None
