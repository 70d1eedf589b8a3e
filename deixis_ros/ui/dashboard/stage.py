"""The table in 3D: the arm as its servos report it, and the cubes as the camera last saw them."""

import math

import numpy as np
import viser

from deixis_ros.arm.urdf import arm_boxes
from deixis_ros.rig import Rig
from deixis_ros.ui.dashboard.feed import Feed
from deixis_ros.vision.colours import USUAL_RGB
from deixis_ros.world.layout import Pose

ARRIVED_CUBES = 0.5  # how near its cell the hand must be to take or leave a cube


class Stage:
    def __init__(self, server: viser.ViserServer, rig: Rig) -> None:
        self._scene, self._layout, self._arm = server.scene, rig.layout, rig.arm
        self._boxes: dict[str, viser.BoxHandle] = {}
        self._stacks: list[list[str]] = []
        self._held: str | None = None
        self._seen_at: object = None
        self._shown: object = None
        self._followed_id = 0
        server.initial_camera.position = 0.80, 0.22, 0.42
        server.initial_camera.look_at = 0.16, 0.0, 0.09
        self._scene.configure_default_lights(cast_shadow=False)
        size, below = (0.40, 0.46, 0.004), (0.14, 0.0, -0.003)
        self._scene.add_box("/table", (176, 150, 118), size, position=below)
        for slot in range(rig.layout.slots):
            size = (1.5 * rig.layout.cube_m,) * 2 + (0.001,)
            self._place(f"/slot/{slot}", (250, 248, 240), size, rig.layout.cell(slot, 0), z_m=0)

    def show(self, feed: Feed) -> None:
        if not feed.joints.count:
            return
        news = list(feed.joints.newest.angles_rad), feed.sighting.count, feed.picture.count
        if news == self._shown:
            return
        self._shown, angles_rad = news, np.array(news[0])
        for number, (position, xyzw, size, rgba) in enumerate(arm_boxes(self._arm, angles_rad)):
            rgb = tuple(round(215 * part) for part in rgba[:3])
            self._draw(f"/arm/{number}", rgb, size, position, np.roll(xyzw, 1))
        if feed.sighting.count and feed.picture.count:
            arm = self._arm
            hand = arm.model.forward_kinematics(angles_rad, self._layout.cube_m) + arm.base_m
            self._follow(feed, hand)
            self._draw_cubes(Pose._make([*hand, math.atan2(hand[1], hand[0])]))

    def _follow(self, feed: Feed, hand: np.ndarray) -> None:
        """Between two looks, a cube goes where the arm was told to take it."""
        seen = feed.sighting.newest
        if self._seen_at != (seen_at := (seen.id, feed.picture.newest.id)):
            self._seen_at, self._held = seen_at, seen.scene.held
            self._stacks = [list(stack) for stack in seen.scene.stacks]
        if not feed.command.count or (command := feed.command.newest).id == self._followed_id:
            return
        if command.heights != tuple(map(len, self._stacks)):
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

    def _draw_cubes(self, hand: Pose) -> None:
        cubes = [(self._held, hand)] if self._held else []
        for slot, stack in enumerate(self._stacks):
            cubes += [(name, self._layout.cell(slot, level)) for level, name in enumerate(stack)]
        gone = {name for name in self._boxes if name.startswith("/cube/")}
        for number, (colour, pose) in enumerate(sorted(cubes)):
            gone.discard(name := f"/cube/{colour} {number}")
            # A little small, so that a seam shows between two of one colour.
            self._place(name, USUAL_RGB[colour], (0.96 * self._layout.cube_m,) * 3, pose, pose.z)
        for name in gone:
            self._boxes.pop(name).remove()

    def _place(self, name: str, rgb: tuple, size: tuple, pose: Pose, z_m: float) -> None:
        turn = np.array([math.cos(pose.yaw / 2), 0.0, 0.0, math.sin(pose.yaw / 2)])
        self._draw(name, rgb, size, (pose.x, pose.y, z_m), turn)

    def _draw(self, name: str, rgb: tuple, size: tuple, position: tuple, wxyz: np.ndarray) -> None:
        if name not in self._boxes:
            self._boxes[name] = self._scene.add_box(name, rgb, size)
        self._boxes[name].position, self._boxes[name].wxyz = position, wxyz
