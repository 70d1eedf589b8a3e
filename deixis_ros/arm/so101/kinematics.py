"""The SO-101's arm model, with forward and inverse kinematics in closed form.

The hand works with its fingers tilted outward and its jaws closing along the row of slots. The
tilt is about the closing axis, so a held cube stays level.
"""

import cmath
import math

import numpy as np
from numpy.typing import ArrayLike

from deixis_ros.arm.model import OutOfReachError, Vector
from deixis_ros.paths import data_path

JOINTS = ("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper")
ROLL, JAW = JOINTS.index("wrist_roll"), JOINTS.index("gripper")
LOWER_RAD = np.array([-1.91986, -1.74533, -1.69, -1.65806, -2.74385, -0.174533])
UPPER_RAD = np.array([1.91986, 1.74533, 1.69, 1.65806, 2.84121, 1.74533])

BASE_LINK_M = (-0.0388353, 0.0, 0.0024)  # the URDF's root
PARKED_M = (0.165, 0.0, 0.022)  # folded, inside the row of slots, with little way to sink
PITCH_RAD = math.radians(50)  # below level; pointing straight down, the wrist stacks only three
SQUARE_ROLL_RAD = 0.0486795  # where the moving jaw is exactly on top
ROLL_RAD = SQUARE_ROLL_RAD - math.pi / 2  # the moving jaw on the right, a wrist camera on top
ROLL_MARGIN_RAD = 0.1

# A point of the arm's own vertical plane is the complex number `outward + 1j * upward`.
SHOULDER = 0.0303992 + 0.1190j
UPPER_ARM = 0.028 + 0.11257j
FOREARM = 0.1349 + 0.0052j
HAND_M = 0.1611  # from the wrist's axis to the middle of the pads
PAD_M = 0.0044 + 0.005j  # from the middle of the pads to a corner of their tips
FIXED_PAD_M = -0.0079  # from the roll axis, towards the moving jaw


def forward_kinematics(joints_rad: ArrayLike, cube_m: float) -> Vector:
    """Where the centre of a held cube is. Both arrays may have leading axes."""
    pan, lift, elbow, wrist, roll = np.moveaxis(np.asarray(joints_rad), -1, 0)[:JAW]
    off_axis = _off_axis(roll, cube_m)
    in_plane = (
        SHOULDER
        + UPPER_ARM * np.exp(-1j * lift)
        + FOREARM * np.exp(-1j * (lift + elbow))
        + (HAND_M + 1j * off_axis.real) * np.exp(-1j * (lift + elbow + wrist))
    )
    from_above = (in_plane.real + 1j * off_axis.imag) * np.exp(-1j * pan)
    return np.stack([from_above.real, from_above.imag, in_plane.imag], axis=-1)


def inverse_kinematics(
    point_m: ArrayLike,
    cube_m: float,
    jaw_rad: ArrayLike = 0.0,
    pitch_rad: float | Vector = PITCH_RAD,
    roll_rad: float | Vector = ROLL_RAD,
) -> Vector:
    """The six angles, elbow up, that hold a cube's centre at a point. Takes leading axes too."""
    x, y, z = np.moveaxis(np.asarray(point_m, dtype=float), -1, 0)
    off_axis = _off_axis(roll_rad, cube_m)
    hand, sideways = HAND_M + 1j * off_axis.real, off_axis.imag
    upper, fore = abs(UPPER_ARM), abs(FOREARM)
    with np.errstate(invalid="ignore"):
        outward = np.sqrt(x**2 + y**2 - sideways**2)
        to_wrist = outward + 1j * z - hand * np.exp(-1j * pitch_rad) - SHOULDER
        bend = np.arccos((abs(to_wrist) ** 2 - upper**2 - fore**2) / (2 * upper * fore))
        rise = np.angle(to_wrist) - np.angle(upper + fore * np.exp(-1j * bend))
        pan = np.arctan2(sideways, outward) - np.arctan2(y, x)
    lift = np.angle(UPPER_ARM) - rise
    elbow = np.angle(FOREARM) - (rise - bend) - lift
    wrist = pitch_rad - lift - elbow
    joints = np.stack(np.broadcast_arrays(pan, lift, elbow, wrist, roll_rad, jaw_rad), axis=-1)
    reached = ((joints >= LOWER_RAD) & (joints <= UPPER_RAD)).all(axis=-1)
    if not reached.all():
        x_mm, y_mm, z_mm = 1000 * np.asarray(point_m)[~reached][0]
        raise OutOfReachError(f"({x_mm:.0f}, {y_mm:.0f}, {z_mm:.0f}) mm is out of the arm's reach")
    return joints


def _off_axis(roll_rad: float | Vector, cube_m: float) -> np.ndarray:
    """A held cube's offset from the roll axis, as `upward + 1j * leftward`."""
    return (FIXED_PAD_M + cube_m / 2) * np.exp(1j * (roll_rad - SQUARE_ROLL_RAD))


def jaw_angle(gap_m: float) -> float:
    """The gripper's angle at which its pads are this far apart, to a millimetre."""
    return (gap_m - 0.0158) / 0.076


class SO101:
    """The `ArmModel`, with the limits that one arm's calibration found."""

    joints: tuple[str, ...] = JOINTS
    max_speeds_rad_s = np.array([2.4, 2.8, 2.8, 3.3, 2.8, 3.3])
    root_m, parked_m = BASE_LINK_M, PARKED_M
    tool_frame, pitch_rad = "gripper_frame_link", PITCH_RAD
    fingertip_m = -(PAD_M.conjugate() * cmath.exp(-1j * PITCH_RAD)).imag
    forward_kinematics = staticmethod(forward_kinematics)
    jaw_angle = staticmethod(jaw_angle)

    def __init__(self, lower_rad: Vector = LOWER_RAD, upper_rad: Vector = UPPER_RAD) -> None:
        self.lower_rad, self.upper_rad = lower_rad, upper_rad
        self.urdf = data_path("sim", "so101.urdf")
        # An arm whose roll encoder wraps short of the working roll works half a turn from it.
        self.fixed_pad = 1 if lower_rad[ROLL] < ROLL_RAD - ROLL_MARGIN_RAD else -1
        self.roll_rad = ROLL_RAD if self.fixed_pad == 1 else ROLL_RAD + math.pi

    def grasp_offset(self, cube_m: float) -> Vector:
        return np.array([-cube_m / 2, 0.0, 0.0019])

    def inverse_kinematics(
        self,
        point_m: ArrayLike,
        cube_m: float,
        jaw_rad: ArrayLike,
        pitch_rad: float | Vector = PITCH_RAD,
        turn_rad: float | Vector = 0.0,
    ) -> Vector:
        return inverse_kinematics(point_m, cube_m, jaw_rad, pitch_rad, self.roll_rad + turn_rad)
