"""What a report needs to know of a run, read from its folder, its bag or its sweep."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from deixis_ros.bags.reader import Bag
from deixis_ros.bags.sessions import count_steps, decoded, sessions_in, total_moves
from deixis_ros.description import SUMMARY_FORMAT, RunDescription
from deixis_ros.errors import InputError
from deixis_ros.files import check_settings, read_bounded, read_json
from deixis_ros.messages.standard import DIAGNOSTICS
from deixis_ros.messages.topics import MODE, RESULT, STATUS, Mode, Result, Status
from deixis_ros.runs.describing import describe_graph_run
from deixis_ros.runs.folder import MODEL, RunFolder
from deixis_ros.training.curves import CURVE, SUMMARY, Point, budget_of, totals_along
from deixis_ros.training.sweep.results import TABLE

MAX_FILE_BYTES = 50_000_000


PLACES = {
    "symbolic": "in the symbolic world",
    "simulated": "on a simulated arm",
    "real": "on a real arm",
    "bags": "from recordings",
}


class FrozenTest(BaseModel):
    test_task: str = ""
    test_episodes: int | None = None
    test_solved: int | None = None

    @property
    def percent_solved(self) -> float | None:
        return 100 * (self.test_solved or 0) / self.test_episodes if self.test_episodes else None


class Summary(RunDescription, FrozenTest):
    """The part of a summary.json that is reported."""

    test_score: float | None = None
    test_learned: bool | None = None
    tests: tuple[FrozenTest, ...] = ()  # of a sweep: one for each test task
    moves_to_learn: int | None = None
    arm_moves_to_learn: int | None = None
    shown: int | None = None
    questions: int | None = None
    stopped_early: bool = False
    warnings: tuple[str, ...] = ()


@dataclass
class RunRecord:
    folder: Path
    summary: Summary
    curve: np.ndarray  # a row for each `Point`
    status: Status | None = None  # of a run with an arm
    faults: Counter[str] = field(default_factory=Counter)
    goal: str = ""  # the task's name, made unique in its report, or its family's

    @property
    def settings(self) -> dict[str, str]:
        """All that describes the run but its goal and seed, each in a few words."""
        run = self.summary
        budget = " or ".join(f"{n:,} {unit.replace('_', ' ')}" for unit, n in run.budget.items())
        return {
            **{f"set {name}": f"{name} {value}" for name, value in run.parameters.items()},
            "learner": run.learner,
            "view": f"view {run.view}",
            "actions": f"actions {run.actions}",
            "frozen": "frozen" if run.frozen else "",
            "teacher": "" if run.teacher == "task" else f"teacher {run.teacher}",
            "start": run.starting_policy and f"from {run.starting_policy}",
            "budget": budget or "no budget",
            "resets": f"resets {run.resets}",
            "place": PLACES[run.place] + f" ({run.source})" * bool(run.source),
            "stopped": f"stopped early ({self.folder})" if run.stopped_early else "",
        }

    @property
    def who(self) -> str:
        run = self.summary
        return f"{run.learner} in the model of {run.agent}" if run.explorer else run.agent

    def column(self, name: str) -> np.ndarray:
        return self.curve[:, Point._fields.index(name)]

    def total(self, name: str) -> float | None:
        """None for moves whose resets were not counted."""
        return None if np.isnan(total := self.column(name)[-1]) else float(total)


def read_runs(paths: Iterable[Path]) -> tuple[list[RunRecord], Counter[str]]:
    """The runs, each once, and what went wrong in those of a sweep that left no result."""
    runs: dict[Path, RunRecord] = {}
    lost: Counter[str] = Counter()
    paths = list({path.resolve(): path for path in paths}.values())
    # `runs/*` also names reports and other files.
    for path in [path for path in paths if _may_hold_runs(path)] or paths:
        for folder in _runs_of_sweep(path, lost) if (path / TABLE).is_file() else [path]:
            runs[folder.resolve()] = _read_run(folder)
    if not runs:
        raise InputError(f"no run of the sweep is done yet. {next(iter(lost), '')}")
    _number_namesakes(runs.values())
    return list(runs.values()), lost


def _may_hold_runs(path: Path) -> bool:
    return not path.exists() or any((path / name).exists() for name in (TABLE, CURVE, "bag"))


def _number_namesakes(runs: Iterable[RunRecord]) -> None:
    """Goals that share only a name, such as two people's or an edited file's, share no curve."""
    namesakes: dict[str, list[object]] = {}
    for run in runs:
        if family := run.summary.family:
            run.goal = family
            continue
        name, goal = run.summary.task, (run.summary.task_fields, run.summary.goal_id)
        if goal not in (met := namesakes.setdefault(name, [])):
            met.append(goal)
        run.goal = f"{name} (variant {number + 1})" if (number := met.index(goal)) else name


def _runs_of_sweep(folder: Path, lost: Counter[str]) -> Iterator[Path]:
    for row in _rows(folder / TABLE, ("run", "status", "error")):
        if re.fullmatch(r"runs/\w+", row["run"]):
            yield folder / row["run"]
        else:
            error = row["error"].removeprefix("'")
            lost[f"A run failed: {error}" if error else "A run is still waiting."] += 1


def _read_run(folder: Path) -> RunRecord:
    if (folder / "bag").is_dir():
        return _read_recording(folder)
    if not (folder / CURVE).is_file():
        problem = "holds no run" if folder.exists() else "no such folder"
        raise InputError(f"{folder}: {problem}; give the --out of sim, run, train or sweep")
    fields, curve = read_json(folder / SUMMARY, MAX_FILE_BYTES), _read_curve(folder / CURVE)
    if isinstance(fields, dict):
        if fields.get("version", SUMMARY_FORMAT) != SUMMARY_FORMAT:
            raise InputError(f"{folder / SUMMARY}: needs a newer deixis_ros; this one reads 1")
        # Release 0.1 stored neither of these.
        explorer = "dyna-rules" if (folder / MODEL).exists() else None
        fields = {"budget": budget_of(curve), "explorer": explorer, **fields}
    summary = check_settings(fields, Summary, str(folder / SUMMARY))
    return RunRecord(folder, summary, curve, faults=Counter(summary.warnings))


def _read_curve(path: Path) -> np.ndarray:
    """`moves` is NaN where the resets were not counted."""
    rows = _rows(path, Point._fields[:-1])
    cells = [[*map(row.get, Point._fields[:-1]), row.get("moves") or "nan"] for row in rows]
    try:
        curve = np.array([Point(moves=0), *cells], float)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    if not np.isfinite(curve[:, :-1]).all() or np.any(np.diff(curve[:, :4], axis=0) < 0):
        raise InputError(f"{path}: expected finite totals that grow from row to row")
    return curve


def _rows(path: Path, columns: Iterable[str]) -> list[dict[str, str]]:
    try:
        table = csv.DictReader(_text(path).splitlines(keepends=True), restval="")
        if missing := [name for name in columns if name not in (table.fieldnames or ())]:
            raise InputError(f"{path}: lacks the columns {', '.join(missing)}")
        return list(table)
    except csv.Error as error:
        raise InputError(f"{path}: {error}") from None


def _text(path: Path) -> str:
    return read_bounded(path, MAX_FILE_BYTES).decode("utf-8-sig", errors="replace")


def _read_recording(folder: Path) -> RunRecord:
    """From the bag alone, which a killed or resumed run has too."""
    damage: Counter[str] = Counter()
    sessions = sessions_in(Bag(folder, lambda problem: damage.update([problem])))
    if not sessions:
        raise InputError(f"{folder}: the run ended before it had recorded anything")
    run = sessions[-1].description
    if not sessions[-1].info.description:  # the folder tells more than a bag of release 0.1
        with suppress(InputError):
            run = describe_graph_run(RunFolder.open(folder))
    status = next((part.status for part in reversed(sessions) if part.status), Status())
    tests, curve = count_steps(sessions, frozen=True), totals_along(sessions)
    curve[-1, -1] = max(curve[-1, -1], total_moves(status, int(curve[-1, 1])))
    stored = read_json(folder / SUMMARY) if (folder / SUMMARY).exists() else {}
    spent = {**count_steps(sessions, frozen=run.frozen), "moves": curve[-1, -1]}
    results: dict[str, Any] = {"stopped_early": _stopped_early(run, spent, stored)}
    if run.explorer:  # the tests in the bag are the explorer's
        results |= stored
    elif tests["episodes"]:
        results |= {"test_episodes": tests["episodes"], "test_solved": tests["solved"]}
    summary = check_settings({**results, **run.model_dump()}, Summary, str(folder))
    return RunRecord(folder, summary, curve, status, _faults(folder) + damage)


def _stopped_early(run: RunDescription, spent: dict[str, Any], summary: dict[str, Any]) -> bool:
    """A run also ends by itself when its budget of moves does not cover a reset."""
    if run.budget:
        return not summary.get("refusal") and all(spent[unit] < n for unit, n in run.budget.items())
    until_sure = run.actor == "learner" and not run.frozen
    return until_sure and not (summary.get("sure") or summary.get("gave_up"))


def _faults(folder: Path) -> Counter[str]:
    """Heartbeats repeat a fault for as long as it lasts, so only changes are counted."""
    faults: Counter[str] = Counter()
    lasting: dict[type, str] = {}
    for _, value in decoded(Bag(folder, lambda _: None), (STATUS, RESULT, MODE, DIAGNOSTICS)):
        if isinstance(value, Result):
            faults[f"A move failed: {value.reason}"] += not value.ok
            continue
        if isinstance(value, Status):
            fault = value.request and f"Asked for help: {value.request}"
        elif isinstance(value, Mode):
            fault = "A person stopped the arm." if value.state == "stopped" else ""
        elif value.name.endswith("arm"):
            fault = "" if value.level == "ok" else f"The arm: {value.message}"
        else:
            continue
        faults[fault] += bool(fault) and fault != lasting.get(type(value))
        lasting[type(value)] = fault
    return +faults
