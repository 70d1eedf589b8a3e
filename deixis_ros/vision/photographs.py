"""Cubes in a photograph from an unknown camera, by the fit and the judge that find strays.

With no background to compare with, the clues are patches of one hue. Each is cut out at
the size that the judge knows, and examined as seen from several heights.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from deixis_ros.vision.camera_pose import CameraPose
from deixis_ros.vision.colours import WHITE, Bgr, ColourModel, tint
from deixis_ros.vision.columns import Candidate, Judge, cube_at, examine, for_a_cube
from deixis_ros.vision.fitting import IN_PHOTO
from deixis_ros.vision.projection import CUBE_PX
from deixis_ros.vision.settings import Intrinsics
from deixis_ros.vision.wireframe import CLEAR, View

Disc = tuple[int, int, float]  # its centre and radius, in pixels

LONG_SIDE_PX = 800
CUT_PX, CUBE_M, DISTANCE_M = 4 * CUBE_PX, 0.025, 0.4  # of the imagined camera's picture and cube
ELEVATIONS_DEG = (20, 42, 62, 82)
HUE_WINDOW, SATURATION_CUTS = 32, (0.25, 0.55)  # the first is of 256 around the circle
EDGE_CUTS = (np.inf, 0.07, 0.03)  # patches are also cut apart along edges of these strengths
LEAST_RADIUS_PX, MOST_RADIUS, MOST_SEEDS = 4.5, 0.35, 500  # the second is a share of the picture
RING = np.array([(math.cos(i * math.pi / 8), math.sin(i * math.pi / 8)) for i in range(16)])
WIDTHS = (1.55, 2.15)  # a cube's width, in radii of the largest disc in its outline or in a face
PATCH_WEIGHT = 5.0
MOST_SPILL = 1.5  # a fit to a lid alone leaves out up to two sides
SQUARE = np.ones((3, 3), np.uint8)
OVERLAP, SAME_OUTLINE, VOTES = 0.45, 0.75, 3
UNLIKE, HIDDEN = 0.35, 0.9  # a cube that differs so much in tint may be this far behind another
SURE, LEANING, FLOOR = 1.2, -3.0, -5.0  # log-odds; the second is for a cube beside a sure one


class Found(NamedTuple):
    """A cube, and the polygon of pixels around it."""

    colour: str
    outline: np.ndarray

    @property
    def centre(self) -> tuple[float, float]:
        u, v = self.outline.mean(axis=0).tolist()
        return u, v


def find_cubes(image: np.ndarray, colours: ColourModel, judge: Judge) -> list[Found]:
    """The cubes of known colours in a BGR picture, the likeliest first."""
    photograph = Photograph(image)
    fits = (fit for seed in photograph.seeds() for fit in photograph.candidates(seed))
    judged = sorted(
        (
            (odds + photograph.patch_evidence(outline), found, outline)
            for found, outline in fits
            if (odds := for_a_cube(judge(found))) > FLOOR
        ),
        key=lambda each: -each[0],
    )
    kept, paints = list[Found](), list[Bgr]()
    for least in (SURE, LEANING):
        sure = list(kept)
        for odds, found, outline in judged:
            if odds < least or any(
                shared(outline, other.outline)
                > (OVERLAP if tint(found.bgr, paint) < UNLIKE else HIDDEN)
                for other, paint in zip(kept, paints, strict=True)
            ):
                continue
            match = colours.match(found.bgr)
            cube = Found(match.name if match.strangeness < 1 else "", outline)
            # Among thousands of fits one passes by chance, but a cube draws several to its outline.
            votes = [each for each, _, other in judged if overlap(outline, other) > SAME_OUTLINE]
            agreed = np.mean([*votes, *[FLOOR] * VOTES][:VOTES]) > least
            if agreed and (least == SURE or any(_leans_on(cube, other) for other in sure)):
                kept.append(cube)
                paints.append(found.bgr)
    return [cube for cube in kept if cube.colour and not _is_a_facet(cube, kept, photograph)]


def _is_a_facet(cube: Found, cubes: list[Found], photograph: "Photograph") -> bool:
    """Part of an arm has more of its hue about it. So has a cube in a bin, but with other cubes."""
    if any(other.colour != cube.colour and _touches(cube, other) for other in cubes):
        return False
    return photograph.spill(cube.outline, [other.outline for other in cubes]) > MOST_SPILL


def _leans_on(cube: Found, other: Found) -> bool:
    """A half-hidden cube touches another. One of its own colour must be of much the same size."""
    ratio = cv2.contourArea(cube.outline) / cv2.contourArea(other.outline)
    fits = 0.8 < ratio < 1.25 if cube.colour == other.colour else 0.25 < ratio < 1.7
    return fits and _touches(cube, other)


def _touches(cube: Found, other: Found) -> bool:
    return shared(_grown(cube.outline, 1.3), _grown(other.outline, 1.3)) > 0


def _grown(outline: np.ndarray, factor: float) -> np.ndarray:
    return outline + (factor - 1) * (outline - outline.mean(axis=0))


class Photograph:
    """A picture, balanced and at several sizes."""

    def __init__(self, image: np.ndarray) -> None:
        self._scale = min(LONG_SIDE_PX / max(image.shape[:2]), 1.0)
        size = [max(round(side * self._scale), 2) for side in image.shape[1::-1]]
        self._pyramid = [_balanced(cv2.resize(image, size, interpolation=cv2.INTER_AREA))]
        self._hsv = cv2.cvtColor(self._pyramid[0], cv2.COLOR_BGR2HSV_FULL)
        while len(self._pyramid) < 5:
            self._pyramid.append(cv2.pyrDown(self._pyramid[-1]))

    def seeds(self) -> list[Disc]:
        """The largest discs inside patches of one hue, without near repeats."""
        seeds: list[Disc] = []
        for u, v, radius in sorted(_discs(self._pyramid[0]), key=lambda disc: -disc[2]):
            if len(seeds) < MOST_SEEDS and not any(
                radius > 0.8 * other and math.hypot(u - x, v - y) < 0.45 * radius
                for x, y, other in seeds
            ):
                seeds.append((u, v, radius))
        return seeds

    def patch_evidence(self, outline: np.ndarray) -> float:
        """In log-odds: one hue fills a cube's outline and ends there, unlike a facet of an arm."""
        alike = self._hue_of(outline)[2]
        return float(PATCH_WEIGHT * (alike[:3].mean() - alike[3:].mean() - 0.65))

    def spill(self, outline: np.ndarray, cubes: Sequence[np.ndarray]) -> float:
        """The area that joins an outline, has its hue and is none of the cubes, over its own."""
        patch = _alike(self._hsv, *self._hue_of(outline)[:2]).view(np.uint8)
        own, *others = (self._shrunk(each).round().astype(np.int32) for each in (outline, *cubes))
        labels = cv2.connectedComponents(cv2.morphologyEx(patch, cv2.MORPH_OPEN, SQUARE))[1]
        inside = cv2.fillConvexPoly(np.zeros_like(patch), own, 1) > 0
        joined = (labels == np.bincount(labels[inside], minlength=2)[1:].argmax() + 1).view(
            np.uint8
        )
        for other in others:
            cv2.fillConvexPoly(joined, other, 0)
        return float(joined.sum() / max(inside.sum(), 1))

    def _hue_of(self, outline: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
        """Its usual hue and least saturation, and where three rings inside and two outside do."""
        outline = self._shrunk(outline)
        ring = np.linspace(outline, np.roll(outline, 1, axis=0), 4, endpoint=False).reshape(-1, 2)
        rings = np.array([_grown(ring, size) for size in (0.3, 0.55, 0.8, 1.35, 1.8)], np.float32)
        samples = cv2.remap(self._hsv, rings, None, cv2.INTER_NEAREST)
        hues = samples[:3, :, 0].reshape(-1, 1, 1)
        least = 0.6 * float(np.percentile(samples[:3, :, 1], 75))
        alike = _alike(samples, hues, least)
        usual = alike[:, :3].sum(axis=(1, 2)).argmax()
        return hues[usual], least, alike[usual]

    def _shrunk(self, outline: np.ndarray) -> np.ndarray:
        return (outline + 0.5) * self._scale - 0.5

    def candidates(self, seed: Disc) -> Iterator[tuple[Candidate, np.ndarray]]:
        """The fits at a seed, each with its outline in the photograph."""
        unknown = np.zeros((CUT_PX, CUT_PX, 3), np.uint8)
        clear = np.full((CUT_PX, CUT_PX), CLEAR, np.uint8)
        for step in (width * seed[2] / CUBE_PX for width in WIDTHS):
            level = min(max(int(math.log2(step) + 0.3), 0), len(self._pyramid) - 1)
            corner = np.array(seed[:2]) - step * (CUT_PX - 1) / 2
            cut = cv2.warpAffine(
                self._pyramid[level],
                np.c_[step * np.eye(2), corner] / 2**level,
                (CUT_PX, CUT_PX),
                flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                borderMode=cv2.BORDER_REPLICATE,
            )
            for camera in _cameras():
                view = View(cut, unknown, clear, camera)
                found = examine(view, cube_at((0, 0, 0, 0), CUBE_M), IN_PHOTO)
                outline = (corner + step * found.outline + 0.5) / self._scale - 0.5
                yield found, cv2.convexHull(outline.astype(np.float32)).reshape(-1, 2)


def _alike(hsv: np.ndarray, hue: np.ndarray, least_saturation: float) -> np.ndarray:
    apart = hue - hsv[..., 0] + np.uint8(HUE_WINDOW // 2)  # wraps round
    return (apart < HUE_WINDOW) & (hsv[..., 1] > least_saturation)


def shared(one: np.ndarray, other: np.ndarray) -> float:
    """The share of the smaller convex outline that lies in the larger."""
    smaller = min(cv2.contourArea(one), cv2.contourArea(other))
    return cv2.intersectConvexConvex(one, other)[0] / max(smaller, 1.0)


def overlap(one: np.ndarray, other: np.ndarray) -> float:
    """The intersection of two convex outlines over their union."""
    both = cv2.intersectConvexConvex(one, other)[0]
    return both / max(cv2.contourArea(one) + cv2.contourArea(other) - both, 1.0)


@functools.cache
def _cameras() -> list[np.ndarray]:
    centre = (CUT_PX - 1) / 2
    intrinsics = Intrinsics.model_construct(
        size=(CUT_PX, CUT_PX), focal_px=CUBE_PX * DISTANCE_M / CUBE_M, centre_px=(centre, centre)
    )
    ways = [(math.cos(up), 0, math.sin(up)) for up in map(math.radians, ELEVATIONS_DEG)]
    return [
        CameraPose.aimed(intrinsics, DISTANCE_M * np.array(way), (0, 0, 0)).packed() for way in ways
    ]


def _balanced(image: np.ndarray) -> np.ndarray:
    """The brightest pale things stand in for paper, but only in part: they may be beige."""
    pixels = image[::4, ::4].reshape(-1, 3) + 1.0
    palest = pixels[pixels.min(axis=1) >= np.percentile(pixels.min(axis=1), 96)].mean(axis=0)
    cast = palest / palest.max()
    level = max(np.percentile(pixels.max(axis=1), 98), 40)
    white = level * (cast**0.8 if cast.min() > 0.5 else np.ones(3))
    return cv2.transform(image, np.c_[np.diag(WHITE / white), np.full(3, 0.6)])


def _discs(picture: np.ndarray) -> Iterator[Disc]:
    """No one threshold suits every light, so patches are cut in many ways, strict and loose."""
    smooth = cv2.GaussianBlur(cv2.medianBlur(picture, 3), (0, 0), 0.8)
    hue, saturation, value = cv2.split(cv2.cvtColor(smooth, cv2.COLOR_BGR2HSV_FULL))
    slopes = [cv2.Sobel(smooth, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (0, 1)]
    edges = np.linalg.norm(np.dstack(slopes), axis=2) / (value + 0.15 * WHITE)
    plains = [(edges < cut) & (value > 0.06 * WHITE) for cut in EDGE_CUTS]
    for start, least in product(range(0, 256, HUE_WINDOW // 2), SATURATION_CUTS):
        coloured = (hue - np.uint8(start) < HUE_WINDOW) & (saturation > 255 * least)
        for strictness, plain in enumerate(plains if coloured.sum() > 60 else ()):
            patches = np.pad(coloured & plain, 1).view(np.uint8)
            radii = cv2.distanceTransform(patches, cv2.DIST_L2, 3)[1:-1, 1:-1]
            peaks = (radii >= LEAST_RADIUS_PX) & (radii == cv2.dilate(radii, np.ones((9, 9))))
            for v, u in np.argwhere(peaks).tolist():
                radius = float(radii[v, u]) + strictness  # gives back what the cut took
                ring = np.rint((v, u) + 2.6 * radius * RING).astype(int)
                around = coloured[tuple(ring.clip(0, np.subtract(hue.shape, 1)).T)]
                if around.mean() < 0.8 and radius < MOST_RADIUS * min(hue.shape):
                    yield u, v, radius
