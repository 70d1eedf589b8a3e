"""What the page hears of the graph. It listens only while a browser is open."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from deixis_ros.messages import standard, topics
from deixis_ros.messages.codec import MessageT, Topic
from deixis_ros.messages.standard import Diagnosis
from deixis_ros.messages.topics import RESET, Action, Step
from deixis_ros.nodes.runtime.link import Inbox, Link
from deixis_ros.world.base import GOING_ON

RECENT_STEPS = 200
SHOWN_EVENTS = 4


class Event(NamedTuple):
    """A step that moved the arm, or began or ended an episode."""

    step: Step
    glances: int | None  # that led up to it; None if some were missed


class Feed:
    """The newest of each topic. The table stays unheard for a student who plays the agent."""

    def __init__(self, link: Link, sees_table: bool) -> None:
        self._link = link
        self.status, self.mode = self._newest(topics.STATUS), self._newest(topics.MODE)
        self.recording = self._newest(topics.RECORDING)
        self.question = self._newest(topics.QUESTION)
        self.picture = self._newest(standard.ANNOTATED, sees_table)
        self.joints = self._newest(standard.JOINT_STATES, sees_table)
        self.command = self._newest(topics.COMMAND, sees_table)
        self.sighting = self._newest(topics.SIGHTING, sees_table)
        self.belief = self._newest(topics.BELIEF, sees_table)
        self.step: Step | None = None
        self.arm: Diagnosis | None = None
        self.events: deque[Event] = deque(maxlen=SHOWN_EVENTS)
        self._glances: int | None = None
        link.listen(replace(topics.STEP, depth=RECENT_STEPS), self._on_step)
        self._actions = self._newest(topics.ACTION)
        link.listen(standard.DIAGNOSTICS, self._on_diagnosis)

    def catch_up(self) -> None:
        self._link.idle(0)
        self._link.drain(0)

    @property
    def next_action(self) -> int | None:
        """The one that is under way, or that waits for a pause to end."""
        action = self._actions.newest if self._actions.count else Action(0, RESET)
        return action.action if self.step and action.id == self.step.id + 1 else None

    def _newest(self, topic: Topic[MessageT], is_wanted: bool = True) -> Inbox[MessageT]:
        return self._link.inbox(replace(topic, depth=1)) if is_wanted else Inbox()

    def _on_step(self, step: Step) -> None:
        if self.step and step.id != self.step.id + 1:
            self._glances = None
        self.step = step
        if step.arm_moved or step.action == RESET or step.ending != GOING_ON:
            self.events.appendleft(Event(step, self._glances))
            self._glances = 0
        elif self._glances is not None:
            self._glances += 1

    def _on_diagnosis(self, diagnosis: Diagnosis) -> None:
        ours = diagnosis.hardware_id == self._link.node.get_namespace()
        if ours and diagnosis.name.endswith("arm"):
            self.arm = diagnosis


@contextmanager
def listening(link: Link, sees_table: bool) -> Iterator[Feed]:
    """Other nodes draw and explain only for an audience, so the audience must leave again."""
    with link.scope():
        yield Feed(link, sees_table)
