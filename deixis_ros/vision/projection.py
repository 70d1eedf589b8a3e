"""What follows from the camera's pose alone: where the cells, the paper and the markers appear."""

import functools
import math
from itertools import product

import cv2
import numpy as np

from deixis_ros.vision import mat
from deixis_ros.vision.camera_pose import CameraPose, pixel_grid
from deixis_ros.vision.colours import WHITE
from deixis_ros.world.layout import Layout

CUBE_PX = 28  # a larger picture is shrunk by a whole factor until its cubes are about this wide
STRIDE = 4  # the survey visits blocks of this many pixels each way
NEAR_MARKER_M = 0.014  # whatever covers a marker may overlap it by this much
INK = 0.15  # the brightness of printed black
HAND_M = ((-0.12, 0.03), (-0.06, 0.06), (-0.025, 0.13))  # about the cube that it shows
BASE_M = ((-0.06, 0.045), (-0.05, 0.05), (0.0, 0.3))

# Zones. BUSY is the part of the mat with a marker or the arm in it, which changes harmlessly.
# AIR is where stacks rise above the mat's outline.
ELSEWHERE, PAPER, BUSY, AIR = range(4)


class ProjectedMat:
    """Pictures are read through `working`, and surveyed through `coarse`."""

    def __init__(self, view: CameraPose, layout: Layout) -> None:
        self.view, self.layout = view, layout
        camera = view.position[:2].tolist()
        self.near_to_far = sorted(
            enumerate(layout.stacks), key=lambda slot: math.dist(slot[1][:2], camera)
        )
        distance_m = np.linalg.norm(np.array(layout.stacks)[:, :3] - view.position, axis=1).mean()
        full_px = float(view.intrinsics.focal_px * layout.cube_m / distance_m)
        self._factor = max(1, round(full_px / CUBE_PX))
        self.cube_px = full_px / self._factor
        self.coarse = view.shrunk(self._factor * STRIDE)
        self.size = tuple(STRIDE * side for side in self.coarse.intrinsics.size)
        self.working = view.shrunk(self._factor)
        self.packed = self.working.packed()
        levels = range(layout.height)
        cells = [layout.cell(slot, level) for slot in range(layout.slots) for level in levels]
        self.cell_pixels = self.working.project(np.array([*cells, layout.shown])[:, :3])
        self.zones = self._zones()
        paper = np.argwhere(self.zones == PAPER)
        # The rows and columns of some pixels of bare paper.
        self.paper = tuple((STRIDE * paper[:: len(paper) // 250 + 1] + STRIDE // 2).T)

    @functools.cached_property
    def cube_centres(self) -> np.ndarray:
        """For each block, where a cube on the table would lie if the block showed its centre."""
        size = self.coarse.intrinsics.size
        return self.coarse.on_plane(pixel_grid(size, size), self.layout.cube_m / 2)

    def sees_every_cell(self) -> bool:
        margin, pixels = 0.75 * self.cube_px, self.cell_pixels
        inside = (pixels > margin) & (pixels < np.subtract(self.size, margin))
        return bool(inside.all() and len(self.paper[0]) > 8)

    def balanced(self, image: np.ndarray) -> np.ndarray:
        """The picture at working size, with its paper at WHITE and no pixel at 0."""
        width, height = self.size
        image = image[: height * self._factor, : width * self._factor]
        if self._factor > 1:
            image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
        paper = image[self.paper]
        order = paper[:, 0].argsort(kind="stable")  # skin and shadows have little blue
        white = paper[order[len(order) // 2 : -len(order) // 8]].mean(axis=0) + 0.1
        return cv2.transform(image, np.column_stack([np.diag(WHITE / white), (0.6, 0.6, 0.6)]))

    def printed_background(self) -> np.ndarray:
        """The mat as it should look, and 0 for all else, which is unknown."""
        grey = np.zeros(self.size[::-1], np.uint8)
        _fill(grey, self.working, _paper(), WHITE)
        corners, shades = _printed()
        polygons = self.working.project(corners).round().astype(np.int32)
        for polygon, shade in zip(polygons, shades, strict=True):
            cv2.fillConvexPoly(grey, polygon, shade)
        for corners in self._arm():
            _fill_hull(grey, self.working, corners, 0)
        return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)

    def _zones(self) -> np.ndarray:
        layout, view = self.layout, self.coarse
        zones = np.full(view.intrinsics.size[::-1], ELSEWHERE, np.uint8)
        feet = np.array(layout.stacks)[:, :3] * (1, 1, 0)
        feet[[0, -1], 1] *= 1.3
        tops = np.add(feet, (0, 0, layout.height * layout.cube_m))
        _fill(zones, view, np.vstack([tops, feet[::-1]]), AIR)
        _fill(zones, view, paper := _paper(), PAPER)
        for x, y in mat.MARKER_CENTRES.values():
            around = mat.square(x, y, mat.MARKER_M + 2 * NEAR_MARKER_M)
            _fill(zones, view, around.clip(paper.min(axis=0), paper.max(axis=0)), BUSY)
        arm = np.zeros_like(zones)
        for corners in self._arm():
            _fill_hull(arm, view, corners, 1)
        zones[(arm > 0) & (zones == PAPER)] = BUSY
        return zones

    def _arm(self) -> list[np.ndarray]:
        """The corners of boxes around the resting hand and the base."""
        return [
            np.add(list(product(*HAND_M)), self.layout.shown[:3]),
            np.array([*product(*BASE_M)]),
        ]


@functools.cache
def _printed() -> tuple[np.ndarray, list[int]]:
    """The corners and grey levels of the markers' squares."""
    squares = [
        patch
        for marker, centre in mat.MARKER_CENTRES.items()
        for patch in mat.marker_patches(marker, *centre, mat.MARKER_M)
    ]
    corners = np.pad([corners for corners, _ in squares], ((0, 0), (0, 0), (0, 1)))
    return corners, [round(WHITE * max(grey, INK)) for _, grey in squares]


def _paper() -> np.ndarray:
    back, front, side = mat.BASE_FRONT_M + 0.02, mat.FRONT_M - 0.008, mat.HALF_WIDTH_M - 0.008
    return np.array([(back, -side), (back, side), (front, side), (front, -side)])


def _fill(mask: np.ndarray, view: CameraPose, corners: np.ndarray, value: int) -> None:
    """Paint a polygon, on the mat if it has no z. Distortion bends its sides, hence the steps."""
    corners = np.pad(corners, ((0, 0), (0, 3 - corners.shape[1])))
    sides = np.linspace(corners, np.roll(corners, -1, axis=0), 8, endpoint=False, axis=1)
    cv2.fillPoly(mask, [view.project(sides.reshape(-1, 3)).round().astype(np.int32)], value)


def _fill_hull(mask: np.ndarray, view: CameraPose, points: np.ndarray, value: int) -> None:
    cv2.fillConvexPoly(mask, cv2.convexHull(view.project(points).round().astype(np.int32)), value)
