"""The perception node: keeps the markers on the scene, and answers each action with a percept.

It hosts the executive, so that an arm move needs no further process or round trip.
"""

import importlib.util
import math
import random
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import replace

from deixis_ros.arm.aim_filter import AimFilter, aim_path
from deixis_ros.errors import DeixisError, InputError
from deixis_ros.executive.episodes import Episodes
from deixis_ros.executive.executive import Executive, Timing
from deixis_ros.executive.reward import HumanReward
from deixis_ros.executive.run_control import SLOW_STEP_S, StepGate
from deixis_ros.files import read_settings
from deixis_ros.messages import detection, standard, topics
from deixis_ros.messages.standard import Frame
from deixis_ros.messages.topics import RESET, Action, Command, FrameRequest, Status, Step
from deixis_ros.nodes.runtime.lifetime import protect_work
from deixis_ros.nodes.runtime.link import SILENCE_S, START_S, Link
from deixis_ros.rig import load_rig
from deixis_ros.runs.folder import RunFolder
from deixis_ros.runs.info import run_info
from deixis_ros.ui.marker_places import Places, marker_places
from deixis_ros.ui.narration import narrate_command, narrate_step
from deixis_ros.vision.measured import reading_of
from deixis_ros.vision.reading import Doubt, Reading
from deixis_ros.world.base import GOING_ON
from deixis_ros.world.layout import Layout
from deixis_ros.world.palette import Palette
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import SensesSpec, build_senses
from deixis_ros.world.task import Task

THINKING_S = 300  # for the decision node to choose one action
HELP_S = {"real": 1800.0, "simulated": 10.0}  # in a simulation there is nobody to ask
ANSWER_S = 1800  # for a person to judge a scene
FRESH_S = 3.0
STORE_AIM_EVERY_S = 60.0
REPEAT_S = 0.5  # frames travel with best effort, so a request is repeated until it is answered
DRAW_EVERY_S = 0.2


class Views:
    """For people and bags: scenes, their frames, cubes, transforms and drawings."""

    def __init__(self, link: Link, palette: Palette, markers: Callable[[], Places]) -> None:
        self._palette, self._markers, self._namespace = palette, markers, link.node.get_namespace()
        self._sighting, self._frame = (
            link.sender(topics.SIGHTING),
            link.sender(standard.SCENE_FRAME),
        )
        self._cubes, self._annotated = link.sender(standard.CUBES), link.sender(standard.ANNOTATED)
        self._diagnosis, self.narrate = (
            link.sender(standard.DIAGNOSTICS),
            link.sender(standard.NARRATION),
        )
        self._scene: Scene | None = None
        self._seen: tuple[Frame, Reading] | None = None
        self._drawn: object = None
        link.every_while_heard(DRAW_EVERY_S, self._annotated, self._draw)
        if importlib.util.find_spec("tf2_msgs"):
            self._tf = link.sender(standard.TF)
            link.every_while_heard(DRAW_EVERY_S, self._tf, self._locate)

    def show(self, frame: Frame, reading: Reading) -> None:
        """Each new scene is kept with its frame. Looking at the same one again adds nothing."""
        self._seen = frame, reading
        if reading.sure and reading.scene != self._scene:
            self._scene = reading.scene
            if frame.jpeg:
                self._frame(frame)
            self._sighting(topics.SceneObservation(frame.id, reading.scene, reading.confidence))
            self._cubes(detection.cube_markers(reading, self._palette))

    def diagnose(self, status: Status) -> None:
        values = {name: str(getattr(status, name)) for name in ("failed_moves", "help_requests")}
        if self._seen:
            values["confidence"] = f"{self._seen[1].confidence:.3f}"
        level, message = ("warn", status.request) if status.request else ("ok", "the table is fine")
        self._diagnosis(
            standard.Diagnosis("deixis: perception", self._namespace, level, message, values)
        )

    def _locate(self) -> None:
        if self._seen:
            self._tf(detection.transforms(self._seen[1]))

    def _draw(self) -> None:
        """On a timer, since a drawing costs as much as ten glances."""
        from deixis_ros.messages.jpeg import to_jpeg  # only a watched run loads OpenCV here
        from deixis_ros.vision.drawing import annotate
        from deixis_ros.vision.pictures import decode

        if self._seen is None:
            return
        (frame, reading), markers = self._seen, self._markers()
        if self._drawn != (frame.id, markers) and (image := decode(frame.jpeg)) is not None:
            self._drawn = frame.id, markers
            self._annotated(Frame(frame.id, to_jpeg(annotate(image, reading, markers))))


class GraphPorts:
    """The executive's `Ports`, over topics."""

    def __init__(self, link: Link, layout: Layout, views: Views, recorded: bool) -> None:
        self._link, self._layout, self._views, self._recorded = link, layout, views, recorded
        self._look, self._faults = link.sender(topics.LOOK), link.inbox(topics.CAMERA_FAULT)
        self._detections = link.inbox(detection.DETECTION)
        self._measured = link.inbox(detection.MEASURED_CUBES)
        self._frames: deque[Frame] = deque(maxlen=30)  # a camera may stream on meanwhile
        link.listen(standard.FRAME, self._frames.append)
        self._command, self._results = link.sender(topics.COMMAND), link.inbox(topics.RESULT)
        self._mode, self._recording = link.inbox(topics.MODE), link.inbox(topics.RECORDING)
        self._status, self.moved = link.sender(topics.STATUS), link.sender(topics.OUTCOME)
        self._gate = StepGate()
        self.last_action_id = time.time_ns()  # so that no older action can be the next one
        self.steps = self._command_id = 0

    def connect(self) -> None:
        if self._recorded:
            self._link.receive(self._recording, START_S, "the recorder node")
            self._link.await_peer(self._command, topics.RECORDING, "the recorder node")
        self._link.await_peer(self._command, topics.RESULT, "the motor node")
        self._command_id = self._link.receive(self._mode, START_S, "the motor node").last_id

    def detect(self, request: FrameRequest) -> tuple[int, Reading]:
        timeout_s = SILENCE_S if self.steps else START_S  # the first pictures wait for compiling
        for _ in range(round(timeout_s / REPEAT_S)):
            self._look(request)
            if self._link.wait(lambda: self._is_answered(request), REPEAT_S):
                break
        else:
            silent = "detector" if self._has_frame(request) else "camera"
            raise DeixisError(f"waited {timeout_s} s in vain for the {silent} node")
        if self._faults.holds(request.id):
            blank = Reading(self._layout, Scene(()))
            return request.id, blank.doubting(Doubt.STALE, self._faults.newest.problem)
        if self._detections.holds(request.id):
            stamp, reading = (
                self._detections.newest.frame,
                self._detections.newest.reading(self._layout),
            )
        else:
            stamp, cubes = self._measured.newest
            reading = reading_of(cubes, self._layout, request.cubes, request.jaws == "holding")
        frame = next((frame for frame in self._frames if frame.id == stamp), Frame(stamp, b""))
        self._views.show(frame, reading)
        return stamp, reading

    def command(self, command: Command) -> topics.Result:
        self._command_id += 1
        self._command(replace(command, id=self._command_id))
        if command.purpose != "task" and command.verb != "show":
            self._views.narrate(narrate_command(command))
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
        if self._recorded:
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

    def _has_frame(self, request: FrameRequest) -> bool:
        return bool(self._frames) and self._frames[-1].id >= request.id

    def _is_answered(self, request: FrameRequest) -> bool:
        is_measured = self._measured.count and self._measured.newest.frame >= request.id
        is_read = self._detections.holds(request.id) and self._has_frame(request)
        return is_measured or is_read or self._faults.holds(request.id)

    def _is_recorded(self) -> bool:
        recording, silent_s = self._recording.newest, time.monotonic() - self._recording.heard_at_s
        keeps_up = silent_s < 1 and self.steps - recording.steps < topics.BACKLOG * 3 // 4
        return keeps_up and not recording.problem


def asker(link: Link) -> Callable[[Scene, bool], bool]:
    """Only the first verdict with the open question's id counts."""
    send, verdicts = link.sender(topics.QUESTION), link.inbox(topics.VERDICT)

    def ask(scene: Scene, at_start: bool) -> bool:
        send(question := topics.Question(time.time_ns(), scene, at_start))
        link.expect(lambda: verdicts.holds(question.id), ANSWER_S, "an answer on the dashboard")
        send(replace(question, answer="yes" if verdicts.newest.wanted else "no"))
        return verdicts.newest.wanted

    return ask


class Perception:
    def __init__(self, link: Link, run: RunFolder) -> None:
        self._link, self._settings = link, run.settings
        settings, rig, task = run.settings, load_rig(run.rig), read_settings(run.task, Task)
        self._info, self._senses = (
            run_info(run, task, rig),
            build_senses(SensesSpec(**settings.senses)),
        )
        slots = rig.layout.slots_for(task.slots)
        self._views = Views(
            link, task.palette, lambda: marker_places(self._episodes.world.mirror.state, slots)
        )
        self._ports = GraphPorts(link, rig.layout, self._views, "recorder" not in settings.without)
        timing = Timing(
            HELP_S["simulated" if settings.simulated else "real"],
            math.inf if settings.lockstep else FRESH_S,
        )
        self._aim, self._aim_path = AimFilter(rig.arm, rig.layout), aim_path(run.rig)
        self._aim.load(self._aim_path)
        done = Counter(settings.learning.done) + Counter(settings.testing.done)
        status = settings.status  # in format 1 it has no total of moves
        known = done["arm_moves"] + status.reset_moves + status.mending_moves
        status = replace(status, moves=max(status.moves, known))
        self._executive = Executive(self._ports, rig.layout, task, timing, status, self._aim)
        seed = settings.seed + settings.resumed  # or a resumed run would repeat the same starts
        if settings.video:  # a policy that imitates the video must not rely on exact places
            self._executive.checks.variation = random.Random(seed)
        reward = HumanReward(asker(link)) if settings.reward == "human" else None
        self._episodes: Episodes = Episodes(self._executive, task, self._senses, seed, reward, done)
        budget = settings.learning.budget or settings.testing.budget or {}
        self._episodes.move_budget = budget.get("moves", math.inf)
        self._episodes.world.interrupted = bool(settings.resumed)
        self._answer, self._answer_survey = link.sender(topics.STEP), link.sender(topics.SURVEY)
        self._requests: deque[Action | topics.SurveyRequest] = deque()
        self._step: Step | None = None
        self._in_episode = False
        link.listen(topics.ACTION, self._accept)
        link.listen(topics.SURVEY_REQUEST, self._requests.append)

    def serve(self) -> None:
        self._ports.connect()
        self._link.sender(topics.RUN)(self._info)
        self._link.every(1.0, self.report)
        self._link.every(STORE_AIM_EVERY_S, self.store_aim)
        self.report()
        while True:
            waits = self._settings.awaits_others or not self._in_episode
            self._link.expect(
                lambda: self._requests, math.inf if waits else THINKING_S, "an action"
            )
            request = self._requests.popleft()
            self._take(request) if isinstance(request, Action) else self._survey(request.id)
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
        if self._step and action.id == self._step.id:
            self._answer(self._step)
        elif action.id == self._ports.last_action_id + 1:
            is_reset = action.action == RESET and action.start in ("", *topics.STARTS)
            is_open = self._in_episode and self._step and self._step.id == action.id - 1
            if is_reset or (is_open and action.action in range(len(self._senses.actions))):
                self._requests.append(action)
                self._ports.last_action_id = action.id
            else:
                self._link.node.get_logger().warning(f"ignored: {action} is not allowed now")

    def _take(self, action: Action) -> None:
        if action.action == RESET:
            action = replace(action, start=action.start or self._settings.start(action.frozen))
        if action.action == RESET or self._episodes.world.moves_arm(action.action):
            self._ports.hold()  # the executive awaits a turn for each arm move
        else:
            self._ports.await_turn()
        self._step = self._episodes.take(action)
        self._in_episode = self._step.ending == GOING_ON
        self._executive.withdraw_request()
        self._answer(self._step)
        self._ports.steps += 1
        if self._views.narrate.is_heard:
            self._views.narrate(narrate_step(self._step, self._senses))

    def _survey(self, request_id: int) -> None:
        self._in_episode = False
        self._ports.hold()
        try:
            self._answer_survey(topics.Survey(request_id, self._episodes.survey()))
        except InputError as error:
            self._answer_survey(topics.Survey(request_id, Scene(((),)), str(error)))


def main(link: Link, run: RunFolder) -> None:
    perception = Perception(link, run)
    try:
        perception.serve()
    finally:
        perception.report()
        perception.store_aim()
