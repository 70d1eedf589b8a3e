"""The dashboard node. Until a browser calls, it only holds a port and notes the learning curve."""

import select
import socket
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

from deixis_ros.errors import DeixisError
from deixis_ros.executive.run_control import SERVICES
from deixis_ros.messages import standard, teaching, topics
from deixis_ros.messages.codec import MessageT, Topic
from deixis_ros.messages.topics import Progress
from deixis_ros.nodes.runtime.lifetime import Ended
from deixis_ros.nodes.runtime.link import TICK_S, Link
from deixis_ros.runs.folder import RunFolder
from deixis_ros.ui.dashboard.feed import Feed

PORTS = range(8080, 8100)
RECENT_STEPS = 100
HEARD: dict[str, Topic[Any]] = {  # by the field of `Feed` that holds the newest message
    "status": topics.STATUS,
    "mode": topics.MODE,
    "recording": topics.RECORDING,
    "question": topics.QUESTION,
    "prompt": teaching.PROMPT,
    "action": topics.ACTION,
}
OF_THE_TABLE: dict[str, Topic[Any]] = {  # hidden from a student who plays the agent
    "command": topics.COMMAND,
    "result": topics.RESULT,
    "observation": topics.SIGHTING,
    "belief": topics.BELIEF,
    "picture": standard.ANNOTATED,
    "joints": standard.JOINT_STATES,
}


class CurveHistory:
    """The newest totals, and the moves and solved episodes at the end of each episode."""

    def __init__(self) -> None:
        self.progress, self.status = Progress(), topics.Status()
        self.curve: list[tuple[int, int]] = []

    def add(self, progress: Progress) -> None:
        if not self.curve or progress.episodes != self.progress.episodes:
            status = self.status  # up to a second old, which is many arm moves at full speed
            others = status.reset_moves + status.mending_moves + status.calibration_moves
            self.curve.append((max(status.moves, progress.arm_moves + others), progress.solved))
        self.progress = progress


class Dashboard:
    """Joins the page to the graph: the `Content` of the server, and the `Graph` of the page."""

    def __init__(self, link: Link, run: RunFolder, history: CurveHistory) -> None:
        from deixis_ros.ui.dashboard.page import Page

        self._link, self._run, self._history = link, run, history
        self._services = {name: link.caller(name) for name in SERVICES}
        self._sender = cache(link.sender)
        for topic in (topics.ACTION, topics.VERDICT):  # volatile, so matched before any click
            self._sender(topic)
        self._page = Page(run, self)
        self.press = self._page.press

    def call(self, service: str) -> None:
        with suppress(Ended, DeixisError):  # the motor node has gone, and the run is ending
            self._services[service]()

    def send(self, topic: Topic[MessageT], message: MessageT) -> None:
        self._sender(topic)(message)

    def updates(self, is_watched: Callable[[], bool]) -> Iterator[Mapping[str, str]]:
        parts: dict[str, str] = {}
        with suppress(Ended):
            while True:
                while not is_watched():
                    _catch_up(self._link)
                    yield (parts := {})
                # Other nodes draw and explain only for a subscriber, so we leave with the browser.
                with self._link.scope():
                    feed = self._subscribe()
                    while is_watched():
                        _catch_up(self._link)
                        history = self._history
                        yield (parts := self._page.parts(feed, history.progress, history.curve))
        if is_watched():
            yield from self._page.ending(parts)

    def _subscribe(self) -> Feed:
        feed, link = Feed(), self._link
        for name, topic in (HEARD | ({} if self._run.settings.manual else OF_THE_TABLE)).items():
            link.listen(replace(topic, depth=1), partial(setattr, feed, name))
        link.listen(replace(topics.STEP, depth=RECENT_STEPS), feed.add_step)

        def on_diagnosis(diagnosis: standard.Diagnosis) -> None:
            is_ours = diagnosis.hardware_id == link.node.get_namespace()
            if is_ours and diagnosis.name.endswith("arm"):
                feed.arm = diagnosis

        link.listen(standard.DIAGNOSTICS, on_diagnosis)
        return feed


def _catch_up(link: Link) -> None:
    link.idle(0)
    link.drain(0)


def listen_on_loopback() -> socket.socket:
    """At the first of the usual ports that is free, or else at any."""
    for port in PORTS:
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", port))
    return socket.create_server(("127.0.0.1", 0))


def main(link: Link, run: RunFolder) -> None:
    listener, history = listen_on_loopback(), CurveHistory()
    link.listen(topics.PROGRESS, history.add)
    link.listen(topics.STATUS, partial(setattr, history, "status"))
    is_awaited = run.settings.needs("dashboard") or run.settings.has_teacher
    hint = " (the run waits for you there)" * is_awaited
    print(f"Dashboard: http://127.0.0.1:{listener.getsockname()[1]}/{hint}", file=sys.stderr)
    while not select.select([listener], [], [], TICK_S)[0]:
        _catch_up(link)

    from deixis_ros.ui.dashboard.server import serve

    serve(listener, Dashboard(link, run, history))
