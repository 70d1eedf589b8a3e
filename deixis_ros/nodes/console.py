"""The console node: shows how the run is going, takes keys, and leaves the run's summary."""

import os
import select
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from deixis_ros.messages import topics
from deixis_ros.messages.standard import DIAGNOSTICS, Diagnosis
from deixis_ros.nodes.runtime.link import TICK_S, Link
from deixis_ros.runs.folder import RunFolder
from deixis_ros.ui.markup import as_clock

KEYS = {" ": "stop", "p": "pause", "s": "step", "r": "resume"}
HINT = "Keys: space stops the arm, p pauses, s takes a single step, r resumes, Ctrl-C ends the run."
STATES = {
    "paused": "Paused. Go on with r, or the resume service.",
    "stopped": "Stopped: the arm holds still. Go on with r, or the resume service.",
}


class Display:
    """A line for each piece of news and, on a terminal, a bar beneath them."""

    def __init__(self, link: Link) -> None:
        self.progress, self.status = topics.Progress(), topics.Status()
        self._namespace = link.node.get_namespace()
        self._notices: dict[str, str] = {}
        self.console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self.bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=None),
            TextColumn("{task.fields[totals]}", markup=False),
            console=self.console,
            transient=True,
            auto_refresh=False,
            disable=not self.console.is_terminal,
        )
        self._job = self.bar.add_task("Starting", total=1.0, totals="")
        link.listen(topics.PROGRESS, self._on_progress)
        link.listen(topics.STATUS, self._on_status)
        link.listen(topics.MODE, lambda mode: self._notice("mode", STATES.get(mode.state, "")))
        link.listen(topics.RECORDING, lambda recording: self._notice("disk", recording.problem))
        link.listen(DIAGNOSTICS, self._on_diagnosis)

    def say(self, line: str, style: str | None = None) -> None:
        self.console.print(line, style=style)

    def _on_progress(self, progress: topics.Progress) -> None:
        self.progress = progress
        if progress.news:
            self.say(progress.news)
        self._draw()

    def _on_status(self, status: topics.Status) -> None:
        self.status = status
        self._notice("help", status.request and f"Help needed: {status.request}")
        self._draw()

    def _on_diagnosis(self, diagnosis: Diagnosis) -> None:
        if diagnosis.hardware_id == self._namespace and diagnosis.name.endswith("arm"):
            self._notice("arm", f"Arm: {diagnosis.message}" if diagnosis.level != "ok" else "")

    def _notice(self, source: str, text: str) -> None:
        """Say it once, and say when all is well again."""
        if text != self._notices.get(source, ""):
            self._notices[source] = text
            if text or not any(self._notices.values()):
                self.say(text or "Going on.", "bold yellow" if text else None)

    def _draw(self) -> None:
        progress = self.progress
        clock = as_clock(self.status.robot_seconds)
        totals = f"{progress.arm_moves} arm moves, {clock} of robot time"
        title = "Testing" if progress.testing else "Learning"
        self.bar.update(self._job, description=title, completed=progress.share_done, totals=totals)
        self.bar.refresh()


@contextmanager
def _keyboard() -> Iterator[list[int]]:
    """The terminal, if we are in its foreground, set to hand over each key at once."""
    if not os.isatty(0) or not _in_foreground():
        yield []
        return
    usual = termios.tcgetattr(0)
    tty.setcbreak(0)
    try:
        yield [0]
    finally:
        with suppress(termios.error):
            termios.tcsetattr(0, termios.TCSANOW, usual)


def _in_foreground() -> bool:
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False


def main(link: Link, run: RunFolder) -> None:
    display = Display(link)
    services = {key: link.caller(name) for key, name in KEYS.items()}
    try:
        with _keyboard() as keyboard, display.bar:
            if keyboard:
                display.say(HINT, "dim")
            while True:
                link.idle(0)
                link.drain(0)
                if select.select(keyboard, [], [], TICK_S)[0]:
                    typed = os.read(0, 64).decode(errors="ignore").lower()
                    keyboard = keyboard if typed else []  # the terminal has gone
                    for key in filter(services.get, typed):
                        services[key]()
    finally:
        link.drain(0.02)
        totals = {**asdict(display.progress), **asdict(display.status)}
        for passing in ("share_done", "testing", "news", "last_id", "request"):
            del totals[passing]
        totals |= {reason: totals[reason] or None for reason in ("gave_up", "refusal")}
        if run.settings.is_counted:
            run.save_summary(totals)
