"""A small ray tracer for boxes, cylinders and balls, with shadows and smooth edges.

It takes a tenth of the time of PyBullet's own software renderer, and it can look through a lens
that distorts. Each solid is a unit shape behind a linear map, so one test serves all sizes.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import compiled
from deixis_ros.sim.camera.solids import BALL, BOX, Solid
from deixis_ros.vision.camera_pose import CameraPose

Vector = tuple[float, float, float]

MISS = 1e9
SHININESS = 40
SUBPIXELS = ((-0.375, -0.125), (0.125, -0.375), (0.375, 0.125), (-0.125, 0.375))
CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))


class Light(NamedTuple):
    """Colours are BGR gains. Ambient and direct add up to the light on the open table.

    The last three say how solids are finished, as in `Room`.
    """

    towards: Vector
    ambient: Vector
    direct: Vector
    glare: float
    sideways: Vector  # the gains on the ambient light that reaches an upright face
    grain: float
    bevel: float
    bevel_shade: float


class Shapes(NamedTuple):
    """Solids as arrays, one row each."""

    kinds: np.ndarray
    centres: np.ndarray
    to_unit: np.ndarray
    colours: np.ndarray
    corners: np.ndarray

    @classmethod
    def of(cls, solids: Sequence[Solid]) -> "Shapes":
        kinds, centres, halves, rgb, axes = (np.array(part) for part in zip(*solids, strict=True))
        corners = centres[:, None] + CORNERS @ (axes * halves[:, None]).transpose(0, 2, 1)
        to_unit = np.ascontiguousarray((axes / halves[:, None]).transpose(0, 2, 1))
        return cls(kinds, centres.astype(float), to_unit, rgb[:, ::-1].astype(float), corners)


def draw(
    picture: np.ndarray, shapes: Shapes, view: CameraPose, rays: np.ndarray, light: Light
) -> None:
    """Paint solids over a picture. `rays` holds the direction that each pixel looks in."""
    pixels = view.project(shapes.corners)
    spans = np.hstack([pixels.min(axis=1) - 2, pixels.max(axis=1) + 3])
    spans = spans.clip(0, np.tile(view.intrinsics.size, 2)).astype(np.int64)
    eye = (float(view.position[0]), float(view.position[1]), float(view.position[2]))
    faces = np.full(picture.shape[:2], -1, np.int32)
    _find_faces(faces, np.full(faces.shape, MISS, np.float32), shapes, spans, eye, rays)
    _paint(picture, faces, shapes, _may_shade(shapes, light), eye, rays, light)


def _may_shade(shapes: Shapes, light: Light) -> np.ndarray:
    """For each solid, the others that may stand between it and the lamp, and then -1."""
    frame = np.linalg.svd([light.towards])[2][1:]
    lit = shapes.corners @ np.vstack([frame, light.towards]).T
    low, high = lit.min(axis=1), lit.max(axis=1)
    shades = (high > low[:, None]).all(axis=2) & (low < high[:, None])[..., :2].all(axis=2)
    np.fill_diagonal(shades, False)
    return -np.sort(-np.where(shades, np.arange(len(shades)), -1))


@compiled
def _find_faces(
    faces: np.ndarray,
    depths: np.ndarray,
    shapes: Shapes,
    spans: np.ndarray,
    eye: Vector,
    rays: np.ndarray,
) -> None:
    """Give each pixel that shows a solid its depth, and 4 * solid + face."""
    for solid in range(len(spans)):
        for v in range(spans[solid, 1], spans[solid, 3]):
            for u in range(spans[solid, 0], spans[solid, 2]):
                depth, face = _hit(shapes, solid, eye, _ray(rays, v, u, 0.0, 0.0))
                if depth < depths[v, u]:
                    depths[v, u], faces[v, u] = depth, 4 * solid + face


@compiled
def _paint(
    picture: np.ndarray,
    faces: np.ndarray,
    shapes: Shapes,
    shaders: np.ndarray,
    eye: Vector,
    rays: np.ndarray,
    light: Light,
) -> None:
    """One ray for a pixel inside a face, and four for a pixel on an edge."""
    height, width = faces.shape
    for v in range(height):
        above, below = max(v - 1, 0), min(v + 1, height - 1)
        for u in range(width):
            left, right = max(u - 1, 0), min(u + 1, width - 1)
            near = faces[v, u], faces[above, u], faces[below, u], faces[v, left], faces[v, right]
            if max(near) < 0:
                continue
            count = 1 if min(near) == max(near) else 4
            blue = green = red = 0.0
            for du, dv in SUBPIXELS:
                ray = _ray(rays, v, u, du * (count > 1), dv * (count > 1))
                solid, depth, face = _first_hit(shapes, near, eye, ray)
                colour = float(picture[v, u, 0]), float(picture[v, u, 1]), float(picture[v, u, 2])
                if solid >= 0:
                    point = _along(eye, ray, depth)
                    colour = _shade(shapes, shaders, solid, face, point, ray, light)
                blue, green, red = blue + colour[0], green + colour[1], red + colour[2]
                if count == 1:
                    break
            for channel, total in enumerate((blue, green, red)):
                picture[v, u, channel] = min(total / count + 0.5, 255.0)


@compiled
def _first_hit(
    shapes: Shapes, faces: tuple[int, ...], eye: Vector, ray: Vector
) -> tuple[int, float, int]:
    first, tried = (-1, MISS, 0), -1
    for neighbour in faces:
        solid = neighbour // 4
        if solid >= 0 and solid != tried:
            depth, face = _hit(shapes, solid, eye, ray)
            first, tried = (solid, depth, face) if depth < first[1] else first, solid
    return first


@compiled
def _shade(
    shapes: Shapes,
    shaders: np.ndarray,
    solid: int,
    face: int,
    point: Vector,
    ray: Vector,
    light: Light,
) -> Vector:
    x, y, z = _local(shapes, solid, point, 1.0)
    # Streaks whose direction and width differ from solid to solid.
    streak = (3 + solid % 7) * (z if solid % 3 else x + y) + 1.5 * np.sin(2 * x - 3 * y + solid)
    paint = 1.0 + light.grain * np.sin(streak)
    if face < 3:
        flat = 1 - light.bevel
        near_edges = (abs(x) > flat) + (abs(y) > flat) + (abs(z) > flat)
        if shapes.kinds[solid] == BOX and near_edges > 1:
            paint *= light.bevel_shade
        x, y, z = x * (face == 0), y * (face == 1), z * (face == 2)
    elif shapes.kinds[solid] != BALL:
        z = 0.0
    m = shapes.to_unit
    normal = _unit(
        (
            x * m[solid, 0, 0] + y * m[solid, 1, 0] + z * m[solid, 2, 0],
            x * m[solid, 0, 1] + y * m[solid, 1, 1] + z * m[solid, 2, 1],
            x * m[solid, 0, 2] + y * m[solid, 1, 2] + z * m[solid, 2, 2],
        )
    )
    sun, index = min(max(_dot(normal, light.towards), 0.0) / light.towards[2], 1.3), 0
    while sun > 0 and shaders[solid, index] >= 0:
        if _hit(shapes, shaders[solid, index], point, light.towards)[0] < MISS:
            sun = 0.0
        index += 1
    sky = 0.86 + 0.14 * normal[2] + 0.04 * normal[1]
    halfway = _unit(_along(light.towards, _unit(ray), -1.0))
    shine = 255 * light.glare * _dot(normal, halfway) ** SHININESS if sun > 0 else 0.0
    bgr, direct, upright = shapes.colours, light.direct, 1 - max(normal[2], 0.0)
    ambient = (
        light.ambient[0] * (1 + upright * (light.sideways[0] - 1)),
        light.ambient[1] * (1 + upright * (light.sideways[1] - 1)),
        light.ambient[2] * (1 + upright * (light.sideways[2] - 1)),
    )
    return (
        paint * bgr[solid, 0] * (sky * ambient[0] + sun * direct[0]) + shine * direct[0],
        paint * bgr[solid, 1] * (sky * ambient[1] + sun * direct[1]) + shine * direct[1],
        paint * bgr[solid, 2] * (sky * ambient[2] + sun * direct[2]) + shine * direct[2],
    )


@compiled
def _hit(shapes: Shapes, solid: int, origin: Vector, ray: Vector) -> tuple[float, int]:
    """How many ray lengths away a solid is, and the face: flat across axis 0 to 2, or round."""
    start, step = _local(shapes, solid, origin, 1.0), _local(shapes, solid, ray, 0.0)
    kind, enter, leave, face = shapes.kinds[solid], -MISS, MISS, 3
    if kind != BOX:
        ball = 1.0 if kind == BALL else 0.0
        p, d = (start[0], start[1], start[2] * ball), (step[0], step[1], step[2] * ball)
        room = _dot(p, d) ** 2 - _dot(d, d) * (_dot(p, p) - 1)
        if room <= 0:
            return MISS, 0
        enter = (-_dot(p, d) - np.sqrt(room)) / _dot(d, d)
        leave = (-_dot(p, d) + np.sqrt(room)) / _dot(d, d)
    for axis in range(3):
        if kind == BOX or axis == 2:
            rate = 1 / (step[axis] + 1e-12)
            if -start[axis] * rate - abs(rate) > enter:
                enter, face = -start[axis] * rate - abs(rate), axis
            leave = min(leave, -start[axis] * rate + abs(rate))
    return (enter, face) if 0 < enter < leave else (MISS, 0)


@compiled
def _local(shapes: Shapes, solid: int, vector: Vector, is_point: float) -> Vector:
    m, centres = shapes.to_unit, shapes.centres
    x, y, z = _along(vector, (centres[solid, 0], centres[solid, 1], centres[solid, 2]), -is_point)
    return (
        m[solid, 0, 0] * x + m[solid, 0, 1] * y + m[solid, 0, 2] * z,
        m[solid, 1, 0] * x + m[solid, 1, 1] * y + m[solid, 1, 2] * z,
        m[solid, 2, 0] * x + m[solid, 2, 1] * y + m[solid, 2, 2] * z,
    )


@compiled
def _ray(rays: np.ndarray, v: int, u: int, du: float, dv: float) -> Vector:
    """The ray a fraction of a pixel away from (u, v). `rays` has a spare row and column."""
    return (
        (1 - du - dv) * rays[v, u, 0] + du * rays[v, u + 1, 0] + dv * rays[v + 1, u, 0],
        (1 - du - dv) * rays[v, u, 1] + du * rays[v, u + 1, 1] + dv * rays[v + 1, u, 1],
        (1 - du - dv) * rays[v, u, 2] + du * rays[v, u + 1, 2] + dv * rays[v + 1, u, 2],
    )


@compiled
def _along(start: Vector, step: Vector, times: float) -> Vector:
    return start[0] + times * step[0], start[1] + times * step[1], start[2] + times * step[2]


@compiled
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def _unit(vector: Vector) -> Vector:
    return _along((0.0, 0.0, 0.0), vector, 1 / np.sqrt(_dot(vector, vector)))
