"""Which parts the page of a run has, and what stands in each."""

from base64 import b64encode
from collections.abc import Iterator, Mapping

from deixis_ros.errors import DeixisError
from deixis_ros.executive.run_control import SERVICES
from deixis_ros.files import read_settings
from deixis_ros.messages.teaching import Prompt
from deixis_ros.messages.topics import Progress
from deixis_ros.rig import load_rig
from deixis_ros.runs.folder import RunFolder
from deixis_ros.ui.dashboard import controls, words
from deixis_ros.ui.dashboard.controls import Buttons, Graph, ManualPlay
from deixis_ros.ui.dashboard.editor import SceneEditor
from deixis_ros.ui.dashboard.feed import Feed
from deixis_ros.ui.dashboard.lesson import LessonView
from deixis_ros.ui.dashboard.pictures import ScenePainter, learning_curve
from deixis_ros.ui.dashboard.stage import Stage
from deixis_ros.ui.markup import Html, belief, joined, tag
from deixis_ros.world.senses import SensesSpec, build_senses
from deixis_ros.world.task import Task


class Page:
    def __init__(self, run: RunFolder, graph: Graph) -> None:
        self._run, self._settings, self._graph = run, run.settings, graph
        task, rig = read_settings(run.task, Task), load_rig(run.rig)
        self._senses = build_senses(SensesSpec(**run.settings.senses))
        self._heading, palette = _heading(run, task), task.palette
        self._painter = ScenePainter(palette, rig.layout.slots)
        self._stage = Stage(rig, palette)
        self._manual = ManualPlay(graph, self._senses, self._painter)
        editor = SceneEditor(self._painter, task.slots, task.height)
        self._lesson = LessonView(graph, self._painter, editor, run.settings.simulated)
        self._buttons = Buttons()

    def press(self, key: str, typed: str) -> None:
        if key in SERVICES:
            self._graph.call(key)
        elif work := self._buttons.offered.get(key):
            work(typed)

    def parts(self, feed: Feed, progress: Progress, curve: list[tuple[int, int]]) -> dict[str, str]:
        self._buttons = Buttons()
        own = (
            self._teaching(feed)
            if self._settings.teaching
            else self._learning(feed, progress, curve)
        )
        return {
            "heading": self._heading,
            "transport": controls.transport(feed),
            "alarms": words.alarms(feed),
            "health": _card("Servos", words.health(feed.arm)),
            **own,
        }

    def _teaching(self, feed: Feed) -> dict[str, str]:
        if feed.observation:
            self._lesson.editor.follow(feed.observation.scene)
        prompt = feed.prompt or Prompt(0, "working", "The arm and the camera are starting.")
        doing = "Working." if prompt.phase == "working" else "Your turn."
        parts = self._lesson.parts(prompt, self._buttons, _photo(feed))
        if self._settings.has_teacher:
            title = ["Teaching ", tag("b", prompt.skill)] if prompt.skill else ["Teach the arm"]
            parts["heading"] = joined(title)
        return {**parts, "state": words.state(feed, doing), "stage": self._stage.draw(feed)}

    def _learning(
        self, feed: Feed, progress: Progress, curve: list[tuple[int, int]]
    ) -> dict[str, str]:
        is_manual = self._settings.manual
        activity = "a test of what it learned" if progress.testing else "learning"
        episode = words.episode(feed.step, "you are the agent" if is_manual else activity)
        # The status comes only once a second, but is alone in counting the moves of a reset.
        moves = max(
            feed.status.moves, progress.arm_moves + (feed.step.extra_moves if feed.step else 0)
        )
        plot = learning_curve([*curve, (moves, progress.solved)])
        parts: dict[str, str] = {
            "state": words.state(feed, episode),
            "curve": _card("Learning curve", words.totals(progress, moves, feed.status), plot),
        }
        if is_manual:
            return {**parts, "prompt": self._manual.show(feed, self._buttons)}
        if self._settings.reward == "human":
            parts["prompt"] = controls.judging(feed, self._graph, self._buttons, self._painter)
        if feed.belief:
            parts["belief"] = _card("What it believes so far", belief(feed.belief.text))
        experience = words.experience(self._senses, feed.step, feed.next_action, self._painter)
        events = words.events(self._senses, feed.events)
        return {
            **parts,
            "camera": _card("Where the agent looks", _photo(feed), tag("p.note", words.LEGEND)),
            "experience": _card("All that the agent is told", experience, events),
            "stage": self._stage.draw(feed),
        }

    def ending(self, last: Mapping[str, str]) -> Iterator[dict[str, str]]:
        """What stays on the page after the run: the result or the error, and then the report."""
        run, self._buttons = self._run, Buttons()
        error = run.error.read_text() if run.error.exists() else ""
        look, title = (
            ("failed", "The run has failed") if error else ("good", "The run has finished")
        )
        said = error or (run.in_words() if run.summary.exists() else "")
        passing = ("transport", "state", "alarms", "prompt", "skills")
        kept = {name: part for name, part in last.items() if name not in passing}

        def showing(report: str) -> dict[str, str]:
            box = tag(f"div.ending.{look}", tag("h2", title), tag("p", said), tag("p", report))
            return {**kept, "ending": box}

        yield showing("Writing the report.")
        from deixis_ros.ui.report.page import write_report  # matplotlib is slow to import

        try:
            yield showing(f"Report: {write_report(run.folder).resolve()}")
        except (DeixisError, OSError) as problem:
            yield showing(f"No report could be written: {problem}")


def _card(title: str, *contents: Html) -> Html:
    return joined([tag("h2", title), *contents])


def _photo(feed: Feed) -> Html:
    if feed.picture is None:
        return tag("p.note", "No picture yet.")
    source = f"data:image/jpeg;base64,{b64encode(feed.picture.jpeg).decode()}"
    return tag("img", src=source, alt="The camera's last picture", decoding="sync")


def _heading(run: RunFolder, task: Task) -> Html:
    doing, goal, where = run.about(task.name)
    if run.settings.manual:
        return joined([f"Find out what earns reward {where}."])
    in_words = "" if run.settings.reward == "human" else f"The goal: {task.goal.in_words()}."
    return joined([f"{doing} ", tag("b", goal), f" {where}.", tag("small", in_words)])
