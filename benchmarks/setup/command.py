"""`python -m benchmarks setup`"""

import click

from deixis_ros.cli.options import shared_options
from deixis_ros.cli.output import as_table, json_option, print_result


@click.command()
@click.option("--rig", default="crooked", show_default=True)
@click.option(
    "--rigs", type=click.IntRange(1), default=5, show_default=True, help="Seeds in a row."
)
@click.option("--moves", type=click.IntRange(0), default=30, show_default=True, help="After each.")
@shared_options("seed")
@json_option
def command(rig: str, rigs: int, moves: int, seed: int, as_json: bool) -> None:
    """Set simulated rigs up from a LeRobot file, and then make random moves on each.

    The worst slot is the hand's true error by the tag's fit alone, before the arm corrects its aim.
    """
    from benchmarks.setup.rehearsal import rehearse
    from deixis_ros.sim.profile import load_profile

    rows = [rehearse(load_profile(rig), each, moves) for each in range(seed, seed + rigs)]
    print_result({"rigs": rows}, as_table(rows), as_json)
