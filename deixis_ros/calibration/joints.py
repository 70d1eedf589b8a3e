"""Each joint's direction and true zero, and where the arm stands on the mat."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from deixis_ros.arm.feetech.controller import ServoController
from deixis_ros.arm.feetech.driver import Driver
from deixis_ros.arm.settings import MAX_BASE_MM, ArmSettings, Encoders
from deixis_ros.arm.so101.kinematics import (
    JOINTS,
    ROLL,
    ROLL_RAD,
    Vector,
    forward_kinematics,
    jaw_angle,
)
from deixis_ros.arm.trajectories import time_parameterize
from deixis_ros.calibration.person import Person
from deixis_ros.calibration.servos import MIDDLE_POSE, MOTIONS
from deixis_ros.errors import DeixisError
from deixis_ros.files import check_settings
from deixis_ros.world.layout import Layout

TRIAL_RAD, TRIAL_SPEED = 0.25, 0.1

# The standard deviations that the fit expects.
PINCH_M = 0.002
ZERO_RAD = math.radians(4)
BASE_M = np.array([0.010, 0.010, 0.002])

MAX_ZERO_DEG, MAX_ROLL_DEG = 20, 120


class MisfitError(DeixisError):
    """The pinches, or the directions before them, must have been wrong."""


class Pinch(NamedTuple):
    """A cube for the person to close the limp hand on, and the fingers' slant below level."""

    slot: int
    level: int
    slant_deg: int

    def __str__(self) -> str:
        cubes = f"a stack of {self.level + 1} cubes" if self.level else "one cube"
        return (
            f"Put {cubes} squarely on slot {self.slot}. Close the jaws on the middle of the "
            f"{'top ' * bool(self.level)}cube's sides, with the fingers {SLANTS[self.slant_deg]} "
            "and the moving jaw on the arm's own left."
        )


SLANTS = {35: "lying shallow", 50: "slanting about halfway", 75: "nearly upright"}
PINCHES = (
    Pinch(0, 0, 50),
    Pinch(0, 3, 50),
    Pinch(2, 0, 75),
    Pinch(2, 0, 35),
    Pinch(2, 3, 35),
    Pinch(3, 0, 50),
    Pinch(3, 3, 50),
    Pinch(5, 0, 50),
    Pinch(5, 3, 50),
)


def find_signs(driver: Driver, person: Person) -> dict[str, int]:
    """Turn each joint a little, slowly, and ask which way it went."""
    person.ask("middle", f"{MIDDLE_POSE} Keep hold of it: it will stiffen.")
    controller, signs = ServoController(driver), {}
    controller.enable()
    start, speeds = controller.goal, driver.settings.model.max_speeds_rad_s
    try:
        controller.follow(start[None], TRIAL_SPEED)
        person.ask("let_go", "Let go and stand clear. Each joint will turn a little, slowly.")
        for index, name in enumerate(JOINTS):
            upward = bool(start[index] < driver.encoders.ranges_rad[:, index].mean())
            turned = start.copy()
            turned[index] += TRIAL_RAD if upward else -TRIAL_RAD
            controller.follow(time_parameterize(np.array([start, turned]), speeds), TRIAL_SPEED)
            question = f"Did that turn {MOTIONS[name][upward]}?"
            agreed = person.ask("direction", question, joint=name, positive=upward)
            signs[name] = driver.settings.joints[name].sign * (1 if agreed else -1)
            controller.follow(time_parameterize(np.array([turned, start]), speeds), TRIAL_SPEED)
    except DeixisError:
        if driver.limits:
            controller.give_way()
        raise
    return signs


def fit(
    settings: ArmSettings, layout: Layout, ticks: Sequence[Sequence[int]]
) -> tuple[ArmSettings, Vector]:
    """Settings with trims and base, from the readings at `PINCHES`; and each one's misfit (m).

    `settings` has its signs, and no trims yet.
    """
    angles = Encoders(settings).radians(np.array(ticks))
    centres = np.array([layout.cell(pinch.slot, pinch.level)[:3] for pinch in PINCHES])
    # Pads that lie flat on a cube fix the roll and the jaw outright.
    hand_trims = np.array([ROLL_RAD, jaw_angle(layout.cube_m)]) - np.median(
        angles[:, ROLL:], axis=0
    )

    def misfits_m(guess: Vector) -> Vector:
        trims = np.append(guess[:ROLL], hand_trims)
        return forward_kinematics(angles + trims, layout.cube_m) + guess[ROLL:] - centres

    def residuals(guess: Vector) -> Vector:
        priors = guess / np.append(np.full(ROLL, ZERO_RAD), BASE_M)
        return np.append(misfits_m(guess) / PINCH_M, priors)

    best = least_squares(residuals, np.zeros(ROLL + 3), loss="soft_l1", f_scale=2.0, x_scale=0.01).x
    trims_deg = np.degrees(np.append(best[:ROLL], hand_trims)).round(2).tolist()
    _check_trims(trims_deg)
    if np.abs(best[ROLL:]).max() > MAX_BASE_MM / 1000:
        raise MisfitError("the base seems to stand far from its outline on the mat; move it there")
    fields = settings.model_dump() | {"base_mm": (1000 * best[ROLL:]).round(1).tolist()}
    for name, trim_deg in zip(JOINTS, trims_deg, strict=True):
        fields["joints"][name]["trim_deg"] = trim_deg
    fitted = check_settings(fields, ArmSettings, "the fit")
    return fitted, np.linalg.norm(misfits_m(best), axis=1)


def _check_trims(trims_deg: Sequence[float]) -> None:
    for index, trim_deg in enumerate(trims_deg):
        if abs(trim_deg) > (MAX_ROLL_DEG if index == ROLL else MAX_ZERO_DEG):
            raise MisfitError(
                f"{JOINTS[index]} seems {abs(trim_deg):.0f} degrees off its zero. Check that the "
                "base stands on its outline and that the moving jaw was on the arm's left"
            )
