"""`deixis teach`"""

from pathlib import Path
from typing import Any

import click

from deixis_ros.cli.graph_options import teaching_options
from deixis_ros.cli.output import json_option


@click.command()
@click.argument("name", required=False)
@teaching_options
@click.option("--replace", is_flag=True, help="Replace a skill of this name without asking.")
@click.option(
    "--resume",
    type=click.Path(path_type=Path),
    metavar="RUN",
    help="Go on with the lesson NAME in this folder, by default its last.",
)
@json_option
def command(
    name: str | None, replace: bool, resume: Path | None, as_json: bool, **options: Any
) -> None:
    """Show the arm a goal, answer its questions, and keep it as the skill NAME.

    You answer on the page whose address it prints, or in the terminal. The page then stays open,
    to teach more skills and call them up.

    \b
    Examples:
      deixis teach tower --sim        build the example on the page
      deixis teach tower              build it on the mat, with your hands
      deixis teach --resume runs/monday
    """
    from deixis_ros.cli import output
    from deixis_ros.cli.runs import launch_class, run_to_the_end
    from deixis_ros.teaching.preparing import ClassOptions, plan_lesson

    request = plan_lesson(name, replace, resume, ClassOptions(**options), output.warn)
    run_to_the_end(launch_class(request), as_json)
