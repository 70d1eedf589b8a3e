"""`python -m benchmarks endurance`"""

from pathlib import Path

import click

from deixis_ros.cli.options import shared_options
from deixis_ros.cli.output import as_table, json_option, print_result


@click.command()
@click.option("--arm-moves", type=click.IntRange(1), default=1000, show_default=True)
@click.option(
    "--trouble-every",
    type=click.IntRange(0),
    default=0,
    metavar="MOVES",
    help="So often a cube slips, is nudged or topples, a hand is in view, or camera or bus is out.",
)
@shared_options("seed", "out")
@json_option
def command(arm_moves: int, trouble_every: int, seed: int, out: Path | None, as_json: bool) -> None:
    """Measure a long, unattended run on the simulated crooked rig.

    It learns `tower` through the whole graph, and is scored against the simulator's truth.

    \b
    Examples:
      python -m benchmarks endurance
      python -m benchmarks endurance --arm-moves 300 --trouble-every 20
    """
    from benchmarks.endurance.scoring import measure_endurance
    from deixis_ros.runs.ownership import claim_folder

    result = measure_endurance(arm_moves, trouble_every, seed, claim_folder(out).folder)
    rows = [
        {"simulated": name.replace("_", " "), "figure": value} for name, value in result.items()
    ]
    print_result(result, as_table(rows), as_json)
