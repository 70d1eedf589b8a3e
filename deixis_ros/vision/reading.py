"""What one picture says about the table."""

import math
from enum import Enum
from typing import NamedTuple

from deixis_ros.vision.camera_pose import CameraPose
from deixis_ros.world.layout import Layout, Pose
from deixis_ros.world.scene import Scene

ASKEW_WIDTHS, ASKEW_RAD = 0.26, math.radians(18)


class Doubt(Enum):
    """Why a reading is not sure. The arm can mend STRAY; the rest pass, or need a person."""

    STALE = "stale"
    FROZEN = "frozen"
    DARK = "dark"
    NO_MAT = "no mat"
    HAND = "hand"
    FOREIGN = "foreign"
    STRAY = "stray"
    AMBIGUOUS = "ambiguous"
    COUNT = "count"


class Stray(NamedTuple):
    """A cube that is on no slot. Its yaw is the one of four that is nearest to facing the arm."""

    colour: str
    pose: Pose


class Reading(NamedTuple):
    """Only a `sure` reading may become a percept. The scene of any other is a best guess."""

    layout: Layout
    scene: Scene
    confidence: float = 0.0
    doubt: Doubt | None = None
    reason: str = ""
    view: CameraPose | None = None
    poses: tuple[tuple[Pose, ...], ...] = ()  # measured, as [slot][level]
    held_pose: Pose | None = None  # measured across the line of sight only
    strays: tuple[Stray, ...] = ()  # the one that shows most clearly first

    @property
    def sure(self) -> bool:
        return self.doubt is None

    @property
    def askew(self) -> list[tuple[int, int]]:
        """The (slot, level) of cubes that were nudged or turned, or whose stack leans."""
        return [
            (slot, level)
            for slot, stack in enumerate(self.poses)
            for level, pose in enumerate(stack)
            for cell in [self.layout.cell(slot, level)]
            if math.dist(pose[:2], cell[:2]) > ASKEW_WIDTHS * self.layout.cube_m
            or abs(pose.yaw - cell.yaw) > ASKEW_RAD
        ]

    @property
    def cubes(self) -> list[tuple[str, Pose]]:
        """The colour and pose of every cube seen: stacked, held and stray."""
        stacks = zip(self.scene.stacks, self.poses, strict=False)
        stacked = [cube for stack in stacks for cube in zip(*stack, strict=True)]
        held = [(self.scene.held, self.held_pose)] if self.scene.held and self.held_pose else []
        return [*stacked, *held, *self.strays]

    def __str__(self) -> str:
        return str(self.scene) if self.sure else f"not sure: {self.reason}"

    def doubting(self, doubt: Doubt, reason: str) -> "Reading":
        return self._replace(confidence=min(self.confidence, 0.5), doubt=doubt, reason=reason)
