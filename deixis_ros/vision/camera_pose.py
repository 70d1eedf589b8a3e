"""A calibrated camera at a known pose: from points in the mat frame to pixels, and back."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from deixis_ros.vision.settings import Intrinsics

WIDEST = 1.2  # tangent of the angle off the axis beyond which the distortion polynomial is held


class CameraPose(NamedTuple):
    """`rotation` turns the mat frame into OpenCV's camera frame; `position` is in the mat frame."""

    intrinsics: Intrinsics
    rotation: np.ndarray
    position: np.ndarray

    @classmethod
    def aimed(
        cls, intrinsics: Intrinsics, position: ArrayLike, target: ArrayLike, roll_rad: float = 0.0
    ) -> "CameraPose":
        forward = unit(np.subtract(target, position))
        level = unit(np.cross(forward, (0.0, 0.0, 1.0)))
        right = np.cos(roll_rad) * level + np.sin(roll_rad) * np.cross(forward, level)
        return cls(
            intrinsics,
            np.array([right, np.cross(forward, right), forward]),
            np.array(position, float),
        )

    def shrunk(self, factor: int) -> "CameraPose":
        """For pictures that are cropped to a multiple of `factor`, and then shrunk by it."""
        old = self.intrinsics
        new = {
            "size": tuple(side // factor for side in old.size),
            "focal_px": old.focal_px / factor,
            "centre_px": tuple((centre + 0.5) / factor - 0.5 for centre in old.centre_px),
        }
        return self._replace(intrinsics=old.model_copy(update=new))

    def packed(self) -> np.ndarray:
        """For compiled code: rotation, position, focal length, centre, distortion and its limit."""
        lens = self.intrinsics
        optics = lens.focal_px, *lens.centre_px, *lens.distortion, WIDEST**2
        return np.array([*self.rotation.ravel(), *self.position, *optics])

    def project(self, points: ArrayLike) -> np.ndarray:
        """The pixels (..., 2) of points (..., 3)."""
        seen = (np.asarray(points) - self.position) @ self.rotation.T
        flat = seen[..., :2] / np.maximum(seen[..., 2:], 0.01)
        stretch = _stretch(self.intrinsics, (flat**2).sum(axis=-1, keepdims=True))
        return flat * stretch * self.intrinsics.focal_px + self.intrinsics.centre_px

    def rays(self, pixels: ArrayLike) -> np.ndarray:
        """The directions (..., 3) in the mat frame that pixels (..., 2) look in."""
        bent = (np.asarray(pixels, float) - self.intrinsics.centre_px) / self.intrinsics.focal_px
        squares = np.linspace(0.0, WIDEST, 200) ** 2
        stretches = _stretch(self.intrinsics, squares)
        bent_squares = np.maximum.accumulate(squares * stretches**2)
        stretch = np.interp(bent[..., 0] ** 2 + bent[..., 1] ** 2, bent_squares, stretches)
        return (bent / stretch[..., None]) @ self.rotation[:2] + self.rotation[2]

    def on_plane(self, pixels: ArrayLike, z_m: float | np.ndarray = 0.0) -> np.ndarray:
        """The points (..., 3) at a height that pixels show; far away above the horizon."""
        rays = self.rays(pixels)
        return self.position + rays * (z_m - self.position[2]) / np.minimum(rays[..., 2:], -1e-3)


def unit(vectors: ArrayLike) -> np.ndarray:
    return np.asarray(vectors) / np.linalg.norm(np.asarray(vectors), axis=-1, keepdims=True)


def pixel_grid(size: tuple[int, int], shape: tuple[int, int]) -> np.ndarray:
    """Where the pixels of a picture resized to `shape` lie in the original. Both are (w, h)."""
    axes = [(np.arange(new) + 0.5) * old / new - 0.5 for old, new in zip(size, shape, strict=True)]
    return np.stack(np.meshgrid(*axes), axis=-1)


def _stretch(intrinsics: Intrinsics, squares: np.ndarray) -> np.ndarray:
    squares = np.minimum(squares, WIDEST**2)
    return 1 + squares * (intrinsics.distortion[0] + squares * intrinsics.distortion[1])
