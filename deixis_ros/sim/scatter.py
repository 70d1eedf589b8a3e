"""A start at which the cubes lie anywhere in reach, turned anyhow, and some touch."""

import math
import random

from deixis_ros.errors import InputError
from deixis_ros.sim.table import BulletTable
from deixis_ros.world.layout import Pose

RADII_M, BEARING_RAD = (0.165, 0.280), math.radians(50)
TOUCHING = 0.3  # the chance that a cube is laid against the one before it
TRIES = 1000


def scatter(table: BulletTable, seed: int) -> None:
    """Lay every cube out anew. Cubes touch in pairs, face to face and partly offset."""
    rng, side_m = random.Random(seed), table.layout.cube_m
    colours = [cube.colour for cube in table.cubes]
    table.clear()
    poses: list[Pose] = []
    partner = None
    for colour in colours:
        for _ in range(TRIES):
            partner = partner if rng.random() < TOUCHING else None
            pose = _beside(partner, side_m, rng) if partner else _anywhere(side_m, rng)
            others = (other for other in poses if other != partner)
            apart = all(math.dist(pose[:2], other[:2]) > math.sqrt(2) * side_m for other in others)
            if apart and _in_reach(pose):
                break
        else:
            raise InputError(f"{len(colours)} cubes are too many to scatter within reach")
        poses.append(pose)
        partner = None if partner else pose
        table.add_cube(colour, pose)


def _anywhere(side_m: float, rng: random.Random) -> Pose:
    outer_m = RADII_M[1]
    x, y = rng.uniform(0, outer_m), rng.uniform(-outer_m, outer_m)
    pose = Pose(x, y, side_m / 2, rng.uniform(-math.pi, math.pi))
    return pose if _in_reach(pose) else _anywhere(side_m, rng)


def _beside(other: Pose, side_m: float, rng: random.Random) -> Pose:
    ahead, aside = side_m + 1e-4, rng.uniform(-0.4, 0.4) * side_m
    cos, sin = math.cos(other.yaw), math.sin(other.yaw)
    return other._replace(
        x=other.x + ahead * cos - aside * sin, y=other.y + ahead * sin + aside * cos
    )


def _in_reach(pose: Pose) -> bool:
    ahead = abs(math.atan2(pose.y, pose.x)) < BEARING_RAD
    return ahead and RADII_M[0] < math.hypot(pose.x, pose.y) < RADII_M[1]
