"""What a report needs to know of a run, read from its folder, its bag or its sweep."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from deixis_ros.bags.reader import Bag
from deixis_ros.bags.sessions import count_steps, decoded, parse_json, sessions_in
from deixis_ros.errors import InputError
from deixis_ros.files import check_settings, read_bounded
from deixis_ros.messages.standard import DIAGNOSTICS
from deixis_ros.messages.topics import MODE, RESET, RESULT, STATUS, Mode, Result, Status
from deixis_ros.training.curves import CURVE, FORMAT_VERSION, SUMMARY, Point, totals_along
from deixis_ros.training.sweep.results import TABLE

MAX_FILE_BYTES = 50_000_000


class Summary(BaseModel):
    """The part of a summary.json that is reported. A later release may add keys."""

    version: int = FORMAT_VERSION
    task: str
    task_fields: dict[str, Any] | None = None
    learner: str
    view: str
    actions: str
    parameters: dict[str, Any]
    seed: int
    test_episodes: int | None = None
    test_solved: int | None = None
    test_score: float | None = None
    warnings: list[str] = []

    @property
    def settings(self) -> dict[str, str]:
        """Runs that agree in these and in their task differ only by chance."""
        chosen = {"learner": self.learner, "view": self.view, "actions": self.actions}
        return {name: str(value) for name, value in {**self.parameters, **chosen}.items()}


@dataclass
class RunRecord:
    folder: Path
    summary: Summary
    curve: np.ndarray  # a row for each `Point`
    place: str = "in the symbolic world"
    status: Status | None = None  # of a run with an arm
    faults: Counter[str] = field(default_factory=Counter)

    def column(self, name: str) -> np.ndarray:
        return self.curve[:, Point._fields.index(name)]


def read_runs(paths: Iterable[Path]) -> tuple[list[RunRecord], Counter[str]]:
    """The runs, each once, and what went wrong in those of a sweep that left no result."""
    runs: dict[Path, RunRecord] = {}
    lost: Counter[str] = Counter()
    for path in {path.resolve(): path for path in paths}.values():
        for folder in _runs_of_sweep(path, lost) if (path / TABLE).is_file() else [path]:
            runs[folder.resolve()] = _read_run(folder)
    if not runs:
        raise InputError(f"no run of the sweep is done yet. {next(iter(lost), '')}")
    _number_namesakes([run.summary for run in runs.values()])
    return list(runs.values()), lost


def _number_namesakes(summaries: list[Summary]) -> None:
    """Tasks that share only a name, as when a file was edited between runs, share no curve."""
    namesakes: dict[str, list[object]] = {}
    for summary in summaries:
        met = namesakes.setdefault(summary.task, [])
        if summary.task_fields not in met:
            met.append(summary.task_fields)
        if number := met.index(summary.task_fields):
            summary.task += f" (variant {number + 1})"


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
    try:
        fields = json.loads(_text(folder / SUMMARY))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{folder / SUMMARY}: is damaged: {error}") from None
    if isinstance(fields, dict) and fields.get("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"{folder / SUMMARY}: version: needs a newer deixis_ros; this one reads 1")
    summary = check_settings(fields, Summary, str(folder / SUMMARY))  # type: ignore[type-var]
    return RunRecord(folder, summary, _read_curve(folder / CURVE), faults=Counter(summary.warnings))


def _read_curve(path: Path) -> np.ndarray:
    cells = [[row[name] for name in Point._fields] for row in _rows(path, Point._fields)]
    try:
        curve = np.array([Point(), *cells], float)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    if not np.isfinite(curve).all() or np.any(np.diff(curve[:, :-1], axis=0) < 0):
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
    last, tests = sessions[-1], count_steps(sessions, frozen=True)
    summary = Summary(
        task="a person's reward" if last.info.reward == "human" else last.task.name,
        task_fields=None if last.info.reward == "human" else last.task.as_fields(),
        learner=last.info.learner,
        view=last.senses.view,
        actions=last.senses.spec.actions,
        parameters=parse_json(last.info.parameters, folder),
        seed=last.info.seed,
        test_episodes=tests["episodes"] or None,
        test_solved=tests["solved"] if tests["episodes"] else None,
    )
    curve = totals_along(step for part in sessions for step in part.steps if step.action != RESET)
    place = f"on a {'simulated' if last.info.simulated else 'real'} arm"
    if last.info.outside_agent:
        place += ", played by an outside agent"
    elif last.info.from_policy:
        place += ", from a saved policy"
    status = next((part.status for part in reversed(sessions) if part.status), Status())
    return RunRecord(folder, summary, curve, place, status, _faults(folder) + damage)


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
