"""`python -m benchmarks NAME` runs the command of the subpackage NAME."""

import importlib
import pkgutil
import sys

import click

import benchmarks
from deixis_ros.errors import DeixisError

NAMES = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.ispkg]


class Benchmarks(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in NAMES:
            return None
        return importlib.import_module(f"benchmarks.{cmd_name}.command").command


if __name__ == "__main__":
    try:
        Benchmarks(help=benchmarks.__doc__)(prog_name="python -m benchmarks")
    except DeixisError as error:
        sys.exit(f"Error: {error}")
