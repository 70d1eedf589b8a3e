"""Following the camera's pose from picture to picture."""

import math

import cv2
import numpy as np

from deixis_ros.vision import mat
from deixis_ros.vision.camera_calibration import (
    MARKERS_NEEDED,
    Markers,
    fit_intrinsics,
    locate,
    search_markers,
    size_of,
)
from deixis_ros.vision.camera_pose import CameraPose
from deixis_ros.vision.settings import Intrinsics

MOVED = 0.0012  # of the picture's height
STILL_MARKERS = 2  # any movement shifts at least one of two, as they lie apart

# The middle of each marker's 6 x 6 cells, and which of them are white.
_GRID = (np.indices((6, 6)).reshape(2, -1).T - 2.5) * mat.MARKER_M / 6
_CELLS = np.array([np.c_[_GRID + centre, np.zeros(36)] for centre in mat.MARKER_CENTRES.values()])
_WHITE = np.array(
    [cv2.aruco.generateImageMarker(mat.DICTIONARY, i, 6).ravel() > 0 for i in mat.MARKER_CENTRES]
)


class MatTracker:
    """Remembers the markers, so that stacks may come to hide some and a still camera is cheap."""

    def __init__(self, intrinsics: Intrinsics | None) -> None:
        self._intrinsics = intrinsics
        self._markers: Markers = {}
        self._view: CameraPose | None = None
        self._cells = np.zeros((0, 36, 2), int)  # the pixel of each marker's cells
        self._corners: Markers = {}  # as `_sharpened` found them in the last search
        self._tried: set[int] = set()  # the markers that showed in any search from this pose

    def locate(self, image: np.ndarray) -> CameraPose | None:
        """Returns the same object until the pose changes, so that callers can cache by identity."""
        if self._is_still(image):
            return self._view
        if view := self._search(image):
            last = np.subtract(size_of(image), 1)
            self._cells = view.project(_CELLS).round().astype(int).clip(0, last)
            self._corners = {
                i: _sharpened(image, self._markers[i])
                for i in self._shown(image) & self._markers.keys()
            }
            self._tried |= self._shown(image)
        return view

    def _shown(self, image: np.ndarray) -> set[int]:
        """The markers whose cells are black and white where the last pose puts them."""
        cells = image[self._cells[..., 1], self._cells[..., 0], 1]
        plain = np.where(_WHITE, cells, 255).min(axis=1) > np.where(_WHITE, 0, cells).max(axis=1)
        return {marker for marker, shows in zip(mat.MARKER_CENTRES, plain, strict=True) if shows}

    def _is_still(self, image: np.ndarray) -> bool:
        """Whether known markers lie where they did, and no new one shows."""
        if self._view is None or self._view.intrinsics.size != size_of(image):
            return False
        shown, still = self._shown(image), 0
        for marker in sorted(shown & self._corners.keys()) if shown <= self._tried else ():
            shift = (_sharpened(image, self._markers[marker]) - self._corners[marker]).sum(axis=0)
            still += math.hypot(*shift) / 4 < MOVED * len(image)
            if still == STILL_MARKERS:
                return True
        return False

    def _search(self, image: np.ndarray) -> CameraPose | None:
        seen, size = search_markers(image), size_of(image)
        shifts = [(seen[i] - self._markers[i]).mean(axis=0) for i in seen if i in self._markers]
        if len(shifts) > 1 and np.median(np.linalg.norm(shifts, axis=1)) < MOVED * size[1]:
            seen |= self._markers
            if len(seen) == len(self._markers):
                return self._view
        if len(seen) < MARKERS_NEEDED:
            return None
        known = self._intrinsics
        intrinsics = known.resized(size) if known else fit_intrinsics([seen], size)[0]
        self._view = locate(seen, intrinsics) if intrinsics else None
        self._markers, self._tried = seen if self._view else {}, set()
        return self._view


def _sharpened(image: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The sub-pixel corners near these, from a crop of the picture."""
    window = max(2, round(len(image) / 160))
    left, top, width, height = cv2.boundingRect(corners)
    size = width + 4 * window + 4, height + 4 * window + 4
    origin = np.array([left, top], np.float32) - 2 * window - 2
    crop = cv2.getRectSubPix(image, size, (origin + np.subtract(size, 1) / 2).tolist())
    grey = cv2.GaussianBlur(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), (3, 3), 0)
    until = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05
    return cv2.cornerSubPix(grey, corners - origin, (window, window), (-1, -1), until) + origin
