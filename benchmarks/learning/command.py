"""`python -m benchmarks learning`"""

import sys

import click

from deixis_ros.cli.options import shared_options
from deixis_ros.cli.output import as_table, json_option, print_result, progress_bar


@click.command()
@shared_options("seed")
@click.option("--seeds", type=click.IntRange(1, 1000), default=40, help="How many, from --seed on.")
@click.option("--only", default="", help="Just the cases whose names hold this text.")
@click.option("--cores", type=click.IntRange(1), help="How many to use.  [default: all]")
@json_option
def command(seed: int, seeds: int, only: str, cores: int | None, as_json: bool) -> None:
    """Measure how few moves and questions dyna-rules needs. Each seed draws a goal.

    Exits with 1 if a target is missed.

    \b
    Example:
      python -m benchmarks learning --seed 1000
    """
    from benchmarks.learning.targets import CASES, measure_learning

    names = [name for name in CASES if only in name]
    if not names:
        raise click.BadParameter(f"allowed: part of {'; '.join(CASES)}", param_hint="--only")
    with progress_bar("Learning and testing") as show:
        rows = measure_learning(names, range(seed, seed + seeds), cores, show)
    print_result({"rows": rows}, as_table(rows), as_json)
    sys.exit(any(row["met"] is False for row in rows))
