"""The executive, driver, detector and simulated rig in one process, scored against the truth."""

import math
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from deixis_ros.arm.aim_filter import AimFilter
from deixis_ros.arm.arm import Arm
from deixis_ros.arm.trajectories import TrajectoryPlanner
from deixis_ros.errors import DeixisError
from deixis_ros.executive.executive import Executive, Timing
from deixis_ros.executive.motor_commands import carry_out
from deixis_ros.messages.topics import Command, FrameRequest, Outcome, Result, Status
from deixis_ros.sim.profile import Profile
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.vision.detector import build_detector
from deixis_ros.vision.reading import Reading
from deixis_ros.world.cells import after
from deixis_ros.world.scene import Move, Scene
from deixis_ros.world.task import Task

FRAME_WAIT_S = 1.5 / 30  # for the next frame of a webcam to begin and to end
BUILDING = 0.6  # the share of puts that go on the tallest stack with room


class HelpNeededError(DeixisError):
    """Nobody is there to help, so a trial ends at the first request."""


class Rehearsal:
    """The executive's `Ports`. `log` holds every command but the ones that only stand still."""

    def __init__(self, rig: VirtualRig, arm: Arm, scene: Scene, seed: int) -> None:
        self.rig, self.arm, self._random = rig, arm, random.Random(seed)
        self.detector = build_detector(rig.profile.camera, arm.layout)
        self.aim = AimFilter(arm.settings, arm.layout)
        self.log: list[tuple[Command, Result]] = []
        self.seconds: list[float] = []  # of each move that needed no other, with its look
        self.failures = self.tallest = 0
        self.errors_m: list[float] | None = None  # if set, gets the worst before each such command
        self._looking_s = 0.0
        fields = {"start": scene.stacks, "height": arm.layout.height}
        self._task = Task.model_validate({**fields, "goal": {"holding": scene.cubes[0]}})

    def start(self) -> Scene:
        timing = Timing(help_s=math.inf, fresh_s=math.inf)
        self.executive = Executive(self, self.arm.layout, self._task, timing, Status(), self.aim)
        self.scene = self.executive.look()
        return self.scene

    def move(self, move: Move | None = None) -> bool:
        """A random legal move by default. True if it worked at the first try, in truth."""
        move, executive = move or self._random_move(), self.executive
        expected, before = after(self.scene, move), executive.status
        self._looking_s, logged = 0.0, len(self.log)
        executive.move(move, resetting=False)
        self.scene, status, table = executive.look(), executive.status, self.rig.table
        true = table.scene() == expected == self.scene and not table.strays()
        worked = true and status.failed_moves == before.failed_moves
        if worked and len(self.log) == logged + 1:
            self.seconds.append(status.robot_seconds - before.robot_seconds + self._looking_s)
        self.failures += not worked
        self.tallest = max(self.tallest, *self.scene.heights)
        return worked

    def aim_errors_m(self) -> np.ndarray:
        """From each slot's cell to where the hand goes for it: outward, leftward and upward."""
        planner = TrajectoryPlanner(self.arm.settings, self.arm.layout)
        planner.aim, errors = np.array(self.aim.coefficients), []
        for slot in range(self.arm.layout.slots):
            cell = self.arm.layout.cell(slot, 0)
            reached = self.rig.joints.true_grasp_point(planner.through(planner.at(cell, 0.0))[0])
            x, y, z = reached - self.rig.table.cell(slot, 0)[:3]
            cos, sin = math.cos(cell.yaw), math.sin(cell.yaw)
            errors.append((x * cos + y * sin, y * cos - x * sin, z))
        return np.array(errors)

    def worst_error_m(self) -> float:
        return float(np.linalg.norm(self.aim_errors_m(), axis=1).max())

    def _random_move(self) -> Move:
        heights, held, rng = self.scene.heights, self.scene.held, self._random
        barred = self.arm.layout.height if held else 0
        slots = [slot for slot, height in enumerate(heights) if height != barred]
        if held and rng.random() < BUILDING:
            return Move("put", max(slots, key=heights.__getitem__))
        return Move("put" if held else "pick", rng.choice(slots))

    def detect(self, request: FrameRequest) -> tuple[int, Reading]:
        image, began_s = self.rig.frame(), time.thread_time()
        gripping = request.jaws == "holding" if request.jaws else None
        reading = self.detector.read(
            image, cubes=request.cubes, gripping=gripping, expected=request.expected
        )
        self._looking_s += FRAME_WAIT_S + time.thread_time() - began_s
        return request.id, reading

    def command(self, command: Command) -> Result:
        if self.errors_m is not None and command.verb != "show":
            self.errors_m.append(self.worst_error_m())
        result = carry_out(self.arm, command)
        if command.verb != "show":
            self.log.append((command, result))
        return result

    def moved(self, outcome: Outcome) -> None:
        pass

    def report(self, status: Status) -> None:
        if status.request:
            raise HelpNeededError(status.request)

    def await_turn(self) -> bool:
        return False

    def sleep(self, seconds: float) -> None:
        self.rig.wait(seconds)


@contextmanager
def session_of(profile: Profile, scene: Scene, seed: int) -> Iterator[Rehearsal]:
    with VirtualRig(profile, scene, seed, lockstep=True) as rig:
        arm = Arm(profile.arm, profile.layout, rig.port, lockstep=True)
        try:
            arm.connect()
            yield Rehearsal(rig, arm, scene, seed)
        finally:
            arm.controller.close()
