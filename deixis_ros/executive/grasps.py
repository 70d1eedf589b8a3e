"""Grasp planning: which way to turn the wrist to a cube, and what the hand would come down on."""

import math

from deixis_ros.vision.reading import Reading
from deixis_ros.world.layout import Pose

# How far the open hand reaches beyond the face of the cube that it comes down on: at that cube's
# level, and above it, where the fingers are thicker. Wide jaws reach further.
FINGER_M, KNUCKLE_M, WIDER_M = 0.016, 0.028, 0.011
FINGER_HALF_WIDTH_M, KNUCKLE_HALF_WIDTH_M = 0.007, 0.013
MISS_M = 0.006  # allowed for beside wide jaws, which are used when the aim is poor
JAWS_OUTWARD, HAND_INWARD = 0.8, 1.5  # in cube widths from its centre, in the working posture
MOUNT_OUTWARD_M, MOUNT_ABOVE_M = 0.042, 0.060  # how far a wrist camera juts, with a poor aim
SQUARING_RAD = math.radians(15)  # the squeeze itself squares a cube that is turned by less
TURNS_RAD = (math.radians(-65), math.radians(115))  # what the roll's range allows
AMPLE_M = 0.004  # of room beside a finger
UPRIGHT_HAND_M, UNDER_HAND_M = 0.110, 0.055  # its reach with a wrist camera, and the room below
UPRIGHT_RADIUS_M = 0.290


def grasp_turn(cube: Pose) -> float:
    """A cube's yaw less its bearing, from -pi to pi."""
    return math.remainder(cube.yaw - math.atan2(cube.y, cube.x), math.tau)


def in_the_way(reading: Reading, target: Pose, wide: bool = False) -> list[Pose]:
    """The other cubes that the open hand would come down on, in its working posture."""
    width_m, radius_m = reading.layout.cube_m, math.hypot(target.x, target.y)
    found = []
    for pose in _others(reading, target):
        outward = ((pose.x * target.x + pose.y * target.y) / radius_m - radius_m) / width_m
        along_m = abs(pose.y * target.x - pose.x * target.y) / radius_m
        rise = (pose.z - target.z) / width_m
        reach_m = width_m / 2 + (KNUCKLE_M if rise > 0.5 else FINGER_M)
        reach_m += (WIDER_M + MISS_M) * wide
        turn = pose.yaw - math.atan2(target.y, target.x)
        beside = along_m < reach_m + _extent(turn, width_m / 2, width_m / 2)
        under_mount = pose.z - target.z < MOUNT_ABOVE_M
        furthest = JAWS_OUTWARD if under_mount else MOUNT_OUTWARD_M / width_m + 0.5
        if beside and -HAND_INWARD - max(rise, 0) < outward < furthest and rise > -0.5:
            found.append(pose)
    return found


def admits_wide_jaws(reading: Reading, cube: Pose, turned: bool) -> bool:
    if turned:
        narrow_m, wide_m = (_finger_room_m(reading, cube, wider_m) for wider_m in (0.0, WIDER_M))
        return wide_m >= min(narrow_m, AMPLE_M / 2)
    return not in_the_way(reading, cube, wide=True)


def is_square(cube: Pose) -> bool:
    return abs(math.remainder(grasp_turn(cube), math.pi / 2)) < SQUARING_RAD


def admits_upright_hand(reading: Reading, place: Pose) -> bool:
    """Whether the hand can stand upright there, as it must for the wrist to turn a level cube."""
    low = place.z < UNDER_HAND_M and math.hypot(place.x, place.y) < UPRIGHT_RADIUS_M
    return low and not any(
        pose.z + reading.layout.cube_m / 2 > UNDER_HAND_M
        and math.dist(pose[:2], place[:2]) < UPRIGHT_HAND_M
        for pose in _others(reading, place)
    )


def turned_grasp(reading: Reading, cube: Pose) -> tuple[float, Pose]:
    """The room beside the open fingers, and the cube with the yaw that leaves them most.

    The room counts up to a few millimetres. Beyond that, the smaller turn wins.
    """
    lowest, highest = TURNS_RAD
    turn = (grasp_turn(cube) - lowest) % (math.pi / 2) + lowest
    bearing = math.atan2(cube.y, cube.x)
    turns = sorted((each for each in (turn, turn + math.pi / 2) if each < highest), key=abs)
    grasps = [cube._replace(yaw=bearing + each) for each in turns]
    return max(((_finger_room_m(reading, g), g) for g in grasps), key=lambda pair: pair[0])


def _finger_room_m(reading: Reading, grasp: Pose, wider_m: float = 0.0) -> float:
    """Between the strip that the fingers sweep and the nearest cube, by separating axes."""
    half_m, room_m = reading.layout.cube_m / 2, AMPLE_M
    for other in _others(reading, grasp):
        if other.z > grasp.z - half_m:
            higher, gaps = other.z > grasp.z + half_m, []
            across_m = KNUCKLE_HALF_WIDTH_M if higher else FINGER_HALF_WIDTH_M
            along_m = half_m + (KNUCKLE_M if higher else FINGER_M) + wider_m
            for axis in (grasp.yaw, grasp.yaw + math.pi / 2, other.yaw, other.yaw + math.pi / 2):
                apart = (other.x - grasp.x) * math.cos(axis) + (other.y - grasp.y) * math.sin(axis)
                strip = _extent(axis - grasp.yaw, across_m, along_m)
                gaps.append(abs(apart) - strip - _extent(axis - other.yaw, half_m, half_m))
            room_m = min(room_m, max(gaps))
    return room_m


def _extent(angle_rad: float, half_x_m: float, half_y_m: float) -> float:
    return abs(math.cos(angle_rad)) * half_x_m + abs(math.sin(angle_rad)) * half_y_m


def _others(reading: Reading, target: Pose) -> list[Pose]:
    poses = [*sum(reading.poses, ()), *(stray.pose for stray in reading.strays)]
    return [pose for pose in poses if math.dist(pose[:3], target[:3]) > reading.layout.cube_m / 2]
