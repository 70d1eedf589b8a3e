"""The entry point: finds the subcommands, and turns errors into messages and exit statuses."""

import gc
import importlib
import sys

import click

from deixis_ros.cli import commands
from deixis_ros.errors import DeixisError
from deixis_ros.pipes import survive_closed_pipes

GROUPS = {
    "Teach an arm": ("teach", "do", "skills"),
    "Let it learn from reward": ("sim", "run"),
    "Learn without an arm": ("train", "eval", "sweep"),
    "Look at results": ("explain", "report", "bag"),
    "Set up a rig": ("mat", "setup", "doctor", "detect", "virtual-rig"),
    "Use with ROS 2": ("node",),
    "Study the papers": ("paper", "aliasing"),
}


class Subcommands(click.Group):
    """Each name in GROUPS is a module of `commands`, imported when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in GROUPS.values() for name in names]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for purpose, names in GROUPS.items():
            with formatter.section(purpose):
                formatter.write_dl([(name.ljust(width), _gist(name)) for name in names])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in self.list_commands(ctx) else None


def _command(name: str) -> click.Command:
    return importlib.import_module(f"{commands.__name__}.{name.replace('-', '_')}").command


def _gist(name: str) -> str:
    return (_command(name).help or "").partition("\n")[0]


@click.group(
    cls=Subcommands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="deixis_ros")
def deixis() -> None:
    """A tabletop arm and a webcam learn block tasks from one example, or from reward.

    \b
    Examples:
      deixis teach tower --sim       show a simulated arm a goal, and answer its questions
      deixis sim                     watch a simulated arm learn to lift the green cube
      deixis train --task tower      learn without an arm, in seconds
      deixis COMMAND --help          the options of a command, with examples
    """


def main() -> None:
    survive_closed_pipes()
    try:
        deixis(prog_name="deixis")
    except DeixisError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(error.exit_status)
    except OSError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(1)
    finally:
        gc.freeze()  # or Python spends 0.15 s on collecting numba's objects as it exits
