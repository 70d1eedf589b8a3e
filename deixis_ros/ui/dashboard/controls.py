"""The buttons, and what they ask of the graph."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Protocol

from deixis_ros.messages.codec import MessageT, Topic
from deixis_ros.messages.topics import ACTION, RESET, VERDICT, Action, Verdict
from deixis_ros.ui.dashboard import words
from deixis_ros.ui.dashboard.feed import Feed
from deixis_ros.ui.dashboard.pictures import ScenePainter
from deixis_ros.ui.markup import Html, joined, tag
from deixis_ros.world.base import GOING_ON
from deixis_ros.world.senses import Senses

OFFERED = {  # the services that make sense in each state, besides stop
    "running": ("pause", "slow"),
    "slow": ("pause", "resume"),
    "paused": ("step", "slow", "resume"),
    "stopped": ("resume",),
}
TRANSPORT = ("pause", "step", "slow", "resume")


class Graph(Protocol):
    """What the page asks of the other nodes."""

    def call(self, service: str) -> None: ...

    def send(self, topic: Topic[MessageT], message: MessageT) -> None: ...


class Buttons:
    """Those now on offer. A key names what its button was offered for, so a late press misses."""

    def __init__(self) -> None:
        self.offered: dict[str, Callable[[str], object]] = {}

    def offer(self, key: str, work: Callable[[], object]) -> dict[str, str]:
        """Returns the attributes that make an element do this work."""
        self.offered[key] = lambda _: work()
        return {"data-press": key}

    def add(self, look: str, label: str, key: str, work: Callable[[], object] | None) -> Html:
        """A button of the CSS class `look`. With no work it is disabled."""
        attributes = self.offer(key, work) if work else {"disabled": ""}
        return tag(f"button.{look}", label, **attributes)


def transport(feed: Feed) -> Html:
    """These do the same whenever they are pressed, so each click of a double click counts."""
    offered = OFFERED.get(words.mode_of(feed), ()) if feed.mode else ()
    return joined(
        tag(
            "button",
            name.capitalize(),
            **({"data-press": name, "data-repeats": ""} if name in offered else {"disabled": ""}),
        )
        for name in TRANSPORT
    )


def judging(feed: Feed, graph: Graph, buttons: Buttons, painter: ScenePainter) -> Html:
    """With `--reward human`: the open question, as a picture."""
    question = feed.question
    if question is None or question.answer:
        return tag("h2.ask", "Watch the arm. You are asked next.")

    def answer(look: str, label: str, wanted: bool) -> Html:
        send = partial(graph.send, VERDICT, Verdict(question.id, wanted))
        return buttons.add(look, label, f"{look} {question.id}", send)

    asked = "Is this new scene already" if question.at_start else "Is this"
    yes = "Yes: try another start" if question.at_start else "Yes: reward"
    answers = tag("div.buttons.answers", answer("yes", yes, True), answer("no", "Not yet", False))
    return joined([tag("h2.ask", f"{asked} what you want?"), painter.draw(question.scene), answers])


class ManualPlay:
    """With `--manual`: all that an agent is given, and a button for each action."""

    def __init__(self, graph: Graph, senses: Senses, painter: ScenePainter) -> None:
        self._graph, self._senses, self._painter = graph, senses, painter
        self._counted_id = self._sent_id = 0
        self._met: Counter[tuple[int, ...]] = Counter()

    def show(self, feed: Feed, buttons: Buttons) -> Html:
        step = feed.step
        if step and step.id != self._counted_id:
            self._counted_id = step.id
            self._met[step.percept] += 1
        last_id = step.id if step else feed.status.last_id
        is_open = last_id >= max(self._sent_id, 1)
        going_on = step is not None and step.ending == GOING_ON

        def button(look: str, label: str, action: int) -> Html:
            is_allowed = is_open and going_on != (action == RESET)
            act = partial(self._act, Action(last_id + 1, action)) if is_allowed else None
            return buttons.add(look, label, f"act {last_id} {action}", act)

        remark = "Your turn." if is_open else "Waiting for the arm."
        if is_open and step and (times := self._met[step.percept]) > 1:
            remark = f"You have had this percept {times} times. Was it one situation?"
        experience = words.experience(self._senses, step, None, self._painter)
        actions = [
            button("arm" if action.uses_arm else "glance", action.name, number)
            for number, action in enumerate(self._senses.actions)
        ]
        return joined(
            [
                tag("h2.ask", "You are the agent"),
                tag("p", words.RULES),
                tag("div.playing", experience, tag("p.note", remark)),
                tag("div.buttons", *actions, button("yes", "Begin an episode", RESET)),
            ]
        )

    def _act(self, action: Action) -> None:
        if action.id > self._sent_id:
            self._sent_id = action.id
            self._graph.send(ACTION, action)
