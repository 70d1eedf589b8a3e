"""How nearly a convex outline is that of a cube, seen from any side at any size.

Outlines are compared by their support: how far they reach in each direction. Support is linear in
position and size, so one matrix product tries every view of a cube at once.
"""

import functools
from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from deixis_ros.vision.camera_pose import unit
from deixis_ros.vision.poses import CORNERS

ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
DIRECTIONS = np.array([np.cos(ANGLES), np.sin(ANGLES)])
ROUNDINGS = (0.0, 0.12, 0.25)  # the radius of worn or moulded corners, in widths of the flat part


def misfits(outline: np.ndarray) -> tuple[float, float]:
    """The RMS distance from the nearest cube and the nearest ellipse, as shares of the radius."""
    support = _normalised((outline @ DIRECTIONS).max(axis=0))
    waves = np.fft.rfft(support**2)
    waves[1], waves[3:] = 0, 0  # an ellipse's squared support is a constant and one wave
    ellipse = np.sqrt(np.fft.irfft(waves).clip(0))
    to_cube = np.sqrt(max(1 - (_cubes() @ support).max() ** 2, 0))
    return float(to_cube), float(np.linalg.norm(support - ellipse))


@functools.cache
def _cubes() -> np.ndarray:
    views = list(product(range(0, 46, 9), range(-45, 46, 9), range(0, 180, 5)))
    axes = Rotation.from_euler("yxz", views, degrees=True).as_matrix()[:, :2]
    supports = (CORNERS @ axes.transpose(0, 2, 1) @ DIRECTIONS).max(axis=1)
    supports = np.vstack([supports, *_without_lid()])
    supports = np.vstack([supports + rounding for rounding in ROUNDINGS])
    return _normalised(supports)


def _without_lid() -> Iterator[np.ndarray]:
    """An upright cube with a label or another cube on top shows only its near sides."""
    for *view, lean in product(range(-45, 46, 9), range(15, 56, 10), (-8, 0, 8), (-0.2, 0, 0.2)):
        turn = Rotation.from_euler("yxz", view, degrees=True).as_matrix()
        near = [axis for axis in (0, 2) if abs(turn[2, axis]) > 0.1]
        on_a_near_side = (CORNERS[:, near] * turn[2, near] < 0).any(axis=1)
        seen = CORNERS[on_a_near_side] @ turn.T
        seen[:, 0] += lean * CORNERS[on_a_near_side, 1]  # as it does at the side of a wide picture
        yield (seen[:, :2] @ DIRECTIONS).max(axis=0)


def _normalised(supports: np.ndarray) -> np.ndarray:
    """Moved to the origin, and scaled to length 1."""
    return unit(supports - supports @ DIRECTIONS.T @ DIRECTIONS * 2 / len(ANGLES))
