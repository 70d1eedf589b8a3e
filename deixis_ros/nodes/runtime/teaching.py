"""What the decision node does in `deixis teach` and `deixis do`: a `Classroom`, over topics."""

import math
import time
from contextlib import suppress

from deixis_ros.errors import InputError
from deixis_ros.files import check_settings, read_settings, write_json
from deixis_ros.learners.policy import load_policy, save_policy
from deixis_ros.learners.registry import DEFAULT_LEARNER
from deixis_ros.messages.teaching import (
    LAID_OUT,
    LAY_OUT,
    PROMPT,
    REPLY,
    LayOut,
    Prompt,
    Reply,
    read_evidence,
)
from deixis_ros.messages.topics import PROGRESS, Progress
from deixis_ros.nodes.runtime.lifetime import protect_work
from deixis_ros.nodes.runtime.link import SILENCE_S, Link
from deixis_ros.nodes.runtime.remote_world import RefusedError, RemoteWorld
from deixis_ros.runs.effects import with_known_effects
from deixis_ros.runs.folder import RunFolder, Teaching
from deixis_ros.teaching.classroom import Classroom
from deixis_ros.teaching.performer import Performer
from deixis_ros.training.warm_up import warm_up
from deixis_ros.world.base import CUT_SHORT, GOING_ON, SOLVED
from deixis_ros.world.goal import Goal
from deixis_ros.world.scene import Scene
from deixis_ros.world.task import Task

REPORT_EVERY_S = 0.25


class RemoteTeacher:
    """Whoever replies first: on the page, in the terminal or from a program."""

    def __init__(self, link: Link) -> None:
        self._link, self.tell = link, link.sender(PROMPT)
        self._replies: list[Reply] = []
        link.listen(REPLY, self._replies.append)

    def ask(self, prompt: Prompt) -> Reply:
        def replied() -> bool:
            self._replies[:] = (
                each for each in self._replies if each.id == prompt.id and each.verb in prompt.verbs
            )
            return bool(self._replies)

        self.tell(prompt)
        self._link.wait(replied, math.inf)
        return self._replies[0]


class RemoteWorkspace(RemoteWorld):
    def __init__(self, link: Link) -> None:
        super().__init__(link, lambda: warm_up(DEFAULT_LEARNER))
        self.frozen = True  # no step teaches the goal
        self._lay_out, self._laid_out = link.sender(LAY_OUT), link.inbox(LAID_OUT)

    def begin(self, goal: Goal, fresh: bool) -> tuple[int, str]:
        self.goal = goal.model_dump_json(by_alias=True, exclude_none=True)
        self.start = "nearby" if fresh else "table"
        try:
            self.reset()
        except RefusedError as error:
            return SOLVED if error.is_met else CUT_SHORT, str(error)
        return GOING_ON, ""

    def look(self) -> Scene:
        try:
            return self.survey()
        except RefusedError as error:
            raise InputError(str(error)) from None

    def lay_out(self, scene: Scene) -> None:
        self._lay_out(request := LayOut(time.time_ns(), scene))
        self._link.receive(self._laid_out, SILENCE_S, "the simulator", request.__eq__)


def hold_class(link: Link, run: RunFolder, plan: Teaching) -> None:
    workspace, began_s = RemoteWorkspace(link), time.monotonic()
    performer = Performer(workspace, with_known_effects(load_policy(run.first_policy)))
    table, simulated = read_settings(run.task, Task), run.settings.simulated
    classroom = Classroom(RemoteTeacher(link), performer, table, simulated)
    send, told = link.sender(PROGRESS), None

    def report(always: bool = False) -> None:
        nonlocal told
        if always or told != performer.totals:
            told = performer.totals.copy()
            send(Progress(**told, seconds=time.monotonic() - began_s, testing=True))  # type: ignore[arg-type]

    link.every(REPORT_EVERY_S, report)
    performer.totals.update(run.settings.testing.done)
    try:
        workspace.connect(recorded=True)
        protect_work()
        if plan.goal:
            goal = check_settings(plan.goal, Goal, "the skill")
            return classroom.repeat(plan.skill, goal, plan.episodes)
        if simulated:
            performer.look()  # the page's editor starts from this scene
        if plan.skill:
            classroom.teach(plan.skill, read_evidence(plan.lesson), plan.replace)
        classroom.serve()
    finally:
        report(always=True)
        write_json(run.outcome, {**classroom.result, "log": list(classroom.log)})
        if classroom.policy:
            with suppress(OSError):  # the lesson is in the bag
                save_policy(classroom.policy, run.policy)
