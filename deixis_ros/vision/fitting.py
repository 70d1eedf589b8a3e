"""Fitting a cube to the picture from a guess, in as many ways as the cube's place leaves free."""

import math

import numpy as np

from deixis_ros.compiled import compiled_with_allocation
from deixis_ros.vision.wireframe import PITCH, ROLL, SIZE, YAW, SearchGrid, View, X, Y, Z, align

# Where a cube is looked for. In a photograph, its size and the camera's angle are unknown too.
ON_SLOT, ON_CUBE, IN_HAND, LOOSE, IN_PHOTO = PLACES = range(5)
TURNS_RAD = (-math.pi / 6, math.pi / 6)  # with the searches about these and 0, any yaw is covered
MAYBE_COVERED = 0.6  # the weight of the lid's far edges


@compiled_with_allocation
def fit(view: View, guess: np.ndarray, place: int) -> tuple[np.ndarray, float]:
    """The cube within about 0.4 widths of a guess that fits best, and its edges' strength."""
    cube, score = align(view, guess, _coarse(view, guess, place), MAYBE_COVERED)
    leaning = cube[YAW] - guess[YAW]
    for turn in TURNS_RAD:
        # The jaws square a cube, and so a stacked one is turned only if the first search says so.
        if place == IN_HAND or (place == ON_CUBE and turn * leaning <= 0):
            continue
        start = guess.copy()
        start[YAW] += turn
        found, strength = align(view, start, _coarse(view, start, place), MAYBE_COVERED)
        strength *= 0.9 if place <= ON_CUBE else 1.0
        if strength > score:
            cube, score = found, strength
    for _ in range(2 if place == IN_PHOTO else 0):
        steps = np.zeros((3, len(cube)))
        steps[0, SIZE], steps[1, PITCH], steps[2, ROLL] = 0.06 * cube[SIZE], 0.09, 0.08
        cube = align(view, cube, SearchGrid(steps, (3, 2, 2), 0.05, 6, 2), 1.0)[0]
        cube = align(view, cube, _medium(view, cube, place), 1.0)[0]
    if place == LOOSE:  # a seed may be further off than the first search reaches
        cube = align(view, cube, _coarse(view, cube, place), MAYBE_COVERED)[0]
    return align(view, cube, _medium(view, cube, place), MAYBE_COVERED)


@compiled_with_allocation
def refine(view: View, cube: np.ndarray, place: int, covered: bool) -> np.ndarray:
    """A fitted cube to a fraction of a pixel, once it is known whether its lid shows."""
    far_weight = 0.0 if covered else 1.0
    if not covered:  # the arm grasps this one, and its far edges now count in full
        counts, reach = ((5, 4, 5), 12) if place in (IN_HAND, LOOSE) else ((3, 4, 3), 8)
        wide = SearchGrid(_steps(view, cube, place, 0.035, 0.07), counts, 0.03, reach, 3)
        start, (cube, score) = cube.copy(), align(view, cube, wide, far_weight)
        for _ in range(3 if place == LOOSE else 0):
            start[YAW] += math.pi / 8
            found, strength = align(view, start, wide, far_weight)
            if strength > score:
                cube, score = found, strength
    if covered or place in (IN_HAND, LOOSE):
        cube = align(view, cube, _medium(view, cube, place), far_weight)[0]
    steps = _steps(view, cube, place, 0.015, 0.035)
    return align(view, cube, SearchGrid(steps, (2, 3, 2), 0.025, 4, 3), far_weight)[0]


@compiled_with_allocation
def _coarse(view: View, cube: np.ndarray, place: int) -> SearchGrid:
    counts = (3, 2, 1) if place == ON_CUBE else (4, 3, 1)
    return SearchGrid(_steps(view, cube, place, 0.09, 0.17), counts, 0.08, 6, 1)


@compiled_with_allocation
def _medium(view: View, cube: np.ndarray, place: int) -> SearchGrid:
    return SearchGrid(_steps(view, cube, place, 0.035, 0.07), (2, 2, 2), 0.04, 4, 2)


@compiled_with_allocation
def _steps(view: View, cube: np.ndarray, place: int, widths: float, turn: float) -> np.ndarray:
    """Across the line of sight, up the picture, and about z. Only a cube in the air can rise."""
    x, y = view.camera[9] - cube[X], view.camera[10] - cube[Y]
    step, level = widths * cube[SIZE], math.hypot(x, y) + 1e-9
    elevation = math.atan2(view.camera[11] - cube[Z], level)
    steps, away = np.zeros((3, 7)), 1.4 * step
    if place in (IN_HAND, IN_PHOTO):
        away, steps[1, Z] = 1.2 * step * math.sin(elevation), 1.2 * step * math.cos(elevation)
    steps[0, X], steps[0, Y] = -step * y / level, step * x / level
    steps[1, X], steps[1, Y] = -away * x / level, -away * y / level
    steps[2, YAW] = turn
    return steps
