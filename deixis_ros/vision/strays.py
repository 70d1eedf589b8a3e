"""Finding the cubes that lie on no slot, by examining each place where the survey has clues."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from deixis_ros.vision.colours import saturation
from deixis_ros.vision.columns import (
    Candidate,
    Column,
    Judge,
    climb,
    cube_at,
    examine,
    for_a_cube,
    occlude,
)
from deixis_ros.vision.features import NEW_LID, NO_COLOUR
from deixis_ros.vision.fitting import LOOSE
from deixis_ros.vision.projection import STRIDE, ProjectedMat
from deixis_ros.vision.survey import MatSurvey
from deixis_ros.vision.wireframe import View

NEAREST_M, FURTHEST_M = 0.034, 0.45  # from the pan axis
FAINT, PLAIN = 55, 130  # the mean clue over a cube's area that earns one try, and several
MOST_TRIES = 60
SUSPECT = -0.3  # the log-odds from which a candidate is reported, though it is likelier nothing
HIDDEN_COST = 3.0  # log-odds against a candidate of which only a fringe would show
SHADOW_COST = 3.0  # and against one that a shadow would explain
APART_WIDTHS = 0.8  # two fits that are nearer than this are of one cube


def find_strays(
    view: View,
    projection: ProjectedMat,
    survey: MatSurvey,
    clues: np.ndarray,
    known: Sequence[Candidate],
    judge: Judge,
) -> list[Column]:
    """Loose cubes and piles, besides those `known`. Their margins are the odds of their feet."""
    layout, cube_blocks = projection.layout, projection.cube_px / STRIDE
    taken, piles = [cube.cube[:3].tolist() for cube in known], list[Column]()
    untried = np.full_like(clues, 255)
    density = survey.density(clues)
    for _ in range(MOST_TRIES):
        _, peak, _, pixel = cv2.minMaxLoc(density := density & untried)
        if peak < FAINT:
            break
        if peak > PLAIN:  # a pile looks like a row of cubes that recedes, so begin at its foot
            pixels = cv2.findNonZero((density >= math.ceil(0.88 * peak)).view(np.uint8)).reshape(
                -1, 2
            )
            centres = projection.cube_centres[pixels[:, 1], pixels[:, 0]]
            nearest = ((centres - projection.view.position) ** 2).sum(axis=1).argmin()
            pixel = pixels[nearest].tolist()
        centre = projection.cube_centres[pixel[1], pixel[0]].tolist()
        in_reach = centre[0] > NEAREST_M and math.hypot(*centre[:2]) < FURTHEST_M
        widths = (0.4 if peak > PLAIN else 0.6) if in_reach else 0.8
        cv2.circle(untried, pixel, round(cube_blocks * widths), 0, -1)
        if not in_reach:
            continue
        foot = examine(view, cube_at((*centre, 0.0), layout.cube_m), LOOSE)
        odds = for_a_cube(judge(foot)) - HIDDEN_COST * (foot.bgr == NO_COLOUR)
        odds -= SHADOW_COST * _may_be_a_shadow(foot)
        # Cubes cannot overlap, but a plain one is given the benefit of its fit's error.
        apart_m = (APART_WIDTHS if odds > 0 else 1.0) * layout.cube_m
        if odds < SUSPECT or any(math.dist(foot.pose[:3], at) < apart_m for at in taken):
            continue
        if odds <= 0:
            piles.append(Column([foot], odds))
        else:
            cubes = climb(view, foot, layout.height, judge).cubes or [foot]
            piles.append(Column(cubes, odds))
            taken += [cube.cube[:3].tolist() for cube in cubes]
            occlude(view, cubes)
            survey.update()
            density = survey.density(clues)
    return piles


def _may_be_a_shadow(found: Candidate) -> bool:
    """The end of a deep shadow looks like a cube's grey sides, with bare paper for their lid."""
    grey = saturation(found.bgr) < 0.3 and max(found.bgr) < 0.6
    return grey and bool(found.features[NEW_LID] ** 2 < 0.2)
