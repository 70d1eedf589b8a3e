"""`python -m benchmarks learning`"""

import sys

import click

from deixis_ros.cli.options import shared_options
from deixis_ros.cli.output import as_table, json_option, print_result, progress_bar


@click.command()
@shared_options("seed")
@click.option("--seeds", type=click.IntRange(1, 1000), default=10, help="How many, from --seed on.")
@json_option
def command(seed: int, seeds: int, as_json: bool) -> None:
    """Measure what each learner can do after tens of arm moves.

    Exits with 1 if a target is missed.

    \b
    Example:
      python -m benchmarks learning --seed 1000
    """
    from benchmarks.learning.targets import measure_learning

    with progress_bar("Learning and testing") as show:
        rows = measure_learning(range(seed, seed + seeds), show)
    print_result({"rows": rows}, as_table(rows), as_json)
    sys.exit(any(row["met"] is False for row in rows))
