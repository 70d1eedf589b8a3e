"""What the page has heard from the graph, as plain values."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from deixis_ros.messages import topics
from deixis_ros.messages.standard import Diagnosis, Frame, JointState
from deixis_ros.messages.teaching import Prompt
from deixis_ros.messages.topics import RESET, Step
from deixis_ros.world.base import GOING_ON

SHOWN_EVENTS = 4


class Event(NamedTuple):
    """A step that moved the arm, or began or ended an episode."""

    step: Step
    glances: int | None  # that led up to it; None if some were missed


@dataclass
class Feed:
    """The newest message of each topic, and what the recent steps add up to."""

    status: topics.Status = field(default_factory=topics.Status)
    mode: topics.Mode | None = None
    recording: topics.Recording | None = None
    question: topics.Question | None = None
    action: topics.Action | None = None
    command: topics.Command | None = None
    result: topics.Result | None = None
    observation: topics.SceneObservation | None = None
    belief: topics.Belief | None = None
    prompt: Prompt | None = None
    picture: Frame | None = None
    joints: JointState | None = None
    arm: Diagnosis | None = None
    step: Step | None = None
    events: deque[Event] = field(default_factory=lambda: deque(maxlen=SHOWN_EVENTS))
    _glances: int | None = None

    @property
    def next_action(self) -> int | None:
        """The one that is under way, or that waits for a pause to end."""
        is_next = self.action and (self.step is None or self.action.id == self.step.id + 1)
        return self.action.action if self.action and is_next else None

    @property
    def motion(self) -> topics.Command | None:
        """The command that the arm is carrying out."""
        is_done = self.command and self.result and self.result.id >= self.command.id
        return None if is_done else self.command

    def add_step(self, step: Step) -> None:
        if self.step and step.id != self.step.id + 1:
            self._glances = None
        self.step = step
        if step.arm_moved or step.action == RESET or step.ending != GOING_ON:
            self.events.appendleft(Event(step, self._glances))
            self._glances = 0
        elif self._glances is not None:
            self._glances += 1
