"""`python -m benchmarks comparison`"""

import re
import subprocess
import sys
from pathlib import Path

import click

from deixis_ros.cli.output import as_table, json_option, print_result

SWEEP = Path(__file__).with_name("sweep.yaml")


@click.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path), default=SWEEP)
@click.option(
    "--out", type=click.Path(path_type=Path), default="runs/comparison", show_default=True
)
@click.option("--cores", type=click.IntRange(1), help="How many to use.  [default: all]")
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="A picture to write.")
@json_option
def command(file: Path, out: Path, cores: int | None, plot: Path | None, as_json: bool) -> None:
    """Compare dyna-rules with baselines and ablations: run a sweep FILE, and sum it up.

    FILE is by default benchmarks/comparison/sweep.yaml, whose MaskablePPO needs the `peers` group.
    Exits with 1 if a target is missed.

    \b
    Example:
      uv run --group peers python -m benchmarks comparison --plot comparison.png
    """
    from benchmarks.comparison.study import draw, read_results, summarise

    baselines = re.findall(r"benchmarks\.comparison\.\w+:\w+", SWEEP.read_text("utf-8"))
    options = [f"--learner={name}" for name in baselines] + [f"--cores={cores}"] * bool(cores)
    sweep = [sys.executable, "-m", "deixis_ros", "sweep", str(file), f"--out={out}", *options]
    if status := subprocess.run(sweep, stdout=2).returncode:
        sys.exit(status)
    rows = summarise(results := read_results(out))
    print_result({"rows": rows}, as_table(rows), as_json)
    if plot:
        draw(results, plot)
    sys.exit(any(row["met"] is False for row in rows))
