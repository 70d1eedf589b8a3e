"""The arm model: all that planning needs to know of one kind of arm.

Points are metres in the arm frame, whose origin is on the table under the first joint's axis, with
x forward and z up. A joint vector ends with the gripper, in radians or, if it slides, in metres.
"""

from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deixis_ros.errors import DeixisError

Vector = NDArray[np.float64]

GRIPPER = -1  # its index in a joint vector


class OutOfReachError(DeixisError):
    """No pose within the joints' limits puts the hand there."""


class ArmModel(Protocol):
    joints: tuple[str, ...]  # as the URDF names them
    lower_rad: Vector
    upper_rad: Vector
    max_speeds_rad_s: Vector
    urdf: Path
    tool_frame: str  # a link of it, whose z runs along the fingers
    root_m: tuple[float, float, float]  # the URDF's root link
    parked_m: tuple[float, float, float]  # the grasp point before torque goes off
    pitch_rad: float  # of the fingers below level, in ordinary work
    fingertip_m: float  # how far below the grasp point the fingers then reach
    fixed_pad: int  # the side of a finger that does not move: 1 left, -1 right, 0 if both move

    def forward_kinematics(self, joints_rad: ArrayLike, cube_m: float) -> Vector:
        """The grasp point, which is the centre of a held cube. Takes leading axes too."""

    def inverse_kinematics(
        self,
        point_m: ArrayLike,
        cube_m: float,
        jaw_rad: ArrayLike,
        pitch_rad: float | Vector = ...,
        turn_rad: float | Vector = 0.0,
    ) -> Vector:
        """The joints that put the grasp point there. Takes leading axes; raises `OutOfReachError`.

        The jaws close across the line from the mat's origin, unless they are turned about the
        fingers' axis by `turn_rad`, which is anticlockwise from above.
        """

    def grasp_offset(self, cube_m: float) -> Vector:
        """The grasp point in the tool frame."""

    def jaw_angle(self, gap_m: float) -> float:
        """The gripper's position at which its pads are this far apart."""
