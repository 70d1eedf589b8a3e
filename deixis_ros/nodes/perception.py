"""The perception node: answers each action with a percept and a reward, judged from the camera."""

import json
import math
import re
import time
from dataclasses import replace
from importlib.metadata import version

import numpy as np

from deixis_ros.executive.executive import Executive, Timing
from deixis_ros.executive.human_reward import HumanRewardWorld
from deixis_ros.files import read_settings
from deixis_ros.messages import topics
from deixis_ros.messages.standard import FRAME, Frame
from deixis_ros.messages.topics import BACKLOG, RESET, Action, Command, Result, Status, Step
from deixis_ros.nodes.runtime.link import SILENCE_S, START_S, Link
from deixis_ros.nodes.runtime.questions import asker
from deixis_ros.nodes.runtime.visualization import Views
from deixis_ros.rig import Rig, load_rig
from deixis_ros.runs.folder import RunFolder
from deixis_ros.vision.reader import SceneReader
from deixis_ros.vision.reading import Reading
from deixis_ros.world.base import GOING_ON
from deixis_ros.world.physical import PhysicalWorld
from deixis_ros.world.senses import SensesSpec, build_senses
from deixis_ros.world.state import patience_for
from deixis_ros.world.task import Task

THINKING_S = 300  # for the decision node to choose one action
HELP_S = {"real": 1800.0, "simulated": 10.0}  # in a simulation there is nobody to ask
FRESH_S = 3.0


class GraphPorts:
    """The `Ports` of a `Executive`: the camera, the motor, the recorder and the viewers."""

    def __init__(self, link: Link, views: Views) -> None:
        self._link, self._views = link, views
        self._look, self._frames = link.sender(topics.LOOK), link.inbox(FRAME)
        self._command, self._results = link.sender(topics.COMMAND), link.inbox(topics.RESULT)
        self._mode, self._recording = link.inbox(topics.MODE), link.inbox(topics.RECORDING)
        self._status = link.sender(topics.STATUS)
        self.moved = link.sender(topics.OUTCOME)
        self.last_action_id = time.time_ns()  # so that no older action can be the next one
        self.steps = self._command_id = self._single_steps = 0
        self._stepping = False

    def connect(self) -> None:
        self._link.receive(self._recording, START_S, "the recorder node")
        self._command_id = self._link.receive(self._mode, START_S, "the motor node").last_id

    def frame(self) -> Frame:
        look = topics.FrameRequest(time.time_ns())
        self._look(look)
        timeout_s = SILENCE_S if self._frames.count else START_S
        return self._link.receive(self._frames, timeout_s, "a frame", lambda f: f.id == look.id)

    def command(self, command: Command) -> Result:
        self._command_id += 1
        self._command(replace(command, id=self._command_id))
        return self._link.receive(
            self._results, SILENCE_S, "the motor", lambda r: r.id == self._command_id, self._mode
        )

    def saw(self, frame: Frame, image: np.ndarray, reading: Reading) -> None:
        self._views.show(frame, image, reading)

    def report(self, status: Status) -> None:
        self._status(replace(status, last_id=self.last_action_id))
        self._views.diagnose(status)

    def sleep(self, seconds: float) -> None:
        self._link.idle(seconds)

    def hold_if_paused(self) -> None:
        """Wait while a person has paused the run, or the recorder cannot keep up with it."""
        self._link.expect(self._is_recorded, SILENCE_S, "the recorder", self._recording)
        if not self._stepping:
            self._link.expect(self._may_step, SILENCE_S, "the motor", self._mode)
        self._stepping = self._mode.newest.single_steps > self._single_steps

    def end_step(self) -> None:
        self.steps += 1
        self._single_steps += self._stepping
        self._stepping = False

    def _is_recorded(self) -> bool:
        recording, silent_s = self._recording.newest, time.monotonic() - self._recording.heard_at_s
        keeps_up = silent_s < 1 and self.steps - recording.steps < BACKLOG * 3 // 4
        return keeps_up and not recording.problem

    def _may_step(self) -> bool:
        mode = self._mode.newest
        if mode.state != "paused":
            self._single_steps = mode.single_steps  # those that were left over lapse
        return mode.state == "running" or mode.single_steps > self._single_steps


class Perception:
    def __init__(self, link: Link, run: RunFolder) -> None:
        settings, rig = run.settings, load_rig(run.rig)
        self._link, self._task = link, read_settings(run.task, Task)
        self._info = _describe(run, self._task, rig)
        self._senses = build_senses(SensesSpec(**settings.senses))
        views = Views(link, rig.layout, self._task)
        self._neighbours = GraphPorts(link, views)
        timing = Timing(
            HELP_S["simulated" if settings.simulated else "real"],
            math.inf if settings.lockstep else FRESH_S,
        )
        reader = SceneReader(rig.camera, rig.layout)
        self._table = Executive(self._neighbours, reader, self._task, timing, settings.status)
        seed = settings.seed + settings.resumed  # or a resumed run would be dealt the same starts
        parts = self._task, self._senses, seed, self._table
        is_judged = settings.reward == "human"
        self._world = HumanRewardWorld(*parts, asker(link)) if is_judged else PhysicalWorld(*parts)
        self._world.deal_next = not settings.resumed
        views.follow(self._world.mirror.state)
        self._answer = link.sender(topics.STEP)
        self._episode = sum(
            p.done.get("episodes", 0) for p in (settings.learning, settings.testing)
        )
        self._action: Action | None = None
        self._step: Step | None = None
        link.listen(topics.ACTION, self._accept)

    def serve(self) -> None:
        self._neighbours.connect()
        self._link.sender(topics.RUN)(self._info)
        self._link.every(1.0, self.report)
        self.report()
        thinking_s = math.inf if self._info.outside_agent else THINKING_S
        while True:
            self._link.expect(lambda: self._action, thinking_s, "an action")
            self._neighbours.hold_if_paused()
            assert self._action
            action, self._action = self._action, None
            self._step = self._take(action)
            self._table.carry_on()
            self._answer(self._step)
            self._neighbours.end_step()

    def report(self) -> None:
        self._neighbours.report(self._table.status)

    def _accept(self, action: Action) -> None:
        """Only the next id is taken, and in mid-step only a reset. A repeat is answered again."""
        last_id = self._neighbours.last_action_id
        if self._step and action.id == self._step.id:
            self._answer(self._step)
        elif action.id == last_id + 1:
            going_on = self._step and self._step.id == last_id and self._step.ending == GOING_ON
            if action.action == RESET or (
                going_on and action.action in range(len(self._senses.actions))
            ):
                self._action, self._neighbours.last_action_id = action, action.id
            else:
                self._link.node.get_logger().warning(f"ignored: action {action.action} is not open")

    def _take(self, action: Action) -> Step:
        outcome = 0.0, GOING_ON, False
        if action.action == RESET:
            state, patience = self._world.mirror.state, patience_for(self._task, action.frozen)
            state.max_arm_moves, state.max_idle_steps, state.max_overt_steps = patience
            self._world.reset()
            self._episode += 1
        else:
            outcome = self._world.step(action.action)
        percept = tuple(self._world.percept.tolist())
        return Step(action.id, self._episode, action.action, action.frozen, *outcome, percept)


def _describe(run: RunFolder, task: Task, rig: Rig) -> topics.RunInfo:
    settings, fields = run.settings, rig.model_dump(mode="json", exclude_none=True)
    # Bags are passed around, and a camera's URL may hold a password or a token.
    fields["camera"]["source"] = re.sub(r"(?<=//).*@|\?.*", "", rig.camera.source)
    return topics.RunInfo(
        id=time.time_ns(),
        format=topics.BAG_FORMAT,
        version=version("deixis_ros"),
        task=json.dumps(task.as_fields()),
        rig=json.dumps(fields),
        simulated=settings.simulated,
        seed=settings.seed,
        learner=settings.learner,
        parameters=json.dumps(settings.parameters),
        senses=json.dumps(settings.senses),
        from_policy=settings.from_policy,
        reward=settings.reward,
        outside_agent=settings.outside_agent,
    )


def main(link: Link, run: RunFolder) -> None:
    perception = Perception(link, run)
    try:
        perception.serve()
    finally:
        perception.report()
