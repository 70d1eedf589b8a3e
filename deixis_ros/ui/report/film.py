"""A short animation: a frozen policy solves a new scene on the simulated arm, before its camera."""

from collections.abc import Callable
from pathlib import Path

from PIL import Image

from deixis_ros.arm.arm import Arm
from deixis_ros.arm.controller import ArmState
from deixis_ros.errors import DeixisError, InputError
from deixis_ros.executive.physical_world import PhysicalWorld
from deixis_ros.executive.resets import NoReset
from deixis_ros.executive.table import check_fit
from deixis_ros.files import read_settings, replacing
from deixis_ros.learners.policy import Policy, load_policy
from deixis_ros.messages.topics import RESET
from deixis_ros.runs.folder import INPUTS
from deixis_ros.sim.profile import load_profile, with_palette
from deixis_ros.sim.virtual_rig import VirtualRig
from deixis_ros.training.teaching import with_learned_goal
from deixis_ros.ui.marker_places import Places, marker_places
from deixis_ros.ui.report.episodes import play, telling_seed
from deixis_ros.vision.detector import build_detector
from deixis_ros.vision.drawing import WARNING, annotate, caption
from deixis_ros.world.base import ENDINGS, GOING_ON
from deixis_ros.world.scene import Move, Scene
from deixis_ros.world.senses import check_senses_fit
from deixis_ros.world.state import limits_for
from deixis_ros.world.symbolic import first_start
from deixis_ros.world.task import Task
from deixis_ros.world.tasks import load_task

FRAME_MS, START_MS, END_MS = 60, 1000, 2400
FILMED_EVERY_S = 0.08  # of robot time, so the film shows the arm a third faster than it is
SHOWN_GLANCES = 8  # before each arm move
MAX_MOVES = 12
CAPTION_PX = 26


class FilmedTable:
    """The `Table` of a `PhysicalWorld`, which takes pictures while its arm moves."""

    def __init__(self, rig: VirtualRig, policy: Policy, task: Task, seed: int) -> None:
        known, self._rig = rig.profile.rig, rig
        self._slots = known.layout.slots_for(task.slots)
        self._reader = build_detector(known.camera, known.layout)
        self.arm = Arm(known.arm, known.layout, rig.port, lockstep=True, on_state=self._on_state)
        self.world = PhysicalWorld(task, policy.senses, seed, self, limits_for(task, frozen=True))
        self.world.resets = NoReset()
        self.frames: list[tuple[Image.Image, int]] = []
        self.glances: list[tuple[Places, str]] = []  # since the last arm move
        self._doing, self._due_s = "", 0.0
        self._gist = policy.learner.explain(policy.senses).partition("\n")[0]

    def look(self) -> Scene:
        self._image = self._rig.frame()
        self._reading = reading = self._reader.read(self._image)
        if not reading.sure:
            self.ask_for_help(reading.reason)
        return Scene(tuple(reading.scene.stacks[slot] for slot in self._slots), reading.scene.held)

    def move(self, move: Move, resetting: bool) -> None:
        for markers, name in self.glances[-SHOWN_GLANCES:]:
            self.film(f"glance: {name}", 3 * FRAME_MS, markers)
        self.glances, self._doing = [], f"arm move: {move.verb}"
        slot = self._slots[move.slot]
        cube = self._reading.poses[slot][-1] if move.verb == "pick" else None
        self._reading = self._reading._replace(poses=(), held_pose=None)  # no outline can follow
        self.arm.move(Move(move.verb, slot), self._reading.scene.heights, cube)
        self._doing = ""

    def ask_for_help(self, request: str) -> None:
        raise DeixisError(f"the simulated arm could not play this task for the film: {request}")

    def markers(self) -> Places:
        return marker_places(self.world.mirror.state, self._slots)

    def film(self, words: str, duration_ms: int, markers: Places | None = None) -> None:
        picture = annotate(
            self._image, self._reading, self.markers() if markers is None else markers
        )
        picture[-CAPTION_PX:] = 0  # the scene in words gives way to ours
        caption(picture[:-CAPTION_PX], words)
        caption(picture, self._gist, WARNING)
        self.frames.append((Image.fromarray(picture[..., ::-1]), duration_ms))

    def _on_state(self, state: ArmState) -> None:
        if self._doing and state.robot_seconds >= self._due_s:
            self._due_s = state.robot_seconds + FILMED_EVERY_S - 1e-6
            self._image = self._rig.frame()
            lying = {name: at for name, at in self.markers().items() if at[0] is not None}
            self.film(self._doing, FRAME_MS, lying)


def film_run(
    path: Path, run: Path, task_name: str | None, learner: str | None, show: Callable[[float], None]
) -> None:
    """A goal that a person taught is filmed as it was understood, with that person's cubes."""
    policy = load_policy(run, learner=learner)
    if (task := load_task(task_name) if task_name else policy.task) is None:
        file = run / INPUTS / "task.yaml"
        try:
            task = with_learned_goal(policy, read_settings(file, Task) if file.exists() else None)
        except InputError as error:
            raise InputError(f"--animation: {error}; name a goal with --task") from None
        task = task.model_copy(update={"name": task.goal.in_words()})
    check_senses_fit(policy.senses, task)
    check_fit(task, load_profile("ideal").layout)
    task.check_colours_are_defined()
    write_film(path, policy, task, show)


def write_film(path: Path, policy: Policy, task: Task, show: Callable[[float], None]) -> None:
    """As an animated WebP that loops."""
    seed, moves = telling_seed(policy, task), 0
    with VirtualRig(
        with_palette(load_profile("ideal"), task.palette),
        first_start(task, seed),
        seed,
        lockstep=True,
        palette=task.palette,
    ) as rig:
        studio = FilmedTable(rig, policy, task, seed)
        try:
            studio.arm.connect()
            studio.arm.wake()
            for action, (reward, ending, arm_moved) in play(studio.world, policy, seed):
                if action == RESET:
                    studio.film(f"{task.name}: a new scene (simulated)", START_MS)
                elif not arm_moved:
                    studio.glances.append((studio.markers(), policy.senses.action_names[action]))
                show((moves := moves + arm_moved) / MAX_MOVES)
                if ending != GOING_ON or moves == MAX_MOVES:
                    studio.film(f"{ENDINGS[ending]}: reward {reward:+g}", END_MS, markers={})
                    break
        finally:
            studio.arm.close()
    (first, *rest), durations_ms = zip(*studio.frames, strict=True)
    with replacing(path) as file:
        options = {"duration": durations_ms, "loop": 0, "quality": 70}
        first.save(file, "WEBP", save_all=True, append_images=rest, **options)
