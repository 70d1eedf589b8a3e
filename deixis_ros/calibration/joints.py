"""Each joint's direction and true zero, and where the arm stands on the mat.

One pinch of a cube calibrates the hand. The camera does the rest, by a tag on the hand.
"""

import math
from collections.abc import Callable

import numpy as np

from deixis_ros.arm.controller import ObstructedError
from deixis_ros.arm.feetech import protocol as reg
from deixis_ros.arm.feetech.bus import Bus
from deixis_ros.arm.feetech.controller import ServoController
from deixis_ros.arm.model import OutOfReachError, Vector
from deixis_ros.arm.settings import TICK_RAD, ArmSettings, Encoders
from deixis_ros.arm.so101.kinematics import JAW, JOINTS, ROLL, ROLL_RAD, jaw_angle
from deixis_ros.arm.trajectories import TrajectoryPlanner
from deixis_ros.calibration import eeprom, ranges
from deixis_ros.calibration.hand_eye import HandEye, MisfitError, Pinch, calibrate_hand_eye
from deixis_ros.calibration.person import Person, insist
from deixis_ros.calibration.tour import HIGH, LOW, Tour
from deixis_ros.errors import DeixisError
from deixis_ros.world.layout import Layout

PINCH = (
    "Clear the mat, but for one cube squarely on slot {slot}. Close the limp jaws on the middle of "
    "its sides, with the fingers slanting about halfway and the moving jaw on the arm's own right."
)
RAISE = (
    "Take the cube away. With the hand still turned that way, tape the tag flat on its upper side "
    "or its camera. Hold the fingertips 15 cm above the middle slots, with the tag in view. Keep "
    "hold: the arm will stiffen."
)
LET_GO = "Let go and stand clear. The arm will move slowly over the mat for a minute or two."

MAX_JAW_TRIM_DEG = 10
MAX_PINCH_ERROR_M = 0.008
OFF_CENTRE_DEG = 45  # from here on, re-centring the roll is offered
ROLL_ROOM_DEG = 60  # that the hand needs to either side of its working roll


def pinch_slot(layout: Layout) -> int:
    return layout.slots // 2


def calibrate_hand(
    bus: Bus, arm: ArmSettings, layout: Layout, person: Person
) -> tuple[ArmSettings, Vector]:
    """The readings on a cube, and the calibration that they are in: the roll may be re-centred."""

    def readings() -> Vector:
        servos = eeprom.require_servos(bus, arm.ids).values()
        return np.array([servo.get(reg.POSITION) for servo in servos], float)

    def jaw_fault() -> str:
        trim_deg = with_hand_trims(arm, readings(), layout).joints["gripper"].trim_deg
        gap = f"the jaws are not {layout.cube_mm:g} mm apart"
        return gap if abs(trim_deg) > MAX_JAW_TRIM_DEG else ""

    eeprom.release_torque(bus, arm.ids, person)
    slot = pinch_slot(layout)
    insist(person, "pinch", PINCH.format(slot=slot), jaw_fault, slot=slot)
    ticks = readings()
    centred = _offer_to_centre_roll(bus, arm, ticks, layout, person)
    offsets = [settings.joints["wrist_roll"].homing_offset for settings in (arm, centred)]
    ticks[ROLL] = (ticks[ROLL] + offsets[0] - offsets[1]) % (2 * math.pi / TICK_RAD)
    return centred, ticks


def with_hand_trims(arm: ArmSettings, pinch_ticks: Vector, layout: Layout) -> ArmSettings:
    """Pads that lie flat on a cube fix the roll and the jaw. The jaw is then nearly shut."""
    jaw = arm.joints["gripper"]
    sign = 1 if pinch_ticks[JAW] < (jaw.range_min + jaw.range_max) / 2 else -1
    arm = arm.with_joint("gripper", sign=sign, trim_deg=0).with_joint("wrist_roll", trim_deg=0)
    measured = Encoders(arm).radians(pinch_ticks)
    for index, true_rad in ((ROLL, ROLL_RAD), (JAW, jaw_angle(layout.cube_m))):
        trim_deg = round(math.degrees(true_rad - measured[index]), 2)
        arm = arm.with_joint(JOINTS[index], trim_deg=trim_deg)
    return arm


def _offer_to_centre_roll(
    bus: Bus, arm: ArmSettings, ticks: Vector, layout: Layout, person: Person
) -> ArmSettings:
    """LeRobot takes the roll's zero from however the hand was held, so it can be anywhere."""
    roll = with_hand_trims(arm, ticks, layout).joints["wrist_roll"]
    room_ticks = min(ticks[ROLL] - roll.range_min, roll.range_max - ticks[ROLL])
    needed = math.degrees(room_ticks * TICK_RAD) < ROLL_ROOM_DEG
    if not needed and abs(roll.trim_deg) < OFF_CENTRE_DEG:
        return arm
    centred = ranges.centred(arm, "wrist_roll", round(ticks[ROLL] - ROLL_RAD / TICK_RAD))
    why = "the hand would work at the end of its range" if needed else "the arm works even so"
    reason = (
        f"wrist_roll was calibrated {abs(math.remainder(roll.trim_deg, 360)):.0f} degrees off "
        f"centre; {why}. After re-centring it, LeRobot's own file no longer matches:"
    )
    if eeprom.store(bus, centred, person, reason):
        return centred
    if needed:
        raise DeixisError(
            "wrist_roll cannot turn far enough; let `deixis setup` re-centre it, or calibrate "
            "again in LeRobot with the moving jaw on top"
        )
    return arm


def raise_arm(controller: ServoController, tour: Tour, pinch: Pinch, person: Person) -> None:
    """No torque comes on until the camera has seen the hand well clear of the table."""
    insist(person, "raise", RAISE, lambda: tour.start_fault(pinch))
    controller.enable()
    controller.follow(controller.goal[None], 1.0)
    person.ask("let_go", LET_GO)
    if fault := tour.start_fault(pinch):
        raise MisfitError(f"the arm has moved since it stiffened: {fault}")


def calibrate_arm(
    tour: Tour, arm: ArmSettings, layout: Layout, pinch: Pinch, say: Callable[[str], None]
) -> HandEye:
    """From the raised pose. The arm ends at its rest pose, powered."""
    try:
        for name, sign in tour.find_signs().items():
            arm = arm.with_joint(name, sign=sign)
        arm = with_hand_trims(arm, pinch.ticks, layout)
        fit = calibrate_hand_eye(arm, layout, tour.view, tour.sightings, pinch)
        for stage in (HIGH, LOW):
            tour.visit(fit.arm, layout.cube_m, stage)
            fit = calibrate_hand_eye(arm, layout, tour.view, tour.sightings, pinch)
        tour.rest(fit.arm, layout)
    except ObstructedError:
        tour.give_way()
        raise
    if fit.pinch_error_m > MAX_PINCH_ERROR_M:
        raise MisfitError(
            f"the hand pinched {1000 * fit.pinch_error_m:.0f} mm away from slot "
            f"{pinch_slot(layout)}. Check the slot, and that the moving jaw was on the arm's right"
        )
    try:
        TrajectoryPlanner(fit.arm, layout).check_reach()
    except OutOfReachError as error:
        raise DeixisError(f"{error}; sweep it again with `deixis setup --redo servos`") from None
    say(
        f"The arm and the lens fit {len(tour.sightings)} pictures to {fit.tag_error_px:.1f} pixels."
    )
    return fit
