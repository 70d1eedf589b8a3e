"""The perception node: keeps the markers on the scene, and answers each action with a percept.

It hosts the executive, so that an arm move needs no further process or round trip.
"""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from deixis_ros.arm.aim_filter import AimFilter, aim_path
from deixis_ros.compiled import Record
from deixis_ros.errors import DeixisError
from deixis_ros.executive.executive import Executive, Timing
from deixis_ros.executive.physical_world import PhysicalWorld
from deixis_ros.executive.reward import HumanReward
from deixis_ros.executive.run_control import SLOW_STEP_S, StepGate
from deixis_ros.files import read_settings
from deixis_ros.messages import topics
from deixis_ros.messages.detection import DETECTION
from deixis_ros.messages.standard import (
    ANNOTATED,
    CUBES,
    DIAGNOSTICS,
    FRAME,
    SCENE_FRAME,
    BoxMarker,
    Diagnosis,
    Frame,
)
from deixis_ros.messages.topics import (
    BACKLOG,
    QUESTION,
    RESET,
    SIGHTING,
    VERDICT,
    Action,
    Command,
    Question,
    Result,
    SceneObservation,
    Status,
    Step,
)
from deixis_ros.nodes.runtime.lifetime import protect_work
from deixis_ros.nodes.runtime.link import SILENCE_S, START_S, Link
from deixis_ros.rig import load_rig
from deixis_ros.runs.folder import RunFolder
from deixis_ros.runs.info import run_info
from deixis_ros.ui.marker_places import marker_places
from deixis_ros.vision.colours import USUAL_RGB
from deixis_ros.vision.reading import Doubt, Reading
from deixis_ros.world.base import GOING_ON
from deixis_ros.world.layout import Layout, Pose
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import SensesSpec, build_senses
from deixis_ros.world.state import limits_for
from deixis_ros.world.task import Task

THINKING_S = 300  # for the decision node to choose one action
HELP_S = {"real": 1800.0, "simulated": 10.0}  # in a simulation there is nobody to ask
ANSWER_S = 1800  # for a person to judge a scene
FRESH_S = 3.0
STORE_AIM_EVERY_S = 60.0
DRAW_EVERY_S = 0.2


class Views:
    """For people and bags: scenes, their frames, cubes and drawings."""

    def __init__(self, link: Link, layout: Layout, task: Task) -> None:
        self._slots, self._cube_m = layout.slots_for(task.slots), layout.cube_m
        self._namespace = link.node.get_namespace()
        self._sighting, self._frame = link.sender(SIGHTING), link.sender(SCENE_FRAME)
        self._cubes, self._annotated = link.sender(CUBES), link.sender(ANNOTATED)
        self._diagnosis = link.sender(DIAGNOSTICS)
        self._scene: Scene | None = None
        self._seen: tuple[Frame, Reading] | None = None
        self._state: Record = None
        self._drawn: object = None
        link.every_while_heard(DRAW_EVERY_S, self._annotated, self._draw)

    def follow(self, state: Record) -> None:
        """Draw the markers of this world."""
        self._state = state

    def show(self, frame: Frame, reading: Reading) -> None:
        """Each new scene is kept with its frame. Looking at the same one again adds nothing."""
        self._seen = frame, reading
        if reading.sure and reading.scene != self._scene:
            self._scene = reading.scene
            self._frame(frame)
            self._sighting(SceneObservation(frame.id, reading.scene, reading.confidence))
            self._cubes([self._box(colour, pose) for colour, pose in reading.cubes])

    def diagnose(self, status: Status) -> None:
        values = {name: str(getattr(status, name)) for name in ("failed_moves", "help_requests")}
        if self._seen:
            values["confidence"] = f"{self._seen[1].confidence:.3f}"
        level, message = ("warn", status.request) if status.request else ("ok", "the table is fine")
        self._diagnosis(Diagnosis("deixis: perception", self._namespace, level, message, values))

    def _draw(self) -> None:
        """On a timer, since a drawing costs as much as ten glances."""
        from deixis_ros.messages.jpeg import to_jpeg  # only a watched run loads OpenCV here
        from deixis_ros.vision.drawing import annotate
        from deixis_ros.vision.pictures import decode

        if self._seen is None:
            return
        (frame, reading), markers = self._seen, marker_places(self._state, self._slots)
        if self._drawn != (frame.id, markers) and (image := decode(frame.jpeg)) is not None:
            self._drawn = frame.id, markers
            self._annotated(Frame(frame.id, to_jpeg(annotate(image, reading, markers))))

    def _box(self, colour: str, pose: Pose) -> BoxMarker:
        turn = (0.0, 0.0, math.sin(pose.yaw / 2), math.cos(pose.yaw / 2))
        rgba = np.array([*USUAL_RGB[colour], 255]) / 255
        return BoxMarker(pose[:3], turn, (self._cube_m,) * 3, rgba)


class GraphPorts:
    """The executive's `Ports`, over topics."""

    def __init__(self, link: Link, layout: Layout, views: Views) -> None:
        self._link, self._layout, self._views = link, layout, views
        self._look, self._detections = link.sender(topics.LOOK), link.inbox(DETECTION)
        self._faults = link.inbox(topics.CAMERA_FAULT)
        self._frames: deque[Frame] = deque(maxlen=30)  # a camera may stream on meanwhile
        link.listen(FRAME, self._frames.append)
        self._command, self._results = link.sender(topics.COMMAND), link.inbox(topics.RESULT)
        self._mode, self._recording = link.inbox(topics.MODE), link.inbox(topics.RECORDING)
        self._status, self.moved = link.sender(topics.STATUS), link.sender(topics.OUTCOME)
        self._gate = StepGate()
        self.last_action_id = time.time_ns()  # so that no older action can be the next one
        self.steps = self._command_id = 0

    def connect(self) -> None:
        self._link.receive(self._recording, START_S, "the recorder node")
        self._command_id = self._link.receive(self._mode, START_S, "the motor node").last_id

    def detect(self, request: topics.FrameRequest) -> tuple[int, Reading]:
        def failed() -> bool:
            return bool(self._faults.count) and self._faults.newest.id == request.id

        def answered() -> bool:
            return bool(self._detections.count) and self._detections.newest.id == request.id

        self._look(request)
        timeout_s = SILENCE_S if self._detections.count > 1 else START_S  # the first ones compile
        self._link.expect(lambda: answered() or failed(), timeout_s, "the camera and the detector")
        if failed():
            blank = Reading(self._layout, Scene(()))
            return request.id, blank.doubting(Doubt.STALE, self._faults.newest.problem)
        stamp, reading = (
            self._detections.newest.frame,
            self._detections.newest.reading(self._layout),
        )
        self._link.expect(
            lambda: self._frames and self._frames[-1].id >= stamp, SILENCE_S, "a frame"
        )
        frame = next((frame for frame in self._frames if frame.id == stamp), Frame(stamp, b""))
        self._views.show(frame, reading)
        return stamp, reading

    def command(self, command: Command) -> Result:
        self._command_id += 1
        self._command(replace(command, id=self._command_id))
        return self._link.receive(
            self._results, SILENCE_S, "the motor", lambda r: r.id == self._command_id, self._mode
        )

    def report(self, status: Status) -> None:
        self._status(replace(status, last_id=self.last_action_id))
        self._views.diagnose(status)

    def sleep(self, seconds: float) -> None:
        self._link.idle(seconds)

    def hold(self) -> None:
        """Wait while a person has paused the run, or the recorder cannot keep up with it."""
        self._link.expect(self._is_recorded, SILENCE_S, "the recorder", self._recording)
        self._link.expect(
            lambda: self._gate.is_open(self._mode.newest), SILENCE_S, "the motor", self._mode
        )

    def await_turn(self) -> bool:
        if self._mode.newest.slow:
            self.sleep(SLOW_STEP_S)
        self.hold()
        self._gate.take_step(self._mode.newest)
        return self._mode.newest.state != "running"

    def _is_recorded(self) -> bool:
        recording, silent_s = self._recording.newest, time.monotonic() - self._recording.heard_at_s
        keeps_up = silent_s < 1 and self.steps - recording.steps < BACKLOG * 3 // 4
        return keeps_up and not recording.problem


def asker(link: Link) -> Callable[[Scene, bool], bool]:
    """Only the first verdict with the open question's id counts."""
    send, verdicts = link.sender(QUESTION), link.inbox(VERDICT)

    def ask(scene: Scene, at_start: bool) -> bool:
        send(question := Question(time.time_ns(), scene, at_start))
        what = "an answer on the dashboard"
        verdict = link.receive(verdicts, ANSWER_S, what, lambda given: given.id == question.id)
        send(replace(question, answer="yes" if verdict.wanted else "no"))
        return verdict.wanted

    return ask


class Perception:
    def __init__(self, link: Link, run: RunFolder) -> None:
        settings, rig = run.settings, load_rig(run.rig)
        self._link, self._task = link, read_settings(run.task, Task)
        self._info = run_info(run, self._task, rig)
        self._senses = build_senses(SensesSpec(**settings.senses))
        views = Views(link, rig.layout, self._task)
        self._ports = GraphPorts(link, rig.layout, views)
        timing = Timing(
            HELP_S["simulated" if settings.simulated else "real"],
            math.inf if settings.lockstep else FRESH_S,
        )
        self._aim, self._aim_path = AimFilter(rig.arm, rig.layout), aim_path(run.rig)
        self._aim.load(self._aim_path)
        self._executive = Executive(
            self._ports, rig.layout, self._task, timing, settings.status, self._aim
        )
        seed = settings.seed + settings.resumed  # or a resumed run would repeat the same starts
        self._world = PhysicalWorld(self._task, self._senses, seed, self._executive)
        self._world.interrupted = bool(settings.resumed)
        if settings.reward == "human":
            self._world.reward = HumanReward(asker(link))
        views.follow(self._world.mirror.state)
        self._answer = link.sender(topics.STEP)
        self._episode = sum(
            p.done.get("episodes", 0) for p in (settings.learning, settings.testing)
        )
        self._action: Action | None = None
        self._step: Step | None = None
        link.listen(topics.ACTION, self._accept)

    def serve(self) -> None:
        self._ports.connect()
        self._link.sender(topics.RUN)(self._info)
        self._link.every(1.0, self.report)
        self._link.every(STORE_AIM_EVERY_S, self.store_aim)
        self.report()
        thinking_s = math.inf if self._info.outside_agent else THINKING_S
        while True:
            self._link.expect(lambda: self._action, thinking_s, "an action")
            assert self._action
            action, self._action = self._action, None
            self._step = self._take(action)
            self._executive.withdraw_request()
            self._answer(self._step)
            self._ports.steps += 1
            protect_work()  # the totals

    def report(self) -> None:
        self._ports.report(self._executive.status)

    def store_aim(self) -> None:
        """A run does not depend on it: the next one would learn the aim anew."""
        try:
            self._aim.save(self._aim_path)
        except (OSError, DeixisError) as error:
            self._link.node.get_logger().warning(f"the aim is not stored: {error}", once=True)

    def _accept(self, action: Action) -> None:
        """Only the next id is taken, and in mid-step only a reset. A repeat is answered again."""
        last_id = self._ports.last_action_id
        if self._step and action.id == self._step.id:
            self._answer(self._step)
        elif action.id == last_id + 1:
            going_on = self._step and self._step.id == last_id and self._step.ending == GOING_ON
            if action.action == RESET or (
                going_on and action.action in range(len(self._senses.actions))
            ):
                self._action, self._ports.last_action_id = action, action.id
            else:
                self._link.node.get_logger().warning(f"ignored: action {action.action} is not open")

    def _take(self, action: Action) -> Step:
        outcome = 0.0, GOING_ON, False
        if action.action != RESET and not self._world.moves_arm(action.action):
            self._ports.await_turn()  # for an arm move, the executive does
        else:
            self._ports.hold()
        if action.action == RESET:
            state, patience = self._world.mirror.state, limits_for(self._task, action.frozen)
            state.max_arm_moves, state.max_idle_steps, state.max_overt_steps = patience
            self._world.reset()
            self._episode += 1
        else:
            outcome = self._world.step(action.action)
        percept = tuple(self._world.percept.tolist())
        return Step(action.id, self._episode, action.action, action.frozen, *outcome, percept)


def main(link: Link, run: RunFolder) -> None:
    perception = Perception(link, run)
    try:
        perception.serve()
    finally:
        perception.report()
        perception.store_aim()
