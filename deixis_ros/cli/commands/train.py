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
@click.option(
    "--examples",
    type=PATH,
    metavar="FILE",
    help="Learn from the lists `wanted` and `unwanted` in a YAML file, of scenes like a `start`.",
)
@click.option(
    "--teacher",
    type=click.Choice(["scripted"], case_sensitive=False),
    help="Let the task's goal show one example and answer the learner's questions.",
)
@click.option(
    "--lesson", metavar="NAME", help="Which lesson of a taught run's bag.  [default: the last]"
)
@click.argument("more_bags", type=PATH, nargs=-1, metavar="")
@json_option
def command(
    as_json: bool,
    bags: tuple[Path, ...],
    more_bags: tuple[Path, ...],
    lesson: str | None,
    **options: Any,
) -> None:
    """Learn a task without an arm: by reward, from examples or from bags.

    With no budget, dyna-rules stops when it is sure, and the others get one that suits them.
    Ctrl-C stops early and keeps the policy.

    \b
    Examples:
      deixis train --task tower --out runs/tower
      deixis train --task blocks2 --learner sarsa --steps 2000000
      deixis train --task blocks2 --learner sarsa --imagine --arm-moves 25
      deixis train --task tower --teacher scripted
      deixis train --examples roofs.yaml --out runs/roofs
      deixis train --bag runs/monday runs/tuesday --task red-on-blue
    """
    from deixis_ros.runs.folder import say_totals
    from deixis_ros.runs.training import train_into_folder
    from deixis_ros.training.choices import Choices
    from deixis_ros.training.symbolic import symbolic_training
    from deixis_ros.ui.markup import counted

    if more_bags and not bags:
        raise click.UsageError(f"unexpected argument '{more_bags[0]}'; a bag follows --bag")
    if lesson and not bags:
        raise click.UsageError("--lesson needs --bag")
    choices = Choices(**options)
    if choices.examples or choices.teacher:
        from deixis_ros.training.teaching import lesson_training

        if bags:
            raise click.UsageError("--bag goes with neither --examples nor --teacher")
        training = lesson_training(choices)
    elif bags:
        from deixis_ros.runs.skills import check_name
        from deixis_ros.training.offline.training import bag_training

        training = bag_training(
            bags + more_bags, choices, output.warn, lesson and check_name(lesson)
        )
    else:
        training = symbolic_training(choices)
    result = train_into_folder(training, choices.out, output)
    lines = [say_totals(result)]
    if "guess" in result:
        counts = counted(result["shown"], "example"), counted(result["questions"], "question")
        lines = [f"After {' and '.join(counts)}: {result['guess']}"]
    if bags:
        lines.append(f"It {'replayed' if result['replayed'] else 'followed'} the recording.")
    lines.append("Took {seconds:.1f} s.\nPolicy: {policy}".format(**result))
    output.print_result(result, "\n".join(lines), as_json)
