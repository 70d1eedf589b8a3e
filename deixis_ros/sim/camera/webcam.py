"""The simulated webcam: draws solids in a room, on demand, with a real camera's flaws."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from deixis_ros.sim.camera import props
from deixis_ros.sim.camera.rays import SHININESS, Light, Shapes, Vector, draw
from deixis_ros.sim.camera.solids import Solid
from deixis_ros.sim.camera.truth import CameraTruth, Room
from deixis_ros.vision.camera_pose import CameraPose, pixel_grid, unit
from deixis_ros.world.layout import Layout

SOFT = (80, 60)  # the size at which smooth fields of light are worked out
NOISE_SHIFTS = 100_000


class SimCamera:
    """`looks` may be replaced between pictures, to bump the camera or change the light."""

    def __init__(self, looks: CameraTruth, layout: Layout, seed: int = 0) -> None:
        self.looks = looks
        self.layout = layout
        self._random = np.random.default_rng(seed)

    def render(self, solids: Sequence[Solid]) -> np.ndarray:
        """A BGR picture, with noise of its own."""
        stage = _stage(self.looks, self.layout)
        picture = stage.lit.copy()
        if solids or stage.clutter:
            shapes = Shapes.of([*solids, *stage.clutter])
            room = self.looks.room
            shadow = _shadows(shapes.corners, stage.view, stage.light.towards, 1.2 * room.softness)
            picture = cv2.blendLinear(stage.shaded, stage.lit, shadow, 1 - shadow)
            if room.contact_shadow:
                low = shapes.corners[shapes.corners[..., 2].min(axis=1) < 0.01]
                dusk = room.contact_shadow * _shadows(low, stage.view, (0.0, 0.0, 1.0), 3.5)
                picture = cv2.blendLinear(np.zeros_like(picture), picture, dusk, 1 - dusk)
            draw(picture, shapes, stage.view, stage.rays, stage.light)
        return self._record(cv2.multiply(picture, stage.gain, scale=1 / 128))

    def _record(self, picture: np.ndarray) -> np.ndarray:
        """What the optics, the sensor and the compression do to a perfect picture."""
        looks = self.looks
        if looks.blur_px:
            picture = cv2.GaussianBlur(picture, (0, 0), looks.blur_px)
        noise = _noise(picture.size)[self._random.integers(NOISE_SHIFTS) :][: picture.size]
        noise = noise.reshape(picture.shape)
        picture = cv2.addWeighted(picture, 1, noise, looks.noise / 32, -4 * looks.noise)
        if looks.sharpening:
            soft = cv2.GaussianBlur(picture, (0, 0), 1.2)
            picture = cv2.addWeighted(picture, 1 + looks.sharpening, soft, -looks.sharpening, 0)
        if looks.jpeg_quality:
            _, data = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, looks.jpeg_quality))
            picture = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))
        return picture


def true_camera_pose(looks: CameraTruth) -> CameraPose:
    return CameraPose.aimed(looks.lens, looks.position_m, looks.aim_m, math.radians(looks.roll_deg))


class _Stage(NamedTuple):
    """All that stays the same from picture to picture."""

    view: CameraPose
    rays: np.ndarray
    light: Light
    lit: np.ndarray
    shaded: np.ndarray
    gain: np.ndarray  # 128 is 1
    clutter: list[Solid]


@functools.lru_cache(maxsize=2)
def _stage(looks: CameraTruth, layout: Layout) -> _Stage:
    room, view, size = looks.room, true_camera_pose(looks), looks.lens.size
    table = Room(table=room.table, table_colour=room.table_colour, seed=room.seed)
    placing = looks.model_dump(include={"lens", "position_m", "aim_m", "roll_deg", "mat_scale"})
    # Cached without the light, which changes more often.
    rays, surface = _backdrop(CameraTruth(**placing, room=table), layout)
    lamp = np.array(room.lamp_colour[::-1]) / 255
    towards = unit(np.maximum(room.lamp_direction, (-np.inf, -np.inf, 0.1)))
    ambient, direct = (1 - room.shadow) * (0.8 * lamp + 0.2 * lamp.mean()), room.shadow * lamp
    sideways = 1 + room.bounce * (np.array(room.table_colour[::-1]) / 255 - 1)
    finish = room.grain, room.bevel, room.bevel_shade
    light = Light(
        tuple(towards), tuple(ambient), tuple(direct), room.glare, tuple(sideways), *finish
    )

    sight = unit(view.rays(pixel_grid(size, SOFT)))
    sheen = 255 * room.glare * unit(towards - sight)[..., 2:] ** SHININESS * direct
    lit = cv2.add(cv2.transform(surface, np.diag(ambient + direct)), _enlarged(sheen, size))
    vignette = sight @ view.rotation[2]
    nearer_the_lamp = 1 + 0.6 * room.shadow * (sight - view.rotation[2]) @ (0, towards[1], 0)
    gain = 128 * looks.exposure * vignette**0.7 * nearer_the_lamp
    shaded = cv2.transform(surface, np.diag(ambient))
    gains = _enlarged(np.dstack([gain] * 3), size)
    return _Stage(view, rays, light, lit, shaded, gains, props.clutter(room))


@functools.lru_cache(maxsize=2)
def _backdrop(looks: CameraTruth, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's ray, and the unlit colour of the table, mat or wall that it meets."""
    view, (width, height) = true_camera_pose(looks), looks.lens.size
    spare = (width + 1, height + 1)
    rays = view.rays(pixel_grid(spare, spare)).astype(np.float32)
    points = view.position + rays * (view.position[2] / np.maximum(-rays[..., 2:], 1e-3))
    fine = cv2.resize(points[:-1, :-1].astype(np.float32), None, fx=2, fy=2)
    surface = props.surface(fine / looks.mat_scale, looks.room, layout)
    return rays, cv2.resize(surface, view.intrinsics.size, interpolation=cv2.INTER_AREA)


def _shadows(corners: np.ndarray, view: CameraPose, towards: Vector, blur: float) -> np.ndarray:
    """How deep in shadow the table is at each pixel, from 0 to 1."""
    width, height = view.intrinsics.size
    shrink = height / 240
    mask = np.zeros((240, round(width / shrink)), np.uint8)
    fallen = corners - corners[..., 2:] * towards / towards[2]
    for outline in (view.project(fallen) / shrink * 16).clip(-1e5, 1e5).astype(np.int32):
        cv2.fillConvexPoly(mask, cv2.convexHull(outline), 255, shift=4)
    soft = cv2.GaussianBlur(mask, (0, 0), blur).astype(np.float32) / 255
    return cv2.resize(soft, (width, height))


def _enlarged(field: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(field.round().clip(0, 255).astype(np.uint8), size)


@functools.lru_cache(maxsize=3)
def _noise(count: int) -> np.ndarray:
    """Normal noise about 128 with a deviation of 32. Each picture takes another stretch of it."""
    normal = np.random.default_rng(0).standard_normal(count + NOISE_SHIFTS, dtype=np.float32)
    return (128.5 + 32 * normal).clip(0, 255).astype(np.uint8)
