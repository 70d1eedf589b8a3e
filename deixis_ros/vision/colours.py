"""Naming a cube's colour, and comparing colours in ways that shade and glare do not upset.

Colours here are BGR triples in which the mat's paper is (1, 1, 1).
"""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import compiled
from deixis_ros.vision.settings import CameraSettings
from deixis_ros.world.palette import STANDARD, Rgb

Bgr = tuple[float, float, float]

WHITE = 200  # the paper's value in a balanced picture
SIDE_LIGHT = 0.85  # on a cube's sides, as a share of that on the paper
# Other cubes that toy sets hold. One of these may explain a colour better than any known one.
RIVALS: dict[str, Rgb] = {
    "orange": (240, 125, 30),
    "purple": (125, 55, 165),
    "dark purple": (75, 55, 130),
    "pale turquoise": (150, 235, 235),
    "pink": (240, 140, 185),
    "wood": (205, 170, 125),
    "white": (240, 240, 240),
    "grey": (130, 130, 130),
    "dark grey": (75, 75, 75),
    "black": (40, 40, 40),
}
# People call a wide range of paints green or blue.
VARIANTS = {"green": [(45, 170, 130), (30, 100, 55)], "blue": [(60, 160, 225), (30, 55, 130)]}
MEASURED, USUAL = 1.0, 2.0  # the spread of a colour that set-up measured, and of one it did not
STRANGE = 5.0  # deviations from a measured colour, beyond which a cube is foreign
FAMILIAR = 1.3  # the strangeness up to which a cube tells of the light
# The paper's light that a glossy cube may have mirrored in set-up, and how strange that is.
GLARE, GLARE_COST, GAMMA = 0.06, 0.5, 2.2
FREEDOM = 16
DISTINCT = 3.0  # deviations between two colours that can be told apart
RIVAL_COST = 3.0  # the log-odds against a foreign cube, before its colour is seen


class Match(NamedTuple):
    """The known colour that is nearest to a cube's."""

    name: str
    margin: float  # log-odds against the next nearest
    strangeness: float  # above 1, the cube is likelier foreign


class ColourModel:
    """The colours that set-up measured, and those that are assumed."""

    def __init__(self, settings: CameraSettings) -> None:
        rows = [(name, _row(rgb, MEASURED)) for name, rgb in settings.colours.items()]
        for name in settings.colour_names[len(rows) :]:
            paints = [STANDARD.rgb(name), *VARIANTS.get(name, ())]
            rows += [(name, _row(shaded(rgb), USUAL)) for rgb in paints]
        names, self._row_names = settings.colour_names, [name for name, _ in rows]
        self.known = np.array([(*row, names.index(name)) for name, row in rows])
        rivals = [rgb for name, rgb in RIVALS.items() if name.split()[-1] not in names]
        self._all = np.array([*self.known, *((*_row(shaded(rgb), USUAL), -1) for rgb in rivals)])
        self._matt, measured = self._all.copy(), np.s_[: len(settings.colours), :3]
        self._matt[measured] = _without_glare(self._all[measured])

    def match(self, bgr: Bgr) -> Match:
        row, margin, strangeness = _match(self._all, bgr)
        if strangeness > 1 and (matt := _match(self._matt, bgr))[0] == row:
            strangeness = min(strangeness, math.hypot(matt[2], GLARE_COST))
        return Match(self._row_names[row], margin, strangeness)

    def match_together(self, bgrs: Sequence[Bgr]) -> list[Match]:
        """The cubes of one picture, each corrected for how the light has changed on the others.

        The paper tells only of the light from above, and a cube's sides have their own.
        """
        if len(bgrs) < 2:
            return [self.match(bgr) for bgr in bgrs]
        rows, _, strangeness = zip(*(_match(self._all, bgr) for bgr in bgrs), strict=True)
        seen = np.array(bgrs)
        gains = _light_on_the_others(
            seen, self._all[list(rows), :3], np.less(strangeness, FAMILIAR)
        )
        matches = [self.match(tuple(bgr)) for bgr in (seen / gains).tolist()]
        return [
            match if match.name == self._row_names[row] else match._replace(margin=0.0)
            for match, row in zip(matches, rows, strict=True)
        ]


def _without_glare(bgrs: np.ndarray) -> np.ndarray:
    """Mirrored paper adds to linear light, and so pales a vivid paint far more than a light one."""
    linear = bgrs**GAMMA
    return (linear - np.minimum(GLARE, 0.9 * linear.min(axis=1, keepdims=True))) ** (1 / GAMMA)


def _light_on_the_others(seen: np.ndarray, usual: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each cube, the gain of each channel that best explains the rest. Few tell little."""
    seen, usual = seen + 0.01, usual + 0.01
    brighter = np.log((seen.max(axis=1) + 0.04) / (usual.max(axis=1) + 0.04))
    tinted = seen * (usual.sum(axis=1) / seen.sum(axis=1))[:, None] - usual
    own = np.column_stack([brighter, counted, tinted * usual, usual * usual]) * counted[:, None]
    rest = own.sum(axis=0) - own
    return np.exp(rest[:, :1] / (rest[:, 1:2] + 1)) * (1 + rest[:, 2:5] / (rest[:, 5:] + 1.5))


def difference(one: Rgb, other: Rgb) -> float:
    """How many deviations lie between two measured colours."""
    rows = np.array([_row(one, MEASURED), _row(other, MEASURED)])
    return min(distance(rows, i, tuple(rows[1 - i, :3])) for i in range(2))


def too_alike(measured: Mapping[str, Rgb]) -> tuple[str, str] | None:
    """Two colours between which readings would often be unsure."""
    pairs = combinations(measured, 2)
    return next(
        (pair for pair in pairs if difference(*map(measured.__getitem__, pair)) < DISTINCT), None
    )


def shaded(rgb: Rgb) -> Rgb:
    """How a paint usually looks on a cube's sides."""
    red, green, blue = (round(SIDE_LIGHT * part) for part in rgb)
    return red, green, blue


def _row(rgb: Rgb, spread: float) -> tuple[float, ...]:
    return (*(channel / 255 for channel in rgb[::-1]), spread)


@compiled
def _match(colours: np.ndarray, bgr: Bgr) -> tuple[int, float, float]:
    """Each row holds a colour, its spread, and the index of its name or -1 for a rival."""
    best, least, runner_up, rival, nearest = 0, math.inf, math.inf, math.inf, 0.0
    for colour in range(len(colours)):
        # The negative log-likelihood under Student's t: reflections give errors a long tail.
        off = distance(colours, colour, bgr)
        cost = (FREEDOM + 3) / 2 * math.log1p(off * off / FREEDOM)
        cost += 2.5 * math.log(colours[colour, 3])
        if colours[colour, 4] < 0:
            rival = min(rival, cost)
        elif colours[colour, 4] == colours[best, 4]:
            best, least, nearest = (colour, cost, off) if cost < least else (best, least, nearest)
        elif cost < least:
            best, least, nearest, runner_up = colour, cost, off, least
        else:
            runner_up = min(runner_up, cost)
    rivalry = (least - rival) / RIVAL_COST + (colours[best, 3] == USUAL)
    return best, runner_up - least, max(nearest / STRANGE, rivalry)


@compiled
def distance(colours: np.ndarray, colour: int, bgr: Bgr) -> float:
    """From one row of `ColourModel.known`, in deviations of hue, saturation and brightness."""
    usual, spread = (colours[colour, 0], colours[colour, 1], colours[colour, 2]), colours[colour, 3]
    (warm, leafy), (usual_warm, usual_leafy) = _chroma(bgr), _chroma(usual)
    bright, usual_bright = max(bgr) + 0.05, max(usual) + 0.05
    length = math.sqrt(usual_warm**2 + usual_leafy**2)
    cos, sin = (usual_warm / length, usual_leafy / length) if length else (1.0, 0.0)
    chroma, noise = length / usual_bright, 0.022 + 0.004 / min(bright, usual_bright)
    noise += 0.05 * max(bright - 1.05, 0.0)  # brighter than the paper, a channel may be clipped
    in_hue = (leafy * cos - warm * sin) / bright / (noise + 0.015 * chroma)
    in_saturation = ((warm * cos + leafy * sin) / bright - chroma) / (noise + 0.05 * chroma)
    # A glossy cube was measured mirroring the paper, which one high up does not.
    if in_saturation > 0:
        in_saturation *= 0.6
    in_brightness = math.log(bright / usual_bright) / 0.25
    return math.sqrt((in_hue**2 + in_saturation**2) / spread**2 + in_brightness**2 / spread)


@compiled
def pixel(picture: np.ndarray, y: int, x: int) -> Bgr:
    scale = 1 / WHITE
    return picture[y, x, 0] * scale, picture[y, x, 1] * scale, picture[y, x, 2] * scale


@compiled
def passes_for_any(colours: np.ndarray, bgr: Bgr) -> bool:
    for colour in range(len(colours)):
        if distance(colours, colour, bgr) < STRANGE / math.sqrt(colours[colour, 3]):
            return True
    return False


@compiled
def tint(a: Bgr, b: Bgr) -> float:
    """The difference between two colours that more light or less would not remove."""
    bright_a, bright_b = max(a) + 0.03, max(b) + 0.03
    return max(
        abs(a[0] * bright_b - b[0] * bright_a),
        abs(a[1] * bright_b - b[1] * bright_a),
        abs(a[2] * bright_b - b[2] * bright_a),
    ) / (bright_a * bright_b)


@compiled
def same_paint(a: Bgr, b: Bgr, noise: float) -> bool:
    """Whether shade or glare could turn one colour into the other, with so much noise in tint."""
    (warm_a, leafy_a), (warm_b, leafy_b) = _chroma(a), _chroma(b)
    chroma = math.sqrt(warm_b * warm_b + leafy_b * leafy_b + 1e-9)
    along = (warm_a * warm_b + leafy_a * leafy_b) / chroma
    across = abs(warm_a * leafy_b - leafy_a * warm_b) / chroma
    if chroma > 0.2 and across > 0.08 * along + 0.01 + 1.5 * noise:  # skin on wood
        return False
    bright_a, bright_b = max(a) + 0.03, max(b) + 0.03
    if tint(a, b) < 0.07 + 0.03 / min(bright_a, bright_b):
        return 0.35 < bright_a / bright_b < 2.8
    return 0.65 * chroma < along < 1.5 * chroma and across < 0.11 * along  # glare only adds white


@compiled
def _chroma(bgr: Bgr) -> tuple[float, float]:
    """What is left of a colour without its grey. Red lies along the first axis."""
    return bgr[2] - (bgr[0] + bgr[1]) / 2, 0.866 * (bgr[1] - bgr[0])


@compiled
def saturation(bgr: Bgr) -> float:
    """Damped near black, where noise has every hue."""
    return (max(bgr) - min(bgr)) / (max(bgr) + 0.03)


@compiled
def contrast(a: Bgr, b: Bgr) -> float:
    """The distance between two colours, as a share of their brightness."""
    squares = (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2
    return math.sqrt(squares) / ((max(a) + max(b)) / 2 + 0.1)


@compiled
def ramp(value: float, low: float, high: float) -> float:
    """0 up to `low`, 1 from `high` on, and a straight line between."""
    return min(max((value - low) * (1 / (high - low)), 0.0), 1.0)
