"""What a simulated person does to the table. Each act lets the table settle afterwards."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from deixis_ros.sim.table import BulletTable
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.world.scene import Scene

SETTLE_S = 1.0
KNOCK_STEPS = 100


def nudge(rig: VirtualRig, slot: int, x_m: float, y_m: float, yaw_rad: float = 0.0) -> None:
    """Shift and turn the top cube of a slot. Pushed far enough, it falls off its stack."""
    with _meddling(rig) as table:
        for cube in table.stacks()[slot][-1:]:
            x, y, z, yaw = table.pose_of(cube)
            turn = table.client.getQuaternionFromEuler((0, 0, yaw + yaw_rad))
            table.client.resetBasePositionAndOrientation(cube.body, (x + x_m, y + y_m, z), turn)


def topple(rig: VirtualRig, slot: int, towards_rad: float, speed_m_s: float = 0.45) -> None:
    """Knock a stack over, its top cube at `speed_m_s`, towards a bearing in the mat frame."""
    with _meddling(rig) as table:
        stack = table.stacks()[slot]
        push = speed_m_s * np.array([math.cos(towards_rad), math.sin(towards_rad), 0.0])
        for level, cube in enumerate(stack[1:], start=1):
            table.client.resetBaseVelocity(cube.body, push * level / (len(stack) - 1))


def slip(rig: VirtualRig) -> None:
    """Pull the held cube, if any, down out of the jaws, and let it fall."""
    with _meddling(rig) as table:
        if cube := table.held():
            (x, y, z), turn = table.client.getBasePositionAndOrientation(cube.body)
            below = (x, y, max(z - table.layout.cube_m, table.layout.cube_m / 2))
            table.client.resetBasePositionAndOrientation(cube.body, below, turn)


def knock(rig: VirtualRig, x_m: float, y_m: float) -> None:
    """Shove the arm's base along the table, gently enough for it to keep a cube."""
    with _meddling(rig) as table:
        for _ in range(KNOCK_STEPS):
            position, turn = table.client.getBasePositionAndOrientation(table.arm)
            shoved = np.add(position, np.array([x_m, y_m, 0.0]) / KNOCK_STEPS)
            table.client.resetBasePositionAndOrientation(table.arm, shoved, turn)
            table.step()


def rearrange(rig: VirtualRig, scene: Scene) -> None:
    """Take every cube away, the held one too, and set up the stacks of a scene."""
    with _meddling(rig) as table:
        table.lay_out(Scene(scene.stacks))


@contextmanager
def _meddling(rig: VirtualRig) -> Iterator[BulletTable]:
    with rig.lock:
        rig.table.wake()
        yield rig.table
        rig.wait(SETTLE_S)
