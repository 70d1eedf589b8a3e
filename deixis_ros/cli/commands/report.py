"""`deixis report`"""

from importlib.util import find_spec
from pathlib import Path

import click

from deixis_ros.cli.output import json_option, print_result, progress_bar
from deixis_ros.errors import DeixisError, InputError

PATH = click.Path(path_type=Path)


@click.command()
@click.argument("runs", type=PATH, nargs=-1, required=True, metavar="RUN...")
@click.option(
    "--out",
    type=PATH,
    metavar="FILE.html",
    help="[default: report.html in RUN or, for several, in the current folder]",
)
@click.option(
    "--animation",
    type=PATH,
    metavar="FILE.webp",
    help="Also film the first RUN's policy as it plays a new scene on the simulated arm.",
)
@click.option("--learner", metavar="module:Class", help="Open the policies of this learner too.")
@json_option
def command(
    runs: tuple[Path, ...],
    out: Path | None,
    animation: Path | None,
    learner: str | None,
    as_json: bool,
) -> None:
    """Write one HTML page about runs of sim, run or train, or about a sweep.

    Runs that differ only in their seed share a curve, with a confidence band.

    \b
    Examples:
      deixis report runs/tower
      deixis report runs/monday runs/tuesday --out week.html
      deixis report runs/tower --animation tower.webp
    """
    from deixis_ros.ui.report.page import report_page, save_page
    from deixis_ros.ui.report.runs import read_runs

    page = out or (runs[0] if len(runs) == 1 else Path()) / "report.html"
    for option, path, suffix in (("out", page, ".html"), ("animation", animation, ".webp")):
        if path and (path.suffix.lower() != suffix or path.is_dir()):
            raise InputError(f"--{option} {path}: give a file whose name ends in {suffix}")
    if animation and not find_spec("pybullet"):
        raise DeixisError("--animation needs PyBullet; install it with `pip install pybullet`")
    records, lost = read_runs(runs)
    save_page(report_page(records, lost, learner), page)
    if animation:
        _film(animation, runs[0], learner)
    in_words = f"Report: {page}" + f"\nAnimation: {animation}" * bool(animation)
    print_result({"runs": len(records), "report": page, "animation": animation}, in_words, as_json)


def _film(path: Path, run: Path, learner: str | None) -> None:
    from deixis_ros.executive.table import check_fit
    from deixis_ros.sim.profile import load_profile
    from deixis_ros.training.choices import Choices, task_and_policy
    from deixis_ros.ui.report.film import write_film

    task, policy = task_and_policy(Choices(policy=run, learner=learner, frozen=True))
    check_fit(task, load_profile("ideal").layout)
    with progress_bar("Filming") as show:
        write_film(path, policy, task, show)
