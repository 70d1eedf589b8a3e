"""Sliding a cube's edges onto the picture's own, by searches over small grids of poses."""

import math
from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import Record, compiled, compiled_in_place
from deixis_ros.vision.colours import Bgr, contrast, ramp, tint
from deixis_ros.vision.wireframe import (
    EDGES,
    FAR_EDGES,
    INNER_EDGES,
    LID,
    NARROW,
    PITCH,
    ROLL,
    SIZE,
    WIDE,
    YAW,
    View,
    X,
    Y,
    Z,
    along,
    area,
    colour_at,
    cross_section,
    depth_of,
    facing_of,
    is_hidden,
    on_face,
    outward,
    project,
    sample,
    width_px,
)

# What a search's three axes change: place and yaw on the level or in the air, or size and tilt.
LEVEL, IN_AIR, SHAPE = range(3)
PARTED_FACES = np.array([(WIDE, NARROW), (WIDE, LID), (NARROW, LID)])  # by each inner edge
FINER = 4  # strengths are interpolated to this many values a sample
MOST_SAMPLES, MOST_POSES = 32, 1331


class Search(NamedTuple):
    """One grid of poses about the best cube so far."""

    step: float  # in cube widths
    step_rad: float
    count_a: int  # steps each way along each axis
    count_b: int
    count_c: int
    spacing: float  # of the samples across an edge, in cube widths
    reach: int  # samples to either side of it
    lines: int  # across each half of it
    far_weight: float = 1.0  # for the lid's far edges, which a cube on top would hide
    axes: int = LEVEL
    # With a turn, it is a rival of the last search without one, and begins there, turned.
    turn_rad: float = 0.0
    handicap: float = 1.0  # on a rival's strength
    if_turned: bool = False  # a rival that is tried only if that search turned its way


class _Scratch(NamedTuple):
    """Working memory: allocating in compiled code is slow to compile and to run."""

    cubes: np.ndarray  # where a search begins, the one it moves, and that one a step on
    steps: np.ndarray
    corners: np.ndarray  # of the cube a step on along each axis, and where it is
    colours: np.ndarray
    strengths: np.ndarray
    fine: np.ndarray
    scores: np.ndarray


_SCRATCH = _Scratch(
    *(np.zeros(shape) for shape in [(3, 7), (3, 7), (4, 8, 2), (3, MOST_SAMPLES)]),
    *(np.zeros(length) for length in [MOST_SAMPLES, FINER * MOST_SAMPLES, MOST_POSES]),
)


def schedule(*searches: Search) -> np.ndarray:
    """Searches as records, which compiled code reads."""
    for search in searches:  # compiled code checks no bounds
        poses = math.prod(2 * count + 1 for count in search[2:5])
        assert poses <= MOST_POSES
        assert 2 * search.reach + 5 <= MOST_SAMPLES
    fields = np.dtype(list(Search.__annotations__.items()))
    return np.array(list(searches), (np.record, fields))


def aligned(view: View, guess: np.ndarray, searches: np.ndarray) -> tuple[np.ndarray, float]:
    """The best cube that a schedule of searches finds, and the mean strength of its edges."""
    cube = guess.copy()
    return cube, _run(view, cube, searches, _SCRATCH)


@compiled
def _run(view: View, best: np.ndarray, searches: np.ndarray, scratch: _Scratch) -> float:
    start, cube, score, turned = scratch.cubes[0], scratch.cubes[1], 0.0, 0.0
    for index in range(len(searches)):
        search = searches[index]
        if search.if_turned and search.turn_rad * turned <= 0:
            continue
        for i in range(len(cube)):
            cube[i] = start[i] = start[i] if search.turn_rad else best[i]
        cube[YAW] += search.turn_rad
        strength = search.handicap * _align(view, cube, search, scratch)
        if not search.turn_rad:
            turned, score = cube[YAW] - start[YAW], -1.0
        if strength > score:
            score = strength
            for i in range(len(cube)):
                best[i] = cube[i]
    return score


@compiled_in_place
def _align(view: View, cube: np.ndarray, search: Record, scratch: _Scratch) -> float:
    """Move a cube to the best pose of a grid. Each half edge is sampled once, for all poses."""
    steps, moved, corners = scratch.steps, scratch.cubes[2], scratch.corners[3]
    facing = facing_of(view.camera, cube)
    _set_steps(view.camera, cube, search, steps)
    for axis in range(4):
        for i in range(len(cube)):
            moved[i] = cube[i] + (steps[axis, i] if axis < 3 else 0.0)
        project(view.camera, moved, facing, scratch.corners[axis])
    width, depth = width_px(view.camera, cube), depth_of(view.camera, cube)
    spacing, paint, total = search.spacing * width, _paint(view.picture, corners), 1e-6
    for i in range((2 * search.count_a + 1) * (2 * search.count_b + 1) * (2 * search.count_c + 1)):
        scratch.scores[i] = 0.0
    for half in range(2 * len(EDGES)):
        edge, middle = half // 2, 0.27 + 0.46 * (half % 2)
        (du, dv), length = outward(corners, edge)
        u, v = along(corners, edge, middle)
        weight = length / width * _importance(corners, edge, width, search.far_weight)
        if weight < 0.02 or is_hidden(view, (u, v), depth):
            continue
        total += weight * (edge < INNER_EDGES)
        step, count = (spacing * du, spacing * dv), 2 * search.reach + 5
        cross_section(
            view.picture, corners, edge, middle, step, search.lines, count, scratch.colours
        )
        _set_strengths(scratch, count - 4, paint, weight, edge < INNER_EDGES)
        rates = (0, 0, 0)  # by how much a step of each axis moves this half edge
        for axis in range(3):
            to_u, to_v = along(scratch.corners[axis], edge, middle)
            samples = ((to_u - u) * du + (to_v - v) * dv) / spacing
            rates = rates[1], rates[2], int(256 * FINER * samples)
        _add_scores(scratch.scores, scratch.fine, search, rates)
    (a, b, c), score = _peak(scratch.scores, search)
    for i in range(len(cube)):
        cube[i] = cube[i] + a * steps[0, i] + b * steps[1, i] + c * steps[2, i]
    return score / total


@compiled
def _set_steps(camera: np.ndarray, cube: np.ndarray, search: Record, steps: np.ndarray) -> None:
    """Across the line of sight, up the picture, and about z. Only a cube in the air can rise."""
    for i in range(len(cube)):
        steps[0, i] = steps[1, i] = steps[2, i] = 0.0
    x, y, z = camera[9] - cube[X], camera[10] - cube[Y], camera[11] - cube[Z]
    step, level = search.step * cube[SIZE], math.sqrt(x * x + y * y) + 1e-9
    if search.axes == SHAPE:
        steps[0, SIZE], steps[1, PITCH], steps[2, ROLL] = step, search.step_rad, 0.08
        return
    away = 1.4 * step
    if search.axes == IN_AIR:
        share = 1.2 * step / math.sqrt(level * level + z * z)
        away, steps[1, Z] = share * z, share * level
    steps[0, X], steps[0, Y] = -step * y / level, step * x / level
    steps[1, X], steps[1, Y] = -away * x / level, -away * y / level
    steps[2, YAW] = search.step_rad


@compiled
def _set_strengths(scratch: _Scratch, count: int, paint: Bgr, weight: float, outer: bool) -> None:
    """How well each place along a cross-section passes for the edge."""
    colours, strengths, fine = scratch.colours, scratch.strengths, scratch.fine
    share = 1.0 if outer else 0.0  # the cube's paint lies inside its outline, and not outside
    for i in range(MOST_SAMPLES - 4 if count > 16 else 16):  # whole vectors are faster than fewer
        step = contrast(colour_at(colours, i + 1), colour_at(colours, i + 3))
        inside = 1 - 0.5 * share * ramp(tint(colour_at(colours, i), paint), 0.08, 0.3)
        outside = 1 - 0.3 * share * (1 - ramp(tint(colour_at(colours, i + 4), paint), 0.04, 0.2))
        strengths[i] = weight * math.sqrt(min(step, 1.0)) * inside * outside
    for i in range(count):
        for j in range(FINER):
            fine[FINER * i + j] = strengths[i] + j / FINER * (strengths[i + 1] - strengths[i])


@compiled_in_place
def _add_scores(
    scores: np.ndarray, fine: np.ndarray, search: Record, rates: tuple[int, int, int]
) -> None:
    """Add a half edge's strength at where each pose would move it, in fixed point for speed."""
    middle, pose = 256 * FINER * search.reach + 128, np.uintp(0)
    most_a, most_b, most_c = search.count_a, search.count_b, search.count_c
    last = 2 * FINER * search.reach
    for c in range(-most_c, most_c + 1):
        for b in range(-most_b, most_b + 1):
            at = middle + c * rates[2] + b * rates[1] - most_a * rates[0]
            for _ in range(2 * most_a + 1):
                scores[pose] += fine[np.uintp(min(max(at >> 8, 0), last))]
                at, pose = at + rates[0], pose + np.uintp(1)


@compiled
def _peak(scores: np.ndarray, search: Record) -> tuple[tuple[int, int, int], float]:
    best, best_score, pose = (0, 0, 0), -1.0, 0
    for c in range(-search.count_c, search.count_c + 1):
        for b in range(-search.count_b, search.count_b + 1):
            for a in range(-search.count_a, search.count_a + 1):
                nearness = 1 - 1.2 * search.spacing * search.spacing * (a * a + b * b + c * c)
                score, pose = (scores[pose] + 1e-9) * nearness, pose + 1
                if score > best_score:
                    best, best_score = (a, b, c), score
    return best, best_score


@compiled
def _importance(corners: np.ndarray, edge: int, width: float, far_weight: float) -> float:
    """An inner edge beside a sliver of a face cannot be told from the outline."""
    if edge < INNER_EDGES:
        return far_weight if edge >= FAR_EDGES else 1.0
    one, other = PARTED_FACES[edge - INNER_EDGES, 0], PARTED_FACES[edge - INNER_EDGES, 1]
    return 0.6 * ramp(min(area(corners, one), area(corners, other)) / (width * width), 0.08, 0.25)


@compiled
def _paint(picture: np.ndarray, corners: np.ndarray) -> Bgr:
    face = WIDE if area(corners, WIDE) > 0.4 * area(corners, LID) else LID
    a = sample(picture, on_face(corners, face, 0.5, 0.55))
    b = sample(picture, on_face(corners, face, 0.65, 0.75))
    return (a[0] + b[0]) / 2, (a[1] + b[1]) / 2, (a[2] + b[2]) / 2
