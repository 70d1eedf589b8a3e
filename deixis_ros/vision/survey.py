"""Checking the rest of the picture: the light, and whatever the stacks do not account for."""

from typing import NamedTuple

import cv2
import numpy as np

from deixis_ros.compiled import compiled
from deixis_ros.vision import mat
from deixis_ros.vision.camera_pose import CameraPose
from deixis_ros.vision.colours import VIVID, WHITE, Bgr, likeliest, likeness, same_paint, saturation
from deixis_ros.vision.faces import BalancedImage, frames_of
from deixis_ros.world.layout import Layout

_Light = tuple[float, float, float]  # gains of blue and red against green, and the noise in them

HEIGHT_PX = 240  # pictures are read at this height, which also averages noise away
STRIDE = 2  # the survey visits every second pixel of every second row
NEAR_MARKER_M = 0.014  # whatever covers a marker may overlap it by this much

ELSEWHERE, PAPER, MARKER, AIR = range(4)  # zones; AIR is where stacks rise above the mat's outline
LOOSE_ON_PAPER, LOOSE_ON_MARKER, ON_MAT, IN_AIR, NOTHING = range(5)  # findings


class Areas(NamedTuple):
    """How much of the picture is unexplained, in faces of a cube. Loose means cube-coloured."""

    loose_on_paper: float
    loose_on_markers: float
    on_mat: float
    in_air: float


class ProjectedMat:
    """What follows from a camera pose alone: where the cells, the paper and the markers appear."""

    def __init__(self, view: CameraPose, layout: Layout) -> None:
        width, height = view.intrinsics.size
        self.view = view
        self.size = (STRIDE * round(width * HEIGHT_PX / height / STRIDE), HEIGHT_PX)
        self.small_view = view._replace(intrinsics=view.intrinsics.resized(self.size))
        levels = range(layout.height + 1)  # one more, to notice a stack that is too high
        slots = [[layout.cell(slot, level) for level in levels] for slot in range(layout.slots)]
        self.cells = np.array([*slots, [layout.shown for _ in levels]])  # the hand comes last
        self.frames = frames_of(self.small_view, self.cells, layout.cube_m)
        self.cube_px = float(np.linalg.norm(self.frames[:, 0, 3], axis=-1).mean())
        self.zones = self._zones(layout)
        paper, rest = (np.flatnonzero(self.zones == zone) for zone in (PAPER, ELSEWHERE))
        self._paper, self._rest = paper[:: len(paper) // 400 + 1], rest[:: len(rest) // 150 + 1]

    def sees_every_cell(self) -> bool:
        centres = self.frames[:, :-1, 0]
        inside = (centres > self.cube_px) & (centres < np.subtract(self.size, self.cube_px))
        return bool(inside.all() and len(self._paper))

    def balanced(self, image: np.ndarray) -> np.ndarray:
        """The picture made small, with its paper at WHITE and no pixel at 0."""
        small = cv2.resize(image, self.size, interpolation=cv2.INTER_AREA)
        paper = small.reshape(-1, 3).take(self._paper, axis=0)
        order = paper[:, 0].argsort(kind="stable")  # skin and shadows have little blue
        white = paper[order[len(order) // 2 : -len(order) // 8]].mean(axis=0) + 0.1
        return cv2.transform(small, np.c_[np.diag(WHITE / white), np.full(3, 0.6)])

    def unexplained(self, look: BalancedImage, zones: np.ndarray) -> Areas:
        """Survey a copy of `self.zones` from which the known cubes have been cleared."""
        findings, counts = np.full_like(zones[::STRIDE, ::STRIDE], NOTHING), np.zeros(NOTHING + 1)
        _survey(look, _relighting(look, self._rest), zones, findings, counts)
        return Areas(*counts[:NOTHING] * (STRIDE / self.cube_px) ** 2)

    def _zones(self, layout: Layout) -> np.ndarray:
        zones = np.full(self.size[::-1], ELSEWHERE, np.uint8)

        def paint(zone: int, corners: np.ndarray) -> None:
            # Distortion bends the sides, so they are followed point by point.
            sides = np.linspace(corners, np.roll(corners, -1, axis=0), 8, axis=1).reshape(-1, 3)
            cv2.fillPoly(zones, [self.small_view.project(sides).round().astype(np.int32)], zone)

        tops = self.cells[:-1, layout.height - 1, :3] + (0, 0, layout.cube_m / 2)
        tops[[0, -1], 1] *= 1.3
        paint(AIR, np.vstack([tops, tops[::-1] * (1, 1, 0)]))
        back, front, side = mat.BASE_FRONT_M + 0.02, mat.FRONT_M - 0.006, mat.HALF_WIDTH_M - 0.008
        paint(
            PAPER,
            np.array([(back, -side, 0), (back, side, 0), (front, side, 0), (front, -side, 0)]),
        )
        for x, y in mat.MARKER_CENTRES.values():
            around = mat.square(x, y, mat.MARKER_M + 2 * NEAR_MARKER_M)
            paint(MARKER, np.pad(around.clip((back, -side), (front, side)), ((0, 0), (0, 1))))
        return zones


@compiled
def cover(mask: np.ndarray, frames: np.ndarray, pixels: np.ndarray, margin: float) -> None:
    """Clear the box around each cube, given its frame and the pixel at its centre."""
    for i in range(len(frames)):
        f, u, v = frames[i], pixels[i, 0], pixels[i, 1]
        wide = abs(f[1, 0]) + abs(f[3, 0]) / 2 + margin * abs(f[3, 1])
        tall = max(abs(f[1, 1]), abs(f[2, 1])) + (0.5 + margin) * abs(f[3, 1])
        for y in range(max(int(v - tall), 0), min(int(v + tall) + 2, mask.shape[0])):
            for x in range(max(int(u - wide), 0), min(int(u + wide) + 2, mask.shape[1])):
                mask[y, x] = 0


def _relighting(look: BalancedImage, samples: np.ndarray) -> _Light:
    """How the tint has changed since the background, which overexposed paper fails to show."""
    now, before = (image.reshape(-1, 3).take(samples, axis=0) for image in look[:2])
    known = before[:, 1] > 0
    if not known.any():
        return 1.0, 1.0, 0.0
    ratios = now[known] / before[known]
    tints = np.sort(ratios[:, ::2] / ratios[:, 1:2], axis=0)
    low, middle, high = (tints[len(tints) * quarter // 4].tolist() for quarter in (1, 2, 3))
    blue, red = (min(max(gain, 0.8), 1.25) for gain in middle)
    return blue, red, (high[1] - low[1]) / 2


@compiled
def _survey(
    look: BalancedImage, light: _Light, zones: np.ndarray, findings: np.ndarray, counts: np.ndarray
) -> None:
    """Fill in the findings, and count those that come in patches rather than specks or lines."""
    for y in range(1, findings.shape[0]):
        for x in range(1, findings.shape[1]):
            zone = zones[STRIDE * y, STRIDE * x]
            if zone != ELSEWHERE:
                found = findings[y, x] = _finding(look, light, zone, STRIDE * y, STRIDE * x)
                if found == findings[y - 1, x] == findings[y, x - 1] == findings[y - 1, x - 1]:
                    counts[found] += 1


@compiled
def _finding(look: BalancedImage, light: _Light, zone: int, y: int, x: int) -> int:
    bgr = _block(look.picture, y, x)
    if zone != AIR:
        skin_hued = bgr[2] > bgr[1] > bgr[0] - 0.03
        if saturation(bgr) < (0.17 if skin_hued else 0.3) and (zone == MARKER or max(bgr) > 0.22):
            return NOTHING
    known = look.background[y, x, 1] and look.background[y + 1, x + 1, 1]
    blue, green, red = _block(look.background, y, x)
    if known and same_paint(bgr, (blue * light[0], green, red * light[1]), light[2]):
        return NOTHING
    if zone == AIR:
        return IN_AIR if known else NOTHING
    if likeness(look.palette, likeliest(look.palette, bgr), bgr, VIVID) > 0.5:
        return LOOSE_ON_PAPER if zone == PAPER else LOOSE_ON_MARKER
    return ON_MAT if zone == PAPER else NOTHING


@compiled
def _block(picture: np.ndarray, y: int, x: int) -> Bgr:
    blue = green = red = 0
    for row in range(y, y + STRIDE):
        for column in range(x, x + STRIDE):
            blue += int(picture[row, column, 0])
            green += int(picture[row, column, 1])
            red += int(picture[row, column, 2])
    scale = 1 / (WHITE * STRIDE**2)
    return blue * scale, green * scale, red * scale
