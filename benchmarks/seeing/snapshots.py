"""Pictures without the mat: cubes among other things, from anywhere, as `deixis detect` gets."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.seeing.materials import Materials, any_of, any_rgb, furnished, relit
from deixis_ros.sim.camera.rays import Shapes
from deixis_ros.sim.camera.solids import BALL, BOX, CYLINDER, Solid, turned
from deixis_ros.sim.camera.truth import CameraTruth
from deixis_ros.sim.camera.webcam import SimCamera, true_camera_pose
from deixis_ros.vision.camera_pose import CameraPose
from deixis_ros.vision.settings import Intrinsics
from deixis_ros.world.layout import Layout

CENTRE = np.array([1.0, 2.0, 0.0])  # far from the mat
SIZE_M, UP = 0.025, np.array([0.0, 0.0, 1.0])


class Snapshot(NamedTuple):
    image: np.ndarray
    outlines: list[np.ndarray]  # of the cubes of which a third or more shows
    shown: list[np.ndarray]  # the hull of what shows of each


def snapshots(materials: Materials, seed: Sequence[int], count: int) -> Iterator[Snapshot]:
    random = np.random.default_rng(seed)
    up = math.radians(random.uniform(12, 89))
    position = CENTRE + random.uniform(0.24, 0.5) * np.array([math.cos(up), 0, math.sin(up)])
    truth = CameraTruth(
        lens=Intrinsics.ideal((400, 300), 35),
        position_m=tuple(position),
        aim_m=tuple(CENTRE),
        roll_deg=random.normal(0, 8),
        room=furnished(materials, random).model_copy(update={"clutter": 0}),
    )
    table = truth.room.model_copy(update={"table_colour": any_rgb(random)})
    truth = any_of(random, [truth, truth, truth.model_copy(update={"room": table})])
    for _ in range(count):
        camera = SimCamera(relit(truth, materials, random), Layout(), int(random.integers(10**9)))
        cubes, others = _things(random)
        yield Snapshot(
            camera.render([*cubes, *others]), *_outlines(cubes, others, true_camera_pose(truth))
        )


def _outlines(
    cubes: list[Solid], others: list[Solid], view: CameraPose
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Roughly, by painting each solid's box from far to near."""
    solids = [*cubes, *(other for other in others if min(other.half_m) > 2e-4)]  # without labels
    hulls = [cv2.convexHull(each.astype("f4")) for each in view.project(Shapes.of(solids).corners)]
    owners = np.full(view.intrinsics.size[::-1], 255, np.uint8)
    for index in np.argsort([-math.dist(each.centre_m, view.position) for each in solids]).tolist():
        cv2.fillConvexPoly(owners, hulls[index].round().astype(np.int32), index)
    whole, shown = [], []
    for index, hull in enumerate(hulls[: len(cubes)]):
        pixels = np.argwhere(owners == index)[:, ::-1].astype(np.float32)
        if len(pixels) > cv2.contourArea(hull) / 3:
            whole.append(hull.reshape(-1, 2))
            shown.append(cv2.convexHull(pixels).reshape(-1, 2))
    return whole, shown


def _things(random: np.random.Generator) -> tuple[list[Solid], list[Solid]]:
    """Cubes, alone or in flush groups, some with a label; and things that are no cubes."""
    cubes, others = [], []
    for x, y in random.permutation(np.mgrid[-1:2, -1:2].reshape(2, -1).T)[:6]:
        foot = CENTRE + 0.07 * np.array([x, y, 0]) + random.uniform(-0.012, 0.012, 3) * (1, 1, 0)
        axes, rgb = turned(random.uniform(0, math.pi)), any_rgb(random, 0.35)
        if random.random() < 0.5:
            others += _other_thing(random, foot, axes, rgb)
            continue
        steps = [[], [], [(0, 0, 1)], [(1, 0, 0)], [(0, 0, 1), (0, 0, 2)], [(1, 0, 0), (0, 1, 0)]]
        group = [(0, 0, 0), *any_of(random, steps)]
        if random.random() < 0.2:
            group = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)]
            others += _tray(random, foot + 0.52 * SIZE_M * axes @ (1, 1, 0), axes)
        for step in group:
            centre = foot + SIZE_M * axes @ (np.multiply(step, (1.04, 1.04, 1)) + UP / 2)
            half = SIZE_M / 2 * random.uniform((0.93, 0.93, 1), (1.03, 1.03, 1))
            cubes.append(Solid(BOX, centre, half, rgb, axes))
            rgb = any_of(random, [rgb, *(any_rgb(random, 0.35) for _ in range(3))])
        if random.random() < 0.2:
            for layer, (half_m, grey) in enumerate([(0.0105, 235), (0.008, 30), (0.003, 235)]):
                top = centre + UP * (SIZE_M / 2 + 1e-4 * layer)
                others.append(Solid(BOX, top, (half_m, half_m, 1e-4), (grey,) * 3, axes))
    return cubes, others


def _tray(random: np.random.Generator, centre: np.ndarray, axes: np.ndarray) -> list[Solid]:
    """Four walls around four cubes."""
    reach, high, rgb = random.uniform(0.028, 0.036), random.uniform(0.005, 0.015), any_rgb(random)
    return [
        Solid(BOX, centre + reach * axes @ side + UP * high, half, rgb, axes)
        for side in ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0))
        for half in [(0.0015, reach, high) if side[0] else (reach, 0.0015, high)]
    ]


def _other_thing(
    random: np.random.Generator, foot: np.ndarray, axes: np.ndarray, rgb: Sequence[int]
) -> list[Solid]:
    kind = any_of(random, ["ball", "ball", "can", "card", "bar", "machine", "machine", "machine"])
    radius = random.uniform(0.008, 0.022)
    if kind == "machine":  # a tangle of parts in one colour, with dark ones between
        return [
            Solid(
                any_of(random, [BOX, BOX, CYLINDER]),
                foot + random.uniform((-0.02, -0.02, 0), (0.02, 0.02, 0.04)),
                random.uniform((0.001, 0.003, 0.012), (0.008, 0.016, 0.03)),
                any_of(random, [rgb, rgb, rgb, (30, 30, 30)]),
                any_of(random, [axes, np.linalg.qr(random.normal(size=(3, 3)))[0]]),
            )
            for _ in range(random.integers(3, 9))
        ]
    shape, half = {
        "ball": (BALL, np.full(3, radius)),
        "can": (CYLINDER, radius * np.array([1, 1, random.uniform(0.3, 2)])),
        "card": (BOX, np.array([radius, radius * random.uniform(1.5, 2.5), 0.0005])),
        "bar": (
            BOX,
            random.permutation(random.uniform((0.003, 0.006, 0.024), (0.01, 0.012, 0.035))),
        ),
    }[kind]
    return [Solid(shape, foot + UP * half[2], half, rgb, axes)]
