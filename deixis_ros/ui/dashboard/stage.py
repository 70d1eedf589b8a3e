"""The table in 3D: the arm as its servos report it, and the cubes as the camera last saw them."""

import itertools
import json
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from deixis_ros.arm.urdf import arm_boxes
from deixis_ros.rig import Rig
from deixis_ros.ui.dashboard.feed import Feed
from deixis_ros.world.layout import Pose
from deixis_ros.world.palette import Palette

ARRIVED_CUBES = 0.5  # how near its cell the hand must be to take or leave a cube
CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))  # in the order of page.js
TABLE_RGB, SLOT_RGB = (226, 208, 178), (255, 255, 255)

Box = tuple[Sequence[int], list[list[float]]]  # a colour, and eight corners in the mat frame


class Stage:
    def __init__(self, rig: Rig, palette: Palette) -> None:
        self._layout, self._arm, self._palette = rig.layout, rig.arm, palette
        self._stacks: list[list[str]] = []
        self._held: str | None = None
        self._seen_at: object = None
        self._drawn_at: object = None
        self._followed_id, self._drawing = 0, ""
        side_m = 1.5 * rig.layout.cube_m
        cells = [rig.layout.cell(slot, 0)._replace(z=0) for slot in range(rig.layout.slots)]
        self._ground = [
            _box(TABLE_RGB, (0.38, 0.46, 0.004), (0.13, 0.0, -0.003), Rotation.identity()),
            *(_level_box(SLOT_RGB, (side_m, side_m, 0.001), cell) for cell in cells),
        ]
        self._labels = [(cell.x + side_m, cell.y * 1.1, 0) for cell in cells]

    def draw(self, feed: Feed) -> str:
        """The JSON that page.js draws; nothing before the servos have been read."""
        if feed.joints is None:
            return ""
        seen_at = feed.observation and feed.observation.id, feed.picture and feed.picture.id
        if self._drawn_at != (now := (list(feed.joints.angles_rad), seen_at)):
            self._drawn_at, angles_rad = now, np.array(now[0])
            boxes = [
                _box([round(235 * part) for part in rgba[:3]], size, at, Rotation.from_quat(xyzw))
                for at, xyzw, size, rgba in arm_boxes(self._arm, angles_rad)
            ]
            hand = self._arm.model.forward_kinematics(angles_rad, self._layout.cube_m)
            hand += self._arm.base_m
            if feed.observation and self._seen_at != seen_at:
                self._seen_at, self._held = seen_at, feed.observation.scene.held
                self._stacks = [list(stack) for stack in feed.observation.scene.stacks]
            self._follow(feed, hand)
            boxes += self._cubes(Pose._make([*hand, math.atan2(hand[1], hand[0])]))
            parts = {"ground": self._ground, "labels": self._labels, "boxes": boxes}
            self._drawing = json.dumps(parts)
        return self._drawing

    def _follow(self, feed: Feed, hand: np.ndarray) -> None:
        """Between two looks, a cube goes where the arm was told to take it."""
        if (command := feed.command) is None or command.id == self._followed_id:
            return
        if not self._stacks or command.heights != tuple(map(len, self._stacks)):
            return
        stack, picks = self._stacks[command.slot], command.verb == "pick"
        cell = self._layout.cell(command.slot, len(stack) - picks)
        if math.dist(hand, cell[:3]) < ARRIVED_CUBES * self._layout.cube_m:
            self._followed_id = command.id
            if picks and stack:
                self._held = stack.pop()
            elif self._held:
                stack.append(self._held)
                self._held = None

    def _cubes(self, hand: Pose) -> list[Box]:
        cubes = [(self._held, hand)] if self._held else []
        for slot, stack in enumerate(self._stacks):
            cubes += [(name, self._layout.cell(slot, level)) for level, name in enumerate(stack)]
        size = (self._layout.cube_m,) * 3
        return [_level_box(self._palette.rgb(colour), size, pose) for colour, pose in cubes]


def _level_box(rgb: Sequence[int], size_m: ArrayLike, pose: Pose) -> Box:
    return _box(rgb, size_m, pose[:3], Rotation.from_euler("z", pose.yaw))


def _box(rgb: Sequence[int], size_m: ArrayLike, centre_m: ArrayLike, turn: Rotation) -> Box:
    return rgb, (turn.apply(CORNERS * np.asarray(size_m)) + centre_m).round(4).tolist()
