"""A run's folder: how the launcher tells the nodes what to do, and where they leave results."""

import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from pydantic import Field

from deixis_ros.description import RunDescription
from deixis_ros.errors import InputError
from deixis_ros.files import (
    Settings,
    check_settings,
    read_json,
    read_settings,
    write_json,
    write_yaml,
)
from deixis_ros.messages.topics import Status
from deixis_ros.runs.ownership import FolderLock

INPUTS, SETTINGS = "inputs", "run.yaml"
POLICY, MODEL = "policy.npz", "model.npz"  # with --imagine, the model is the explorer's policy


class Reporter(Protocol):
    """Where a run's messages go."""

    def say(self, line: str) -> None: ...

    def warn(self, problem: str) -> None: ...

    def progress_bar(self, title: str) -> AbstractContextManager[Callable[[float], None]]: ...


class Phase(Settings):
    """Learning, or a frozen test."""

    budget: dict[str, int] | None = None  # totals at which it ends; {}: when sure; None: left out
    done: dict[str, int] = Field(default_factory=dict)  # totals from before the run was resumed


class Teaching(Settings):
    """What a run of `deixis teach` or `deixis do` begins with. Without a skill, that is a menu."""

    skill: str = ""
    goal: dict[str, Any] | None = None  # as in a task file; given, the skill is done, not taught
    episodes: int = 1
    replace: bool = False  # a saved skill of this name
    lesson: str = "[]"  # the evidence from before the run was resumed


class RunSettings(Settings):
    """It says nothing of the task or the table, so that the decision node may read it."""

    version: Literal[1] = 1
    learner: str
    senses: dict[str, Any]
    parameters: dict[str, Any]
    from_policy: bool
    seed: int
    learning: Phase
    testing: Phase
    rig: Path  # from the folder of inputs
    simulator: str | None = None  # its profile; None on a real rig
    lockstep: bool = False
    gui: bool = False
    network: bool = False
    video: bool = False
    wrist_camera: str = ""  # a second camera's source, for the video alone
    outside_agent: bool = False  # it acts, and the learner learns from the bag afterwards
    manual: bool = False  # the outside agent is a person at the dashboard
    reward: Literal["task", "human"] = "task"
    resets: Literal["none", "random"] = "random"  # while learning; a test has fresh scenes
    showcase: bool = False  # the test's scenes each take several moves
    detector: str | None = None  # a user's class, as module:Class
    without: tuple[str, ...] = ()  # nodes that are not started, so that a user's own can be
    teaching: Teaching | None = None
    resumed: int = 0  # how many times
    checkpoint_ns: int = 0  # the checkpoint holds what was learned before this time
    status: Status = Status()  # perception's totals by then

    @property
    def simulated(self) -> bool:
        return self.simulator is not None

    @property
    def awaits_others(self) -> bool:
        """Whether actions come from outside, however long they take."""
        return self.outside_agent or "decision" in self.without

    @property
    def is_counted(self) -> bool:
        return not {"decision", "console"} & set(self.without)

    def start(self, frozen: bool) -> str:
        """How an episode starts, unless its `Action` says otherwise."""
        return ("nearby" if self.showcase else "random") if frozen else self.resets

    @property
    def has_teacher(self) -> bool:
        """Whether a person answers prompts, on the page or in the terminal."""
        return self.teaching is not None and self.teaching.goal is None

    def needs(self, node: str) -> bool:
        """Whether the run ends with this node. Mostly a dashboard is only there to be watched."""
        return node != "dashboard" or self.manual or self.reward == "human"


class RunFolder:
    def __init__(self, folder: Path, settings: RunSettings) -> None:
        self.folder, self.settings = folder, settings
        self.lock: FolderLock | None = None  # held by the launcher
        self.inputs = folder / INPUTS
        self.task = self.inputs / "task.yaml"
        self.rig = self.inputs / settings.rig
        self.table = self.inputs / "table.txt"  # the simulated scene with which it is resumed
        self.first_policy = self.inputs / "policy.npz"
        self.pupil = self.inputs / "pupil.npz"  # with --imagine
        self.checkpoint = self.inputs / "checkpoint.npz"  # stands for recordings that were lost
        self.description_file = self.inputs / "description.json"
        self.policy, self.model = folder / POLICY, folder / MODEL
        self.bag = folder / "bag"
        self.summary = folder / "summary.json"
        self.outcome = self.inputs / "outcome.json"  # of `teach` or `do`: more for the summary
        self.error = folder / "error.txt"  # why the last start of the graph failed, if it did

    @classmethod
    def open(cls, folder: Path) -> "RunFolder":
        if not (file := folder / INPUTS / SETTINGS).is_file():
            raise InputError(f"{file}: no such file; give the folder of a `deixis sim` or `run`")
        return cls(folder, read_settings(file, RunSettings))

    @property
    def description(self) -> RunDescription:
        file = self.description_file
        return check_settings(read_json(file), RunDescription, str(file))

    def save_summary(self, totals: Mapping[str, Any]) -> None:
        outcome = read_json(self.outcome) if self.outcome.exists() else {}
        write_json(self.summary, self.description.summary({**totals, **outcome}))

    def save(self) -> None:
        write_yaml(self.inputs / SETTINGS, self.settings.model_dump(mode="json"))

    def note_error(self, line: str) -> None:
        with suppress(OSError), self.error.open("a") as file:  # the disk may be what failed
            print(line, file=file)

    def about(self, task_name: str) -> tuple[str, str, str]:
        """Who does what, the goal, and where: the three parts of a sentence."""
        settings = self.settings
        verb = "plays" if settings.learning.budget is None else "learns"
        if settings.outside_agent:
            verb = f"watches {'you' if settings.manual else 'an outside agent'} play"
        goal = "what you reward" if settings.reward == "human" else task_name
        arm = "a simulated arm" if settings.simulated else "the arm"
        if plan := settings.teaching:
            doing = "Doing" if plan.goal or not plan.skill else "Teaching"
            return doing, plan.skill or "saved skills", f"on {arm}"
        return f"{settings.learner} {verb}", goal, f"on {arm}"

    def result(self) -> dict[str, Any]:
        """The totals that the console node left, and where the run's files are."""
        counted = self.settings.is_counted
        totals = self.description.summary(read_json(self.summary)) if counted else {}
        return {**totals, "policy": self.policy, "bag": self.bag}

    def in_words(self) -> str:
        if not self.settings.is_counted:
            return f"The run's files are in {self.folder}."
        result = self.result()
        lines = []
        if self.settings.learning.budget is not None and result["tested"]:
            lines.append("That includes the frozen test: {tested_solved} of {tested} new scenes.")
        resets = ", of which {reset_seconds:,.0f} s for {reset_moves:,} reset moves"
        lines += [
            "Robot time: {robot_seconds:,.0f} s"
            + resets * bool(result["reset_moves"])
            + ". Failed moves: {failed_moves:,}. Requests for help: {help_requests:,}.",
            "Policy: {policy}",
            "Bag:    {bag}",
        ]
        first = result.get("log", []) if self.settings.teaching else [say_totals(result)]
        return "\n".join([*first, *(line.format(**result) for line in lines)])


def say_totals(summary: Mapping[str, Any]) -> str:
    """Each agent with its own episodes."""
    whose = "explorer_" if summary["explorer"] else ""
    moves = f"{summary['arm_moves']:,} arm moves"
    if summary.get("moves") is not None:
        others = summary["moves"] - summary["arm_moves"]
        moves = (
            f"{summary['moves']:,} moves"
            + f", {others:,} of them to reset, recover or calibrate" * (others > 0)
        )
    words = (
        f"{summary['agent']} on {summary['task']}: solved {summary[f'{whose}solved']:,} of"
        f" {summary[f'{whose}episodes']:,} episodes in {moves} ({summary['steps']:,} steps)."
    )
    words += " It is sure of the goal." * bool(summary.get("sure"))
    if summary["explorer"] and summary["episodes"]:
        words += (
            "\n{learner}, trained in its model, solved {solved:,} of {episodes:,} new scenes in"
            " the symbolic world."
        ).format(**summary)
    return words


class Launch(NamedTuple):
    """A run that is ready for its nodes."""

    run: RunFolder
    domain: int
    greeting: str
    conclude: Callable[[], None]  # for when the nodes have ended well; frees the domain


def image_topic(source: str) -> str | None:
    """The topic of a camera source such as `ros:/image_raw`; None for any other kind."""
    scheme, _, name = source.partition(":")
    if scheme.lower() != "ros":
        return None
    topic = f"/{name.strip().lstrip('/')}"
    if not re.fullmatch(r"(/[A-Za-z_][A-Za-z0-9_]*)+", topic):
        raise InputError(f"camera source {source!r}; expected a topic such as ros:/image_raw")
    return topic
