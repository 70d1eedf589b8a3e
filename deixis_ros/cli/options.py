"""The options that mean the same in every command. They fill a `training.choices.Choices`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

COUNT = click.IntRange(0, 10**15)


def _as_parameters(context: click.Context, option: click.Parameter, typed: Any) -> dict[str, str]:
    pairs = [each.partition("=") for each in typed]
    if not all(name and equals for name, equals, _ in pairs):
        raise click.BadParameter("expected NAME=VALUE, such as alpha=0.2")
    return {name.strip().lower().replace("-", "_"): value.strip() for name, _, value in pairs}


OPTIONS: dict[str, dict[str, Any]] = {
    "task": {
        "metavar": "NAME|FILE",
        "help": "lift-green, red-on-blue, tower, flatten, sort, blocks1, blocks2, pile or a task "
        "file.  [default: the policy's, or lift-green]",
    },
    "learner": {
        "metavar": "NAME",
        "help": "dyna-rules, q, n-step-q, sarsa, dyna, lion, ndp, g, u-tree, fsc, "
        "actor-critic-g or module:Class.  [default: dyna-rules]",
    },
    "view": {
        "metavar": "NAME",
        "help": "focused, wide, propositional, two-marker or scene.  [default: focused; "
        "for lion, two-marker]",
    },
    "actions": {
        "metavar": "NAME",
        "help": "original, reduced, modified or options.  [default: original]",
    },
    "set": {
        "metavar": "NAME=VALUE",
        "multiple": True,
        "callback": _as_parameters,
        "help": "A parameter of the learner, such as alpha=0.2. May be repeated.",
    },
    "seed": {"type": COUNT, "metavar": "N", "default": 0, "help": "The same seed, the same run."},
    "policy": {"type": click.Path(path_type=Path), "help": "Start from this policy file."},
    "frozen": {"is_flag": True, "help": "Use the policy without exploring or learning."},
    "imagine": {
        "is_flag": True,
        "help": "Let dyna-rules spend the budget, then train --learner in its model.",
    },
    "out": {
        "type": click.Path(path_type=Path),
        "metavar": "DIR",
        "help": "The folder for the run's files.  [default: a new one under runs/]",
    },
    "episodes": {"type": COUNT, "metavar": "N", "help": "Stop after so many episodes."},
    "steps": {"type": COUNT, "metavar": "N", "help": "Stop after so many steps, glances included."},
    "arm-moves": {
        "type": COUNT,
        "metavar": "N",
        "help": "Stop after so many picks and puts of the learner's own.",
    },
    "moves": {
        "type": COUNT,
        "metavar": "N",
        "help": "Stop after so many picks and puts in all, resets and recovery included.",
    },
    "resets": {
        "type": click.Choice(["none", "random"], case_sensitive=False),
        "help": "Whether a random start is laid out between episodes.  [default: none for "
        "dyna-rules, unless the task has a fixed start; else random]",
    },
}


def shared_options(*names: str) -> Callable[[Any], Any]:
    """Add the named options to a command, or all of them."""

    def decorate(command: Any) -> Any:
        for name in reversed(names or list(OPTIONS)):
            field = "parameters" if name == "set" else name.replace("-", "_")
            command = click.option(f"--{name}", field, **OPTIONS[name])(command)
        return command

    return decorate
