"""The `ros2_control` section of a rig file: what a URDF does not say about an arm."""

import importlib.util
import os
from pathlib import Path
from typing import Annotated

from pydantic import Field, model_validator

from deixis_ros.errors import InputError
from deixis_ros.files import Settings
from deixis_ros.paths import data_path

TopicName = Annotated[str, Field(pattern=r"^(/[A-Za-z_][A-Za-z0-9_]*)+$")]
Triple = tuple[float, float, float]


class Tool(Settings):
    """The hand's working pose. The frame's z must run along the fingers."""

    frame: str
    pitch_deg: float = Field(default=90.0, ge=20.0, le=90.0)  # of the fingers, below level
    roll_deg: float = 0.0  # about them; at 0 the frame's y points to the arm's left
    show_turn_deg: float = Field(default=0.0, ge=-90.0, le=90.0)  # of a full hand, at rest
    grasp_mm: Triple = (0.0, 0.0, 0.0)  # from the frame to the middle of the pads
    fingertip_mm: float = Field(default=8.0, ge=0.0, le=10.0)  # how far they reach below that
    fixed_pad_normal: Triple = (0.0, 0.0, 0.0)  # if the frame is on a fixed pad: toward the cube


class Gripper(Settings):
    """Positions are the joint's own, in radians or metres."""

    joint: str
    closed: float = 0.0
    open: float
    open_mm: float = Field(ge=30.0, le=300.0)  # between the pads

    @model_validator(mode="after")
    def _check_direction(self) -> "Gripper":
        if self.open == self.closed:
            raise ValueError("open and closed must differ")
        return self


class RosArm(Settings):
    urdf: str  # a path from the rig file's folder, or package://NAME/PATH
    trajectory_topic: TopicName
    joint_states_topic: TopicName = "/joint_states"
    joints: tuple[str, ...] = Field(min_length=5, max_length=12)  # from the base on
    home_deg: tuple[float, ...]  # with the hand about in its working pose, over the middle slots
    tool: Tool
    gripper: Gripper
    max_speed_rad_s: float = Field(default=2.0, ge=0.1, le=2.8)
    max_acceleration_rad_s2: float = Field(default=40.0, ge=4.0)
    compliant: bool = False  # its joints yield, so that it may feel for contact

    @model_validator(mode="after")
    def _check_home(self) -> "RosArm":
        if len(self.home_deg) != len(self.joints):
            raise ValueError(f"home_deg needs an angle for each of the {len(self.joints)} joints")
        return self

    @property
    def urdf_path(self) -> Path:
        """A package is a sourced ROS package, or else a Python package."""
        if not self.urdf.startswith("package://"):
            return Path(self.urdf)
        name, _, inside = self.urdf.removeprefix("package://").partition("/")
        if name == "deixis_ros":
            return data_path(inside)
        prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
        folders = [Path(prefix, "share", name) for prefix in prefixes]
        if name.isidentifier() and (spec := importlib.util.find_spec(name)):  # imports nothing
            folders += map(Path, spec.submodule_search_locations or ())
        for folder in filter(Path.is_dir, folders):
            return folder / inside
        raise InputError(f"{self.urdf}: there is no package {name}; source its workspace")

    def found_from(self, folder: Path) -> "RosArm":
        if self.urdf.startswith("package://"):
            return self
        return self.model_copy(update={"urdf": str(folder / Path(self.urdf).expanduser())})
