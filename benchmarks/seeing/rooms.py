"""Random rooms, and pictures of random scenes in them, with the truth about each picture."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple, TypeVar

import numpy as np

from deixis_ros.arm.so101.kinematics import JAW, inverse_kinematics, jaw_angle
from deixis_ros.sim.camera import props
from deixis_ros.sim.camera.solids import BOX, Solid, solids_of, turned
from deixis_ros.sim.camera.truth import CameraTruth, Room
from deixis_ros.sim.camera.webcam import SimCamera
from deixis_ros.sim.table import BulletTable
from deixis_ros.vision import mat
from deixis_ros.vision.reading import Stray
from deixis_ros.vision.settings import Intrinsics, Rgb
from deixis_ros.world.layout import Layout, Pose
from deixis_ros.world.scene import COLOURS, Scene

T = TypeVar("T")

SIZES = [(640, 480)] * 7 + [(1280, 720)] * 2 + [(1920, 1080)]
SKINS = [(244, 205, 180), (224, 172, 140), (180, 125, 90), (110, 72, 52)]
SCENES_A_LIGHT = 5


class Materials(NamedTuple):
    """What rooms are made of. A set of cubes lists the colours in the order of `COLOURS`."""

    tables: Sequence[tuple[Any, Rgb]]
    arms: Sequence[Rgb]
    cubes: Sequence[Sequence[Rgb]]
    lamps: Sequence[Rgb]


# The reader's thresholds were chosen on TUNED alone. Keep it so.
TUNED = Materials(
    tables=[
        ("plain", (150, 150, 150)),
        ("wood", (205, 170, 128)),
        ("wood", (150, 72, 48)),
        ("wood", (222, 184, 105)),
        ("cloth", (60, 110, 170)),
    ],
    arms=[(235, 235, 228), (45, 45, 48), (200, 35, 38), (240, 115, 25), (40, 90, 200)],
    cubes=[
        [(204, 26, 26), (26, 153, 51), (26, 64, 204), (230, 204, 26)],
        [(235, 75, 70), (45, 170, 130), (60, 160, 225), (240, 215, 60)],
        [(160, 30, 42), (30, 100, 55), (30, 55, 130), (220, 170, 30)],
    ],
    lamps=[(255, 252, 245), (255, 225, 180), (215, 232, 255)],
)
HELD_OUT = Materials(
    tables=[
        ("stone", (175, 165, 150)),
        ("stone", (70, 115, 85)),
        ("wood", (95, 62, 42)),
        ("wood", (185, 110, 60)),
        ("cloth", (180, 70, 70)),
    ],
    arms=[(238, 205, 45), (50, 160, 75), (125, 60, 170), (175, 25, 55), (140, 142, 148)],
    cubes=[
        [(220, 55, 35), (100, 180, 60), (35, 105, 190), (245, 225, 75)],
        [(190, 45, 65), (20, 130, 95), (70, 85, 185), (235, 190, 45)],
    ],
    lamps=[(255, 205, 145), (232, 255, 228), (255, 238, 250)],
)


class Shot(NamedTuple):
    """A picture and the truth. `trouble` is "", "hand", "nudge", "topple" or "decoy"."""

    image: np.ndarray
    scene: Scene
    poses: list[list[Pose]]
    strays: list[Stray]
    trouble: str


class RenderedRoom:
    """One random room with a camera and a resting arm in it. Close it after use."""

    def __init__(self, materials: Materials, layout: Layout, seed: Sequence[int]) -> None:
        self.layout, self._materials = layout, materials
        self._random = np.random.default_rng(seed)
        self._arm_rgb = self._any(materials.arms)
        self._cube_rgb = dict(zip(COLOURS, self._any(materials.cubes), strict=True))
        self._table = BulletTable(layout, Scene(()))
        kind, rgb = self._any(materials.tables)
        clutter, room_seed, noise_seed = self._random.integers((13, 10**9, 10**9)).tolist()
        room = Room(table=kind, table_colour=rgb, clutter=clutter, seed=room_seed)
        self.camera = SimCamera(CameraTruth(lens=self._lens(), room=room), layout, noise_seed)
        self.bump(0.04)
        self.relight()

    def close(self) -> None:
        self._table.close()

    def bump(self, reach_m: float) -> None:
        """Put the camera anywhere within reach of its usual place, aimed roughly as usual."""
        usual, shift = CameraTruth(), self._random.uniform(-reach_m, reach_m, (2, 3))
        self._change(
            position_m=tuple(usual.position_m + shift[0]),
            aim_m=tuple(usual.aim_m + shift[1] / 3),
            roll_deg=self._random.uniform(-3, 3),
        )

    def relight(self) -> None:
        uniform = self._random.uniform
        bearing = uniform(0, math.tau)
        exposure = self._any([uniform(0.3, 0.7), *uniform(0.7, 1.2, 2)])
        light = {
            "lamp_direction": (math.cos(bearing), math.sin(bearing), uniform(0.7, 2.5)),
            "lamp_colour": self._any(self._materials.lamps),
            "shadow": uniform(0.1, 0.55),
            "glare": uniform(0, 1) ** 2,
        }
        self._change(
            room=self.camera.looks.room.model_copy(update=light),
            exposure=exposure,
            noise=uniform(1, 7),
            blur_px=uniform(0.3, 1.0) * self.camera.looks.lens.size[1] / 480,
            jpeg_quality=int(uniform(50, 95)),
        )

    def calibration_pictures(self) -> list[np.ndarray]:
        """The mat in each corner of the picture, as someone holding the camera would show it."""
        usual, pictures = self.camera.looks, []
        for side, far in ((-1, 0), (1, 0), (-1, 1), (1, 1)):
            eye = (0.55 + 0.1 * far, side * 0.2, 0.45 - 0.1 * far)
            self._change(position_m=eye, aim_m=(0.08 + 0.26 * far, side * 0.07, 0.0))
            pictures.append(self.empty_picture())
        self.camera.looks = usual
        return pictures

    def empty_picture(self) -> np.ndarray:
        return self.shoot(Scene(((),) * self.layout.slots)).image

    def shots(self, count: int, trouble: str = "") -> Iterator[Shot]:
        """Random scenes. The light keeps changing, and half way the camera may be bumped."""
        for index in range(count):
            if index % SCENES_A_LIGHT == SCENES_A_LIGHT - 1:
                self.relight()
            if index == count // 2 and not trouble and self._random.random() < 0.5:
                self.bump(0.04)
            covers = [self._cover()] if self._random.random() < 0.15 else []
            yield self.shoot(
                self._scene(6 if trouble in ("topple", "decoy") else 18), trouble, covers
            )

    def shoot(self, scene: Scene, trouble: str = "", extras: Sequence[Solid] = ()) -> Shot:
        """Cubes lie up to 3 mm and 10 degrees off, and each joint of the arm up to 1 degree."""
        layout, uniform = self.layout, self._random.uniform
        slack = np.array([0.003, 0.003, 0.0, math.radians(10)])
        poses = [
            [Pose(*layout.cell(slot, level) + uniform(-slack, slack)) for level in range(height)]
            for slot, height in enumerate(scene.heights)
        ]
        if trouble == "nudge":
            self._nudge(poses)
        strays = self._strays(poses) if trouble == "topple" else []
        strays += [self._decoy(scene)] if trouble == "decoy" else []
        solids = [*self._arm(scene.held), *extras, *(self._cube(*stray) for stray in strays)]
        for stack in zip(scene.stacks, poses, strict=True):
            solids += map(self._cube, *stack)
        if trouble == "hand":
            x, y, z, _ = layout.cell(*self._random.integers((layout.slots, layout.height)).tolist())
            bearing = self._any([-1, 1]) * uniform(0.5, 1.8)
            solids += props.hand(x + 0.03, y, z + 0.02, bearing, self._any(SKINS))
        return Shot(self.camera.render(solids), scene, poses, strays, trouble)

    def _lens(self) -> Intrinsics:
        uniform = self._random.uniform
        ideal, k1 = Intrinsics.ideal(self._any(SIZES), uniform(47, 56)), uniform(-0.25, 0.05)
        centre = ideal.centre_px + uniform(-0.02, 0.02, 2) * ideal.size[1]
        return ideal.model_copy(update={"centre_px": tuple(centre), "distortion": (k1, -k1 / 3)})

    def _scene(self, most: int) -> Scene:
        stacks: list[list[str]] = [[] for _ in range(self.layout.slots)]
        for _ in range(self._random.integers(3, most + 1)):
            self._any([s for s in stacks if len(s) < self.layout.height]).append(self._any(COLOURS))
        return Scene(tuple(map(tuple, stacks)), self._any([None, self._any(COLOURS)]))

    def _nudge(self, poses: list[list[Pose]]) -> None:
        """Make one stack lean, so that its top cube is 9 mm off."""
        slot = self._any([slot for slot, stack in enumerate(poses) if stack])
        bearing = self._random.uniform(0, math.tau)
        lean = 0.009 * np.array([math.cos(bearing), math.sin(bearing), 0, 0]) / len(poses[slot])
        for level in range(len(poses[slot])):
            poses[slot][level] = Pose(*self.layout.cell(slot, level) + lean * (level + 1))

    def _strays(self, poses: list[list[Pose]]) -> list[Stray]:
        """One to three cubes anywhere on the mat but on a slot."""
        size, strays = self.layout.cube_m, []
        taken = [stack[0] for stack in poses if stack]
        slots = [self.layout.cell(slot, 0) for slot in range(self.layout.slots)]
        for _ in range(self._random.integers(1, 4)):
            pose = slots[0]
            while any(math.dist(pose[:2], at[:2]) < 0.6 * size for at in slots) or any(
                math.dist(pose[:2], at[:2]) < 1.42 * size for at in taken
            ):
                x, y, yaw = self._random.uniform((0.13, -0.19, 0), (0.29, 0.19, math.pi / 2))
                pose = Pose(x, y, size / 2, yaw)
            taken.append(pose)
            strays.append(Stray(self._any(COLOURS), pose))
        return strays

    def _decoy(self, scene: Scene) -> Stray:
        """A cube on the mat behind the lowest stack, just where the camera sees it as the next."""
        height = min(filter(None, scene.heights))
        slot, eye = scene.heights.index(height), np.array(self.camera.looks.position_m)
        sight, z_m = self.layout.cell(slot, height)[:3] - eye, self.layout.cube_m / 2
        x, y, _ = eye + sight * (z_m - eye[2]) / sight[2] + self._random.uniform(-0.004, 0.004, 3)
        colour = self._any([scene.stacks[slot][-1], self._any(COLOURS)])
        return Stray(colour, Pose(x, y, z_m, self._random.uniform(0, math.pi / 2)))

    def _arm(self, held: str | None) -> list[Solid]:
        size = self.layout.cube_m
        joints = inverse_kinematics(
            np.array(self.layout.shown[:3]), size, jaw_angle(size + 0.012 * (not held))
        )
        joints[:JAW] += np.radians(self._random.uniform(-1, 1, JAW))
        self._table.pose_arm(joints)
        parts = solids_of(self._table.client)
        parts = [part._replace(rgb=self._arm_rgb) if max(part.rgb) > 99 else part for part in parts]
        if held:
            parts.append(self._cube(held, Pose(*np.r_[self._table.grasp_point(), -joints[0]])))
        return parts

    def _cube(self, colour: str, pose: Pose) -> Solid:
        paint = self._random.uniform(0.93, 1.05) * self._random.uniform(0.97, 1.03, 3)
        half = [self.layout.cube_m / 2] * 3
        return Solid(BOX, pose[:3], half, paint * self._cube_rgb[colour], turned(pose.yaw))

    def _cover(self) -> Solid:
        """A card of any colour over one marker."""
        x, y = self._any(list(mat.MARKER_CENTRES.values())) + self._random.uniform(-0.006, 0.006, 2)
        return Solid(BOX, (x, y, 0.0005), (0.024, 0.024, 0.0005), self._random.uniform(20, 250, 3))

    def _change(self, **looks: Any) -> None:
        self.camera.looks = self.camera.looks.model_copy(update=looks)

    def _any(self, choices: Sequence[T]) -> T:
        return choices[int(self._random.integers(len(choices)))]


class Visit(NamedTuple):
    """The pictures that set-up takes in a room, and the shots that follow."""

    calibration: list[np.ndarray]
    empty: np.ndarray
    samples: np.ndarray  # one cube of each colour
    shots: Iterator[Shot]


def visit(studio: RenderedRoom, scenes: int, troubles: int) -> Visit:
    """Set up, then take `scenes` ordinary shots and `troubles` of each kind of trouble."""

    def shots() -> Iterator[Shot]:
        with closing(studio):
            yield from studio.shots(scenes)
            for trouble in ("nudge", "topple", "hand", "decoy"):
                yield from studio.shots(troubles, trouble)

    samples = Scene(((), *((colour,) for colour in COLOURS), ()))
    pictures = studio.calibration_pictures(), studio.empty_picture(), studio.shoot(samples).image
    return Visit(*pictures, shots())
