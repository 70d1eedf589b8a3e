"""Comparing the picture with the background, to find whatever the known cubes do not explain."""

from typing import NamedTuple

import cv2
import numpy as np

from deixis_ros.compiled import compiled
from deixis_ros.vision.colours import Bgr, passes_for_any, pixel, same_paint, saturation
from deixis_ros.vision.projection import AIR, BUSY, ELSEWHERE, PAPER, STRIDE, ProjectedMat
from deixis_ros.vision.wireframe import CLEAR, View

_Light = tuple[float, float, float]  # gains of blue and red against green, and the noise in them

# What the survey finds in a block. A new SHADE of grey may be a shadow, or a colourless cube.
UNCHANGED, SHADE, CUBE_COLOURED, OTHER = range(4)
SAME = 0.04  # a block whose channels changed by less, in sum, needs no closer look
SQUARE = np.ones((3, 3), np.uint8)


class Areas(NamedTuple):
    """How much of the picture is unexplained, in faces of a cube."""

    cube_coloured: float  # on the paper
    other: float
    in_air: float


class MatSurvey:
    """One picture's changes, in the blocks of `ProjectedMat.coarse`."""

    def __init__(self, projection: ProjectedMat, view: View, colours: np.ndarray) -> None:
        self._zones, self._colours = projection.zones, colours
        self._face = (projection.cube_px / STRIDE) ** 2
        self._halves = [_halved(picture) for picture in (view.picture, view.background)]
        self._now, self._before = map(_halved, self._halves)
        # A block on the border of the known background is darkened by the unknown part.
        self._known = cv2.erode(cv2.extractChannel(self._before, 1), SQUARE)
        self._light = self._relighting()
        self._depth, self._paper = view.depth, tuple(axis // 2 for axis in projection.paper)
        self.update()
        self._findings = self._find(self._zones)

    def update(self) -> None:
        """Mark as `bare` the blocks that no cube in the view's depths touches."""
        depths = cv2.resize(self._depth, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_NEAREST)
        self.bare = _mask(cv2.erode(depths, np.ones((4, 4), np.uint8))[1::2, 1::2] == CLEAR)

    def areas(self) -> Areas:
        counts = np.zeros((AIR + 1, OTHER + 1))
        _count_patches(self._findings & self.bare, self._zones, counts)
        counts /= self._face
        return Areas(counts[PAPER, CUBE_COLOURED], counts[PAPER, OTHER], counts[AIR, 1:].sum())

    def clues_on_the_mat(self) -> np.ndarray:
        """From 0 to 255, how much each block hints at a cube: by a new colour, or new edges.

        A cube at the back of the mat rises above the paper, where only its colour is a clue.
        """
        on_mat = _mask((self._zones == PAPER) | (self._zones == BUSY))
        return _mask(self._findings > 0) | (on_mat & self._new_edges())

    def clues_anywhere(self) -> np.ndarray:
        """Beside the mat too, where only a cube's colour is a clue."""
        findings = self._find(np.full_like(self._zones, PAPER))
        return self.clues_on_the_mat() | _mask(findings == CUBE_COLOURED)

    def density(self, clues: np.ndarray) -> np.ndarray:
        """The mean unexplained clue over a cube's area about each block.

        A new colour beside a known cube counts for more, as the rest may be behind that cube.
        """
        bare, window = self.bare, (2 * round(0.55 * self._face**0.5) + 1,) * 2
        inner = cv2.morphologyEx(self._findings & bare, cv2.MORPH_OPEN, SQUARE[:2, :2])
        coloured = clues & _mask(inner == CUBE_COLOURED)
        return cv2.add(cv2.blur(clues & bare, window), cv2.blur(coloured, window))

    def _find(self, zones: np.ndarray) -> np.ndarray:
        findings, zones = np.zeros_like(zones), zones & self.bare
        _survey(self._now, self._before, self._known, self._light, self._colours, zones, findings)
        return findings

    def _new_edges(self) -> np.ndarray:
        """All that shows of a white or grey cube. Most shadows are too soft to count."""
        now, before = (
            cv2.morphologyEx(cv2.extractChannel(half, 1), cv2.MORPH_GRADIENT, SQUARE)
            for half in self._halves
        )
        noise = float(np.sort(now[self._paper])[len(self._paper[0]) // 2])
        new = cv2.addWeighted(now, 1, cv2.dilate(before, SQUARE), -1.2, -1.2 * noise - 2)
        return _halved(cv2.convertScaleAbs(new, alpha=255 / 10))

    def _relighting(self) -> _Light:
        """How the tint has changed since the background, which overexposed paper fails to show."""
        sparse = np.s_[::8, ::8]
        known = (self._known[sparse] > 0) & (self._zones[sparse] == ELSEWHERE)
        if not known.any():
            return 1.0, 1.0, 0.0
        ratios = self._now[sparse][known] / np.maximum(self._before[sparse][known], 1)
        tints = np.sort(ratios[:, ::2] / ratios[:, 1:2], axis=0)
        low, middle, high = (tints[len(tints) * quarter // 4].tolist() for quarter in (1, 2, 3))
        blue, red = (min(max(gain, 0.8), 1.25) for gain in middle)
        return blue, red, (high[1] - low[1]) / 2


def _mask(holds: np.ndarray) -> np.ndarray:
    return holds.view(np.uint8) * np.uint8(255)


def _halved(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


@compiled
def _survey(
    now: np.ndarray,
    before: np.ndarray,
    known: np.ndarray,
    light: _Light,
    colours: np.ndarray,
    zones: np.ndarray,
    findings: np.ndarray,
) -> None:
    for y in range(zones.shape[0]):
        for x in range(zones.shape[1]):
            zone = zones[y, x]
            if zone == ELSEWHERE or (zone == AIR and not known[y, x]):
                continue
            bgr, (blue, green, red) = pixel(now, y, x), pixel(before, y, x)
            if abs(bgr[0] - blue) + abs(bgr[1] - green) + abs(bgr[2] - red) < SAME and known[y, x]:
                continue
            if zone != AIR and _passes_for_the_mat(bgr, zone):
                if known[y, x] and not 0.55 < (bgr[1] + 0.05) / (green + 0.05) < 1.7:
                    findings[y, x] = SHADE
                continue
            if known[y, x] and same_paint(bgr, (blue * light[0], green, red * light[1]), light[2]):
                continue
            findings[y, x] = CUBE_COLOURED if passes_for_any(colours, bgr) else OTHER


@compiled
def _passes_for_the_mat(bgr: Bgr, zone: int) -> bool:
    """A cube's colour bounces onto the paper, which shows most in its shadow."""
    skin_hued = bgr[2] > bgr[1] > bgr[0] - 0.03
    tinge = min(max(0.17 if skin_hued else 0.3, 0.15 / max(bgr)), 0.35)
    return saturation(bgr) < tinge and (zone == BUSY or max(bgr) > 0.18)


@compiled
def _count_patches(findings: np.ndarray, zones: np.ndarray, counts: np.ndarray) -> None:
    """Count the findings that come in patches rather than specks or lines."""
    for y in range(1, zones.shape[0]):
        for x in range(1, zones.shape[1]):
            least = min(
                findings[y, x], findings[y - 1, x], findings[y, x - 1], findings[y - 1, x - 1]
            )
            if least > SHADE:
                counts[zones[y, x], findings[y, x]] += 1
