"""`deixis sweep`"""

import os
import sys
import time
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

from deixis_ros.cli.output import json_option, print_result, progress_bar
from deixis_ros.errors import DeixisError

if TYPE_CHECKING:
    from collections.abc import Iterable

    from deixis_ros.training.parallel import Finished
    from deixis_ros.training.sweep.results import Sweep


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The folder for the results.  [default: runs/ and the name of FILE]",
)
@click.option("--cores", type=click.IntRange(1, 1024), metavar="N", help="[default: all]")
@click.option("--ray", "address", metavar="ADDRESS", help="Run on this cluster: HOST:PORT or auto.")
@click.option(
    "--learner",
    "trusted",
    multiple=True,
    metavar="module:Class",
    help="Let FILE name this learner of your own. May be repeated.",
)
@json_option
def command(
    file: Path,
    out: Path | None,
    cores: int | None,
    address: str | None,
    trusted: tuple[str, ...],
    as_json: bool,
) -> None:
    """Train and test a grid of runs, and write one table.

    Run it again to go on after an interruption, or after adding to FILE.

    \b
    A FILE:
      tasks: [blocks1, blocks2]
      learners: [q, sarsa]
      views: [focused, wide]
      parameters: {alpha: [0.05, 0.1]}
      seeds: 10
      steps: 500000

    \b
    Examples:
      deixis sweep views.yaml
      deixis sweep views.yaml --ray 127.0.0.1:6379 --out runs/views-on-ray
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # every core has a worker already
    from deixis_ros.runs.ownership import lock_folder
    from deixis_ros.training.parallel import in_parallel
    from deixis_ros.training.sweep.cluster import on_ray
    from deixis_ros.training.sweep.grid import load_grid
    from deixis_ros.training.sweep.job import run_job
    from deixis_ros.training.sweep.results import Sweep

    if cores and address is not None:
        raise click.UsageError(
            "--cores counts this machine's cores; with --ray the cluster decides"
        )
    if not all(":" in name for name in trusted):
        raise click.UsageError("--learner takes module:Class here; FILE chooses the learners")
    began = time.perf_counter()
    with redirect_stdout(sys.stderr):  # a user's module may print as it is imported
        grid = load_grid(file, trusted)
    lock = lock_folder(out or Path("runs", file.stem))
    sweep = Sweep(grid, lock.folder)
    runs, kept = len(grid.jobs), len(sweep.summaries)
    click.echo("\n".join([*grid.notes, f"{runs:,} runs, of which {kept:,} are done."]), err=True)
    if address is None:
        results = in_parallel(run_job, sweep.waiting, cores)
    else:
        results = on_ray(run_job, sweep.waiting, address)
    try:
        with closing(results), redirect_stdout(sys.stderr):  # Ray prints its news
            _follow(sweep, results)
    except KeyboardInterrupt:
        click.echo("Stopped early.", err=True)
    done, failed = len(sweep.summaries), len(sweep.errors)
    result = {"runs": runs, "done": done, "failed": failed, "kept": kept, "table": sweep.table}
    result["seconds"] = time.perf_counter() - began
    in_words = "{done:,} of {runs:,} runs are done ({seconds:.1f} s).\nTable: {table}"
    print_result(result, in_words.format(**result), as_json)
    if done < runs:
        raise DeixisError(
            f"{failed:,} runs failed and {runs - done - failed:,} are waiting;"
            " the same command takes them up again"
        )


def _follow(sweep: "Sweep", results: "Iterable[Finished]") -> None:
    with progress_bar("Sweeping") as show:

        def report(finished: "Finished") -> None:
            kept = len(sweep.grid.jobs) - len(sweep.waiting)
            show((len(sweep.summaries) + len(sweep.errors) - kept) / len(sweep.waiting))
            if finished.error:
                labels = sweep.labels(finished.job).items()
                run = ", ".join(f"{name} {value}" for name, value in labels if value is not None)
                print(f"Failed ({run}): {finished.error}", file=sys.stderr)  # above the bar

        sweep.collect(results, report)
