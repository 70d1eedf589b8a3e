"""`deixis do`"""

from typing import Any

import click

from deixis_ros.cli.graph_options import teaching_options
from deixis_ros.cli.output import json_option


@click.command()
@click.argument("skill", required=False)
@teaching_options
@click.option(
    "--episodes",
    type=click.IntRange(1, 10**6),
    metavar="N",
    help="Go on to new scenes, which the arm lays out, until it has done so many.  [default: 1]",
)
@json_option
def command(skill: str | None, episodes: int | None, as_json: bool, **options: Any) -> None:
    """Do a skill to the cubes that lie on the table, by the shortest way.

    SKILL is a saved name, a policy or a task. If its goal is met already or cannot be met, the arm
    says why and stays still. With no SKILL, you choose among the saved ones on the page.

    \b
    Examples:
      deixis do tower
      deixis do tower --sim --start "[red blue] [] [green]"
      deixis do runs/monday --sim --episodes 3
    """
    from deixis_ros.cli import output
    from deixis_ros.cli.runs import launch_class, run_to_the_end
    from deixis_ros.teaching.preparing import ClassOptions, plan_performance

    request = plan_performance(skill, episodes, ClassOptions(**options), output.warn)
    run_to_the_end(launch_class(request), as_json)
