"""`deixis skills`"""

import click

from deixis_ros.cli.output import json_option, print_result


@click.command()
@json_option
def command(as_json: bool) -> None:
    """List the skills that have been taught, in words.

    Each is a policy file in your data folder. To forget a skill, delete its file.

    \b
    Example:
      deixis skills
    """
    from deixis_ros.runs.skills import list_skills, skills_folder

    skills, folder = list_skills(), skills_folder()
    width = max((len(each.name) for each in skills), default=0)
    lines = [f"{each.name:<{width}}  {each.words}" for each in skills]
    lines.append(
        f"\nKept in {folder}" if skills else "No skills yet. `deixis teach NAME` makes one."
    )
    result = {"skills": [each._asdict() for each in skills], "folder": folder}
    print_result(result, "\n".join(lines), as_json)
