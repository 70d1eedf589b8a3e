"""What tells a fitted cube from other things: its edges, its faces and the background.

The features are contrasts and differences of tint, so they hold for cubes of any colour.
"""

import math

import numpy as np

from deixis_ros.compiled import compiled, compiled_in_place
from deixis_ros.vision.colours import Bgr, contrast, saturation, tint
from deixis_ros.vision.fitting import LOOSE, PLACES, fit
from deixis_ros.vision.wireframe import (
    EDGES,
    INNER_EDGES,
    LID,
    NARROW,
    OUTLINE,
    SIZE,
    WIDE,
    YAW,
    Point,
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

AN_EDGE, A_FACE, OF_THE_WHOLE = 12, 9, 14 + len(PLACES)
FEATURE_COUNT = len(EDGES) * AN_EDGE + 3 * A_FACE + OF_THE_WHOLE
NEW_LID = len(EDGES) * AN_EDGE + LID * A_FACE + 6  # the root of its contrast with the background
SIDE = 4  # samples along a face
MIDDLE, SPACING = 5, 0.04  # of the samples across an edge, and their step in cube widths
LINES = 3  # of samples across each half of it
NO_COLOUR = (0.0, 0.0, 0.0)
_SCRATCH = np.zeros((3, 3, 3 * SIDE * SIDE))  # three lists of colours


def examine(
    view: View, guess: np.ndarray, place: int, below: Bgr
) -> tuple[np.ndarray, np.ndarray, Bgr, float, np.ndarray]:
    """The fitted cube, its outline, its colour, the share of it that shows, and its features.

    `below` is the colour of the cube that it would stand on, or NO_COLOUR.
    """
    cube, strength = fit(view, guess, place)
    corners, features = np.empty((8, 2)), np.zeros(FEATURE_COUNT, np.float32)
    paint, visible = _measure(
        view, guess, cube, strength, place, below, corners, features, _SCRATCH
    )
    return cube, corners.take(OUTLINE, axis=0), paint, visible, features


@compiled
def _measure(
    view: View,
    guess: np.ndarray,
    cube: np.ndarray,
    strength: float,
    place: int,
    below: Bgr,
    corners: np.ndarray,
    features: np.ndarray,
    scratch: np.ndarray,
) -> tuple[Bgr, float]:
    project(view.camera, cube, facing_of(view.camera, cube), corners)
    width, depth = width_px(view.camera, cube), depth_of(view.camera, cube)
    faces, means = features[len(EDGES) * AN_EDGE :], scratch[2]
    for face in range(3):
        faces[face * A_FACE] = area(corners, face) / (width * width)
        mean = _face_features(view, corners, face, depth, scratch[0], faces[face * A_FACE :])
        means[0, face], means[1, face], means[2, face] = mean
    shown = faces[1], faces[A_FACE + 1], faces[2 * A_FACE + 1]
    wide, narrow, lid = area(corners, WIDE), area(corners, NARROW), area(corners, LID)
    sides = wide * shown[0], narrow * shown[1]
    counted = True, sides[1] > 0.35 * sides[0], sides[0] + sides[1] < 0.4 * lid * shown[2]
    paint = _paint(view, corners, depth, counted, scratch[0])
    for edge in range(len(EDGES)):
        own = features[edge * AN_EDGE :]
        _edge_features(view, corners, edge, width, depth, paint, scratch, own)

    whole = faces[3 * A_FACE :]
    for face in (NARROW, LID):
        if shown[0] and shown[face]:
            whole[2 * face - 2] = math.sqrt(tint(colour_at(means, face), colour_at(means, WIDE)))
            whole[2 * face - 1] = _brighter(colour_at(means, face), colour_at(means, WIDE))
    whole[4], whole[5] = saturation(paint), math.log(max(paint) + 0.05)
    whole[6], whole[7] = strength, math.log(width)
    whole[8] = _known(view.background, along(corners, INNER_EDGES, 0.5))
    if place < LOOSE:
        x, y = view.camera[9] - guess[X], view.camera[10] - guess[Y]
        dx, dy, scale = cube[X] - guess[X], cube[Y] - guess[Y], math.hypot(x, y) * cube[SIZE]
        whole[9] = abs(dx * y - dy * x) / scale
        whole[10] = (dx * x + dy * y) / scale - (cube[Z] - guess[Z]) / cube[SIZE]
        whole[11] = abs(cube[YAW] - guess[YAW])
    if below[0] or below[1] or below[2]:
        whole[12], whole[13] = math.sqrt(tint(paint, below)), _brighter(paint, below)
    whole[14 + place] = 1.0
    visible = (sides[0] + sides[1]) / (wide + narrow + 1e-9)
    return paint, visible


@compiled_in_place
def _face_features(
    view: View,
    corners: np.ndarray,
    face: int,
    depth: int,
    samples: np.ndarray,
    features: np.ndarray,
) -> Bgr:
    """How much of a face shows, how plain it is, and how new. Returns its mean colour."""
    blue = green = red = count = 0.0
    for i in range(SIDE * SIDE):
        at, samples[0, i] = _grid_point(corners, face, i), -1.0
        if not is_hidden(view, at, depth):
            samples[0, i], samples[1, i], samples[2, i] = bgr = sample(view.picture, at)
            blue, green, red, count = blue + bgr[0], green + bgr[1], red + bgr[2], count + 1
    if not count:
        return NO_COLOUR
    usual, features[1] = (blue / count, green / count, red / count), count / SIDE**2
    rough = worst_tint = rise = new_tint = new_shade = known = 0.0
    least_new, new_light = 1.0, 0.0
    for i in range(SIDE * SIDE):
        bgr, at = colour_at(samples, i), _grid_point(corners, face, i)
        if bgr[0] < 0:
            continue
        off = contrast(bgr, usual)
        rough, rise = rough + off, rise + off * (1.5 - i // SIDE)
        worst_tint = max(worst_tint, tint(bgr, usual))
        if _known(view.background, at):
            before, known = sample(view.background, at), known + 1
            change = contrast(bgr, before)
            new_tint, new_shade = new_tint + tint(bgr, before), new_shade + change
            least_new = min(least_new, change)
            new_light += _brighter(bgr, before)
    features[2], features[3] = math.sqrt(rough / count), math.sqrt(worst_tint)
    features[4] = rise / (rough + 0.05 * count)
    if known:
        features[5], features[6] = math.sqrt(new_tint / known), math.sqrt(new_shade / known)
        features[7], features[8] = math.sqrt(least_new), new_light / known
    return usual


@compiled_in_place
def _edge_features(
    view: View,
    corners: np.ndarray,
    edge: int,
    width: float,
    depth: int,
    paint: Bgr,
    scratch: np.ndarray,
    features: np.ndarray,
) -> None:
    """Means over the halves of an edge that show, and the contrast of the fainter half."""
    now, before, ((du, dv), _) = scratch[0], scratch[1], outward(corners, edge)
    du, dv = SPACING * width * du, SPACING * width * dv
    count, faintest = 0, 1.0
    for middle in (0.27, 0.73):
        if is_hidden(view, along(corners, edge, middle), depth):
            continue
        count += 1
        cross_section(view.picture, corners, edge, middle, (du, dv), LINES, 2 * MIDDLE + 1, now)
        step = seam = offset = total = 0.0
        for i in range(MIDDLE - 3, MIDDLE + 4):
            here = contrast(colour_at(now, i - 1), colour_at(now, i + 1))
            offset, total = offset + here * here * (i - MIDDLE), total + here * here
            if abs(i - MIDDLE) < 2:
                sides = min(max(colour_at(now, i - 2)), max(colour_at(now, i + 2)))
                step, seam = (
                    max(step, here),
                    max(seam, 1 - (max(colour_at(now, i)) + 0.1) / (sides + 0.1)),
                )
        inside, outside = colour_at(now, MIDDLE - 3), colour_at(now, MIDDLE + 3)
        faintest = min(faintest, step)
        features[2] += math.sqrt(step)
        features[3] += offset / (total + 0.005)
        features[4] += math.sqrt(seam)
        features[5] += math.sqrt(tint(inside, outside))
        features[6] += _brighter(inside, outside)
        features[7] += math.sqrt(tint(inside, paint))
        features[8] += math.sqrt(tint(colour_at(now, 2 * MIDDLE), paint))
        if edge < INNER_EDGES and _known(view.background, along(corners, edge, middle)):
            wider = 3 * du, 3 * dv
            cross_section(view.background, corners, edge, middle, wider, LINES, 3, before)
            was_inside, was_outside = colour_at(before, 0), colour_at(before, 2)
            features[9] += math.sqrt(contrast(was_inside, was_outside))
            features[10] += math.sqrt(contrast(inside, was_inside))
            features[11] += math.sqrt(contrast(outside, was_outside))
    if count:
        features[0], features[1] = count / 2, math.sqrt(faintest)
        for i in range(2, AN_EDGE):
            features[i] /= count


@compiled_in_place
def _paint(
    view: View, corners: np.ndarray, depth: int, faces: tuple[bool, bool, bool], ranked: np.ndarray
) -> Bgr:
    """The median colour of these faces' middles: compression smears a neighbour's over the rest.

    A lid mirrors the lamp, so it should count only when little else shows.
    """
    count = 0
    for face in range(3):
        for i in range(SIDE * SIDE if faces[face] else 0):
            point = on_face(corners, face, 0.23 + 0.2 * (i % SIDE), 0.38 + 0.1 * (i // SIDE))
            if is_hidden(view, point, depth):
                continue
            bgr = sample(view.picture, point)
            for channel in range(3):  # an insertion sort, which compiles far sooner than numpy's
                at, value = count, bgr[channel]
                while at and ranked[channel, at - 1] > value:
                    ranked[channel, at], at = ranked[channel, at - 1], at - 1
                ranked[channel, at] = value
            count += 1
    return colour_at(ranked, count // 2) if count else NO_COLOUR


@compiled
def _grid_point(corners: np.ndarray, face: int, i: int) -> Point:
    return on_face(corners, face, 0.17 + 0.22 * (i % SIDE), 0.17 + 0.22 * (i // SIDE))


@compiled
def _known(background: np.ndarray, at: Point) -> bool:
    u = min(max(int(at[0] + 0.5), 0), background.shape[1] - 1)
    return background[min(max(int(at[1] + 0.5), 0), background.shape[0] - 1), u, 1] > 0


@compiled
def _brighter(a: Bgr, b: Bgr) -> float:
    """From -1 to 1, and steep near 0, where a white cube's faces differ."""
    change = (a[0] + a[1] + a[2] - b[0] - b[1] - b[2]) / (
        a[0] + a[1] + a[2] + b[0] + b[1] + b[2] + 0.3
    )
    return change / (abs(change) + 0.15)
