"""Random rooms, and pictures of random scenes in them, with the truth about each picture."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchmarks.seeing.materials import (
    COLOURLESS,
    SKINS,
    Materials,
    any_of,
    any_rgb,
    furnished,
    relit,
)
from deixis_ros.arm.so101.kinematics import JAW, inverse_kinematics, jaw_angle
from deixis_ros.sim.camera import props
from deixis_ros.sim.camera.solids import BOX, CYLINDER, Solid, solids_of, turned
from deixis_ros.sim.camera.truth import CameraTruth
from deixis_ros.sim.camera.webcam import SimCamera
from deixis_ros.sim.table import BulletTable
from deixis_ros.vision import mat
from deixis_ros.vision.reading import Stray
from deixis_ros.vision.settings import Intrinsics
from deixis_ros.world.layout import Layout, Pose
from deixis_ros.world.scene import Scene

SIZES = [(640, 480)] * 9 + [(1280, 720)]
SCENES_A_LIGHT = 5
FOREIGN = "foreign"  # the colour of a cube that set-up never saw
TROUBLES = ("nudge", "topple", "scatter", "hand", "decoy", "foreign")
# For fitting weights: the rarest hard cases, several to a picture.
DECOYS, LITTER = "decoys", "litter"
MIRROR = np.array([1.0, -1.0, 1.0])


class Shot(NamedTuple):
    """A picture and the truth. `trouble` is one of TROUBLES, or empty."""

    image: np.ndarray
    scene: Scene
    poses: list[list[Pose]]
    held_pose: Pose
    strays: list[Stray]
    trouble: str


class RenderedRoom:
    """One random room with a camera and a resting arm in it. Close it after use.

    A `free` camera stands up to 30 degrees aside and 20 to 50 degrees up, at any roll. `size` is
    the cubes' true size over the layout's.
    """

    def __init__(
        self,
        materials: Materials,
        layout: Layout,
        seed: Sequence[int],
        colours: int,
        free: bool,
        size: float = 1.0,
    ) -> None:
        self.layout, self._materials, self._free = layout, materials, free
        self._random = random = np.random.default_rng(seed)
        paints = any_of(random, materials.cubes)
        names = [*list(paints)[:4], *random.permutation(list(paints)[4:]).tolist()]
        self.colours = names[:colours]
        self._paints = {name: paints[name] for name in self.colours}
        self._foreign_paints = [*COLOURLESS, *(paints[name] for name in names[colours:])]
        self._arm_rgb = any_of(random, [*materials.arms, any_rgb(random), paints[names[3]]])
        self._fittings = [self._fitting() for _ in range(random.integers(9))]
        self._mirrored = random.random() < 0.5
        self._table = BulletTable(layout, Scene(()))
        self._size_m = layout.cube_m * size
        truth = CameraTruth(lens=self._intrinsics(), room=furnished(materials, random))
        self.camera = SimCamera(truth, layout, int(random.integers(10**9)))
        self.place_camera()
        self.relight()

    def close(self) -> None:
        self._table.close()

    def place_camera(self) -> None:
        uniform, usual = self._random.uniform, CameraTruth()
        position, roll_deg = usual.position_m + uniform(-0.04, 0.04, 3), uniform(-3, 3)
        if self._free:
            aside, up = np.radians(uniform((-30, 20), (30, 50)))
            way = np.array([np.cos(up) * np.cos(aside), np.cos(up) * np.sin(aside), np.sin(up)])
            position = (0.24, 0, 0) + uniform(0.53, 0.66) * way
            roll_deg = any_of(self._random, [uniform(-12, 12), uniform(-180, 180)])
        aim = usual.aim_m + uniform(-0.013, 0.013, 3)
        self._change(position_m=tuple(position), aim_m=tuple(aim), roll_deg=roll_deg)

    def relight(self) -> None:
        self.camera.looks = relit(self.camera.looks, self._materials, self._random)

    def shots(self, count: int, trouble: str = "") -> Iterator[Shot]:
        """Random scenes. The light keeps changing, and now and then a card covers a marker."""
        for index in range(count):
            if index % SCENES_A_LIGHT == SCENES_A_LIGHT - 1:
                self.relight()
            covers = [self._cover()] if self._random.random() < 0.15 else []
            most = {"topple": 6, "decoy": 6, "foreign": 10, "scatter": 0, LITTER: 8}.get(
                trouble, 18
            )
            scene = self._plain_stacks() if trouble == DECOYS else self._scene(most)
            yield self.shoot(scene, trouble, covers)

    def shoot(self, scene: Scene, trouble: str = "", extras: Sequence[Solid] = ()) -> Shot:
        """Cubes lie up to 3 mm and 10 degrees off, and each joint of the arm up to 1 degree."""
        layout, random, strays = self.layout, self._random, []
        self._paints[FOREIGN] = any_of(random, self._foreign_paints)
        if trouble == "foreign" and random.random() < 0.65:
            scene = self._with_cube(scene, FOREIGN)
        slack = np.array([0.003, 0.003, 0.0, math.radians(10)])
        poses = [
            [Pose(*layout.cell(slot, at) + random.uniform(-slack, slack)) for at in range(height)]
            for slot, height in enumerate(scene.heights)
        ]
        if trouble == "nudge":
            self._nudge(poses)
        elif trouble == "foreign" and FOREIGN not in scene.cubes:
            strays = [self._strays(poses, 1)[0]._replace(colour=FOREIGN)]
        elif trouble in ("topple", "scatter"):
            strays = self._strays(poses, 6 if trouble == "scatter" else int(random.integers(1, 4)))
        elif trouble == "decoy":
            strays = [self._decoy(scene, lowest_stack(scene))]
        elif trouble == DECOYS:
            strays = self._decoys(scene)
        elif trouble == LITTER:
            strays = [stray._replace(colour=FOREIGN) for stray in self._strays(poses, 6)]
            self._paints[FOREIGN] = any_of(random, [*COLOURLESS, *COLOURLESS[-2:] * 2])
        arm, held_pose = self._arm(scene.held)
        solids = [*arm, *extras, *(self._cube(*stray) for stray in strays)]
        for stack in zip(scene.stacks, poses, strict=True):
            solids += map(self._cube, *stack)
        if trouble == "hand":
            x, y, z, _ = layout.cell(*random.integers((layout.slots, layout.height)).tolist())
            bearing = any_of(random, [-1, 1]) * random.uniform(0.5, 1.8)
            solids += props.hand(x + 0.03, y, z + 0.02, bearing, any_of(random, SKINS))
        return Shot(self.camera.render(solids), scene, poses, held_pose, strays, trouble)

    def _intrinsics(self) -> Intrinsics:
        uniform = self._random.uniform
        ideal = Intrinsics.ideal(any_of(self._random, SIZES), uniform(47, 56))
        centre, k1 = ideal.centre_px + uniform(-0.02, 0.02, 2) * ideal.size[1], uniform(-0.25, 0.05)
        return ideal.model_copy(update={"centre_px": tuple(centre), "distortion": (k1, -k1 / 3)})

    def _scene(self, most: int) -> Scene:
        random, layout = self._random, self.layout
        held = any_of(random, [None, any_of(random, self.colours)])
        scene = Scene(((),) * layout.slots, held)
        colours = (
            self.colours if random.random() < 0.75 else random.choice(self.colours, 2).tolist()
        )
        most = min(most, layout.slots * layout.height - 1)
        for _ in range(random.integers(3, most + 1) if most else 0):
            scene = self._with_cube(scene, any_of(random, colours))
        return scene

    def _plain_stacks(self) -> Scene:
        """Low stacks, each of one colour."""
        heights = self._random.choice([1, 1, 1, 2, 2, 3], self.layout.slots).tolist()
        return Scene(tuple((any_of(self._random, self.colours),) * height for height in heights))

    def _with_cube(self, scene: Scene, colour: str) -> Scene:
        room = [slot for slot, height in enumerate(scene.heights) if height < self.layout.height]
        stacks = list(scene.stacks)
        stacks[any_of(self._random, room)] += (colour,)
        return scene._replace(stacks=tuple(stacks))

    def _nudge(self, poses: list[list[Pose]]) -> None:
        """Make one stack lean, so that its top cube is 0.36 widths off, and turned anyhow."""
        slot = any_of(self._random, [slot for slot, stack in enumerate(poses) if stack])
        bearing, turn = self._random.uniform((0, -0.8), (math.tau, 0.8))
        reach_m = 0.36 * self.layout.cube_m
        lean = np.array([reach_m * math.cos(bearing), reach_m * math.sin(bearing), 0, turn])
        for level in range(height := len(poses[slot])):
            poses[slot][level] = Pose(*self.layout.cell(slot, level) + lean * (level + 1) / height)

    def _strays(self, poses: list[list[Pose]], count: int) -> list[Stray]:
        """Cubes anywhere on the mat but on a slot. Some lie flush with the one before."""
        size, random, strays = self.layout.cube_m, self._random, list[Stray]()
        while len(strays) < count:
            x, y, yaw = random.uniform((0.13, -0.19, 0), (0.29, 0.19, math.pi / 2))
            others = [*(stack[0] for stack in poses if stack), *(at for _, at in strays)]
            if strays and random.random() < 0.25:
                x, y, _, yaw = others.pop()
                x, y, _ = (x, y, 0) + size * turned(yaw) @ (random.uniform(-0.4, 0.4), 1.02, 0)
            if all(math.dist((x, y), at[:2]) > 0.6 * size for at in self.layout.stacks) and all(
                math.dist((x, y), at[:2]) > 1.42 * size for at in others
            ):
                strays.append(Stray(any_of(random, self.colours), Pose(x, y, size / 2, yaw)))
        return strays

    def _decoys(self, scene: Scene) -> list[Stray]:
        """One of its own colour behind each low stack that has room for it."""
        strays, feet = list[Stray](), list(self.layout.stacks)
        for slot, stack in enumerate(scene.stacks):
            decoy = self._decoy(scene, slot)._replace(colour=stack[-1])
            room_m = min(math.dist(decoy.pose[:2], at[:2]) for at in feet)
            if len(stack) < 3 and room_m > 1.05 * self.layout.cube_m:
                strays.append(decoy)
                feet.append(decoy.pose)
        return strays

    def _decoy(self, scene: Scene, slot: int) -> Stray:
        """A cube on the mat behind a stack, just where the camera sees it as the next one up."""
        random, height = self._random, scene.heights[slot]
        camera = np.array(self.camera.looks.position_m)
        ray, z_m = self.layout.cell(slot, height)[:3] - camera, self.layout.cube_m / 2
        x, y, _ = camera + ray * (z_m - camera[2]) / ray[2] + random.uniform(-0.004, 0.004, 3)
        colour = any_of(random, [scene.stacks[slot][-1], any_of(random, self.colours)])
        yaw = any_of(random, [self.layout.stacks[slot].yaw, random.uniform(0, math.pi / 2)])
        return Stray(colour, Pose(x, y, z_m, yaw))

    def _arm(self, held: str | None) -> tuple[list[Solid], Pose]:
        size, random = self.layout.cube_m, self._random
        aim = self.layout.shown[:3] + random.uniform(-0.009, 0.009, 3) * (random.random() < 0.25)
        joints = inverse_kinematics(aim, size, jaw_angle(size + 0.012 * (not held)))
        joints[:JAW] += np.radians(random.uniform(-1, 1, JAW)) * random.random()
        self._table.pose_arm(joints)
        parts, pose = solids_of(self._table.client), np.r_[self._table.grasp_point(), -joints[0]]
        parts = [part._replace(rgb=self._arm_rgb) if max(part.rgb) > 99 else part for part in parts]
        if self._mirrored:
            pose *= (1, -1, 1, -1)
            parts = [
                part._replace(centre_m=MIRROR * part.centre_m, axes=MIRROR[:, None] * part.axes)
                for part in parts
            ]
        in_hand = [self._cube(held, Pose(*pose), held=True)] if held else []
        return [*parts, *self._fittings, *in_hand], Pose(*pose)

    def _fitting(self) -> Solid:
        """A servo or a bracket above the base: real arms have more corners than the simulated."""
        random = self._random
        centre = random.uniform((-0.03, -0.02, 0.03), (0.04, 0.02, 0.2))
        rgb = any_of(random, [self._arm_rgb, self._arm_rgb, COLOURLESS[0]])
        shape = any_of(random, [BOX, BOX, BOX, CYLINDER])
        return Solid(shape, centre, random.uniform(0.004, 0.026, 3), rgb)

    def _cube(self, colour: str, pose: Pose, held: bool = False) -> Solid:
        paint = self._random.uniform(0.93, 1.05) * self._random.uniform(0.97, 1.03, 3)
        half, (x, y, z, _) = [self._size_m / 2] * 3, pose
        centre = x, y, z if held else z * self._size_m / self.layout.cube_m
        return Solid(BOX, centre, half, paint * self._paints[colour], turned(pose.yaw))

    def _cover(self) -> Solid:
        """A card of any colour over one marker."""
        centre = any_of(self._random, list(mat.MARKER_CENTRES.values()))
        x, y = centre + self._random.uniform(-0.006, 0.006, 2)
        return Solid(BOX, (x, y, 0.0005), (0.024, 0.024, 0.0005), self._random.uniform(20, 250, 3))

    def _change(self, **truth: Any) -> None:
        self.camera.looks = self.camera.looks.model_copy(update=truth)


def lowest_stack(scene: Scene) -> int:
    return scene.heights.index(min(filter(None, scene.heights)))


def varied_room(materials: Materials, seed: Sequence[int]) -> RenderedRoom:
    """With cubes of any size, four to eight colours, and more often than not a free camera."""
    random = np.random.default_rng(seed)
    layout = Layout(cube_mm=any_of(random, [20, 25, 25, 25, 25, 30, 32]))
    colours, free = int(random.integers(4, 9)), random.random() < 0.6
    return RenderedRoom(materials, layout, seed, colours, free, random.uniform(0.985, 1.03))
