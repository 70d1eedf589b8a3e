"""Examining single cubes, and reading a column of them from the bottom up.

A cube is looked for near the one below, so a leaning stack is followed and none can float.
"""

import math
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import cv2
import numpy as np

from deixis_ros.vision import features, fitting
from deixis_ros.vision.classifier import COVERED, NOTHING, TOP, classify
from deixis_ros.vision.colours import Bgr
from deixis_ros.vision.fitting import IN_HAND, ON_CUBE
from deixis_ros.vision.wireframe import SIZE, YAW, View, Z, depth_of
from deixis_ros.world.layout import Pose

FOLLOW = 0.7  # a cube is expected this far from its own cell towards the cube below
HOPELESS = 11.0  # a column's climb ends this far, in log-odds, below its best height
EXPECTED = 1.5  # log-odds
ABOVE = 0.5  # the weight of a cube against a height that leaves it floating: it may stand behind
LEAST_VISIBLE = 0.2
HAND_STARTS = ((0, 0), (-1, -1), (-1, 1), (1, -1), (1, 1))  # sideways and up
HAND_SPREAD = 0.35  # widths between those starts


class Candidate(NamedTuple):
    """A cube as fitted to the picture, whether or not one is there."""

    place: int  # one of `fitting.PLACES`
    guess: np.ndarray
    cube: np.ndarray
    outline: np.ndarray  # in pixels
    bgr: Bgr
    visible: float  # the share of its sides that no nearer cube hides
    features: np.ndarray

    @property
    def pose(self) -> Pose:
        return Pose(*self.cube[:SIZE].tolist())


Judge = Callable[[Candidate], np.ndarray]  # the log-probabilities of NOTHING, COVERED and TOP


def judge_by_features(candidate: Candidate) -> np.ndarray:
    return classify(candidate.features)


class Column(NamedTuple):
    cubes: list[Candidate]  # bottom first
    margin: float  # the log-odds by which this height leads the next best


def cube_at(pose: Iterable[float], size_m: float) -> np.ndarray:
    return np.array([*pose, size_m, 0.0, 0.0])


def examine(
    view: View, guess: np.ndarray, place: int, below: Bgr = features.NO_COLOUR
) -> Candidate:
    return Candidate(place, guess, *features.examine(view, guess, place, below))


def for_a_cube(verdict: np.ndarray) -> float:
    """The log-odds that a candidate is a cube."""
    return math.log(math.exp(verdict[COVERED]) + math.exp(verdict[TOP])) - verdict[NOTHING]


def climb(
    view: View, bottom: Candidate, levels: int, judge: Judge, expected: Collection[int] = ()
) -> Column:
    """The likeliest column of up to `levels` cubes, which begins with `bottom` or is empty.

    The heights that are `expected` get a small start. So do greater ones: a faint cube that nobody
    expects must not be explained away, as a put would strike it.
    """
    found, scores, under_top, as_top = [bottom], list[float](), 0.0, 0.0
    home = bottom.guess if bottom.place != fitting.LOOSE else bottom.cube
    while True:
        last = found[-1]
        verdict = judge(last).tolist()
        scores = [score + ABOVE * verdict[NOTHING] for score in scores]
        scores.append(as_top + verdict[NOTHING])
        as_top, under_top = under_top + verdict[TOP], under_top + verdict[COVERED]
        if max(as_top, under_top) < max(scores) - HOPELESS:
            break
        if len(found) == levels:
            scores.append(max(as_top, under_top))
            break
        guess = home + FOLLOW * (last.cube - home)
        guess[Z], guess[YAW] = last.cube[Z] + home[SIZE], home[YAW]
        found.append(examine(view, guess, ON_CUBE, last.bgr))
    favoured = {*expected, *range(max(expected, default=levels) + 1, levels + 1)}
    scores = [score + EXPECTED * (height in favoured) for height, score in enumerate(scores)]
    height = scores.index(max(scores))
    others = [score for other, score in enumerate(scores) if other != height]
    margin = scores[height] - max(others, default=scores[height] - HOPELESS)
    if any(cube.visible < LEAST_VISIBLE for cube in found[: height + 1]):
        margin = 0.0
    return Column(_refined(view, found[:height]), margin)


def read_hand(view: View, shown: np.ndarray, judge: Judge, prior: float) -> Column:
    """The held cube, if any. The jaws have edges too, so several starts are tried."""
    tried = []
    for sideways, up in HAND_STARTS:
        guess = shown + HAND_SPREAD * shown[SIZE] * cube_at((0, sideways, up, 0), 0)
        candidate = examine(view, guess, IN_HAND)
        tried.append((for_a_cube(judge(candidate)), candidate))
        if tried[-1][0] > 0.6 * HOPELESS or (prior < 0 and tried[-1][0] < 0):
            break
    odds, best = max(tried, key=lambda pair: pair[0])
    lead = abs(odds + prior)
    if (odds + prior) * prior < 0:  # against the jaw, only what is plain to see is sure
        lead = max(lead - abs(prior), 0.0)
    return Column(_refined(view, [best] if odds + prior > 0 else []), lead)


def occlude(view: View, cubes: Iterable[Candidate]) -> None:
    """Note in the view's depths that these cubes hide what is behind them."""
    for found in cubes:
        depth = depth_of(view.camera, found.cube)
        cv2.fillConvexPoly(view.depth, (16 * found.outline).astype(np.int32), depth, shift=4)


def _refined(view: View, cubes: list[Candidate]) -> list[Candidate]:
    """Only the ends of a column are sure to show a level edge. The rest are put in line."""
    if not cubes:
        return []
    top = fitting.refine(view, cubes[-1].cube, cubes[-1].place, False)
    if len(cubes) == 1:
        return [cubes[0]._replace(cube=top)]
    foot = fitting.refine(view, cubes[0].cube, cubes[0].place, True)
    # A cube looks the same every quarter turn.
    turn = math.remainder(top[YAW] - foot[YAW], math.pi / 2)
    step = (top - foot) / (len(cubes) - 1)
    step[YAW] = turn / (len(cubes) - 1)
    between = [each._replace(cube=foot + level * step) for level, each in enumerate(cubes[:-1])]
    return [*between, cubes[-1]._replace(cube=top)]
