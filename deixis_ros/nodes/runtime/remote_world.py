"""The perception node as a `World`, so that any agent can play on the graph."""

import time
from collections.abc import Callable

import numpy as np

from deixis_ros.errors import DeixisError
from deixis_ros.messages import topics
from deixis_ros.messages.topics import RESET, Action, Step
from deixis_ros.nodes.runtime.link import SILENCE_S, START_S, Link
from deixis_ros.world.base import SOLVED, Outcome
from deixis_ros.world.scene import Scene


class RefusedError(DeixisError):
    """No episode began, and no cube was moved: the goal is met already, or it cannot be met."""

    def __init__(self, reason: str, is_met: bool = False) -> None:
        super().__init__(reason)
        self.is_met = is_met


class RemoteWorld:
    """An agent learns of the table only what a percept and a reward tell."""

    def __init__(self, link: Link, meanwhile: Callable[[], None] = lambda: None) -> None:
        """`meanwhile` is called once, while the camera takes its first look."""
        self._link, self._meanwhile = link, [meanwhile]
        self._send, self._steps = link.sender(topics.ACTION), link.inbox(topics.STEP)
        self._request_survey = link.sender(topics.SURVEY_REQUEST)
        self._status = link.inbox(topics.STATUS)
        self._id = 0
        self.frozen = False  # set it for episodes that test the agent; they are cut short sooner
        self.start = self.goal = ""  # the fields of each reset's `Action`
        self.extra_moves = 0  # of the latest `Step`
        self.percept = np.zeros(0, np.int8)

    def connect(self, recorded: bool = False) -> None:
        """If `recorded`, also wait until the recorder will get the first action."""
        self._id = self._link.receive(self._status, START_S, "the perception node").last_id
        self._link.await_peer(self._send, topics.STEP, "the perception node")
        if recorded:
            self._link.await_peer(self._send, topics.RECORDING, "the recorder node")

    def join(self) -> None:
        """Connect to a run in which others have acted: only a fresh heartbeat has the last id."""
        self.connect()
        self._link.drain(0.2)
        beats = self._status.count
        self._link.expect(lambda: self._status.count > beats, SILENCE_S, "the perception node")
        self.connect()

    def reset(self) -> None:
        step = self._ask(Action(self._id + 1, RESET, self.frozen, self.start, self.goal))
        if step.refusal:
            raise RefusedError(step.refusal, is_met=step.ending == SOLVED)

    def step(self, action: int) -> Outcome:
        step = self._ask(Action(self._id + 1, action, self.frozen))
        return step.reward, step.ending, step.arm_moved

    def survey(self) -> Scene:
        """A teacher's example: what lies on the table once no hand is over it."""
        link, request = self._link, topics.SurveyRequest(time.time_ns())
        link.await_peer(self._request_survey, topics.SURVEY, "the perception node")
        with link.scope():
            answers = link.inbox(topics.SURVEY)
            self._request_survey(request)
            answer = link.receive(
                answers, START_S, "a look", lambda each: each.id == request.id, self._status
            )
        if answer.problem:
            raise RefusedError(answer.problem)
        return answer.scene

    def _ask(self, action: Action) -> Step:
        self._id = action.id
        self._send(action)
        if self._meanwhile:
            self._meanwhile.pop()()
        # Perception compiles during its first reset and its first step.
        timeout_s = SILENCE_S if self._steps.count > 1 else START_S
        step = self._link.receive(
            self._steps, timeout_s, "a percept", lambda step: step.id == self._id, self._status
        )
        self.percept, self.extra_moves = np.array(step.percept, np.int8), step.extra_moves
        return step
