"""A cube's nine visible edges and three faces in a picture, and the colours along them.

A cube is an array of X, Y, Z, YAW, SIZE, PITCH and ROLL in the mat frame. Its corners are numbered
by three bits, each set on the side that faces the camera: 4 for the upright face that shows more
(the wide one), 2 for the other (the narrow one), and 1 for the lid.
"""

import math
from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import compiled
from deixis_ros.vision.colours import WHITE, Bgr

Point = tuple[float, float]
Facing = tuple[bool, float, float, float]  # whether x and y swap roles, and each axis's sign

X, Y, Z, YAW, SIZE, PITCH, ROLL = range(7)
# The six edges of the outline, then the three inside it. The last two of the six are the lid's.
EDGES = np.array([(4, 5), (2, 3), (4, 6), (2, 6), (1, 3), (1, 5), (6, 7), (5, 7), (3, 7)])
FAR_EDGES, INNER_EDGES = 4, 6  # where each kind begins
OUTLINE = np.array([4, 6, 2, 3, 1, 5])
FACES = np.array([(4, 6, 5, 7), (2, 6, 3, 7), (1, 3, 5, 7)])  # wide, narrow, lid
WIDE, NARROW, LID = range(3)
DEPTH_STEP_M, CLEAR = 0.006, 255


class View(NamedTuple):
    """What cubes are looked for in. The pictures are balanced, and have no 0 where known."""

    picture: np.ndarray
    background: np.ndarray  # the same without cubes
    depth: np.ndarray  # of the cubes found so far, in DEPTH_STEP_M, or CLEAR
    camera: np.ndarray  # as `CameraPose.packed` gives it


@compiled
def cross_section(
    picture: np.ndarray,
    corners: np.ndarray,
    edge: int,
    middle: float,
    step: Point,
    lines: int,
    count: int,
    colours: np.ndarray,
) -> None:
    """Fill `count` columns of `colours` with samples across part of an edge, a `step` apart."""
    share = 1 / lines
    for line in range(lines):
        u, v = along(corners, edge, middle + 0.36 * ((line + 0.5) * share - 0.5))
        kept = 1.0 if line else 0.0
        for i in range(count):
            offset = i - count // 2
            blue, green, red = sample(picture, (u + offset * step[0], v + offset * step[1]))
            colours[0, i] = kept * colours[0, i] + share * blue
            colours[1, i] = kept * colours[1, i] + share * green
            colours[2, i] = kept * colours[2, i] + share * red


@compiled
def facing_of(camera: np.ndarray, cube: np.ndarray) -> Facing:
    to_camera = camera[9] - cube[X], camera[10] - cube[Y], camera[11] - cube[Z]
    x, y, z = _axes(cube)
    along_x, along_y, along_z = _dot(x, to_camera), _dot(y, to_camera), _dot(z, to_camera)
    signs = math.copysign(1, along_x), math.copysign(1, along_y), math.copysign(1, along_z)
    return abs(along_y) > abs(along_x), signs[0], signs[1], signs[2]


@compiled
def project(camera: np.ndarray, cube: np.ndarray, facing: Facing, corners: np.ndarray) -> None:
    """Fill in the pixels of the eight corners, by the model of `CameraPose.project`."""
    x, y, z = _axes(cube)
    for corner in range(8):
        wide, narrow = (corner >> 2) - 0.5, (corner >> 1 & 1) - 0.5
        a = cube[SIZE] * facing[1] * (narrow if facing[0] else wide)
        b = cube[SIZE] * facing[2] * (wide if facing[0] else narrow)
        c = cube[SIZE] * facing[3] * ((corner & 1) - 0.5)
        ray = (
            cube[X] + a * x[0] + b * y[0] + c * z[0] - camera[9],
            cube[Y] + a * x[1] + b * y[1] + c * z[1] - camera[10],
            cube[Z] + a * x[2] + b * y[2] + c * z[2] - camera[11],
        )
        ahead = max(_dot((camera[6], camera[7], camera[8]), ray), 0.01)
        u = _dot((camera[0], camera[1], camera[2]), ray) / ahead
        v = _dot((camera[3], camera[4], camera[5]), ray) / ahead
        square = min(u * u + v * v, camera[17])
        scale = camera[12] * (1 + square * (camera[15] + square * camera[16]))
        corners[corner, 0], corners[corner, 1] = u * scale + camera[13], v * scale + camera[14]


@compiled
def width_px(camera: np.ndarray, cube: np.ndarray) -> float:
    ray = cube[X] - camera[9], cube[Y] - camera[10], cube[Z] - camera[11]
    return camera[12] * cube[SIZE] / math.sqrt(_dot(ray, ray))


@compiled
def depth_of(camera: np.ndarray, cube: np.ndarray) -> int:
    """The level distance from the camera, which decides which of two cubes hides the other."""
    return min(int(math.hypot(cube[X] - camera[9], cube[Y] - camera[10]) / DEPTH_STEP_M), CLEAR - 1)


@compiled
def is_hidden(view: View, at: Point, depth: int) -> bool:
    u, v = int(at[0] + 0.5), int(at[1] + 0.5)
    inside = 0 <= u < view.depth.shape[1] and 0 <= v < view.depth.shape[0]
    return not inside or view.depth[v, u] < depth


@compiled
def along(corners: np.ndarray, edge: int, share: float) -> Point:
    start, end = EDGES[edge, 0], EDGES[edge, 1]
    return (
        corners[start, 0] + share * (corners[end, 0] - corners[start, 0]),
        corners[start, 1] + share * (corners[end, 1] - corners[start, 1]),
    )


@compiled
def outward(corners: np.ndarray, edge: int) -> tuple[Point, float]:
    """An edge's unit normal and its length. An inner edge's points out of its larger face."""
    (u, v), (end_u, end_v) = along(corners, edge, 0.0), along(corners, edge, 1.0)
    length = math.sqrt((end_u - u) ** 2 + (end_v - v) ** 2) + 1e-6
    normal = (end_v - v) / length, (u - end_u) / length
    inside = (corners[0, 0] + corners[7, 0]) / 2, (corners[0, 1] + corners[7, 1]) / 2
    if edge >= INNER_EDGES:
        inside = on_face(corners, LID if edge == len(EDGES) - 1 else WIDE, 0.5, 0.5)
    sign = math.copysign(1, normal[0] * (u - inside[0]) + normal[1] * (v - inside[1]))
    return (sign * normal[0], sign * normal[1]), length


@compiled
def on_face(corners: np.ndarray, face: int, across: float, up: float) -> Point:
    """Both shares grow towards the corner that is nearest to the camera."""
    a, b, c, d = FACES[face, 0], FACES[face, 1], FACES[face, 2], FACES[face, 3]
    wa, wb, wc, wd = (1 - across) * (1 - up), across * (1 - up), (1 - across) * up, across * up
    return (
        wa * corners[a, 0] + wb * corners[b, 0] + wc * corners[c, 0] + wd * corners[d, 0],
        wa * corners[a, 1] + wb * corners[b, 1] + wc * corners[c, 1] + wd * corners[d, 1],
    )


@compiled
def area(corners: np.ndarray, face: int) -> float:
    a, b, c, d = FACES[face, 0], FACES[face, 1], FACES[face, 2], FACES[face, 3]
    one = (corners[d, 0] - corners[a, 0]) * (corners[c, 1] - corners[b, 1])
    return abs(one - (corners[d, 1] - corners[a, 1]) * (corners[c, 0] - corners[b, 0])) / 2


@compiled
def sample(picture: np.ndarray, at: Point) -> Bgr:
    """Bilinear, and scaled so that the paper is (1, 1, 1)."""
    u = int(256 * min(max(0.0, at[0]), picture.shape[1] - 1.001))  # fixed point is faster
    v = int(256 * min(max(0.0, at[1]), picture.shape[0] - 1.001))
    x, y, one = np.uintp(u >> 8), np.uintp(v >> 8), np.uintp(1)  # unsigned, to need no wrapping
    right, low, p, scale = np.int64(u & 255), np.int64(v & 255), picture, 1 / (WHITE * 256**2)
    a, b, c, d = (256 - right) * (256 - low), right * (256 - low), (256 - right) * low, right * low
    x1, y1 = x + one, y + one
    return (
        scale * (a * p[y, x, 0] + b * p[y, x1, 0] + c * p[y1, x, 0] + d * p[y1, x1, 0]),
        scale * (a * p[y, x, 1] + b * p[y, x1, 1] + c * p[y1, x, 1] + d * p[y1, x1, 1]),
        scale * (a * p[y, x, 2] + b * p[y, x1, 2] + c * p[y1, x, 2] + d * p[y1, x1, 2]),
    )


@compiled
def colour_at(colours: np.ndarray, i: int) -> Bgr:
    at = np.uintp(i)
    return colours[0, at], colours[1, at], colours[2, at]


@compiled
def _axes(cube: np.ndarray) -> tuple[Bgr, Bgr, Bgr]:
    """The cube's own x, y and z: turned by its yaw, then rolled about x, then pitched about y."""
    cos, sin = math.cos(cube[YAW]), math.sin(cube[YAW])
    cr, sr, cp, sp = 1.0, 0.0, 1.0, 0.0
    if cube[ROLL] or cube[PITCH]:
        cr, sr = math.cos(cube[ROLL]), math.sin(cube[ROLL])
        cp, sp = math.cos(cube[PITCH]), math.sin(cube[PITCH])
    return (
        (cp * cos + sp * sr * sin, cr * sin, cp * sr * sin - sp * cos),
        (sp * sr * cos - cp * sin, cr * cos, cp * sr * cos + sp * sin),
        (sp * cr, -sr, cp * cr),
    )


@compiled
def _dot(a: Bgr, b: Bgr) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
