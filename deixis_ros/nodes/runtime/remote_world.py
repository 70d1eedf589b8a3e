"""The perception node as a `World`, so that any agent can play on the graph."""

import numpy as np

from deixis_ros.messages.topics import ACTION, RESET, STATUS, STEP, Action, Step
from deixis_ros.nodes.runtime.link import SILENCE_S, START_S, Link
from deixis_ros.world.base import Outcome


class RemoteWorld:
    """It learns of the table only what a percept and a reward tell."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._send, self._steps = link.sender(ACTION), link.inbox(STEP)
        self._status = link.inbox(STATUS)
        self._id = 0
        self.frozen = False  # set it for episodes that test the agent; they are cut short sooner
        self.percept = np.zeros(0, np.int8)

    def connect(self) -> None:
        self._id = self._link.receive(self._status, START_S, "the perception node").last_id

    def join(self) -> None:
        """Connect to a run in which others have acted: only a fresh heartbeat has the last id."""
        self.connect()
        self._link.drain(0.2)
        beats = self._status.count
        self._link.expect(lambda: self._status.count > beats, SILENCE_S, "the perception node")
        self.connect()

    def reset(self) -> None:
        self._ask(RESET)

    def step(self, action: int) -> Outcome:
        step = self._ask(action)
        return step.reward, step.ending, step.arm_moved

    def _ask(self, action: int) -> Step:
        self._id += 1
        self._send(Action(self._id, action, self.frozen))
        # Perception compiles during its first reset and its first step.
        timeout_s = SILENCE_S if self._steps.count > 1 else START_S
        step = self._link.receive(
            self._steps, timeout_s, "a percept", lambda step: step.id == self._id, self._status
        )
        self.percept = np.array(step.percept, np.int8)
        return step
