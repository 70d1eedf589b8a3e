"""`deixis sim`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deixis_ros.cli.graph_options import graph_options, take_manner
from deixis_ros.cli.options import shared_options
from deixis_ros.cli.output import json_option

if TYPE_CHECKING:
    from deixis_ros.runs.folder import Launch


@click.command()
@shared_options()
@click.option(
    "--rig",
    metavar="NAME|FILE",
    help="ideal, worn, crooked, so101-ros, panda or a profile.  [default: ideal]",
)
@click.option(
    "--speed",
    type=click.Choice(["real", "max"], case_sensitive=False),
    help="How fast simulated time runs.  [default: max with a budget and no window, else real]",
)
@click.option("--gui", is_flag=True, help="Show the table in a PyBullet window.")
@graph_options
@json_option
def command(as_json: bool, **options: Any) -> None:
    """Learn on a simulated arm, through camera, ROS 2 and serial port.

    With no budget it gives a demonstration: it learns until it is sure, and then plays three new
    scenes frozen. Every run is recorded. Ctrl-C parks the arm and keeps the policy.

    \b
    Examples:
      deixis sim
      deixis sim --task tower --moves 120 --rig worn --out runs/tower
      deixis sim --policy runs/tower --frozen --episodes 20
      deixis sim --reward human
      deixis sim --resume runs/tower --moves 50
    """
    from deixis_ros.cli.runs import run_to_the_end

    run_to_the_end(prepare(**options), as_json)


def prepare(
    rig: str | None, speed: str | None, gui: bool, resume: Path | None, **shared: Any
) -> "Launch":
    from deixis_ros.cli import runs

    has_budget = any(
        shared[name] is not None for name in ("episodes", "steps", "arm_moves", "moves")
    )
    manner = take_manner(shared)
    is_watched = gui or manner["reward"] == "human"
    lockstep = speed == "max" if speed else has_budget and not is_watched
    return runs.prepare(True, rig, resume, shared, lockstep=lockstep, gui=gui, **manner)
