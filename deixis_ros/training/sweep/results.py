"""A sweep's folder: a subfolder for each finished run, and one table of the present grid."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from deixis_ros.description import SUMMARY_FORMAT
from deixis_ros.errors import InputError
from deixis_ros.files import write_yaml
from deixis_ros.training.curves import SUMMARY, Point, save_results, write_table
from deixis_ros.training.evaluation import Evaluation
from deixis_ros.training.parallel import Finished
from deixis_ros.training.sweep.grid import Grid
from deixis_ros.training.sweep.job import Job

TABLE, MARK = "results.csv", ".sweep.yaml"
MEASURES = (*Point._fields, *(f"test_{name}" for name in (*Evaluation._fields, "score")))


class Sweep:
    """Opening it finds the runs that are already done."""

    def __init__(self, grid: Grid, folder: Path) -> None:
        in_use = folder.is_file() or any(folder.glob("*"))
        if in_use and not (folder / MARK).is_file():
            raise InputError(f"{folder}: holds something other than a sweep; give another --out")
        write_yaml(folder / MARK, {"version": SUMMARY_FORMAT})
        self.grid, self.folder, self.table = grid, folder, folder / TABLE
        self.summaries: dict[str, dict[str, Any]] = {}  # these two by `Job.folder`
        self.errors: dict[str, str] = {}
        for job in grid.jobs:
            with suppress(FileNotFoundError, ValueError):  # a damaged run is run again
                self.summaries[job.folder] = json.loads(
                    (folder / job.folder / SUMMARY).read_bytes()
                )
        self.waiting = [job for job in grid.jobs if job.folder not in self.summaries]

    def collect(self, results: Iterable[Finished], on_finished: Callable[[Finished], None]) -> None:
        """Save each run as it comes, and the table however this ends."""
        self._write_table()  # even if we are killed, no table of another grid is left
        try:
            for finished in results:
                job = finished.job
                if finished.error:
                    self.errors[job.folder] = finished.error
                else:
                    save_results(self.folder / job.folder, *finished.result)
                    self.summaries[job.folder] = finished.result[0]
                on_finished(finished)
        finally:
            self._write_table()

    def labels(self, job: Job) -> dict[str, Any]:
        """What tells a run from the others of the grid."""
        return {
            "task": job.task.name,
            "learner": job.learner,
            "view": job.view,
            "actions": job.actions,
            **{f"param_{name}": job.parameters.get(name) for name in self.grid.parameters},
            "seed": job.seed,
        }

    def _write_table(self) -> None:
        rows = [self._row(job) for job in self.grid.jobs]
        write_table(self.table, list(rows[0]), [list(row.values()) for row in rows])

    def _row(self, job: Job) -> dict[str, Any]:
        summary, error = self.summaries.get(job.folder, {}), self.errors.get(job.folder)
        return {
            **self.labels(job),
            "status": "done" if summary else "failed" if error else "waiting",
            **{name: summary.get(name) for name in MEASURES},
            "run": job.folder if summary else None,
            "error": error,
        }
