"""The buttons. A click is queued, and carried out on the node's own thread."""

import queue
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import viser

from deixis_ros.messages.topics import ACTION, RESET, VERDICT, Action, Verdict
from deixis_ros.nodes.runtime.link import Link
from deixis_ros.ui.dashboard.feed import Feed
from deixis_ros.ui.markup import Html, joined, tag
from deixis_ros.world.base import GOING_ON
from deixis_ros.world.senses import Senses

SLOW_STEP_S = 0.35
OFFERED = {  # the buttons that make sense in each state, besides Stop
    "running": ("Pause", "Slow"),
    "slow": ("Pause", "Resume"),
    "paused": ("Step", "Slow", "Resume"),
    "stopped": ("Resume",),
}


class Text:
    """A place on the page. What is put there is escaped, unless it is `Html`."""

    def __init__(self, gui: viser.GuiApi, *parts: object) -> None:
        self._handle = gui.add_html("")
        self.show(*parts)

    def show(self, *parts: object) -> None:
        self._handle.content = str(joined(parts))


class Clicks:
    def __init__(self, gui: viser.GuiApi) -> None:
        self.gui, self.last_at_s = gui, 0.0
        # A SimpleQueue can wait for ever if a signal comes as its timeout runs out.
        self._queue: queue.Queue[Callable[[], object]] = queue.Queue()

    def button(self, label: str, work: Callable[[], object], **look: Any) -> viser.GuiButtonHandle:
        button = self.gui.add_button(label, **look)
        button.on_click(lambda _: self._queue.put(work))
        return button

    def carry_out(self, timeout_s: float) -> None:
        """Wait that long for a click, and do the work of all that have come."""
        with suppress(queue.Empty):
            self._queue.get(timeout=timeout_s)()
            self.last_at_s = time.monotonic()
            while True:
                self._queue.get_nowait()()


class Transport:
    """The motor's four services. Slow motion is a pause in which we ask for each step."""

    def __init__(self, link: Link, clicks: Clicks) -> None:
        self._services = {name: link.caller(name) for name in ("pause", "step", "resume", "stop")}
        self.is_slow = False
        self._stepped: tuple[object, float] | None = None  # from which step, and when
        self._buttons = {
            label: clicks.button(label, partial(self._press, label))
            for label in ("Pause", "Step", "Slow", "Resume")
        }
        clicks.button("Stop", partial(self._press, "Stop"), color="red")

    def show(self, feed: Feed) -> None:
        state = feed.mode.newest.state if feed.mode.count else ""
        if self.is_slow and state == "paused":
            state = "slow"
            self._step_slowly(feed.step)
        elif self._stepped:  # ended by a key or a service
            self.is_slow = False
        for label, button in self._buttons.items():
            button.disabled = label not in OFFERED.get(state, ())

    def leave(self) -> None:
        """A run in slow motion would be left waiting for a browser that has closed."""
        if self.is_slow:
            self._press("Resume")

    def _press(self, label: str) -> None:
        done, _ = self._services["pause" if label == "Slow" else label.lower()]()
        self.is_slow, self._stepped = done and label == "Slow", None

    def _step_slowly(self, step: object) -> None:
        last, at_s = self._stepped or (..., 0.0)
        if step != last and time.monotonic() > at_s + SLOW_STEP_S:
            self._stepped = step, time.monotonic()
            self._services["step"]()


class Judge:
    """With `--reward human`. Each question gets buttons of its own, so no click can stray."""

    def __init__(self, link: Link, clicks: Clicks) -> None:
        self._clicks, self._send = clicks, link.sender(VERDICT)
        self._folder = clicks.gui.add_folder("You give the reward")
        with self._folder:
            self._text = Text(clicks.gui)
        self._buttons: list[viser.GuiButtonHandle] = []
        self._asked_id = 0

    def show(self, feed: Feed) -> None:
        question = feed.question.newest if feed.question.count else None
        if question is None or question.answer or question.id != self._asked_id:
            while self._buttons:
                self._buttons.pop().remove()
        if question is None or question.answer:
            self._text.show(tag("div.question.idle", "Watch the arm. You are asked next."))
        elif not self._buttons:
            self._asked_id = question.id
            asked = "Is this new scene already" if question.at_start else "Is this"
            yes = "Yes: deal again" if question.at_start else "Yes: reward"
            scene = tag("small", question.scene)
            self._text.show(tag("div.question", f"{asked} what you want?", scene))
            with self._folder:
                for label, colour, is_wanted in ((yes, "green", True), ("Not yet", "gray", False)):
                    answer = partial(self._send, Verdict(question.id, is_wanted))
                    self._buttons.append(self._clicks.button(label, answer, color=colour))


class Player:
    """With `--manual`: a button for each action. One acts only on the percept that is shown."""

    def __init__(self, link: Link, clicks: Clicks, senses: Senses) -> None:
        self._send = link.sender(ACTION)
        self._actions = [
            clicks.button(name, partial(self._act, number), color="orange" if arm else None)
            for number, (name, arm) in enumerate((a.name, a.uses_arm) for a in senses.actions)
        ]
        self._begin = clicks.button("Begin an episode", partial(self._act, RESET), color="green")
        self._shown_id = self._sent_id = 0
        self._met: Counter[tuple[int, ...]] = Counter()

    def show(self, feed: Feed) -> Html:
        """Returns a remark on the percept."""
        step = feed.step
        last_id = step.id if step else feed.status.newest.last_id if feed.status.count else 0
        if step and step.id != self._shown_id:
            self._met[step.percept] += 1
        self._shown_id = last_id
        is_open, going_on = last_id >= max(self._sent_id, 1), step and step.ending == GOING_ON
        for button in self._actions:
            button.disabled = not (is_open and going_on)
        self._begin.disabled = not is_open or bool(going_on)
        if not is_open:
            return tag("p.note", "Waiting for the arm.")
        if step and (times := self._met[step.percept]) > 1:
            return tag("p.note", f"You have had this percept {times} times. Was it one situation?")
        return tag("p.note", "Your turn.")

    def _act(self, action: int) -> None:
        if self._sent_id <= self._shown_id:
            self._sent_id = self._shown_id + 1
            self._send(Action(self._sent_id, action))
