"""A cube's nine visible edges in a picture, and sliding them onto the picture's own edges.

A cube is an array of X, Y, Z, YAW, SIZE, PITCH and ROLL in the mat frame. Its corners are numbered
by three bits, each set on the side that faces the camera: 4 for the upright face that shows more
(the wide one), 2 for the other (the narrow one), and 1 for the lid.
"""

import math
from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import compiled, compiled_with_allocation
from deixis_ros.vision.colours import WHITE, Bgr, contrast, ramp, tint

Point = tuple[float, float]
Facing = tuple[bool, float, float, float]  # whether x and y swap roles, and each axis's sign

X, Y, Z, YAW, SIZE, PITCH, ROLL = range(7)
# The six edges of the outline, then the three inside it. The last two of the six are the lid's.
EDGES = np.array([(4, 5), (2, 3), (4, 6), (2, 6), (1, 3), (1, 5), (6, 7), (5, 7), (3, 7)])
FAR_EDGES, INNER_EDGES = 4, 6  # where each kind begins
OUTLINE = np.array([4, 6, 2, 3, 1, 5])
FACES = np.array([(4, 6, 5, 7), (2, 6, 3, 7), (1, 3, 5, 7)])  # wide, narrow, lid
WIDE, NARROW, LID = range(3)
PARTED_FACES = np.array([(WIDE, NARROW), (WIDE, LID), (NARROW, LID)])  # by each inner edge
FINER = 4  # strengths are interpolated to this many values a sample
DEPTH_STEP_M, CLEAR = 0.006, 255


class View(NamedTuple):
    """What cubes are looked for in. The pictures are balanced, and have no 0 where known."""

    picture: np.ndarray
    background: np.ndarray  # the same without cubes
    depth: np.ndarray  # of the cubes found so far, in DEPTH_STEP_M, or CLEAR
    camera: np.ndarray  # as `CameraPose.packed` gives it


class SearchGrid(NamedTuple):
    """A search: three steps of a cube, how many to take each way, and how finely to sample."""

    steps: np.ndarray
    counts: tuple[int, int, int]
    spacing: float  # across an edge, in cube widths
    reach: int  # samples to either side of it
    lines: int  # across each half of it


@compiled_with_allocation
def align(
    view: View, cube: np.ndarray, grid: SearchGrid, far_weight: float
) -> tuple[np.ndarray, float]:
    """The best cube on a grid about this one, and the mean strength of its edges.

    `far_weight` is for the lid's far edges, which a cube on top would hide.
    """
    facing = facing_of(view.camera, cube)
    corners = project(view.camera, cube, facing)
    moved = [project(view.camera, cube + grid.steps[axis], facing) for axis in range(3)]
    width, depth = width_px(view.camera, cube), depth_of(view.camera, cube)
    spacing, paint = grid.spacing * width, _paint(view.picture, corners)
    strengths = np.zeros((2 * len(EDGES), 2 * grid.reach + 1))
    rates = np.zeros((len(strengths), 3))  # how many samples each step moves each half edge by
    line, total = np.empty((2 * grid.reach + 5, 3)), 1e-6
    for half in range(len(strengths)):
        edge, middle = half // 2, 0.27 + 0.46 * (half % 2)
        normal, length = outward(corners, edge)
        at = along(corners, edge, middle)
        weight = length / width * _importance(corners, edge, width, far_weight)
        if weight < 0.02 or is_hidden(view, at, depth):
            continue
        total += weight * (edge < INNER_EDGES)
        for axis in range(3):
            to = along(moved[axis], edge, middle)
            rates[half, axis] = (
                (to[0] - at[0]) * normal[0] + (to[1] - at[1]) * normal[1]
            ) / spacing
        cross_section(view.picture, corners, edge, middle, spacing, grid.lines, line)
        for i in range(2 * grid.reach + 1):
            strength = math.sqrt(min(contrast(row(line, i + 1), row(line, i + 3)), 1.0))
            if edge < INNER_EDGES:  # the cube's paint lies inside its outline, and not outside
                strength *= 1 - 0.5 * ramp(tint(row(line, i), paint), 0.08, 0.3)
                strength *= 0.7 + 0.3 * ramp(tint(row(line, i + 4), paint), 0.04, 0.2)
            strengths[half, i] = weight * strength + 1e-9
    (a, b, c), score = _best_step(strengths, rates, grid)
    return cube + a * grid.steps[0] + b * grid.steps[1] + c * grid.steps[2], score / total


@compiled_with_allocation
def _best_step(
    strengths: np.ndarray, rates: np.ndarray, grid: SearchGrid
) -> tuple[tuple[int, int, int], float]:
    """Sum each half edge's strength at where every point of the grid would move it."""
    most_a, most_b, most_c = grid.counts
    scores = np.zeros((2 * most_c + 1, 2 * most_b + 1, 2 * most_a + 1))
    fine = np.empty(FINER * 2 * grid.reach + 1)
    for half in range(len(rates)):
        if not strengths[half, grid.reach]:
            continue
        for i in range(2 * grid.reach):
            for j in range(FINER):
                share = j / FINER
                fine[FINER * i + j] = (1 - share) * strengths[half, i] + share * strengths[
                    half, i + 1
                ]
        fine[-1] = strengths[half, -1]
        # In fixed point, as this loop takes most of a reading's time.
        ra, rb, rc = (
            int(256 * FINER * rates[half, 0]),
            int(256 * FINER * rates[half, 1]),
            int(256 * FINER * rates[half, 2]),
        )
        first = 256 * FINER * grid.reach + 128 - most_a * ra - most_b * rb - most_c * rc
        for c in range(scores.shape[0]):
            for b in range(scores.shape[1]):
                at = first + b * rb + c * rc
                for a in range(scores.shape[2]):
                    scores[c, b, a] += fine[
                        np.uintp(min(max((at + a * ra) >> 8, 0), len(fine) - 1))
                    ]
    return _peak(scores, grid)


@compiled
def _peak(scores: np.ndarray, grid: SearchGrid) -> tuple[tuple[int, int, int], float]:
    best, best_score, (most_a, most_b, most_c) = (0, 0, 0), -1.0, grid.counts
    for c in range(-most_c, most_c + 1):
        for b in range(-most_b, most_b + 1):
            for a in range(-most_a, most_a + 1):
                score = scores[c + most_c, b + most_b, a + most_a] + 1e-9
                score *= 1 - 1.2 * grid.spacing**2 * (a * a + b * b + c * c)  # prefer the nearest
                if score > best_score:
                    best, best_score = (a, b, c), score
    return best, best_score


@compiled
def _importance(corners: np.ndarray, edge: int, width: float, far_weight: float) -> float:
    """An inner edge beside a sliver of a face cannot be told from the outline."""
    if edge < INNER_EDGES:
        return far_weight if edge >= FAR_EDGES else 1.0
    one, other = PARTED_FACES[edge - INNER_EDGES, 0], PARTED_FACES[edge - INNER_EDGES, 1]
    return 0.6 * ramp(min(area(corners, one), area(corners, other)) / width**2, 0.08, 0.25)


@compiled
def _paint(picture: np.ndarray, corners: np.ndarray) -> Bgr:
    face = WIDE if area(corners, WIDE) > 0.4 * area(corners, LID) else LID
    a = sample(picture, on_face(corners, face, 0.5, 0.55))
    b = sample(picture, on_face(corners, face, 0.65, 0.75))
    return (a[0] + b[0]) / 2, (a[1] + b[1]) / 2, (a[2] + b[2]) / 2


@compiled
def cross_section(
    picture: np.ndarray,
    corners: np.ndarray,
    edge: int,
    middle: float,
    spacing: float,
    lines: int,
    colours: np.ndarray,
) -> None:
    """Fill `colours` with samples across part of an edge, from inside to outside."""
    normal, share = outward(corners, edge)[0], 1 / lines
    for line in range(lines):
        u, v = along(corners, edge, middle + 0.36 * ((line + 0.5) * share - 0.5))
        for i in range(len(colours)):
            offset = (i - len(colours) // 2) * spacing
            bgr = sample(picture, (u + offset * normal[0], v + offset * normal[1]))
            for channel in range(3):
                colours[i, channel] = (colours[i, channel] if line else 0.0) + share * bgr[channel]


@compiled
def facing_of(camera: np.ndarray, cube: np.ndarray) -> Facing:
    to_camera = camera[9] - cube[X], camera[10] - cube[Y], camera[11] - cube[Z]
    x, y, z = _axes(cube)
    along_x, along_y, along_z = _dot(x, to_camera), _dot(y, to_camera), _dot(z, to_camera)
    signs = math.copysign(1, along_x), math.copysign(1, along_y), math.copysign(1, along_z)
    return abs(along_y) > abs(along_x), signs[0], signs[1], signs[2]


@compiled_with_allocation
def project(camera: np.ndarray, cube: np.ndarray, facing: Facing) -> np.ndarray:
    """The pixels of the eight corners, by the model of `CameraPose.project`."""
    corners, (x, y, z) = np.empty((8, 2)), _axes(cube)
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
    return corners


@compiled_with_allocation
def outline_of(corners: np.ndarray) -> np.ndarray:
    outline = np.empty((len(OUTLINE), 2))
    for i, corner in enumerate(OUTLINE):
        outline[i, 0], outline[i, 1] = corners[corner, 0], corners[corner, 1]
    return outline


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
    u = min(max(0.0, at[0]), picture.shape[1] - 1.001)
    v = min(max(0.0, at[1]), picture.shape[0] - 1.001)
    x, y, one = np.uintp(int(u)), np.uintp(int(v)), np.uintp(1)  # unsigned, to need no wrapping
    right, low = u - int(u), (v - int(v)) * (1 / WHITE)
    high, p = 1 / WHITE - low, picture
    a, b, c, d = (1 - right) * high, right * high, (1 - right) * low, right * low
    return (
        a * p[y, x, 0] + b * p[y, x + one, 0] + c * p[y + one, x, 0] + d * p[y + one, x + one, 0],
        a * p[y, x, 1] + b * p[y, x + one, 1] + c * p[y + one, x, 1] + d * p[y + one, x + one, 1],
        a * p[y, x, 2] + b * p[y, x + one, 2] + c * p[y + one, x, 2] + d * p[y + one, x + one, 2],
    )


@compiled
def row(colours: np.ndarray, i: int) -> Bgr:
    return colours[i, 0], colours[i, 1], colours[i, 2]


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
