"""`deixis aliasing`"""

import click

from deixis_ros.cli.options import shared_options
from deixis_ros.cli.output import json_option, print_result

LISTED = 12


@click.command()
@shared_options("task", "view", "actions")
@click.option("--gamma", type=float, default=0.9, show_default=True, help="The discount, below 1.")
@json_option
def command(
    task: str | None, view: str | None, actions: str | None, gamma: float, as_json: bool
) -> None:
    """List the percepts that stand for states of different values or best actions.

    The task may have up to about five cubes. Each percept comes with two of its states. A marker's
    place is SLOT:LEVEL, both counted from 0, and level 0 is the table.

    \b
    Examples:
      deixis aliasing --task blocks2 --view wide
      deixis aliasing --task pile --view two-marker --json
    """
    from deixis_ros.experiments.aliasing import find_aliasing, say_aliasing
    from deixis_ros.training.choices import DEFAULT_TASK
    from deixis_ros.world.senses import senses_for
    from deixis_ros.world.tasks import load_task

    loaded = load_task(task or DEFAULT_TASK)
    found = find_aliasing(
        loaded, senses_for(loaded, view or "focused", actions or "original"), gamma
    )
    aliased = [
        {**each._asdict(), "examples": [example._asdict() for example in each.examples]}
        for each in found.aliased
    ]
    print_result({**found._asdict(), "aliased": aliased}, say_aliasing(found, LISTED), as_json)
