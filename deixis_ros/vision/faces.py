"""Sampling a cube's faces in a small picture, and sliding its outline onto the edges there."""

from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import compiled, compiled_with_allocation
from deixis_ros.vision.camera_pose import CameraPose, unit
from deixis_ros.vision.colours import (
    VIVID,
    WASHED_OUT,
    WHITE,
    Bgr,
    contrast,
    likeliest,
    likeness,
    strangeness,
)

Index = int | np.int64  # numba would compile a function anew for each plain constant

STEP = 0.07  # between samples, in cube widths or heights
HALF = 7  # steps from the middle of a cube to its edge
REACH = 6  # how many steps a cube may lie from where it is expected
NEAR, FAR = 1.0, -1.0
UNKNOWN = (-1.0, -1.0, -1.0)


class BalancedImage(NamedTuple):
    """A small picture, balanced on the paper, and the same without cubes (black if unknown)."""

    picture: np.ndarray
    background: np.ndarray
    palette: np.ndarray


class CubeFrame(NamedTuple):
    """A cube's frame (see `frames_of`), and its shift from there in widths and heights."""

    frame: np.ndarray
    across: float
    up: float


def frames_of(view: CameraPose, poses: np.ndarray, cube_m: float) -> np.ndarray:
    """How cubes at poses (..., 4) appear: (..., 4, 2) pixels.

    These are the centre and, from it, half the outline's width to the right, the way to the
    nearest upright edge, and one height up.
    """
    centres, cos, sin = poses[..., :3], np.cos(poses[..., 3]), np.sin(poses[..., 3])
    sight = unit(view.position - centres)
    normals = np.stack([cos, sin, 0 * cos], axis=-1), np.stack([-sin, cos, 0 * cos], axis=-1)
    a, b = (n * np.where((n * sight).sum(-1, keepdims=True) < 0, -1, 1) for n in normals)
    right = (b - a) * np.cross(a, b)[..., 2:]
    steps = np.stack([right / 2, (a + b) / 2, 0 * a + (0, 0, 1)], axis=-2) * cube_m / 2
    centres = centres[..., None, :]
    spans = view.project(centres + steps) - view.project(centres - steps)
    return np.concatenate([view.project(centres), spans], axis=-2)


@compiled_with_allocation
def align_across(
    look: BalancedImage, cube: CubeFrame, colour: int, reach: Index
) -> tuple[CubeFrame, float, float]:
    """The cube moved sideways onto its two upright edges, and their contrasts."""
    middle = HALF + int(reach) + 3
    places = [2 * STEP * i for i in range(-middle, middle + 1)]
    samples = [patch(look.picture, cube, place, place, 0.1, 0.38, NEAR) for place in places]
    alike, edges = _profiles(look, samples, colour, VIVID)
    best, best_score = (middle - HALF, middle + HALF), -np.inf
    for left in range(middle - HALF - reach, middle - HALF + reach + 1):
        for right in range(left + 2 * HALF - 1, left + 2 * HALF + 3):  # a turned cube is wider
            score = 3 * alike[left + 1 : right].mean() - 0.03 * abs(left + right - 2 * middle)
            score += np.sqrt(edges[left]) + np.sqrt(edges[right])
            if score > best_score:
                best, best_score = (left, right), score
    shift = STEP * ((best[0] + best[1]) / 2 - middle)
    return CubeFrame(cube.frame, cube.across + shift, cube.up), edges[best[0]], edges[best[1]]


@compiled_with_allocation
def align_up(
    look: BalancedImage, cube: CubeFrame, colour: int, reach: Index
) -> tuple[CubeFrame, float, float, float]:
    """The cube moved onto its lower edge; its likeness, that edge, and the worst edge inside."""
    middle = HALF + int(reach) + 1
    places = [STEP * i for i in range(-middle, middle + 1)]
    samples = [patch(look.picture, cube, -0.6, 0.6, place, place, NEAR) for place in places]
    alike, edges = _profiles(look, samples, colour, VIVID)
    best, best_score = middle, -np.inf
    for at in range(middle - reach, middle + reach + 1):
        score = 2 * alike[at - HALF + 1 : at + HALF].mean() - 0.04 * abs(at - middle)
        score += edges[at - HALF] - edges[at - HALF + 3 : at + HALF - 2].max()
        if score > best_score:
            best, best_score = at, score
    lower, upper = alike[best - HALF + 2 : best].mean(), alike[best + 2 : best + HALF - 1].mean()
    moved = CubeFrame(cube.frame, cube.across, cube.up + STEP * (best - middle))
    inside = edges[best - HALF + 3 : best + HALF - 2].max()
    return moved, 0.8 * min(lower, upper) + 0.2 * max(lower, upper), edges[best - HALF], inside


@compiled_with_allocation
def find_held(look: BalancedImage, frame: np.ndarray) -> CubeFrame:
    """Where a cube in the air would best be. The jaws have edges too, so many starts are tried."""
    best, best_score, near = CubeFrame(frame, 0.0, 0.0), -np.inf, np.int64(1)
    for across in range(-REACH, REACH + 1, 3):
        for up in range(-REACH, REACH + 1, 3):
            cube = CubeFrame(frame, STEP * across, STEP * up)
            middle = patch(look.picture, cube, -0.4, 0.4, 0.0, 0.0, NEAR)
            colour = likeliest(look.palette, middle)
            if likeness(look.palette, colour, middle, VIVID) > 0.5:
                cube, left, right = align_across(look, cube, colour, near)
                cube, alike, foot, inside = align_up(look, cube, colour, near)
                rim = find_rim(look, cube, colour, near)[1]
                score = np.sqrt(left) + np.sqrt(right) + np.sqrt(foot) + 2 * np.sqrt(rim)
                score += 2 * alike - 3 * np.sqrt(inside)
                off_hue = strangeness(look.palette, colour, middle)[0]
                score -= 0.0 if np.isnan(off_hue) else 3 * off_hue
                if score > best_score:
                    best, best_score = cube, score
    return best


@compiled_with_allocation
def find_rim(
    look: BalancedImage, cube: CubeFrame, colour: int, reach: Index
) -> tuple[float, float, float]:
    """The far edge of the lid: its height, its contrast, and the likeness of the lid before it."""
    middle = 3 + int(reach)
    places = [0.5 + STEP * i for i in range(-middle, middle - 1)]
    samples = [patch(look.picture, cube, -0.6, 0.6, place, place, FAR) for place in places]
    alike, edges = _profiles(look, samples, colour, WASHED_OUT)
    best, best_score = 0, -np.inf
    for rim in range(4, len(places) - 1):
        score = alike[rim - 3 : rim - 1].mean() * np.sqrt(edges[rim])
        score *= 1 - 0.08 * abs(rim - middle)
        if score > best_score:
            best, best_score = rim, score
    return places[best], edges[best], alike[best - 3 : best - 1].mean()


@compiled_with_allocation
def _profiles(
    look: BalancedImage, samples: list[Bgr], colour: int, least: float
) -> tuple[np.ndarray, np.ndarray]:
    """Along a line of samples, the likeness to a colour and the contrast across each."""
    alike, edges = np.zeros(len(samples)), np.zeros(len(samples))
    for i in range(1, len(samples) - 1):
        alike[i] = likeness(look.palette, colour, samples[i], least)
        edges[i] = contrast(samples[i - 1], samples[i + 1])
    return alike, edges


@compiled
def patch(
    picture: np.ndarray,
    cube: CubeFrame,
    left: float,
    right: float,
    low: float,
    high: float,
    side: float,
) -> Bgr:
    """The mean colour of part of a cube's NEAR or FAR sides, or UNKNOWN.

    The outline runs from -1 to 1 across, and a side from -0.5 to 0.5 up.
    """
    frame = cube.frame
    corner = side * frame[2, 0] / frame[1, 0]
    columns, rows = 5 if right > left else 1, 5 if high > low else 1
    blue = green = red = 0
    for i in range(columns):
        across = left + (right - left) * i / 4
        # From either upright edge, the surface comes forward to the corner between two faces.
        forward = max(min((1 + across) / (1.001 + corner), (1 - across) / (1.001 - corner)), 0.0)
        along = across - forward * corner + 2 * cube.across
        for j in range(rows):
            up = low + (high - low) * j / 4 + cube.up
            u = frame[0, 0] + along * frame[1, 0] + side * forward * frame[2, 0] + up * frame[3, 0]
            v = frame[0, 1] + along * frame[1, 1] + side * forward * frame[2, 1] + up * frame[3, 1]
            x = min(max(int(u + 0.5), 0), picture.shape[1] - 1)
            y = min(max(int(v + 0.5), 0), picture.shape[0] - 1)
            if picture[y, x, 1] == 0:
                return UNKNOWN
            blue += int(picture[y, x, 0])
            green += int(picture[y, x, 1])
            red += int(picture[y, x, 2])
    scale = 1 / (WHITE * columns * rows)
    return blue * scale, green * scale, red * scale
