"""Numerical inverse kinematics with IKPy, for whole paths. Poses are 4 x 4 frames of the grasp."""

import functools
import math
from typing import Any

import numpy as np
from ikpy.chain import Chain

from deixis_ros.arm.model import OutOfReachError, Vector

# IKPy weighs a metre like a radian. An arm of five joints cannot quite face every way, and must
# then give up orientation, not position.
POSITION_WEIGHT = 40.0
TOLERANCE_M = 5e-4
SOLVED_RAD, INTERPOLATED_RAD = 0.08, 0.01


class _WeightedChain(Chain):
    def __init__(self, chain: Chain, offset_m: Vector) -> None:
        super().__init__(chain.links, chain.active_links_mask)
        self.to_grasp = np.eye(4)
        self.to_grasp[:, 3] = POSITION_WEIGHT * np.append(offset_m, 1.0)

    def forward_kinematics(self, joints: Any, *options: Any, **named: Any) -> Vector:
        return super().forward_kinematics(joints, *options, **named) @ self.to_grasp


class Solver:
    def __init__(self, chain: Chain, offset_m: Vector, home_rad: Vector) -> None:
        self._chain, self._home_rad = _WeightedChain(chain, offset_m), home_rad
        self._harmonics, to_tool = _harmonics(chain)
        self._to_grasp = to_tool @ self._chain.to_grasp / (1, 1, 1, POSITION_WEIGHT)
        self._from_home = functools.lru_cache(maxsize=256)(self._solve_from_home)

    def frames(self, rows_rad: Vector) -> Vector:
        """Forward kinematics of many rows at once, which IKPy lacks."""
        weights = np.stack([np.ones_like(rows_rad), np.cos(rows_rad), np.sin(rows_rad)], axis=-1)
        links = np.einsum("rjw,jwab->jrab", weights, self._harmonics)
        return functools.reduce(np.matmul, links) @ self._to_grasp

    def along(self, targets: Vector) -> Vector:
        """A solution takes milliseconds, so a path is solved only where interpolating strays.

        Its ends are solved from the home pose, so that a redundant arm's elbow never drifts.
        """
        joints = np.empty((len(targets), len(self._home_rad)))
        for end in (0, -1):
            joints[end] = self._from_home(tuple(targets[end].round(6).flat))
        steps = np.linalg.norm(np.diff(targets, axis=0) * (0.1, 0.1, 0.1, 1), axis=(1, 2))
        way, spans = np.cumsum([0.0, *(steps + 1e-9)]), [(0, len(targets) - 1)]
        while spans:
            first, last = spans.pop()
            if last - first < 2:
                continue
            inner, whole = slice(first + 1, last), slice(first, last + 1)
            shares = (way[inner, None] - way[first]) / (way[last] - way[first])
            joints[inner] = joints[first] + shares * (joints[last] - joints[first])
            errors_m, errors_rad = _errors(self.frames(joints[whole]), targets[whole])
            avoidable_rad = errors_rad - errors_rad[[0, -1]].max()
            strays = np.maximum(errors_m / TOLERANCE_M, avoidable_rad / INTERPOLATED_RAD)[1:-1]
            if strays.max() > 1:
                worst = first + 1 + int(strays.argmax())
                joints[worst] = self._solve(targets[worst], joints[worst])
                spans += [(first, worst), (worst, last)]
        return joints

    def _solve_from_home(self, target: tuple[float, ...]) -> Vector:
        return self._solve(np.reshape(target, (4, 4)), self._home_rad)

    def _solve(self, target: Vector, seed_rad: Vector) -> Vector:
        solved = self._chain.inverse_kinematics_frame(
            target * (1, 1, 1, POSITION_WEIGHT),
            self._full(seed_rad),
            orientation_mode="all",
            tol=1e-4,
        )
        joints = self._chain.active_from_full(solved)
        error_m, error_rad = _errors(self.frames(joints[None])[0], target)
        if error_m > TOLERANCE_M or error_rad > SOLVED_RAD:
            x, y, z = 1000 * target[:3, 3]
            raise OutOfReachError(f"({x:.0f}, {y:.0f}, {z:.0f}) mm is out of the arm's reach")
        return joints

    def _full(self, joints_rad: Vector) -> Vector:
        return self._chain.active_to_full(joints_rad, np.zeros(len(self._chain.links)))


def _harmonics(chain: Chain) -> tuple[Vector, Vector]:
    """Each joint's transform as `a + b cos + c sin` of its angle, and the fixed one at the end."""
    harmonics, fixed = [], np.eye(4)
    for link, moves in zip(chain.links, chain.active_links_mask, strict=True):
        at = [fixed @ link.get_link_frame_matrix(angle) for angle in (0, math.pi / 2, math.pi)]
        if moves:
            mean = (at[0] + at[2]) / 2
            harmonics.append([mean, at[0] - mean, at[1] - mean])
        fixed = np.eye(4) if moves else at[0]
    return np.array(harmonics), fixed


def _errors(frames: Vector, targets: Vector) -> tuple[Vector, Vector]:
    """In metres and in radians."""
    difference = (frames - targets)[..., :3, :]
    turned = np.linalg.norm(difference[..., :3], axis=(-2, -1)) / math.sqrt(2)
    return np.linalg.norm(difference[..., 3], axis=-1), turned
