"""Hand-eye calibration: the joints' zeros, the base's place and the lens, in one bundle adjustment.

The observations are the mat's markers and a tag on the hand, seen in many poses by a fixed camera.
Where the tag sits on the hand is fitted too, so the roll's zero must come from elsewhere.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from deixis_ros.arm.model import Vector
from deixis_ros.arm.settings import MAX_BASE_MM, ArmSettings, Encoders
from deixis_ros.arm.so101.kinematics import JOINTS, ROLL, SHOULDER, forward_kinematics
from deixis_ros.errors import DeixisError
from deixis_ros.vision import hand_tag, mat
from deixis_ros.vision.camera_calibration import Markers
from deixis_ros.vision.camera_pose import CameraPose
from deixis_ros.vision.settings import Intrinsics
from deixis_ros.world.layout import Layout

# Standard deviations, for a picture 480 pixels high. Play in the joints moves the tag as a whole.
CORNER_PX, TAG_CENTRE_PX = 0.3, 0.8
PINCH_M = 0.003
MAX_TAG_ERROR_PX = 4.0
MAX_ZERO_DEG = (60, 20, 20, 25)  # a pan swept short on one side is far off, and harmless


class MisfitError(DeixisError):
    """No arm of the expected shape explains what was measured."""


class Sighting(NamedTuple):
    """One picture of the arm standing still."""

    ticks: Vector
    tag_px: Vector  # its four corners
    markers: Markers


class Pinch(NamedTuple):
    """The limp hand closed on a cube whose place is known."""

    ticks: Vector
    centre_m: Vector


class HandEye(NamedTuple):
    arm: ArmSettings
    lens: Intrinsics
    tag_error_px: float  # root mean square
    pinch_error_m: float


class _Unknowns(NamedTuple):
    """Lengths are true metres, and pixels are shares of the picture's height."""

    zeros_rad: Vector
    flex_rad: Vector  # of the upper arm and the forearm, under their usual load
    play_rad: Vector  # by which the pan trails its encoder; gravity preloads the other joints
    base_m: Vector
    tilt_rad: Vector
    print_scales: Vector  # of the mat and the tag
    tag_m: Vector  # from the grasp point, in the hand's frame
    tag_turn: Vector
    camera_m: Vector
    camera_turn: Vector
    lens: Vector  # focal length, centre from the picture's middle, k1, k2


PRIOR_SDS = _Unknowns(
    zeros_rad=np.radians([20, 5, 5, 8]),
    flex_rad=np.radians([0.7, 0.7]),
    play_rad=np.radians([0.5]),
    base_m=np.array([0.012, 0.012, 0.0015]),
    tilt_rad=np.radians([1.0, 1.0]),
    print_scales=np.array([0.02, 0.02]),
    tag_m=np.full(3, 0.035),
    tag_turn=np.ones(3),
    camera_m=np.ones(3),
    camera_turn=np.ones(3),
    lens=np.array([0.5, 0.025, 0.025, 0.3, 0.1]),
)
_SPLITS = np.cumsum([len(sds) for sds in PRIOR_SDS])[:-1]


def locate_tag(tag_px: Vector, view: CameraPose) -> tuple[Vector, Rotation]:
    """The tag's centre and orientation in the mat frame, from one picture."""
    rays = view.rays(tag_px) @ view.rotation.T
    _, turn, shift = cv2.solvePnP(
        hand_tag.CORNERS_M, rays[:, :2] / rays[:, 2:], np.eye(3), None, flags=cv2.SOLVEPNP_SQPNP
    )
    to_mat = Rotation.from_matrix(view.rotation.T)
    return view.position + to_mat.apply(shift.ravel()), to_mat * Rotation.from_rotvec(turn.ravel())


def calibrate_hand_eye(
    arm: ArmSettings, layout: Layout, view: CameraPose, sightings: Sequence[Sighting], pinch: Pinch
) -> HandEye:
    """`arm` has the right signs and the hand's trims, and `view` is a first guess at the camera."""
    arm = _with_trims(arm, np.zeros(ROLL), np.zeros(3))
    encoders, cube_m, size = Encoders(arm), layout.cube_m, view.intrinsics.size
    angles = encoders.radians(np.array([sighting.ticks for sighting in sightings]))
    tags_px = np.array([sighting.tag_px for sighting in sightings])
    mat_m, mat_px = _mat_corners(sightings)
    trailing = np.outer(_last_directions(angles[:, 0]), np.eye(len(JOINTS))[0])
    per_px = 480 / size[1]
    priors = np.concatenate(_first_guess(view, angles[0], tags_px[0]))
    sds = np.concatenate(PRIOR_SDS)

    def errors(u: _Unknowns) -> tuple[Vector, Vector, Vector]:
        camera = _camera(u, size)
        points, turns = _hand_poses(u, angles - u.play_rad * trailing, cube_m)
        on_hand = Rotation.from_rotvec(u.tag_turn).apply(hand_tag.CORNERS_M * u.print_scales[1])
        corners = points[:, None] + (on_hand + u.tag_m) @ turns.transpose(0, 2, 1)
        unloaded = u._replace(flex_rad=np.zeros(2))  # a person carries the arm's weight
        pinched = _hand_poses(unloaded, encoders.radians(pinch.ticks)[None], cube_m)[0][0]
        return (
            (camera.project(corners) - tags_px) * per_px,
            (camera.project(mat_m * u.print_scales[0]) - mat_px) * per_px,
            pinched - pinch.centre_m * _mat_to_true(u),
        )

    def residuals(values: Vector) -> Vector:
        tags, markers, pinched = errors(_Unknowns(*np.split(values, _SPLITS)))
        centres = tags.mean(axis=1, keepdims=True)
        parts = (centres / TAG_CENTRE_PX, (tags - centres) / CORNER_PX, markers / CORNER_PX)
        return np.concatenate([*map(np.ravel, parts), pinched / PINCH_M, (values - priors) / sds])

    start = least_squares(residuals, priors, x_scale=sds, method="lm").x
    best = least_squares(residuals, start, x_scale="jac", loss="soft_l1", f_scale=2.0).x
    fitted = _Unknowns(*np.split(best, _SPLITS))
    tags, _, pinched = errors(fitted)
    tag_error_px = math.sqrt((tags**2).sum(axis=-1).mean())
    _check(fitted, tag_error_px)
    return HandEye(
        _with_trims(arm, *_nearest_rigid_arm(fitted, arm, layout)),
        _rounded(_camera(fitted, size).intrinsics),
        tag_error_px / per_px,
        float(np.linalg.norm(pinched)),
    )


def _first_guess(view: CameraPose, joints_rad: Vector, tag_px: Vector) -> _Unknowns:
    lens, zeros = view.intrinsics, _Unknowns(*map(np.zeros_like, PRIOR_SDS))
    hand = Rotation.from_matrix(_hand_poses(zeros, joints_rad[None], 0.0)[1][0])
    return zeros._replace(
        flex_rad=np.radians([0.4, 0.4]),
        print_scales=np.full(2, 0.99),
        tag_m=np.array([-0.07, 0.0, 0.0]),
        tag_turn=(hand.inv() * locate_tag(tag_px, view)[1]).as_rotvec(),
        camera_m=view.position,
        camera_turn=Rotation.from_matrix(view.rotation).as_rotvec(),
        lens=np.array([lens.focal_px / lens.size[1], 0.0, 0.0, lens.distortion[0], 0.0]),
    )


def _hand_poses(u: _Unknowns, measured_rad: Vector, cube_m: float) -> tuple[Vector, Vector]:
    """Grasp points (n, 3) and rotations (n, 3, 3) of the hand, whose x runs along the fingers."""
    joints = measured_rad.copy()
    joints[:, :ROLL] += u.zeros_rad
    reach_m = np.hypot(*forward_kinematics(joints, cube_m).T[:2]) - SHOULDER.real
    levers = np.stack([reach_m / 0.2, np.cos(joints[:, 1] + joints[:, 2])], axis=-1)
    joints[:, 1:3] += u.flex_rad * levers
    euler = np.stack([-joints[:, 0], joints[:, 1:ROLL].sum(axis=1), -joints[:, ROLL]], axis=-1)
    tilt = Rotation.from_rotvec([*u.tilt_rad, 0.0]).as_matrix()
    points = u.base_m + forward_kinematics(joints, cube_m) @ tilt.T
    return points, tilt @ Rotation.from_euler("ZYX", euler).as_matrix()


def _last_directions(angles_rad: Vector) -> Vector:
    """The way that a joint last turned before each reading: 1, -1, or at first 0."""
    steps = np.diff(angles_rad, prepend=angles_rad[0])
    turned = np.abs(steps) > math.radians(1)
    return np.sign(steps)[np.maximum.accumulate(np.arange(len(steps)) * turned)]


def _camera(u: _Unknowns, size: tuple[int, int]) -> CameraPose:
    lens = Intrinsics.model_construct(
        size=size,
        focal_px=u.lens[0] * size[1],
        centre_px=(np.array(size) - 1) / 2 + u.lens[1:3] * size[1],
        distortion=u.lens[3:],
    )
    return CameraPose(lens, Rotation.from_rotvec(u.camera_turn).as_matrix(), u.camera_m)


def _rounded(lens: Intrinsics) -> Intrinsics:
    return Intrinsics(
        size=lens.size,
        focal_px=round(float(lens.focal_px), 2),
        centre_px=np.round(lens.centre_px, 2).tolist(),
        distortion=np.round(lens.distortion, 4).tolist(),
    )


def _mat_corners(sightings: Sequence[Sighting]) -> tuple[Vector, Vector]:
    """Points and pixels. The median ignores the pictures in which the arm half hides a marker."""
    ids = sorted({marker for sighting in sightings for marker in sighting.markers})
    pixels = [np.median([s.markers[i] for s in sightings if i in s.markers], axis=0) for i in ids]
    return np.vstack([mat.marker_corners(marker) for marker in ids]), np.vstack(pixels)


def _mat_to_true(u: _Unknowns) -> Vector:
    return np.array([u.print_scales[0], u.print_scales[0], 1.0])


def _nearest_rigid_arm(u: _Unknowns, arm: ArmSettings, layout: Layout) -> tuple[Vector, Vector]:
    """The trims and base that best stand in for flex, tilt and print scale, over all cells."""
    cells = [layout.cell(s, n)[:3] for s in range(layout.slots) for n in range(layout.height)]
    joints = arm.model.inverse_kinematics(np.array(cells), layout.cube_m, 0.0)
    joints[:, :ROLL] -= u.zeros_rad
    reached = _hand_poses(u, joints, layout.cube_m)[0] / _mat_to_true(u)

    def residuals(values: Vector) -> Vector:
        trims, base_m = np.split(values, [ROLL])
        points = forward_kinematics(joints + np.pad(trims, (0, 2)), layout.cube_m) + base_m
        return np.append((points - reached) / 0.002, (trims - u.zeros_rad) / math.radians(1))

    trims, base_m = np.split(least_squares(residuals, np.append(u.zeros_rad, u.base_m)).x, [ROLL])
    if np.abs(base_m).max() > MAX_BASE_MM / 1000:
        raise MisfitError("the base seems to stand far from its outline on the mat; move it there")
    return trims, base_m


def _with_trims(arm: ArmSettings, trims_rad: Vector, base_m: Vector) -> ArmSettings:
    for name, trim_deg in zip(JOINTS, np.degrees(trims_rad).round(2).tolist(), strict=False):
        arm = arm.with_joint(name, trim_deg=trim_deg)
    return arm.model_copy(update={"base_mm": tuple((1000 * base_m).round(1).tolist())})


def _check(u: _Unknowns, tag_error_px: float) -> None:
    if tag_error_px > MAX_TAG_ERROR_PX:
        raise MisfitError(
            f"the tag is {tag_error_px:.0f} pixels from where any SO-101 would put it. Check that "
            "the tag is taped flat, that the camera and the base are fixed, and the servo horns"
        )
    for name, zero_deg, limit in zip(JOINTS, np.degrees(u.zeros_rad), MAX_ZERO_DEG, strict=False):
        if abs(zero_deg) > limit:
            raise MisfitError(
                f"{name} is {abs(zero_deg):.0f} degrees off the middle of its range, so it was "
                "swept short or its horn has slipped; run `deixis setup --redo servos`"
            )
