"""The console node: shows how the run is going, takes keys, and leaves the run's summary."""

import os
import select
import termios
import tty
from contextlib import suppress
from dataclasses import asdict

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from deixis_ros.errors import InputError
from deixis_ros.messages import topics
from deixis_ros.messages.detection import DETECTION
from deixis_ros.messages.standard import DIAGNOSTICS, Diagnosis
from deixis_ros.messages.teaching import PROMPT, REPLY, Prompt, Reply
from deixis_ros.nodes.runtime.link import TICK_S, Link
from deixis_ros.runs.folder import RunFolder
from deixis_ros.ui.markup import as_clock
from deixis_ros.ui.terminal import read_reply, show_prompt

KEYS = {" ": "stop", "p": "pause", "s": "step", "r": "resume"}
HINT = "Keys: space stops the arm, p pauses, s takes a single step, r resumes, Ctrl-C ends the run."
MAX_LINE_BYTES = 1024
STATES = {
    "paused": "Paused. Go on with r, or the resume service.",
    "stopped": "Stopped: the arm holds still. Go on with r, or the resume service.",
}


class NewsPrinter:
    """A line for each piece of news and, on a terminal, a bar beneath them."""

    def __init__(self, link: Link, has_bar: bool) -> None:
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
            disable=not (has_bar and self.console.is_terminal),
        )
        self._job = self.bar.add_task("Starting", total=1.0, totals="")
        link.listen(topics.PROGRESS, self._on_progress)
        link.listen(topics.STATUS, self._on_status)
        link.listen(topics.MODE, lambda mode: self._notice("mode", STATES.get(mode.state, "")))
        link.listen(topics.RECORDING, lambda recording: self._notice("disk", recording.problem))
        link.listen(topics.CAMERA_FAULT, lambda it: self._notice("camera", f"Camera: {it.problem}"))
        link.listen(DETECTION, lambda _: self._notice("camera", ""))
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


class Keyboard:
    """The terminal if we are in its foreground or, for a lesson, lines from a pipe or a file."""

    def __init__(self, takes_lines: bool) -> None:
        self.is_terminal = os.isatty(0) and _in_foreground()
        self.is_open = self.is_terminal or (takes_lines and not os.isatty(0))
        self._usual = termios.tcgetattr(0) if self.is_terminal else None
        self._by_lines, self._tick_s = True, TICK_S / 4 if takes_lines else TICK_S

    def read(self, by_lines: bool) -> str:
        """What is typed within a tick. Unless `by_lines`, a terminal hands over each key."""
        if self.is_terminal and by_lines != self._by_lines:
            self._by_lines = by_lines
            # Both drop what is half typed, of which a space or an r would be taken for a key.
            self.restore() if by_lines else tty.setcbreak(0, termios.TCSAFLUSH)
        if not select.select([0] * self.is_open, [], [], self._tick_s)[0]:
            return ""
        typed = os.read(0, MAX_LINE_BYTES)
        self.is_open = bool(typed)
        return typed.decode(errors="ignore")

    def restore(self) -> None:
        with suppress(termios.error):
            if self._usual:
                termios.tcsetattr(0, termios.TCSAFLUSH, self._usual)


class Dialogue:
    """Shows a lesson's prompts, and sends typed lines as replies."""

    def __init__(
        self, link: Link, display: NewsPrinter, keyboard: Keyboard, simulated: bool
    ) -> None:
        self._display, self._keyboard, self._simulated = display, keyboard, simulated
        self._send = link.sender(REPLY)
        self._open: Prompt | None = None  # it has had no reply from here
        self._typed = ""
        self._is_ours = False  # the last reply was typed here
        self.is_asking = False  # so the arm is still
        link.listen(PROMPT, self._on_prompt)

    def hear(self, typed: str) -> None:
        self._typed += typed
        has_ended = not self._keyboard.is_open
        while prompt := self._open:
            line, newline, rest = self._typed.partition("\n")
            if newline or (line and has_ended) or len(line) >= MAX_LINE_BYTES:
                self._typed, self._is_ours = rest, True
                self._answer(prompt, line)
            elif has_ended and self._is_ours:
                self._reply(Reply(prompt.id, "no" if prompt.phase == "replace" else "cancel"))
            else:
                return

    def _answer(self, prompt: Prompt, line: str) -> None:
        try:
            self._reply(read_reply(prompt, line, self._simulated))
        except InputError as error:
            self._display.say(str(error), "bold yellow")
            if not self._keyboard.is_terminal:  # the lines that follow were meant for other prompts
                self._typed, self._keyboard.is_open = "", False

    def _on_prompt(self, prompt: Prompt) -> None:
        self._is_ours = self._is_ours and self._open is None  # or the page has answered
        self.is_asking, self._open = bool(prompt.verbs), prompt if prompt.verbs else None
        if prompt.phase == "menu" and self._is_ours:  # only the page offers more
            self._reply(Reply(prompt.id, "quit"))
        else:
            self._display.console.print(show_prompt(prompt, self._simulated))

    def _reply(self, reply: Reply) -> None:
        self._open = None
        self._send(reply)


def _in_foreground() -> bool:
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False


def main(link: Link, run: RunFolder) -> None:
    settings = run.settings
    display, keyboard = (
        NewsPrinter(link, has_bar=not settings.teaching),
        Keyboard(settings.has_teacher),
    )
    dialogue = Dialogue(link, display, keyboard, settings.simulated)
    services = {key: link.caller(name) for key, name in KEYS.items()}
    try:
        with display.bar:
            if keyboard.is_terminal:
                display.say(HINT, "dim")
            while True:
                link.idle(0)
                link.drain(0)
                by_lines = dialogue.is_asking or not keyboard.is_terminal
                typed = keyboard.read(by_lines)
                if by_lines:
                    dialogue.hear(typed)
                else:
                    for key in filter(services.get, typed.lower()):
                        services[key]()
    finally:
        keyboard.restore()
        link.drain(0.02)
        totals = {**asdict(display.progress), **asdict(display.status)}
        for passing in ("share_done", "testing", "news", "last_id", "request"):
            del totals[passing]
        totals |= {reason: totals[reason] or None for reason in ("gave_up", "refusal")}
        if run.settings.is_counted:
            run.save_summary(totals)
