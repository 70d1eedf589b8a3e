"""Where each part stands on the page, and the loop that keeps the parts up to date."""

import socket
import time
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import viser

from deixis_ros.files import read_settings
from deixis_ros.messages.topics import Status
from deixis_ros.nodes.runtime.link import Link
from deixis_ros.rig import load_rig
from deixis_ros.runs.folder import RunFolder
from deixis_ros.ui.dashboard import words
from deixis_ros.ui.dashboard.controls import Clicks, Judge, Player, Text, Transport
from deixis_ros.ui.dashboard.feed import Feed, listening
from deixis_ros.ui.dashboard.server import LocalServer
from deixis_ros.ui.dashboard.stage import Stage
from deixis_ros.ui.markup import Html, belief, tag
from deixis_ros.vision.pictures import decode
from deixis_ros.world.senses import Senses, SensesSpec, build_senses
from deixis_ros.world.task import Task

if TYPE_CHECKING:
    from deixis_ros.nodes.dashboard import CurveHistory

REFRESH_S, DOZING_REFRESH_S = 0.08, 0.4
DOZE_AFTER_S = 6.0  # since the last click: longer than the arm move that it may have started
CURVE_POINTS = 300
STYLE = Path(__file__).with_name("page.css")


class Watching:
    """The camera and the agent's experience at the left, and the table in 3D."""

    activity = "learning"

    def __init__(self, server: LocalServer, run: RunFolder, senses: Senses) -> None:
        gui, self._senses, self._frame = server.gui, senses, b""
        self._stage = Stage(server, load_rig(run.rig))
        with gui.add_folder("What it believes so far"):
            self._belief = Text(gui)
        panel = gui.add_panel()
        with panel.add_tab("Where the agent looks"):
            self._picture = gui.add_image(np.full((480, 640, 3), 230, np.uint8), jpeg_quality=85)
            Text(gui, tag("p.note", words.LEGEND))
            self._experience, self._events = Text(gui), Text(gui)
        panel.dock_left()
        panel.set_width(490)

    def show(self, feed: Feed) -> None:
        self._stage.show(feed)
        self._experience.show(words.experience(self._senses, feed.step, feed.next_action))
        self._events.show(words.events(self._senses, feed.events))
        self._belief.show(belief(feed.belief.newest.text if feed.belief.count else ""))
        if feed.picture.count and feed.picture.newest.jpeg != self._frame:
            self._frame = feed.picture.newest.jpeg
            if (image := decode(self._frame)) is not None:
                self._picture.image = image[..., ::-1]


class Playing:
    """All that an agent is given, and nothing else."""

    activity = "you are the agent"

    def __init__(self, link: Link, clicks: Clicks, senses: Senses) -> None:
        gui, self._senses = clicks.gui, senses
        panel = gui.add_panel()
        with panel.add_tab("You are the agent"):
            Text(gui, tag("p.rules", words.RULES))
            self._experience = Text(gui)
            self._player = Player(link, clicks, senses)
        panel.float(x=90, y=40, width=780)

    def show(self, feed: Feed) -> None:
        parts = words.experience(self._senses, feed.step, None), self._player.show(feed)
        self._experience.show(tag("div.playing", *parts))


class Page:
    def __init__(
        self, link: Link, server: LocalServer, run: RunFolder, history: "CurveHistory"
    ) -> None:
        gui, settings, self._history = server.gui, run.settings, history
        senses = build_senses(SensesSpec(**settings.senses))
        gui.main_panel.dock_right()
        gui.main_panel.set_width(420)
        Text(gui, tag("style", Html(STYLE.read_text())), _heading(run))
        self.clicks = Clicks(gui)
        self.transport = Transport(link, self.clicks)  # first, so that nothing ever shifts Stop
        self._alarms, self.state = Text(gui), Text(gui)
        self._judge = Judge(link, self.clicks) if settings.reward == "human" else None
        self._view = (
            Playing(link, self.clicks, senses) if settings.manual else Watching(server, run, senses)
        )
        with gui.add_folder("Learning curve: the steeper, the better"):
            self._totals, self._curve = Text(gui), _add_curve(gui)
        with gui.add_folder("Servos"):
            self._health = Text(gui)
        self._plotted: object = None

    def is_idle(self, feed: Feed) -> bool:
        """Whether the run is held and nobody is clicking, so that the page may be slow."""
        is_held = feed.mode.count > 0 and feed.mode.newest.state != "running"
        is_left_alone = time.monotonic() > self.clicks.last_at_s + DOZE_AFTER_S
        return is_held and is_left_alone and not self.transport.is_slow

    def show(self, feed: Feed) -> None:
        progress, activity = self._history.progress, self._view.activity
        self.transport.show(feed)
        self._view.show(feed)
        if self._judge:
            self._judge.show(feed)
        self._alarms.show(words.alarms(feed))
        self.state.show(words.state(feed, progress, activity, self.transport.is_slow))
        status = feed.status.newest if feed.status.count else Status()
        self._totals.show(words.totals(progress, status))
        self._health.show(words.health(feed.arm))
        if self._plotted != (now := (progress.arm_moves, progress.solved)):
            self._plotted, curve = now, self._history.curve
            points = [*curve[:: 1 + len(curve) // CURVE_POINTS], now]
            self._curve.data = (*np.array(points, float).T, np.ones(len(points)))


def _heading(run: RunFolder) -> Html:
    doing, goal, where = run.about(read_settings(run.task, Task).name)
    if run.settings.manual:
        return tag("div.heading", f"Find out what earns reward {where}.")
    return tag("div.heading", f"{doing} ", tag("b", goal), f" {where}.")


def _add_curve(gui: viser.GuiApi) -> viser.GuiUplotHandle:
    whole = tuple(step * 10.0**power for power in range(9) for step in (1, 2, 5))
    axis = viser.uplot.Axis(incrs=whole, labelSize=16, labelFont="12px sans-serif")
    # It draws ones, which give a flat curve a scale.
    unseen = viser.uplot.Series(width=0, points={"show": False})
    return gui.add_uplot(
        (np.zeros(1), np.zeros(1), np.ones(1)),
        ({}, {"stroke": "#0072b2", "fill": "#0072b222", "width": 2}, unseen),
        scales={"x": {"time": False}},
        axes=(
            {**axis, "label": "arm moves", "size": 30},
            {**axis, "label": "episodes solved", "size": 40, "space": 20},
        ),
        legend={"show": False},
        height=150,
        padding=(10, 14, 0, 0),
    )


def serve_page(link: Link, run: RunFolder, door: socket.socket, history: "CurveHistory") -> None:
    """Until the run is over."""
    server = LocalServer(door, "deixis_ros")
    page = Page(link, server, run, history)
    try:
        while True:
            link.wait(server.get_clients, float("inf"))
            with listening(link, sees_table=not run.settings.manual) as feed:
                while server.get_clients():
                    page.clicks.carry_out(DOZING_REFRESH_S if page.is_idle(feed) else REFRESH_S)
                    feed.catch_up()
                    page.show(feed)
            page.clicks.carry_out(0)
            page.transport.leave()
    finally:
        page.state.show(tag("div.state", f"The run has ended. See: deixis report {run.folder}"))
        server.flush()
        time.sleep(2 * REFRESH_S)
        server.stop()
