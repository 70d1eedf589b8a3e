"""`python -m benchmarks comparison`"""

import importlib.util
import sys
from pathlib import Path

import click

from deixis_ros.cli.options import shared_options
from deixis_ros.cli.output import as_table, json_option, print_result, progress_bar


@click.command()
@shared_options("seed")
@click.option("--seeds", type=click.IntRange(1, 1000), default=40, help="How many, from --seed on.")
@click.option("--cores", type=click.IntRange(1), help="How many to use.  [default: all]")
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="A picture to write.")
@json_option
def command(seed: int, seeds: int, cores: int | None, plot: Path | None, as_json: bool) -> None:
    """Compare dyna-rules with baselines and ablations. Each seed draws a goal.

    MaskablePPO takes part if the `peers` group is installed. Exits with 1 if a target is missed.

    \b
    Example:
      uv run --group peers python -m benchmarks comparison --seed 1000 --plot comparison.png
    """
    from benchmarks.comparison.study import METHODS, draw, measure, summarise

    has_ppo = importlib.util.find_spec("sb3_contrib") is not None
    names = [name for name in METHODS if has_ppo or name != "MaskablePPO"]
    with progress_bar("Learning and testing") as show:
        results = measure(names, range(seed, seed + seeds), cores, show)
    rows = summarise(results)
    print_result({"rows": rows}, as_table(rows), as_json)
    if plot:
        draw(results, plot)
    sys.exit(any(row["met"] is False for row in rows))
