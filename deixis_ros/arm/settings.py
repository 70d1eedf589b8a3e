"""The arm's part of a rig file, and the conversion between servo ticks and joint angles."""

import math
from typing import Literal

import numpy as np
from pydantic import Field, field_validator, model_validator

from deixis_ros.arm.model import ArmModel, Vector
from deixis_ros.arm.ros2_control.profile import RosArm
from deixis_ros.arm.so101.kinematics import JAW, JOINTS, LOWER_RAD, SO101
from deixis_ros.files import Settings, check_settings

TICKS_PER_TURN = 4096
TICK_RAD = 2 * math.pi / TICKS_PER_TURN
MIN_SPAN_TICKS = 700  # about 60 degrees; the gripper, which turns least, spans 110 or more
MAX_SPAN_TICKS = 3400  # about 300 degrees; only wrist_roll turns further than 245
MAX_BASE_MM = 50


class JointCalibration(Settings):
    """One servo's calibration: LeRobot's four numbers, and the two that `deixis setup` finds."""

    id: int = Field(ge=0, le=253)
    homing_offset: int = Field(ge=-2047, le=2047)
    range_min: int = Field(ge=0, lt=TICKS_PER_TURN)
    range_max: int = Field(ge=0, lt=TICKS_PER_TURN)
    sign: Literal[1, -1] = 1
    trim_deg: float = Field(default=0.0, ge=-360.0, le=360.0)

    @model_validator(mode="after")
    def _check_range(self) -> "JointCalibration":
        span = f"the range {self.range_min} to {self.range_max}"
        if self.range_min > self.range_max:
            raise ValueError(f"{span} crosses the encoder's wrap; calibrate again")
        if self.range_max - self.range_min < MIN_SPAN_TICKS:
            raise ValueError(
                f"{span} is under {MIN_SPAN_TICKS} ticks wide, so the joint was not moved "
                "from stop to stop; calibrate again"
            )
        return self


class ArmSettings(Settings):
    """Where the arm is plugged in, how it is calibrated, and how fast it may move."""

    port: str = ""  # with `ros2_control`, a namespace that goes before its topics
    joints: dict[str, JointCalibration] = Field(default_factory=dict)
    ros2_control: RosArm | None = None  # in place of `joints`
    base_mm: tuple[float, float, float] = (0.0, 0.0, 0.0)  # the arm frame's origin on the mat
    speed: float = Field(default=1.0, ge=0.1, le=1.0)  # a share of the full speed
    slow_moves: int = Field(default=10, ge=0)  # every run begins with this many, to be watched

    @model_validator(mode="after")
    def _check_kind(self) -> "ArmSettings":
        if bool(self.joints) == bool(self.ros2_control):
            raise ValueError("give either joints, for an SO-101 on a serial port, or ros2_control")
        if self.joints and max(map(abs, self.base_mm)) > MAX_BASE_MM:
            raise ValueError(
                f"base_mm: the base must stand within {MAX_BASE_MM} mm of its outline on the mat"
            )
        return self

    @field_validator("joints")
    @classmethod
    def _check_joints(cls, joints: dict[str, JointCalibration]) -> dict[str, JointCalibration]:
        if not joints:
            return joints
        wrong = [f"{name} is missing" for name in JOINTS if name not in joints]
        wrong += [f"{name!r} is no joint" for name in joints if name not in JOINTS]
        if wrong:
            raise ValueError(f"{wrong[0]}; needed: {', '.join(JOINTS)}")
        ids = [joint.id for joint in joints.values()]
        for name, joint in joints.items():
            if ids.count(joint.id) > 1:
                raise ValueError(f"{name} shares the id {joint.id} with another joint")
            if name != "wrist_roll" and joint.range_max - joint.range_min > MAX_SPAN_TICKS:
                raise ValueError(
                    f"{name}: the range {joint.range_min} to {joint.range_max} is wider than the "
                    "joint can turn, so it crosses the encoder's wrap; calibrate again"
                )
        return {name: joints[name] for name in JOINTS}

    @property
    def is_stiff(self) -> bool:
        """An industrial arm neither yields nor flexes, and its zeros are true."""
        return bool(self.ros2_control and not self.ros2_control.compliant)

    @property
    def grip_turn_rad(self) -> float:
        """Of the jaws at a slot, from closing along the row as they do at the rest pose."""
        return -math.radians(self.ros2_control.tool.show_turn_deg) if self.ros2_control else 0.0

    @property
    def ids(self) -> dict[str, int]:
        return {name: joint.id for name, joint in self.joints.items()}

    def with_joint(self, name: str, **changes: float) -> "ArmSettings":
        """A checked copy with some of one joint's values replaced."""
        fields = self.model_dump()
        fields["joints"][name] |= changes
        return check_settings(fields, ArmSettings, "the calibration")

    @property
    def base_m(self) -> Vector:
        return np.array(self.base_mm) / 1000

    @property
    def model(self) -> ArmModel:
        if self.ros2_control:
            from deixis_ros.arm.ros2_control.model import urdf_arm  # IKPy takes long to import

            return urdf_arm(self.ros2_control, tuple(self.base_m.tolist()))
        return SO101(*Encoders(self).ranges_rad)


class Encoders:
    """Ticks to radians and back, for all six joints at once."""

    def __init__(self, settings: ArmSettings) -> None:
        joints = list(settings.joints.values())
        self.ids = [joint.id for joint in joints]
        self.min_ticks = np.array([joint.range_min for joint in joints])
        self.max_ticks = np.array([joint.range_max for joint in joints])
        self.signs = np.array([joint.sign for joint in joints])
        # A joint's zero is the middle of its range; the gripper's is measured from closed.
        self._known_ticks = (self.min_ticks + self.max_ticks) / 2
        self._known_ticks[JAW] = (self.min_ticks if self.signs[JAW] > 0 else self.max_ticks)[JAW]
        self._known_rad = np.radians([joint.trim_deg for joint in joints])
        self._known_rad[JAW] += LOWER_RAD[JAW]

    @property
    def ranges_rad(self) -> Vector:
        """Two rows: the lowest and the highest angle of each joint."""
        return np.sort(self.radians(np.array([self.min_ticks, self.max_ticks])), axis=0)

    def radians(self, ticks: np.ndarray) -> Vector:
        return self._known_rad + (ticks - self._known_ticks) * self.signs * TICK_RAD

    def ticks(self, radians: Vector) -> Vector:
        return self._known_ticks + (radians - self._known_rad) * self.signs / TICK_RAD
