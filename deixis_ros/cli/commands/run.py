"""`deixis run`"""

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
@click.option("--rig", metavar="FILE", help="The rig file.  [default: that of `deixis setup`]")
@graph_options
@json_option
def command(as_json: bool, **options: Any) -> None:
    """Learn on an arm and a camera.

    With no budget it gives the demonstration of `deixis sim`. The space bar stops the arm until r
    resumes it. Ctrl-C parks it and keeps the policy. Every run is recorded.

    \b
    Examples:
      deixis run
      deixis run --rig bench.yaml --task tower --moves 120 --out runs/tower
      deixis run --policy runs/tower --frozen --episodes 5
      deixis run --resume runs/tower
    """
    from deixis_ros.cli.runs import run_to_the_end

    run_to_the_end(prepare(**options), as_json)


def prepare(rig: str | None, resume: Path | None, **shared: Any) -> "Launch":
    from deixis_ros.cli import runs

    manner = take_manner(shared)
    return runs.prepare(False, rig, resume, shared, **manner)
