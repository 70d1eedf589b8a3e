"""Measuring where cubes lie, by fitting their edges to the picture at full resolution."""

from itertools import product

import cv2
import numpy as np

from deixis_ros.vision.camera_pose import CameraPose, unit
from deixis_ros.world.layout import Pose

CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
# A cube's edges: the midpoint, whose two non-zero coordinates name its faces, and the direction.
MIDPOINTS = np.array([p for p in product((-0.5, 0, 0.5), repeat=3) if np.count_nonzero(p) == 2])
DIRECTIONS = (MIDPOINTS == 0).astype(float)
ALONG = np.array([(-0.36, -0.24, -0.12), (0.12, 0.24, 0.36)])  # two halves, to feel a turn
SAMPLES = 41  # across an edge
# Each pass tries a grid of this reach (in cube widths, and radians) and this many steps.
PASSES = ((0.3, 0.35, 9), (0.09, 0.12, 7), (0.03, 0.04, 5))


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


def fill(mask: np.ndarray, view: CameraPose, pose: Pose, cube_m: float, value: int) -> None:
    """Paint a cube's outline into a mask."""
    polygon = outline(view, np.array(pose), cube_m)
    cv2.fillConvexPoly(mask, polygon.round().astype(np.int32), value)


def measure(
    image: np.ndarray, view: CameraPose, rough: np.ndarray, present: np.ndarray, cube_m: float
) -> tuple[tuple[Pose, ...], ...]:
    """The poses of the cubes `present` in columns, from rough ones (columns, levels, 4).

    Only a column's bottom and top cubes are sure to show a level edge, which gives their distance.
    The cubes between them are put in line.
    """
    covered = np.pad(present[:, 1:], ((0, 0), (0, 1)))
    ends = present & ~(covered & (np.arange(present.shape[1]) > 0))
    fitted = rough.copy()
    if present.any():
        fitted[ends] = _refine(image, view, rough[ends], covered[ends], cube_m)
    return tuple(
        tuple(Pose(*pose) for pose in np.linspace(column[0], column[height - 1], height).tolist())
        for column, height in zip(fitted, present.sum(axis=1), strict=True)
    )


def _refine(
    image: np.ndarray, view: CameraPose, poses: np.ndarray, covered: np.ndarray, cube_m: float
) -> np.ndarray:
    """Better x, y and yaw for level cubes (n, 4). Another cube lies on those that are `covered`."""
    for reach, turn_rad, steps in PASSES:
        strength, rates = _edge_profiles(image, view, poses, cube_m, reach + 0.1)
        strength *= _weights(view, poses, covered, cube_m)[..., None]
        grid = np.stack(np.meshgrid(*[np.linspace(-1, 1, steps)] * 3), axis=-1).reshape(-1, 3)
        moves = grid * (reach * cube_m, reach * cube_m, turn_rad)
        places = (rates @ moves.T + SAMPLES / 2).astype(np.intp).clip(0, SAMPLES - 1)
        scores = np.take_along_axis(strength, places, axis=2).sum(axis=1)
        scores *= 1 - 0.1 * reach * (grid**2).sum(axis=1)  # of equal fits, the nearest
        poses = poses + np.insert(moves[scores.argmax(axis=1)], 2, 0.0, axis=1)
    return poses


def _edge_profiles(
    image: np.ndarray, view: CameraPose, poses: np.ndarray, cube_m: float, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """The contrast (n, 24, SAMPLES) across each half edge, and its shift per x, y and yaw."""
    points = MIDPOINTS[:, None, None] + ALONG[..., None] * DIRECTIONS[:, None, None]
    nudges = 1e-4 * np.eye(4)[[2, 0, 1, 3], None] * [[[0]], [[1]], [[1]], [[1]]]
    pixels = view.project(placed(points.reshape(-1, 3), poses + nudges, cube_m))
    pixels = pixels.reshape(4, len(poses), -1, 3, 2)
    normals = unit(pixels[0, :, :, 2] - pixels[0, :, :, 0])[..., ::-1] * (1, -1)
    cube_px = (
        view.intrinsics.focal_px * cube_m / np.linalg.norm(poses[:, :3] - view.position, axis=1)
    )
    spacing = (2 * reach * cube_px / (SAMPLES - 1))[:, None, None]
    rates = ((pixels[1:, :, :, 1] - pixels[0, :, :, 1]) * normals).sum(axis=-1) / 1e-4

    gap = max(1, round(0.04 * (SAMPLES - 1) / (2 * reach)))  # a millimetre to either side
    offsets = np.arange(-(SAMPLES // 2) - gap, SAMPLES // 2 + gap + 1)[:, None]
    lines = pixels[0, ..., None, :] + (normals * spacing)[:, :, None, None] * offsets
    where = lines.reshape(-1, len(offsets), 2).astype(np.float32)
    colours = cv2.remap(image, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    colours = colours.reshape(len(poses), -1, 3, len(offsets), 3).sum(axis=2, dtype=np.float32)
    steps = colours[:, :, 2 * gap :] - colours[:, :, : -2 * gap]
    strength = np.einsum("...c,...c", steps, steps) ** 0.35  # faint edges count too
    return strength, np.moveaxis(rates, 0, -1) / spacing


def _weights(view: CameraPose, poses: np.ndarray, covered: np.ndarray, cube_m: float) -> np.ndarray:
    """1 for half edges in view, 0 for hidden ones and for those too near another to tell apart."""
    faces = np.vstack([np.eye(3), -np.eye(3)])
    centres = placed(faces / 2, poses, cube_m)
    facing = (unit(centres - poses[:, None, :3]) * unit(view.position - centres)).sum(axis=-1)
    facing[covered, 2] = -1.0
    pairs = facing[:, np.nonzero(MIDPOINTS @ faces.T > 0)[1].reshape(-1, 2)]
    inner_sliver = (pairs.min(axis=2) > 0) & (pairs.min(axis=2) < 0.2)
    return np.repeat((pairs.max(axis=2) > 0) & ~inner_sliver, 2, axis=1)
