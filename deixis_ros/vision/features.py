"""What tells a fitted cube from other things: its edges, its faces and the background.

The features are contrasts and differences of tint, so they hold for cubes of any colour.
"""

import math

import numpy as np

from deixis_ros.compiled import compiled, compiled_with_allocation
from deixis_ros.vision.colours import Bgr, contrast, saturation, tint
from deixis_ros.vision.fitting import LOOSE, PLACES, fit
from deixis_ros.vision.wireframe import (
    EDGES,
    INNER_EDGES,
    LID,
    NARROW,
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
    cross_section,
    depth_of,
    facing_of,
    is_hidden,
    on_face,
    outline_of,
    project,
    row,
    sample,
    width_px,
)

AN_EDGE, A_FACE, OF_THE_WHOLE = 12, 9, 14 + len(PLACES)
FEATURE_COUNT = len(EDGES) * AN_EDGE + 3 * A_FACE + OF_THE_WHOLE
SIDE = 4  # samples along a face
MIDDLE, SPACING = 5, 0.04  # of the samples across an edge, and their step in cube widths
NO_COLOUR = (0.0, 0.0, 0.0)


@compiled_with_allocation
def examine(
    view: View, guess: np.ndarray, place: int, below: Bgr
) -> tuple[np.ndarray, np.ndarray, Bgr, float, np.ndarray]:
    """The fitted cube, its outline, its colour, the share of it that shows, and its features.

    `below` is the colour of the cube that it would stand on, or NO_COLOUR.
    """
    cube, strength = fit(view, guess, place)
    corners = project(view.camera, cube, facing_of(view.camera, cube))
    width, depth = width_px(view.camera, cube), depth_of(view.camera, cube)
    features = np.zeros(FEATURE_COUNT, np.float32)
    faces = features[len(EDGES) * AN_EDGE :]
    means, shown = np.zeros((3, 3)), np.zeros(3)
    samples = np.full((3, SIDE * SIDE, 3), np.nan)
    for face in range(3):
        shown[face] = _face(view, corners, face, depth, samples[face], means[face])
        if shown[face]:
            _face_features(view, corners, face, samples[face], means[face], faces[face * A_FACE :])
        faces[face * A_FACE] = area(corners, face) / width**2
        faces[face * A_FACE + 1] = shown[face]
    wide, narrow, lid = area(corners, WIDE), area(corners, NARROW), area(corners, LID)
    sides = wide * shown[WIDE], narrow * shown[NARROW]
    counted = True, sides[1] > 0.35 * sides[0], sides[0] + sides[1] < 0.4 * lid * shown[LID]
    paint = _paint(view, corners, depth, counted)
    for edge in range(len(EDGES)):
        _edge_features(view, corners, edge, width, depth, paint, features[edge * AN_EDGE :])

    whole = faces[3 * A_FACE :]
    for face in (NARROW, LID):
        if shown[WIDE] and shown[face]:
            whole[2 * face - 2] = math.sqrt(tint(row(means, face), row(means, WIDE)))
            whole[2 * face - 1] = _brighter(row(means, face), row(means, WIDE))
    whole[4], whole[5] = saturation(paint), math.log(max(paint) + 0.05)
    whole[6], whole[7] = strength, math.log(width)
    whole[8] = _known(view.background, along(corners, 6, 0.5))
    if place < LOOSE:
        x, y = view.camera[9] - guess[X], view.camera[10] - guess[Y]
        dx, dy, scale = cube[X] - guess[X], cube[Y] - guess[Y], math.hypot(x, y) * cube[SIZE]
        whole[9] = abs(dx * y - dy * x) / scale
        whole[10] = (dx * x + dy * y) / scale - (cube[Z] - guess[Z]) / cube[SIZE]
        whole[11] = abs(cube[YAW] - guess[YAW])
    if below != NO_COLOUR:
        whole[12], whole[13] = math.sqrt(tint(paint, below)), _brighter(paint, below)
    whole[14 + place] = 1.0
    visible = (sides[0] + sides[1]) / (wide + narrow + 1e-9)
    return cube, outline_of(corners), paint, visible, features


@compiled_with_allocation
def _face(
    view: View, corners: np.ndarray, face: int, depth: int, samples: np.ndarray, mean: np.ndarray
) -> float:
    """Fill in the samples that nothing hides, and their mean. Returns their share."""
    count = 0
    for i in range(len(samples)):
        at = _grid_point(corners, face, i)
        if not is_hidden(view, at, depth):
            bgr, count = sample(view.picture, at), count + 1
            for channel in range(3):
                samples[i, channel] = bgr[channel]
                mean[channel] += (bgr[channel] - mean[channel]) / count
    return count / len(samples)


@compiled
def _face_features(
    view: View,
    corners: np.ndarray,
    face: int,
    samples: np.ndarray,
    mean: np.ndarray,
    features: np.ndarray,
) -> None:
    """How plain a face is, and how much it differs from the background."""
    usual = mean[0], mean[1], mean[2]
    rough = worst_tint = rise = new_tint = new_shade = count = known = 0.0
    least_new, new_light = 1.0, 0.0
    for i in range(len(samples)):
        bgr, at = row(samples, i), _grid_point(corners, face, i)
        if math.isnan(bgr[0]):
            continue
        count += 1
        rough += contrast(bgr, usual)
        worst_tint = max(worst_tint, tint(bgr, usual))
        rise += contrast(bgr, usual) * (1.5 - i // SIDE)
        if _known(view.background, at):
            before, known = sample(view.background, at), known + 1
            new_tint, new_shade = new_tint + tint(bgr, before), new_shade + contrast(bgr, before)
            least_new = min(least_new, contrast(bgr, before))
            new_light += _brighter(bgr, before)
    features[2], features[3] = math.sqrt(rough / count), math.sqrt(worst_tint)
    features[4] = rise / (rough + 0.05 * count)
    if known:
        features[5], features[6] = math.sqrt(new_tint / known), math.sqrt(new_shade / known)
        features[7], features[8] = math.sqrt(least_new), new_light / known


@compiled_with_allocation
def _edge_features(
    view: View,
    corners: np.ndarray,
    edge: int,
    width: float,
    depth: int,
    paint: Bgr,
    features: np.ndarray,
) -> None:
    """Means over the halves of an edge that show, and the contrast of the fainter half."""
    now, before = np.empty((2 * MIDDLE + 1, 3)), np.empty((3, 3))
    count, faintest = 0, 1.0
    for middle in (0.27, 0.73):
        if is_hidden(view, along(corners, edge, middle), depth):
            continue
        count += 1
        cross_section(view.picture, corners, edge, middle, SPACING * width, 3, now)
        step = seam = offset = total = 0.0
        for i in range(MIDDLE - 3, MIDDLE + 4):
            here = contrast(row(now, i - 1), row(now, i + 1))
            offset, total = offset + here**2 * (i - MIDDLE), total + here**2
            if abs(i - MIDDLE) < 2:
                sides = min(max(row(now, i - 2)), max(row(now, i + 2)))
                step, seam = (
                    max(step, here),
                    max(seam, 1 - (max(row(now, i)) + 0.1) / (sides + 0.1)),
                )
        inside, outside = row(now, MIDDLE - 3), row(now, MIDDLE + 3)
        faintest = min(faintest, step)
        features[2] += math.sqrt(step)
        features[3] += offset / (total + 0.005)
        features[4] += math.sqrt(seam)
        features[5] += math.sqrt(tint(inside, outside))
        features[6] += _brighter(inside, outside)
        features[7] += math.sqrt(tint(inside, paint))
        features[8] += math.sqrt(tint(row(now, 2 * MIDDLE), paint))
        if edge < INNER_EDGES and _known(view.background, along(corners, edge, middle)):
            cross_section(view.background, corners, edge, middle, 3 * SPACING * width, 3, before)
            features[9] += math.sqrt(contrast(row(before, 0), row(before, 2)))
            features[10] += math.sqrt(contrast(inside, row(before, 0)))
            features[11] += math.sqrt(contrast(outside, row(before, 2)))
    if count:
        features[0], features[1] = count / 2, math.sqrt(faintest)
        for i in range(2, AN_EDGE):
            features[i] /= count


@compiled_with_allocation
def _paint(view: View, corners: np.ndarray, depth: int, faces: tuple[bool, bool, bool]) -> Bgr:
    """The median colour of these faces' middles: compression smears a neighbour's over the rest.

    A lid mirrors the lamp, so it should count only when little else shows.
    """
    ranked, count = np.zeros((3, 3 * SIDE * SIDE)), 0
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
    return ranked[0, count // 2], ranked[1, count // 2], ranked[2, count // 2]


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
