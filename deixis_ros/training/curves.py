"""Learning curves, and the two small files in which every run leaves its curve and its summary."""

import csv
import io
import json
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from deixis_ros.compiled import Record
from deixis_ros.files import replacing, write_json
from deixis_ros.learners.base import Agent
from deixis_ros.learners.loop import Budget, new_tally
from deixis_ros.training.loop import share_spent, train
from deixis_ros.world.base import World
from deixis_ros.world.state import UNLIMITED

if TYPE_CHECKING:
    from deixis_ros.bags.sessions import Session

POINTS = 100
HUNDREDTHS = [Fraction(part, POINTS) for part in range(1, POINTS + 1)]
CURVE, SUMMARY = "curve.csv", "summary.json"


class Point(NamedTuple):
    """Totals since the run began."""

    steps: int = 0
    arm_moves: int = 0
    episodes: int = 0
    solved: int = 0
    reward: float = 0.0
    moves: int | None = None  # None where the resets were not counted


class Curve:
    """A run's totals at the start and at each mark."""

    def __init__(self, counts_moves: bool = False) -> None:
        self._counts_moves = counts_moves
        self.points = [Point(moves=0 if counts_moves else None)]
        self.checkpoints: Collection[Fraction] = ()  # shares of the budget
        self.on_checkpoint: Callable[[], None] = lambda: None
        self._tally = new_tally()  # of `train`

    def so_far(self) -> list[Point]:
        """The marks, and the present totals if `train` is between two."""
        now = self._as_point(self._tally)
        return self.points + [now] * (now.steps > self.points[-1].steps)

    def mark(self, tally: Record) -> None:
        if (point := self._as_point(tally)) != self.points[-1]:
            self.points.append(point)

    def _as_point(self, tally: Record) -> Point:
        counts = (int(tally[name]) for name in Point._fields[:4])
        reward = float(f"{tally['reward']:.9g}")  # less a long sum's noise
        return Point._make([*counts, reward, int(tally["moves"]) if self._counts_moves else None])

    def retrace(self, sessions: Iterable["Session"]) -> None:
        """Mark each hundredth of the steps that recorded runs learned from."""
        totals = totals_along(sessions, frozen=False)
        for share in HUNDREDTHS:
            row = totals[_part_of(len(totals) - 1, share)]
            self.mark(dict(zip(Point._fields, row, strict=True)))

    def train(
        self,
        world: World,
        agent: Agent,
        budget: Budget,
        on_progress: Callable[[float], None] = lambda share: None,
    ) -> None:
        """Mark each hundredth of the budget, so that runs with one budget share an axis."""
        tally = self._tally

        def report(_: Record) -> None:
            if budget == Budget() and tally.arm_moves > self.points[-1].arm_moves:
                self.mark(tally)  # there are no hundredths, so each move is marked
            on_progress(share_spent(budget, tally))

        try:
            for share in sorted({*HUNDREDTHS, *self.checkpoints}):
                train(world, agent, Budget(*(_part_of(n, share) for n in budget)), report, tally)
                if POINTS % share.denominator == 0:
                    self.mark(tally)
                if share in self.checkpoints:
                    self.on_checkpoint()
        finally:  # after Ctrl-C
            self.mark(tally)


def totals_along(sessions: Iterable["Session"], frozen: bool | None = None) -> np.ndarray:
    """A row for the `Point` at the start, and after each frozen step, learning step, or any."""
    from deixis_ros.bags.sessions import COUNTED  # too slow to import for every run of a sweep

    steps = [
        step for session in sessions for step in session.steps if frozen in (None, step.frozen)
    ]
    steps = list(filter(COUNTED["steps"], steps))
    gains = [(*(COUNTED[name](step) for name in Point._fields[:4]), step.reward) for step in steps]
    totals = np.cumsum([(0,) * 5, *gains], axis=0, dtype=float)
    extra_moves = np.maximum.accumulate([0, *(step.extra_moves for step in steps)])
    return np.column_stack([totals, totals[:, 1] + extra_moves])


def budget_of(curve: np.ndarray) -> dict[str, int]:
    """The limit at whose hundredths a curve was marked: release 0.1 did not store the budget."""
    for name in ("steps", "arm_moves", "episodes"):
        totals = set(curve[:, Point._fields.index(name)])
        if totals == {0, *(_part_of(int(max(totals)), share) for share in HUNDREDTHS)}:
            return {name: int(max(totals))}
    return {"steps": int(curve[-1, 0])}


def _part_of(total: int, share: Fraction) -> int:
    """Rounded up."""
    return total if total == UNLIMITED else math.ceil(total * share)


def save_results(folder: Path, summary: Mapping[str, Any], points: Sequence[Point]) -> None:
    """The summary comes last, so a folder that has one is complete."""
    write_table(folder / CURVE, Point._fields, points)
    write_json(folder / SUMMARY, summary)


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
