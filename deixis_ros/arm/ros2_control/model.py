"""An arm model from a URDF and a profile."""

import functools
import math
import warnings
from xml.etree import ElementTree

import numpy as np
from ikpy.chain import Chain
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from deixis_ros.arm.controller import TICK_S
from deixis_ros.arm.model import GRIPPER, OutOfReachError, Vector
from deixis_ros.arm.ros2_control.profile import RosArm
from deixis_ros.arm.ros2_control.solver import Solver
from deixis_ros.arm.trajectories import SMOOTHING_TICKS
from deixis_ros.arm.urdf_file import parse_urdf
from deixis_ros.errors import InputError
from deixis_ros.world.layout import Layout

SPEED_SHARE = 0.6  # of the URDF's limit, which is often a placeholder
LIMIT_MARGIN_RAD = 0.01
TURNING_BETWEEN_M = (0.015, 0.055)  # from the rest pose, where the palm is above every stack
MAX_HOME_ERROR_RAD = math.radians(45)


class UrdfArm:
    """The `ArmModel`. Its arm frame is the URDF's root link, at `base_m` on the mat."""

    root_m = (0.0, 0.0, 0.0)

    def __init__(self, profile: RosArm, base_m: tuple[float, ...]) -> None:
        self.urdf, self._base_m, tool = profile.urdf_path, np.array(base_m), profile.tool
        self.joints = (*profile.joints, profile.gripper.joint)
        self.tool_frame, self._profile = tool.frame, profile
        robot = parse_urdf(self.urdf)
        try:
            self._chain = _chain(robot, profile)
            limits = np.array([_limits(robot, name) for name in self.joints])
        except (ValueError, KeyError) as error:
            raise InputError(f"{self.urdf}: {error}") from None
        self.lower_rad, self.upper_rad, speeds, self.max_efforts = limits.T
        self.max_speeds_rad_s = np.minimum(SPEED_SHARE * speeds, profile.max_speed_rad_s)
        reversal_rad_s2 = 2 * self.max_speeds_rad_s[:GRIPPER].max() / (SMOOTHING_TICKS * TICK_S)
        self.speed_limit = min(1.0, math.sqrt(profile.max_acceleration_rad_s2 / reversal_rad_s2))
        # Planning counts the gripper as opening toward higher positions.
        self.signs = np.ones(len(self.joints))
        if profile.gripper.open < profile.gripper.closed:
            self.signs[GRIPPER] = -1
            self.lower_rad[GRIPPER], self.upper_rad[GRIPPER] = -limits[GRIPPER, 1::-1]
        self.pitch_rad, self.fingertip_m = math.radians(tool.pitch_deg), tool.fingertip_mm / 1000
        x, y, z = np.subtract(Layout().shown[:3], base_m).tolist()
        self.parked_m = x, y, z  # torque stays on, so the arm may stay at its rest pose
        facing = self._orientations(0.0, self.pitch_rad, 0.0) @ tool.fixed_pad_normal
        self.fixed_pad = -round(facing[1])
        inside = self.lower_rad + LIMIT_MARGIN_RAD, self.upper_rad - LIMIT_MARGIN_RAD
        self._home = np.radians([*profile.home_deg, 0.0]).clip(*inside)[:GRIPPER]
        self._solver = functools.cache(self._make_solver)
        self._check_home()

    def _check_home(self) -> None:
        """A search that starts with the hand turned another way ends in a local minimum."""
        turn = self._solver(0.0).frames(self._home[None])[0, :3, :3]
        apart = Rotation.from_matrix(turn.T @ self._orientations(0.0, self.pitch_rad, 0.0))
        if apart.magnitude() > MAX_HOME_ERROR_RAD:
            pitch_deg = math.degrees(math.asin(np.clip(-turn[2, 2], -1, 1)))
            roll_deg = math.degrees(math.atan2(turn[1, 0], turn[1, 1]))
            raise InputError(
                f"ros2_control: at home_deg the tool has a pitch_deg of {pitch_deg:.0f} and a "
                f"roll_deg of {roll_deg:.0f}, which must be near those under `tool`"
            )

    def jaw_angle(self, gap_m: float) -> float:
        gripper = self._profile.gripper
        travel = (gripper.open - gripper.closed) * gap_m * 1000 / gripper.open_mm
        return float(self.signs[GRIPPER] * (gripper.closed + travel))

    def grasp_offset(self, cube_m: float) -> Vector:
        tool = self._profile.tool
        return np.array(tool.grasp_mm) / 1000 + np.array(tool.fixed_pad_normal) * cube_m / 2

    def forward_kinematics(self, joints_rad: ArrayLike, cube_m: float) -> Vector:
        joints = np.asarray(joints_rad)
        frames = self._solver(cube_m).frames(joints.reshape(-1, joints.shape[-1])[:, :GRIPPER])
        return frames[:, :3, 3].reshape(*joints.shape[:-1], 3)

    def inverse_kinematics(
        self,
        point_m: ArrayLike,
        cube_m: float,
        jaw_rad: ArrayLike,
        pitch_rad: float | Vector | None = None,
        turn_rad: float | Vector = 0.0,
    ) -> Vector:
        points = np.asarray(point_m, float)
        if not np.isfinite(points).all():
            raise OutOfReachError(f"{points.tolist()} is out of the arm's reach")
        x, y, _ = np.moveaxis(points + self._base_m, -1, 0)
        pitch = self.pitch_rad if pitch_rad is None else pitch_rad
        turn_rad = turn_rad + self._showing_turn(points, cube_m, jaw_rad)
        targets = np.tile(np.eye(4), (*points.shape[:-1], 1, 1))
        targets[..., :3, :3] = self._orientations(np.arctan2(y, x), pitch, turn_rad)
        targets[..., :3, 3] = points
        joints = np.empty((*points.shape[:-1], len(self.joints)))
        solved = self._solver(cube_m).along(targets.reshape(-1, 4, 4))
        joints[..., :GRIPPER] = solved.reshape(*points.shape[:-1], -1)
        joints[..., GRIPPER] = jaw_rad
        return joints

    def _showing_turn(self, points_m: Vector, cube_m: float, jaw_rad: ArrayLike) -> Vector:
        """A finger in front of a held cube hides it, so a full hand turns as it comes to rest."""
        away_m = np.linalg.norm(points_m - self.parked_m, axis=-1)
        full = np.less(jaw_rad, self.jaw_angle(cube_m))
        turn_rad = math.radians(self._profile.tool.show_turn_deg)
        return np.interp(away_m, TURNING_BETWEEN_M, (turn_rad, 0.0)) * full

    def _make_solver(self, cube_m: float) -> Solver:
        return Solver(self._chain, self.grasp_offset(cube_m), self._home)

    def _orientations(self, bearing: ArrayLike, pitch: ArrayLike, turn: ArrayLike) -> Vector:
        roll = math.radians(self._profile.tool.roll_deg) - np.asarray(turn)
        euler = np.stack(np.broadcast_arrays(bearing, np.add(pitch, math.pi / 2), roll), axis=-1)
        matrices = Rotation.from_euler("ZYZ", euler.reshape(-1, 3)).as_matrix()
        return matrices.reshape(*euler.shape[:-1], 3, 3)


urdf_arm = functools.cache(UrdfArm)


def _chain(robot: ElementTree.Element, profile: RosArm) -> Chain:
    """From the root link to the tool frame."""
    leading_to = {c.get("link"): j for j in robot.findall("joint") for c in j.findall("child")}
    if profile.tool.frame not in leading_to:
        raise ValueError(f"tool.frame: allowed: {', '.join(map(str, leading_to))}")
    elements = [profile.tool.frame]
    moving: list[bool] = []
    while (joint := leading_to.pop(elements[0], None)) is not None:
        elements[:0] = [*(p.attrib["link"] for p in joint.findall("parent")), joint.attrib["name"]]
        if joint.get("type") not in ("fixed", "revolute", "continuous"):
            raise ValueError(f"{joint.get('name')} is {joint.get('type')}; it must turn")
        moving.insert(0, joint.get("type") != "fixed")
    names = [name for name, moves in zip(elements[1::2], moving, strict=True) if moves]
    if tuple(names) != profile.joints:
        raise ValueError(f"joints: those that lead to {profile.tool.frame} are {', '.join(names)}")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about axes of fixed joints
        chain = Chain.from_urdf_file(str(profile.urdf_path), elements)
    # It reads on past the last element, if the tool frame has children.
    return Chain(chain.links[: len(moving) + 1], [False, *moving])


def _limits(robot: ElementTree.Element, name: str) -> list[float]:
    """Lower, upper, speed and effort."""
    joints = {joint.get("name"): joint for joint in robot.findall("joint")}
    if name not in joints:
        raise ValueError(f"there is no joint {name}; allowed: {', '.join(map(str, joints))}")
    given = {key: value for limit in joints[name].findall("limit") for key, value in limit.items()}
    if joints[name].get("type") == "continuous":
        given |= {"lower": "-inf", "upper": "inf"}
    lower, upper = (float(given.get(key, 0)) for key in ("lower", "upper"))
    return [lower, upper, *(float(given.get(key, 0)) or math.inf for key in ("velocity", "effort"))]
