"""`deixis train`"""

from pathlib import Path
from typing import Any

import click

from deixis_ros.cli import output
from deixis_ros.cli.options import shared_options
from deixis_ros.cli.output import json_option

PATH = click.Path(path_type=Path)


@click.command()
@shared_options()
@click.option(
    "--bag",
    "bags",
    type=PATH,
    multiple=True,
    metavar="PATH...",
    help="Learn from recorded runs: their folders, bag folders, or .mcap or .db3 files.",
)
@click.argument("more_bags", type=PATH, nargs=-1, metavar="")
@json_option
def command(
    as_json: bool, bags: tuple[Path, ...], more_bags: tuple[Path, ...], **options: Any
) -> None:
    """Learn a task in the symbolic world, or from bags, without an arm.

    With no budget, each learner gets one that suits it. Ctrl-C stops early and keeps the policy.

    \b
    Examples:
      deixis train --task tower --arm-moves 120 --out runs/tower
      deixis train --task blocks2 --learner sarsa --steps 2000000
      deixis train --task blocks2 --learner sarsa --imagine --arm-moves 25
      deixis train --bag runs/monday runs/tuesday --task red-on-blue
    """
    from deixis_ros.runs.folder import say_totals
    from deixis_ros.runs.training import train_into_folder
    from deixis_ros.training.choices import Choices
    from deixis_ros.training.symbolic import symbolic_training

    if more_bags and not bags:
        raise click.UsageError(f"unexpected argument '{more_bags[0]}'; a bag follows --bag")
    choices = Choices(**options)
    if bags:
        from deixis_ros.training.offline.training import bag_training

        training = bag_training(bags + more_bags, choices, output.warn)
    else:
        training = symbolic_training(choices)
    result = train_into_folder(training, choices.out, output)
    lines = [say_totals(result)]
    if bags:
        lines.append(f"It {'replayed' if result['replayed'] else 'followed'} the recording.")
    lines.append("Took {seconds:.1f} s.\nPolicy: {policy}".format(**result))
    output.print_result(result, "\n".join(lines), as_json)
