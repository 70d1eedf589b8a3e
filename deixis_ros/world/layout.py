"""Where the slots are on the mat: the one geometry that the arm and the camera share.

Lengths are metres in the mat frame. Its origin is on the table under the arm's pan axis, with x
forward, y to the arm's left and z up. By default the slots lie on an arc, numbered from the arm's
right, which is the left of a camera that faces the arm. Level 0 is a cube that lies on the mat.
"""

import functools
import math
from typing import NamedTuple

from pydantic import Field

from deixis_ros.files import Settings

ARC_SLOTS = 6


class Pose(NamedTuple):
    """The centre of a level cube, and its turn about z in radians."""

    x: float
    y: float
    z: float
    yaw: float


class Layout(Settings):
    """A list of stack poses, for one size of cube."""

    cube_mm: float = Field(default=25.0, ge=20.0, le=40.0)
    # The x, y and yaw of each slot, in place of the printed mat's arc.
    poses: tuple[tuple[float, float, float], ...] | None = Field(
        default=None, min_length=1, max_length=12
    )

    @property
    def cube_m(self) -> float:
        return self.cube_mm / 1000

    @property
    def slots(self) -> int:
        return len(self.stacks)

    @property
    def height(self) -> int:
        """How many cubes the wrist's range lets the arm stack."""
        return min(6, int(150 / self.cube_mm))

    @property
    def radius_m(self) -> float:
        return 0.240

    @property
    def pitch_m(self) -> float:
        """From slot to slot along the arc: a cube, and room for the open jaws."""
        return self.cube_m + 0.040

    @property
    def stacks(self) -> tuple[Pose, ...]:
        """The pose of each slot's bottom cube."""
        poses = self.poses or _arc(self.radius_m, self.pitch_m)
        return tuple(Pose(x, y, self.cube_m / 2, yaw) for x, y, yaw in poses)

    def cell(self, slot: int, level: int) -> Pose:
        """The pose of a cube that lies exactly on its stack."""
        x, y, yaw = (self.poses or _arc(self.radius_m, self.pitch_m))[slot]
        return Pose(x, y, (level + 0.5) * self.cube_m, yaw)

    @property
    def shown(self) -> Pose:
        """Where the resting hand shows its cube to the camera, hiding no stack."""
        return Pose(0.220, 0.0, 0.190, 0.0)

    def slots_for(self, count: int) -> range:
        """Those that a task is played on. Its slot numbers are the ones printed on the mat."""
        return range(min(count, self.slots))


@functools.cache
def _arc(radius_m: float, pitch_m: float) -> tuple[tuple[float, float, float], ...]:
    """The mat's slots, each facing the pan axis."""
    bearings = [(slot - (ARC_SLOTS - 1) / 2) * pitch_m / radius_m for slot in range(ARC_SLOTS)]
    return tuple((radius_m * math.cos(yaw), radius_m * math.sin(yaw), yaw) for yaw in bearings)
