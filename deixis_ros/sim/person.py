"""A scripted person who does what `deixis setup` asks, about as accurately as a real one."""

import json
import math
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from deixis_ros.arm.so101.kinematics import (
    JAW,
    JOINTS,
    LOWER_RAD,
    PARKED_M,
    ROLL,
    UPPER_RAD,
    Vector,
    inverse_kinematics,
    jaw_angle,
)
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.world.scene import COLOURS, Scene

PINCH_ERROR_M = 0.0015  # standard deviations, in each direction
POSE_ERROR_RAD = math.radians(2)
SLANT_ERROR_RAD = math.radians(5)
SHORT_OF_STOP_RAD = math.radians(3)  # at most
CAMERA_PLACES_M = {  # and what it is aimed at, which brings the mat into each corner of the picture
    "left": ((0.50, -0.24, 0.30), (0.20, 0.05, 0.06)),
    "right": ((0.50, 0.24, 0.30), (0.20, -0.05, 0.06)),
    "above": ((0.40, 0.0, 0.52), (0.27, 0.0, 0.0)),
    "near": ((0.52, 0.0, 0.33), (0.20, 0.0, 0.0)),
}


class ScriptedPerson:
    """Each step of the set-up is a method. They agree to everything but a wrong direction."""

    def __init__(self, rig: VirtualRig, seed: int = 0) -> None:
        self._rig, self._random = rig, np.random.default_rng(seed)
        self._looks, self._scene = rig.camera.looks, rig.table.scene()
        self._middle_rad: Vector = np.zeros(len(JOINTS))

    def ask(self, step: str, words: str, **details: Any) -> bool:
        with self._rig.lock:
            return getattr(self, f"_do_{step}")(**details) is not False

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

    def _do_direction(self, joint: str, positive: bool) -> bool:
        turned = (self._rig.table.joint_states()[0] - self._middle_rad)[JOINTS.index(joint)]
        return bool(turned > 0) == positive

    def _do_pinch(self, slot: int, level: int, slant_deg: float) -> None:
        table, normal = self._rig.table, self._random.normal
        self._stack(slot, ("blue",) * (level + 1))
        centre = np.add(table.layout.cell(slot, level)[:3], normal(0, PINCH_ERROR_M, 3))
        side_m, slant = table.layout.cube_m, normal(math.radians(slant_deg), SLANT_ERROR_RAD)
        pose = inverse_kinematics(
            centre - self._rig.base_m, side_m, jaw_angle(side_m + 0.0003), slant
        )
        pose[ROLL] += normal(0, POSE_ERROR_RAD)
        self._rig.joints.guide(pose)

    def _do_lay_down(self) -> None:
        self._rig.table.lay_out(Scene(()))
        self._rig.joints.guide(inverse_kinematics(PARKED_M, self._rig.table.layout.cube_m))
        self._do_let_go()

    def _do_camera(self, place: str) -> None:
        moved = dict(zip(("position_m", "aim_m"), CAMERA_PLACES_M.get(place, ()), strict=False))
        self._rig.camera.looks = self._looks.model_copy(update=moved)

    def _do_colours(self) -> None:
        self._rig.table.lay_out(Scene(tuple((colour,) for colour in COLOURS)))

    def _do_finish(self) -> None:
        self._rig.table.lay_out(self._scene)

    def _stack(self, slot: int, stack: tuple[str, ...]) -> None:
        slots = range(self._rig.table.layout.slots)
        self._rig.table.lay_out(Scene(tuple(stack if s == slot else () for s in slots)))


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
