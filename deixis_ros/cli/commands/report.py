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
@click.option("--task", metavar="NAME|FILE", help="The task to film.  [default: the one learned]")
@click.option("--learner", metavar="module:Class", help="Open the policies of this learner too.")
@json_option
def command(
    runs: tuple[Path, ...],
    out: Path | None,
    animation: Path | None,
    task: str | None,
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
        from deixis_ros.ui.report.film import film_run

        with progress_bar("Filming") as show:
            film_run(animation, records[0].folder, task, learner, show)
    in_words = f"Report: {page}" + f"\nAnimation: {animation}" * bool(animation)
    print_result({"runs": len(records), "report": page, "animation": animation}, in_words, as_json)
