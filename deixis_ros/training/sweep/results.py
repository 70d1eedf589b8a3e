"""A sweep's folder: a subfolder for each finished run, and one table of the present grid."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from deixis_ros.description import SUMMARY_FORMAT
from deixis_ros.errors import InputError
from deixis_ros.files import replacing, write_yaml
from deixis_ros.learners.loop import Budget
from deixis_ros.training.curves import SUMMARY, Point, save_results, write_table
from deixis_ros.training.evaluation import Evaluation
from deixis_ros.training.parallel import Finished
from deixis_ros.training.sweep.grid import SweepGrid
from deixis_ros.training.sweep.job import SPENT, Job, JobResult
from deixis_ros.world.task import Task

TABLE, MARK, TEST_CURVE = "results.csv", ".sweep.yaml", "test_curve.csv"
MEASURES = (*Point._fields, "sure", "shown", "questions")
TEST_MEASURES = (
    *(f"test_{name}" for name in (*Evaluation._fields[:-1], "score", "learned")),
    *(f"{unit}_to_learn" for unit in SPENT),
)


class Sweep:
    """Opening it finds the runs that are already done."""

    def __init__(self, grid: SweepGrid, folder: Path) -> None:
        in_use = folder.is_file() or any(folder.glob("*"))
        if in_use and not (folder / MARK).is_file():
            raise InputError(f"{folder}: holds something other than a sweep; give another --out")
        write_yaml(folder / MARK, {"version": SUMMARY_FORMAT})
        self.grid, self.folder, self.table = grid, folder, folder / TABLE
        used = {name for job in grid.jobs for name in job.choices.model_dump(exclude_defaults=True)}
        self._axes = [name for name in ("imagine", "teacher", "resets") if name in used]
        self._budgets = [name for name in Budget._fields if name in used]
        self.summaries: dict[str, dict[str, Any]] = {}  # these two by `Job.folder`
        self.errors: dict[str, str] = {}
        self._find_done()
        self.waiting = [job for job in grid.jobs if job.folder not in self.summaries]

    def _find_done(self) -> None:
        for name in {job.folder for job in self.grid.jobs} - self.summaries.keys():
            with suppress(FileNotFoundError, ValueError):  # a damaged run is run again
                self.summaries[name] = json.loads((self.folder / name / SUMMARY).read_bytes())

    def collect(self, results: Iterable[Finished], on_finished: Callable[[Finished], None]) -> None:
        """Save each run as it comes, and the table however this ends."""
        self._write_table()  # even if we are killed, no table of another grid is left
        try:
            for finished in results:
                job = finished.job
                if finished.error:
                    self.errors[job.folder] = finished.error
                else:
                    _save(self.folder / job.folder, finished.result)
                    self.summaries[job.folder] = finished.result.summary
                on_finished(finished)
        finally:
            self._find_done()  # Ctrl-C may have come between saving a run and noting it
            self._write_table()

    def labels(self, job: Job) -> dict[str, Any]:
        """What tells a run from the others of the grid."""
        choices = job.choices
        return {
            "task": job.task.name,
            **{name: getattr(choices, name) for name in ("learner", "view", "actions")},
            **{f"param_{name}": choices.parameters.get(name) for name in self.grid.parameters},
            **{name: getattr(choices, name) for name in self._axes},
            **{f"budget_{name}": getattr(choices, name) for name in self._budgets},
            "seed": choices.seed,
        }

    def _write_table(self) -> None:
        rows = [self._row(job, task) for job in self.grid.jobs for task in job.test_tasks]
        write_table(self.table, list(rows[0]), [list(row.values()) for row in rows])

    def _row(self, job: Job, test_task: Task) -> dict[str, Any]:
        summary, error = self.summaries.get(job.folder, {}), self.errors.get(job.folder)
        tests = {test["test_task"]: test for test in summary.get("tests", ())}
        test = tests.get(test_task.name, {})
        # A pupil played no episode of the training.
        totals = {**summary, "episodes": None, "solved": None} if job.choices.imagine else summary
        return {
            **self.labels(job),
            "resets": summary.get("resets", job.choices.resets),
            "status": "done" if summary else "failed" if error else "waiting",
            **{name: totals.get(name) for name in MEASURES},
            "test_task": test_task.name,
            **{name: test.get(name) for name in TEST_MEASURES},
            "goal": job.task.goal.in_words(),
            "run": job.folder if summary else None,
            "error": error,
        }


def _save(folder: Path, result: JobResult) -> None:
    for name, data in result.policies.items():
        with replacing(folder / name) as file:
            file.write(data)
    if rows := result.test_curve:
        columns = list(dict.fromkeys(name for row in rows for name in row))
        write_table(folder / TEST_CURVE, columns, ([*map(row.get, columns)] for row in rows))
    save_results(folder, result.summary, result.curve)
