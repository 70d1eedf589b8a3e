"""A Kalman filter for the aim, fed by contact and by where the camera sees the hand's cube.

Its state is the coefficients of `arm.aim`, the camera's error of scale, a put's outward bias, and
the held cube's offset from the grasp point. A camera is its position, or None if that is unknown.
"""

import hashlib
import math
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import FiniteFloat

from deixis_ros.arm.aim import CAUSES, MAT_SCALE, deviations, error_basis
from deixis_ros.arm.model import Vector
from deixis_ros.arm.primitives import UPRIGHT_RAD
from deixis_ros.arm.settings import ArmSettings
from deixis_ros.errors import InputError
from deixis_ros.files import Settings, read_settings, write_yaml
from deixis_ros.world.layout import Layout, Pose

# The state's last entries. The jaws centre a cube between them, so its offset has two parts.
CAMERA_SCALE, LANDING, OFFSET = -4, -3, slice(-2, None)

# Standard deviations.
CAMERA_SCALE_PRIOR = 0.007  # errors of the focal length and of the cubes' size
LANDING_PRIOR_M = 0.002  # how far outward of the hand's goal a cube comes to rest
SIGHT_M, TOUCH_M, CONTACT_M = 0.0014, 0.0008, 0.0015  # each includes the play in the joints
GRASP_M = np.array([0.0012, 0.0007])  # outward and upward
UNKNOWN_OFFSET_M = 0.006
UPRIGHT_M = 0.003  # of a stack that a person built
DRIFT_RAD = 0.0004  # of a joint's zero, in one move

# A jaw that swings bears on the heel of its pad, so it holds a cube best a little further out.
HEEL_M = 0.0015
SECURE_M, SLIP = 0.0035, 0.8  # a cube held further from there pivots, by this share of the excess
SLIP_ASIDE = 0.3  # the share of that which may be along the jaws' own line
TIPS = 0.7  # the share of the jaws' lean that a cube takes on, give or take as much
SURPRISE = 3.4  # deviations between a measurement and its prediction


class StoredAim(Settings):
    version: Literal[1] = 1
    calibration: str  # a digest of the settings that it corrects
    mean: list[FiniteFloat]
    covariance: list[list[FiniteFloat]]


def aim_path(rig_path: Path) -> Path:
    """Where the aim of a rig file is stored."""
    return rig_path.with_suffix(".aim.yaml")


class AimFilter:
    """Each update returns False, and keeps the state, if its measurement is a surprise."""

    def __init__(self, settings: ArmSettings, layout: Layout) -> None:
        self.model, self._base_m, self._cube_m = settings.model, settings.base_m, layout.cube_m
        calibration = settings.model_dump_json(exclude={"port", "speed", "slow_moves"})
        self._calibration = hashlib.sha256(calibration.encode()).hexdigest()[:16]
        prior, change = deviations(self.model, settings.is_stiff)
        self._grip_turn_rad = settings.grip_turn_rad
        self.heel_m = HEEL_M * abs(self.model.fixed_pad)
        self.log_likelihood = 0.0  # of the measurements so far, less a constant
        self.covariance = (
            np.diag([*prior, CAMERA_SCALE_PRIOR, LANDING_PRIOR_M, *[UNKNOWN_OFFSET_M] * 2]) ** 2
        )
        self.mean = np.zeros(len(self.covariance))
        self._change = np.diag([*change, 0.0, 0.0, *[UNKNOWN_OFFSET_M] * 2]) ** 2
        self._most = np.maximum(np.diag(self.covariance), np.diag(self._change))
        self._scale = np.zeros_like(self.mean)  # picks out how much too tall the camera sees things
        self._scale[[MAT_SCALE, CAMERA_SCALE]] = 1.0

    @property
    def coefficients(self) -> tuple[float, ...]:
        return tuple(self.mean[:CAMERA_SCALE].tolist())

    @property
    def _slip_m(self) -> float:
        """How far the held cube may have pivoted in the jaws."""
        variance = self.covariance[OFFSET, OFFSET][0, 0]
        off_m = math.sqrt((self.mean[OFFSET][0] + self.heel_m) ** 2 + variance)
        return SLIP * max(off_m - SECURE_M, 0.0)

    def load(self, path: Path) -> bool:
        """Go on from a stored aim, in doubt. One that is damaged or outdated is learned anew."""
        with suppress(InputError, ValueError):
            stored = read_settings(path, StoredAim)
            mean, covariance = np.array(stored.mean), np.array(stored.covariance)
            np.linalg.cholesky(covariance + 1e-12 * np.eye(len(self.mean)))
            if stored.calibration == self._calibration and mean.shape == self.mean.shape:
                self.mean, self.covariance = mean, covariance
                self.released()
                self.doubt()
                return True
        return False

    def save(self, path: Path) -> None:
        numbers = {"mean": self.mean.tolist(), "covariance": self.covariance.tolist()}
        write_yaml(path, {"version": 1, "calibration": self._calibration, **numbers})

    def doubt(self) -> None:
        """Allow for a knock to the base, a slipped horn, or a cube that has slid in the jaws."""
        known = np.diag(self.covariance) < self._most  # so that doubt is bounded
        self.covariance = self.covariance + self._change * known

    def grasped(
        self, joints_rad: Vector, cube: Pose, camera: Vector | None, turn_rad: float
    ) -> None:
        """The jaws have closed on a cube that was measured there."""
        point, rates = self._hand(joints_rad)
        cube_rates = np.outer(self._lean(cube, camera), self._scale)
        axes = _offset_axes(math.atan2(cube.y, cube.x) + self._grip_turn_rad + turn_rad).T
        self._set_offset(axes @ (cube[:3] - point), axes @ (cube_rates - rates), GRASP_M)

    def released(self) -> None:
        self._set_offset(np.zeros(2), np.zeros((2, len(self.mean))), np.full(2, UNKNOWN_OFFSET_M))
        zeros = np.arange(len(CAUSES), len(self.mean) + CAMERA_SCALE)
        self.covariance[zeros, zeros] += DRIFT_RAD**2

    def found_by_search(self) -> bool:
        """A grasp that worked further in or out, after others missed, is near the middle."""
        outward = np.eye(len(self.mean))[OFFSET][:1]
        return self._update(np.array([-self.heel_m]), outward, UNKNOWN_OFFSET_M)

    def touched(self, joints_rad: Vector, height_m: float, holding: bool) -> bool:
        """Contact has put the held cube's centre, or else the grasp point, at this height."""
        point, rates = self._cube(joints_rad) if holding else self._hand(joints_rad)
        noises = (CONTACT_M, self._slip_m**2) if holding else (TOUCH_M, 0.0)
        return self._update(height_m - point[2:], rates[2:], *noises)

    def seen_held(self, joints_rad: Vector, cube: Pose, camera: Vector | None) -> bool:
        """The cube is shown at these joints."""
        return self._seen(*self._cube(joints_rad, 0.0), cube, camera, SIGHT_M)

    def seen_resting(
        self, joints_rad: Vector, cube: Pose, camera: Vector | None, turn_rad: float
    ) -> bool:
        """The cube rests on its level, and was let go at these joints."""
        point, rates = self._cube(joints_rad, self._grip_turn_rad + turn_rad)
        point[2], rates[2] = cube.z, 0.0
        rates[:, LANDING] = rates[:, OFFSET][:, 0] * math.cos(turn_rad)
        # Jaws that close along the reach lean with the hand, so their cube tips outward.
        lean = math.cos(max(UPRIGHT_RAD[0], self.model.pitch_rad)) * math.sin(turn_rad) ** 2
        tip_m = TIPS * lean * self._cube_m / 2
        point[:2] *= 1 + tip_m / math.hypot(*point[:2])
        return self._seen(point, rates, cube, camera, math.hypot(SIGHT_M, tip_m))

    def seen_upright(self, bottom: Pose, top: Pose, camera: Vector | None) -> bool:
        """A stack that seems to lean along the line of sight tells of the camera's scale."""
        lean = (self._lean(top, camera) - self._lean(bottom, camera))[:2]
        return self._update(
            np.subtract(bottom[:2], top[:2]), np.outer(lean, self._scale), UPRIGHT_M
        )

    def corrected(self, cube: Pose, camera: Vector | None) -> Pose:
        """A resting cube's measured pose, without the camera's error of scale."""
        x, y, _ = (cube[:3] + self._lean(cube, camera) * (self._scale @ self.mean)).tolist()
        return cube._replace(x=x, y=y)

    def grasp_point_for(self, cube: Pose) -> Pose:
        """Where the hand must go for its cube to be there."""
        offset = _offset_axes(math.atan2(cube.y, cube.x) + self._grip_turn_rad) @ (
            self.mean[OFFSET] + (self.mean[LANDING], 0)
        )
        x, y, z = (cube[:3] - offset).tolist()
        return Pose(x, y, z, cube.yaw)

    def deviations_m(self, place: Pose, holding: bool) -> Vector:
        """How unsure the place of the hand, or of its cube, is there: outward, leftward, upward."""
        jaw_rad = self.model.jaw_angle(self._cube_m)
        joints = self.model.inverse_kinematics(place[:3] - self._base_m, self._cube_m, jaw_rad)
        _, rates = self._cube(joints) if holding else self._hand(joints)
        outward, upward = _offset_axes(math.atan2(place.y, place.x)).T
        rates = np.array([outward, np.cross(upward, outward), upward]) @ rates
        slip_m = np.array([self._slip_m * holding, 0.0, 0.0])
        return np.sqrt(np.diag(rates @ self.covariance @ rates.T) + slip_m**2)

    def _seen(
        self, point: Vector, rates: Vector, cube: Pose, camera: Vector | None, noise_m: float
    ) -> bool:
        rates[2] += point[2] * self._scale * (camera is not None)
        # One camera measures only across its line of sight.
        across = np.eye(3) if camera is None else np.linalg.svd([cube[:3] - camera])[2][1:]
        slip = across @ rates[:, OFFSET] * self._slip_m
        slip_m2 = slip @ slip.T + (SLIP_ASIDE * self._slip_m) ** 2 * np.eye(len(across))
        return self._update(across @ (cube[:3] - point), across @ rates, noise_m, slip_m2)

    def _hand(self, joints_rad: Vector) -> tuple[Vector, Vector]:
        """The grasp point is `point + rates @ state`."""
        rates = np.zeros((3, len(self.mean)))
        rates[:, :CAMERA_SCALE] = error_basis(self.model, joints_rad, self._cube_m)
        return self.model.forward_kinematics(joints_rad, self._cube_m) + self._base_m, rates

    def _cube(self, joints_rad: Vector, turn_rad: float | None = None) -> tuple[Vector, Vector]:
        point, rates = self._hand(joints_rad)
        turn_rad = self._grip_turn_rad if turn_rad is None else turn_rad
        rates[:, OFFSET] = _offset_axes(math.atan2(point[1], point[0]) + turn_rad)
        return point, rates

    def _lean(self, cube: Pose, camera: Vector | None) -> Vector:
        """How far a resting cube is from its measured place, for a unit error of scale."""
        if camera is None:
            return np.zeros(3)
        return (camera - cube[:3]) * (1, 1, 0) * cube.z / max(camera[2] - cube.z, self._cube_m)

    def _set_offset(self, offset_m: Vector, rates: Vector, noise_m: Vector) -> None:
        transition = np.eye(len(self.mean))
        transition[OFFSET] = rates
        self.mean = transition @ self.mean
        self.mean[OFFSET] += offset_m
        self.covariance = transition @ self.covariance @ transition.T
        self.covariance[OFFSET, OFFSET] += np.diag(noise_m**2)

    def _update(
        self, measured: Vector, rates: Vector, noise_m: float, slip_m2: Vector | float = 0.0
    ) -> bool:
        innovation = measured - rates @ self.mean
        firm = rates @ self.covariance @ rates.T + noise_m**2 * np.eye(len(measured))
        spread = firm + slip_m2
        # A cube that may have slipped often has not.
        self.log_likelihood += np.logaddexp(
            _log_density(innovation, firm), _log_density(innovation, spread)
        )
        if not innovation @ np.linalg.solve(spread, innovation) < SURPRISE**2:
            return False
        gain = np.linalg.solve(spread, rates @ self.covariance).T
        self.mean = self.mean + gain @ innovation
        self.covariance = self.covariance - gain @ spread @ gain.T
        return True


def _log_density(innovation: Vector, spread: Vector) -> float:
    """Of a Gaussian, less a constant, with a floor for outliers."""
    squared = min(SURPRISE**2, innovation @ np.linalg.solve(spread, innovation))
    return -float(squared + np.linalg.slogdet(spread)[1]) / 2


def _offset_axes(bearing_rad: float) -> Vector:
    """Outward and upward, as columns."""
    return np.array([(math.cos(bearing_rad), 0.0), (math.sin(bearing_rad), 0.0), (0.0, 1.0)])
