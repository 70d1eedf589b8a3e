"""Where a level cube appears in a picture."""

from itertools import product

import cv2
import numpy as np

from deixis_ros.vision.camera_pose import CameraPose

CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


def placed(points: np.ndarray, poses: np.ndarray, cube_m: float) -> np.ndarray:
    """Points (p, 3) of a unit cube, on cubes at poses (..., 4): (..., p, 3) in the mat frame."""
    cos, sin = np.cos(poses[..., 3:]), np.sin(poses[..., 3:])
    x, y, z = points.T * cube_m
    turned = np.stack([cos * x - sin * y, sin * x + cos * y, z + 0 * cos], axis=-1)
    return turned + poses[..., None, :3]


def outline(view: CameraPose, pose: np.ndarray, cube_m: float) -> np.ndarray:
    """The polygon of pixels around one cube."""
    corners = view.project(placed(CORNERS, pose, cube_m)).astype(np.float32)
    return cv2.convexHull(corners).reshape(-1, 2)
