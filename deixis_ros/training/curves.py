"""Learning curves, and the two small files in which every run leaves its curve and its summary."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from deixis_ros.compiled import Record
from deixis_ros.files import replacing
from deixis_ros.learners.base import Agent
from deixis_ros.learners.loop import Budget, new_tally
from deixis_ros.learners.policy import Policy
from deixis_ros.training.loop import share_spent, train
from deixis_ros.world.base import GOING_ON, SOLVED, World
from deixis_ros.world.state import UNLIMITED
from deixis_ros.world.task import Task

if TYPE_CHECKING:
    from deixis_ros.bags.sessions import Session
    from deixis_ros.messages.topics import Step

FORMAT_VERSION = 1
POINTS = 100
CURVE, SUMMARY = "curve.csv", "summary.json"


class Point(NamedTuple):
    """Totals since the run began."""

    steps: int = 0
    arm_moves: int = 0
    episodes: int = 0
    solved: int = 0
    reward: float = 0.0


class Curve:
    """A run's totals at the start and at each mark."""

    def __init__(self) -> None:
        self.points = [Point()]

    def mark(self, tally: Record) -> None:
        *counts, reward = (tally[name] for name in Point._fields)
        point = Point._make([*map(int, counts), float(f"{reward:.9g}")])  # less a long sum's noise
        if point != self.points[-1]:
            self.points.append(point)

    def retrace(self, sessions: Iterable["Session"]) -> None:
        """Mark each hundredth of the steps that recorded runs learned from."""
        from deixis_ros.messages.topics import RESET  # too slow to import for every run of a sweep

        steps = [s for each in sessions for s in each.steps if s.action != RESET and not s.frozen]
        totals = totals_along(steps)
        for part in range(1, POINTS + 1):
            self.mark(dict(zip(Point._fields, totals[_part_of(len(steps), part)], strict=True)))

    def train(
        self,
        world: World,
        agent: Agent,
        budget: Budget,
        on_progress: Callable[[float], None] = lambda share: None,
    ) -> None:
        """Mark each hundredth of the budget, so that runs with one budget share an axis."""
        tally = new_tally()
        for part in range(1, POINTS + 1):
            so_far = Budget(*(_part_of(limit, part) for limit in budget))
            try:
                train(world, agent, so_far, lambda t: on_progress(share_spent(budget, t)), tally)
            finally:  # also after Ctrl-C
                self.mark(tally)


def totals_along(steps: Iterable["Step"]) -> np.ndarray:
    """A row for the `Point` at the start, and for that after each recorded step."""
    gains = [(1, s.arm_moved, s.ending != GOING_ON, s.ending == SOLVED, s.reward) for s in steps]
    return np.cumsum([Point(), *gains], axis=0)


def _part_of(total: int, part: int) -> int:
    """Rounded up."""
    return total if total == UNLIMITED else -(-total * part // POINTS)


def describe_run(task: Task, policy: Policy, seed: int) -> dict[str, Any]:
    """The part of a summary that says what was run."""
    return {
        "task": task.name,
        "task_fields": task.as_fields(),
        "learner": policy.name,
        "view": policy.senses.spec.view,
        "actions": policy.senses.spec.actions,
        "parameters": policy.parameters,
        "seed": seed,
    }


def save_results(folder: Path, summary: Mapping[str, Any], points: Sequence[Point]) -> None:
    """The summary comes last, so a folder that has one is complete."""
    write_table(folder / CURVE, Point._fields, points)
    with replacing(folder / SUMMARY) as file:
        fields = {"version": FORMAT_VERSION, **summary}
        file.write(f"{json.dumps(fields, indent=2, default=str)}\n".encode())


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """CSV in which text stays text. None leaves a cell empty."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(map(_as_cell, row) for row in (columns, *rows))
    with replacing(path) as file:
        file.write(text.getvalue().encode(errors="backslashreplace"))


def _as_cell(value: Any) -> Any:
    """A spreadsheet takes text that starts with no letter for a formula, a number or a date."""
    if isinstance(value, list | dict):
        value = json.dumps(value)
    return f"'{value}" if isinstance(value, str) and value and not value[0].isalpha() else value
