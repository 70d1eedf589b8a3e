"""A scripted person who does what `deixis setup` asks, about as accurately as a real one."""

import json
import math
import socketserver
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from deixis_ros.arm.so101.kinematics import (
    JAW,
    JOINTS,
    LOWER_RAD,
    PITCH_RAD,
    ROLL,
    UPPER_RAD,
    Vector,
    jaw_angle,
)
from deixis_ros.sim import meddling
from deixis_ros.sim.camera.solids import BOX, Solid
from deixis_ros.sim.faults import injected
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.vision import hand_tag
from deixis_ros.world.scene import Scene
from deixis_ros.world.typed_scenes import read_scene

PINCH_ERROR_M = 0.0015  # standard deviations, in each direction
POSE_ERROR_RAD = math.radians(2)
SLANT_ERROR_RAD = math.radians(5)
SHORT_OF_STOP_RAD = math.radians(3)  # at most
RAISED_M, RAISED_ERROR_M = (0.24, 0.0, 0.14), 0.012
TAG_ON_HAND_M = (0.045, 0.086, 0.0)  # on top of the wrist camera's mount
CAMERA_PLACES_M = {  # and what it is aimed at, which brings the mat into each corner of the picture
    "left": ((0.50, -0.24, 0.30), (0.20, 0.05, 0.06)),
    "right": ((0.50, 0.24, 0.30), (0.20, -0.05, 0.06)),
    "above": ((0.40, 0.0, 0.52), (0.27, 0.0, 0.0)),
    "near": ((0.52, 0.0, 0.33), (0.20, 0.0, 0.0)),
}


class ScriptedPerson:
    """Each step of the set-up is a method. They agree to everything."""

    def __init__(self, rig: VirtualRig, seed: int = 0) -> None:
        self._rig, self._random = rig, np.random.default_rng(seed)
        self._looks, self._scene = rig.camera.looks, rig.table.scene()
        self._faults = ExitStack()
        self._middle_rad: Vector = np.zeros(len(JOINTS))

    def ask(self, step: str, words: str, **details: Any) -> bool:
        with self._rig.lock:
            return getattr(self, f"_do_{step}")(**details) is not False

    def tell(self, step: str, words: str) -> None:
        self.ask(step, words)

    def _do_agree(self) -> None:
        pass

    def _do_support(self) -> None:
        self._rig.joints.guided_rad = self._rig.table.joint_states()[0]

    def _do_let_go(self) -> None:
        self._rig.joints.guided_rad = None

    def _do_middle(self) -> None:
        self._rig.table.lay_out(Scene(()))
        self._middle_rad = self._random.normal(0.0, POSE_ERROR_RAD, len(JOINTS))
        self._middle_rad[JAW] += 0.5
        self._rig.joints.guide(self._middle_rad)

    def _do_stop(self, joint: str, positive: bool) -> None:
        index, pose = JOINTS.index(joint), self._middle_rad.copy()
        short = self._random.uniform(0, SHORT_OF_STOP_RAD) * (index != JAW)
        pose[index] = UPPER_RAD[index] - short if positive else LOWER_RAD[index] + short
        self._rig.joints.guide(pose)

    def _do_connect(self, joint: str | None) -> None:
        for name, servo in zip(JOINTS, self._rig.joints.servos, strict=True):
            servo.connected = joint in (name, None)

    def _do_pinch(self, slot: int) -> None:
        table, normal = self._rig.table, self._random.normal
        self._stack(slot, ("blue",))
        centre = table.pose_of(table.cubes[0])[:3] + normal(0, PINCH_ERROR_M, 3)
        self._hold_at(centre, jaw_angle(table.layout.cube_m + 0.0003), normal(0, POSE_ERROR_RAD))

    def _do_raise(self) -> None:
        normal = self._random.normal
        self._rig.table.lay_out(Scene(()))
        self._hold_at(RAISED_M + normal(0, RAISED_ERROR_M, 3), 0.2, normal(0, 3 * POSE_ERROR_RAD))
        facing = Rotation.from_euler("zx", [self._random.uniform(0, math.tau), -math.pi / 2])
        axes = (Rotation.from_rotvec(normal(0, SLANT_ERROR_RAD, 3)) * facing).as_matrix()
        centre = TAG_ON_HAND_M + normal(0, 0.003, 3) * (1, 0, 1)
        self._rig.on_hand = list(_tag_solids(centre, axes))

    def _do_clear(self) -> None:
        self._rig.on_hand = []
        self._rig.table.lay_out(Scene(()))

    def _hold_at(self, point_m: Vector, jaw_rad: float, roll_error_rad: float) -> None:
        """A person goes by eye, so the true hand ends up there, however the arm is built."""
        slant_rad = self._random.normal(PITCH_RAD, SLANT_ERROR_RAD)
        pose = self._rig.table.pose_at(point_m.tolist(), jaw_rad, slant_rad)
        pose[ROLL] += roll_error_rad
        self._rig.joints.guide(pose)

    def _do_camera(self, place: str) -> None:
        moved = dict(zip(("position_m", "aim_m"), CAMERA_PLACES_M.get(place, ()), strict=False))
        self._rig.camera.looks = self._looks.model_copy(update=moved)

    def _do_colours(self, stacks: Sequence[Sequence[str]]) -> None:
        self._rig.table.lay_out(Scene(tuple(map(tuple, stacks))))

    def _do_finish(self) -> None:
        self._rig.table.lay_out(self._scene)

    def _do_build(self, scene: str) -> None:
        """An example for `deixis teach`, each top cube a little off its slot."""
        meddling.rearrange(self._rig, read_scene(scene))
        for slot in range(self._rig.table.layout.slots):
            meddling.nudge(self._rig, slot, *self._random.normal(0.0, PINCH_ERROR_M, 2))

    def _do_break(self, fault: str) -> None:
        self._faults.enter_context(injected(self._rig, fault))

    def _do_mend(self) -> None:
        self._faults.close()

    def _stack(self, slot: int, stack: tuple[str, ...]) -> None:
        slots = range(self._rig.table.layout.slots)
        self._rig.table.lay_out(Scene(tuple(stack if s == slot else () for s in slots)))


def _tag_solids(centre_m: Vector, axes: Vector) -> Iterator[Solid]:
    """Each patch is a thin plate, a little above the one before."""
    for layer, (corners, grey) in enumerate(hand_tag.patches()):
        middle = centre_m + axes @ (*corners.mean(axis=0), 2e-5 * min(layer, 2))
        half = (*np.ptp(corners, axis=0) / 2, 1e-5)
        yield Solid(BOX, middle, half, [25 + 215 * grey] * 3, axes)


@contextmanager
def serving_person(hands: ScriptedPerson, path: str) -> Iterator[None]:
    """Serve a scripted person on a Unix socket: one line of JSON in, `true` or `false` out."""

    class Handler(socketserver.StreamRequestHandler):
        timeout = 5.0

        def handle(self) -> None:
            answer = hands.ask(**json.loads(self.rfile.readline(10_000)))
            self.wfile.write(json.dumps(answer).encode())

    with socketserver.UnixStreamServer(path, Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
