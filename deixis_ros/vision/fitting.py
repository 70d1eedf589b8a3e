"""Fitting a cube to the picture from a guess, in as many ways as the cube's place leaves free."""

import functools
import math

import numpy as np

from deixis_ros.vision.alignment import IN_AIR, LEVEL, SHAPE, Search, aligned, schedule
from deixis_ros.vision.wireframe import View

# Where a cube is looked for. In a photograph, its size and the camera's angle are unknown too.
ON_SLOT, ON_CUBE, IN_HAND, LOOSE, IN_PHOTO = PLACES = range(5)
TURNS_RAD = (-math.pi / 6, math.pi / 6)  # with the searches about these and 0, any yaw is covered
MAYBE_COVERED = 0.6  # the weight of the lid's far edges

COARSE = Search(0.09, 0.17, 4, 3, 1, 0.08, 6, 1, MAYBE_COVERED)
MEDIUM = Search(0.035, 0.07, 2, 2, 2, 0.04, 4, 2)
WIDE = Search(0.035, 0.07, 3, 4, 3, 0.03, 8, 3)
FINE = Search(0.015, 0.035, 2, 3, 2, 0.025, 4, 3)
SIZE_AND_TILT = Search(0.06, 0.09, 3, 2, 2, 0.05, 6, 2, axes=SHAPE)


def fit(view: View, guess: np.ndarray, place: int) -> tuple[np.ndarray, float]:
    """The cube within about 0.4 widths of a guess that fits best, and its edges' strength."""
    return aligned(view, guess, _fitting(place))


def refine(view: View, cube: np.ndarray, place: int, covered: bool) -> np.ndarray:
    """A fitted cube to a fraction of a pixel, once it is known whether its lid shows."""
    return aligned(view, cube, _refining(place, covered))[0]


@functools.cache
def _fitting(place: int) -> np.ndarray:
    coarse, medium = (search._replace(axes=_axes(place)) for search in (COARSE, MEDIUM))
    if place == ON_CUBE:  # the jaws square a cube, so it is turned only if the first search says so
        coarse = coarse._replace(count_a=3, count_b=2, if_turned=True)
    if place == LOOSE:  # a seed is vague, most of all along the line of sight
        coarse = coarse._replace(count_a=5, count_b=6, reach=7)
    searches = [coarse._replace(if_turned=False)]
    if place != IN_HAND:
        handicap = 0.9 if place <= ON_CUBE else 1.0
        searches += [coarse._replace(turn_rad=turn, handicap=handicap) for turn in TURNS_RAD]
    if place == IN_PHOTO:
        searches += [SIZE_AND_TILT, medium] * 2
    if place == LOOSE:
        searches.append(COARSE)
    return schedule(*searches, medium._replace(far_weight=MAYBE_COVERED))


@functools.cache
def _refining(place: int, covered: bool) -> np.ndarray:
    searches = [MEDIUM if covered else WIDE]  # the arm grasps a top cube, so it gets more
    if not covered and place in (IN_HAND, LOOSE):
        wider = WIDE._replace(count_a=5, count_c=5, reach=12)
        turns = range(4 if place == LOOSE else 1)
        searches = [*(wider._replace(turn_rad=turn * math.pi / 8) for turn in turns), MEDIUM]
    axes, weight = _axes(place), 0.0 if covered else 1.0
    return schedule(*(each._replace(axes=axes, far_weight=weight) for each in [*searches, FINE]))


def _axes(place: int) -> int:
    return IN_AIR if place in (IN_HAND, IN_PHOTO) else LEVEL
