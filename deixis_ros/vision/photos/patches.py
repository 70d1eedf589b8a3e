"""Cutting a photograph into patches of one cube colour, and measuring them.

No one threshold suits every light, so the cut is made in many ways, strict and loose.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from deixis_ros.vision.camera_pose import unit

LONG_SIDE_PX = 1100
LEAST_AREA_PX, MOST_AREA = 150, 0.45  # the second is a share of the picture
# In degrees. The narrower windows part a cube from a bin or a mat of nearly its colour.
HUE_WINDOWS = {
    "red": ((-28, 19),),
    "yellow": ((30, 75),),
    "green": ((70, 186), (70, 130), (110, 160), (145, 186)),
    "blue": ((180, 258), (180, 203), (195, 212), (208, 258)),
}
SATURATION_CUTS = (0.25, 0.4, 0.55, 0.7, 0.85)
EDGE_CUTS = (np.inf, 0.12, 0.06, 0.035, 0.02)


class Patch(NamedTuple):
    colour: str
    hull: np.ndarray
    area: float  # of the hull
    fill: float  # the share of the hull that the patch takes up

    @classmethod
    def around(cls, colour: str, points: np.ndarray, area: float, margin_px: float = 0) -> "Patch":
        """`margin_px` gives back what cutting along the edges took."""
        hull = cv2.convexHull(points.astype(np.float32)).reshape(-1, 2)
        fill = area / cv2.contourArea(hull)
        grown = hull + margin_px * unit(hull - (hull.min(axis=0) + hull.max(axis=0)) / 2 + 1e-3)
        hull = cv2.convexHull(grown.astype(np.float32)).reshape(-1, 2)
        return cls(colour, hull, cv2.contourArea(hull), fill)

    def shared(self, other: "Patch") -> float:
        """The share of the smaller hull that lies in the larger."""
        return cv2.intersectConvexConvex(self.hull, other.hull)[0] / min(self.area, other.area)

    def touches(self, other: "Patch") -> bool:
        a, b = (p.hull + 0.25 * (p.hull - p.hull.mean(axis=0)) for p in (self, other))
        return cv2.intersectConvexConvex(a, b)[0] > 0


class Traits(NamedTuple):
    """A patch's colour, and shares from 0 to 1 of its inside, its outline and its surroundings."""

    hue_deg: float
    saturation: float
    value: float
    coloured: float  # inside, of its colour
    rough: float  # inside, the usual step from sample to sample
    edged: float  # of the outline, with a step across it
    apart: float  # of the outline, with another tint beyond it
    cut_off: float  # of the outline, on the picture's border
    alone: float  # of the surroundings, without its colour


class Photo:
    """A picture at working size, with its colour cast taken out."""

    def __init__(self, image: np.ndarray) -> None:
        self.scale = LONG_SIDE_PX / max(image.shape[:2])
        size = [max(round(side * self.scale), 1) for side in image.shape[1::-1]]
        how = cv2.INTER_AREA if self.scale < 1 else cv2.INTER_CUBIC
        resized = cv2.medianBlur(cv2.resize(image, size, interpolation=how), 3)
        smooth = cv2.GaussianBlur(resized.astype(np.float32), (0, 0), 0.8)
        self._bgr = smooth / _white(smooth)
        self._hsv = _hsv(self._bgr)
        slopes = [cv2.Sobel(self._bgr, -1, dx, 1 - dx, scale=1 / 8) for dx in (0, 1)]
        self.edges = np.linalg.norm(np.dstack(slopes), axis=2) / (self._hsv[2] + 0.15)

    def patches(self) -> Iterator[Patch]:
        hue, saturation, value = self._hsv
        plains = [(self.edges < cut) & (value > 0.05) for cut in EDGE_CUTS]
        for colour, windows in HUE_WINDOWS.items():
            for in_window in (within(hue, window) for window in windows):
                for vivid in (in_window & (saturation > cut) for cut in SATURATION_CUTS):
                    for strictness, plain in enumerate(plains):
                        yield from _blobs(colour, vivid & plain, 0.6 * (1 + strictness))

    def traits(self, patch: Patch) -> Traits:
        ring = _spaced(patch.hull, 40)
        centre = ring.mean(axis=0)
        inside = sample(self._bgr, centre + np.multiply.outer((0.2, 0.4, 0.6, 0.8), ring - centre))
        hues, saturations, _ = _hsv(inside)
        own = within(hues, HUE_WINDOWS[patch.colour][0]) & (saturations > 0.22)
        colour = np.median(inside[own] if own.any() else inside[0], axis=0)
        hue, saturation, value = (float(part[0, 0]) for part in _hsv(colour[None, None]))

        outward = unit(ring - centre) * (2.5 + 0.06 * patch.area**0.5)
        near, beyond = sample(self._bgr, np.array([ring - outward, ring + outward]))
        steps = np.linalg.norm(near - beyond, axis=1) / (np.maximum(near, beyond).max(axis=1) + 0.1)
        tints = beyond / (beyond.max(axis=1, keepdims=True) + 0.03) - colour / (value + 0.03)

        far = _hsv(sample(self._bgr, centre + np.multiply.outer((1.4, 1.8, 2.3), ring - centre)))
        kin = within(far[0], (hue - 18, hue + 18)) & (far[1] > 0.65 * saturation)
        grain = np.linalg.norm(np.diff(inside[1:], axis=0), axis=2)
        outside = (ring < 2) | (ring > np.subtract(self.edges.shape[::-1], 3))
        return Traits(
            hue,
            saturation,
            value,
            coloured=own.mean(),
            rough=float(np.percentile(grain, 60)) / (value + 0.1),
            edged=np.mean(steps > 0.14),
            apart=np.mean(np.abs(tints).max(axis=1) > 0.16),
            cut_off=outside.any(axis=1).mean(),
            alone=1 - np.mean(kin & (far[2] > 0.3 * value)),
        )


def distinct(patches: Iterable[Patch]) -> list[Patch]:
    """Of patches that are much the same, the fullest."""
    kept = {}
    for patch in sorted(patches, key=lambda patch: patch.fill):
        if patch.area > LEAST_AREA_PX and patch.fill > 0.55:
            step = 2 ** round(np.log2(patch.area**0.5 / 12))
            kept[(patch.colour, step, *np.array(cv2.boundingRect(patch.hull)) // step)] = patch
    return list(kept.values())


def within(hue_deg: np.ndarray | float, window: tuple[float, float]) -> np.ndarray:
    return np.mod(hue_deg - window[0], 360) < window[1] - window[0]


def sample(image: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """The image's values at pixels (rows, columns, 2)."""
    where = pixels.astype(np.float32)
    return cv2.remap(
        image, where[..., 0], where[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )


def _white(bgr: np.ndarray) -> np.ndarray:
    """The colour of the brightest pale things, trusted only in part: they may be beige."""
    pixels = bgr[::4, ::4].reshape(-1, 3) + 1
    palest = pixels[pixels.min(axis=1) >= np.percentile(pixels.min(axis=1), 96)].mean(axis=0)
    cast = palest / palest.max()
    level = max(np.percentile(pixels.max(axis=1), 98), 40)
    return (level * (cast**0.8 if cast.min() > 0.5 else np.ones(3))).astype(np.float32)


def _hsv(bgr: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Saturation is damped near black, where noise has every hue."""
    hue, saturation, value = cv2.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV))
    return hue, saturation * value / (value + 0.018), value


def _blobs(colour: str, mask: np.ndarray, margin_px: float) -> Iterator[Patch]:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
    opened = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, disc)
    for contour in cv2.findContours(opened, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        area = -cv2.contourArea(contour, oriented=True)  # that of a hole is negative
        if LEAST_AREA_PX / 2 < area < MOST_AREA * mask.size:
            yield Patch.around(colour, contour, area, margin_px)


def _spaced(polygon: np.ndarray, count: int) -> np.ndarray:
    """Evenly spaced points along a polygon."""
    closed = np.vstack([polygon, polygon[:1]])
    along = np.r_[0, np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum()]
    places = np.linspace(0, along[-1], count, endpoint=False)
    return np.stack([np.interp(places, along, axis) for axis in closed.T], axis=1)
