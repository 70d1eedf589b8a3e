"""The aim: where the hand really is, as the camera sees it, less where the arm model has it.

The error is linear in a vector of coefficients, each a physical cause. It needs only the model's
forward kinematics, so it serves any arm. `AimFilter` estimates the coefficients.
"""

import math

import numpy as np

from deixis_ros.arm.model import GRIPPER, ArmModel, Vector

DEG = math.pi / 180
# The coefficients in order, each with two standard deviations: for a rig that was never measured,
# and for what may change when it is knocked or left alone. The joints' zeros follow.
CAUSES = {
    "base x": (0.004, 0.010),
    "base y": (0.004, 0.010),
    "base z": (0.002, 0.002),
    "base roll": (0.7 * DEG, 0.1 * DEG),
    "base pitch": (0.7 * DEG, 0.1 * DEG),
    "base yaw": (0.5 * DEG, 0.5 * DEG),
    "mat scale": (0.015, 0.0),  # the camera takes its metre from the printed markers
    "flex": (0.03, 0.0),  # radians a metre of a joint's horizontal lever
    "link outward": (0.001, 0.0),
    "link leftward": (0.001, 0.0),
    "link outward, with height": (0.008, 0.0),
    "link upward, with height": (0.008, 0.0),
}
JOINT_ZERO = (2.5 * DEG, 0.35 * DEG)
MAT_SCALE = list(CAUSES).index("mat scale")
OF_THE_ARM = slice(MAT_SCALE + 1, None)  # its flex, links and zeros
STIFF_SHARE = 0.05  # of those, in an industrial arm
MAX_CORRECTION_M = 0.030
STEP_RAD = 1e-5


def deviations(model: ArmModel, stiff: bool = False) -> Vector:
    """Two rows: each coefficient's prior deviation, and that of a sudden change."""
    rows = np.array([*CAUSES.values(), *[JOINT_ZERO] * len(model.joints[:GRIPPER])]).T
    rows[:, OF_THE_ARM] *= STIFF_SHARE if stiff else 1.0
    return rows


def jacobian(model: ArmModel, joints_rad: Vector, cube_m: float) -> Vector:
    """The grasp point's motion (..., 3, joints) for each joint but the gripper."""
    steps = STEP_RAD * np.eye(len(model.joints))  # the gripper's moves nothing
    points = model.forward_kinematics(joints_rad[..., None, :] + steps, cube_m)
    return np.swapaxes(points[..., :GRIPPER, :] - points[..., GRIPPER:, :], -1, -2) / STEP_RAD


def error_basis(model: ArmModel, joints_rad: Vector, cube_m: float) -> Vector:
    """The error in metres (..., 3, coefficients) that a unit of each coefficient causes."""
    point = model.forward_kinematics(joints_rad, cube_m)
    by_joint = jacobian(model, joints_rad, cube_m)
    level, height = point * (1, 1, 0), point[..., 2:]
    outward = level / np.linalg.norm(level, axis=-1, keepdims=True)
    axes = [np.broadcast_to(axis, point.shape) for axis in np.eye(3)]
    columns = [
        *axes,
        *(np.cross(axis, point) for axis in axes),
        level,
        -np.einsum("...ij,...j", by_joint, by_joint[..., 2, :]),
        outward,
        np.cross(axes[2], outward),
        outward * height,
        axes[2] * height,
    ]
    return np.concatenate([np.stack(columns, axis=-1), by_joint], axis=-1)


def aim_error(model: ArmModel, aim: Vector, joints_rad: Vector, cube_m: float) -> Vector:
    """The error (..., 3) at these joints. It is bounded, whatever the coefficients are."""
    error = error_basis(model, joints_rad, cube_m) @ aim
    length = np.linalg.norm(error, axis=-1, keepdims=True)
    return error * MAX_CORRECTION_M / np.maximum(length, MAX_CORRECTION_M)
