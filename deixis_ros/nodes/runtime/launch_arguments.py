"""A command's options as launch arguments: `--arm-moves 5` is `arm_moves:=5`."""

import difflib
from collections.abc import Iterable
from typing import Any

import click

from deixis_ros.errors import InputError


def describe_arguments(command: click.Command) -> dict[str, str]:
    """Each argument's description, by name."""
    return {name: _help(command, option) for name, option in _options(command).items()}


def parse_arguments(
    command: click.Command, given: dict[str, str], others: Iterable[str] = ()
) -> dict[str, Any]:
    """The values that the command itself would be called with. `others` are known names too."""
    options = _options(command)
    _refuse_misspellings(given, {*options, *others})
    words = [
        word
        for name, option in options.items()
        for word in _words(option, given.get(name, "").strip())
    ]
    try:
        with command.make_context(command.name, words) as parsed:
            return {name: value for name, value in parsed.params.items() if name != "as_json"}
    except click.ClickException as error:
        raise InputError(error.format_message()) from None


def _options(command: click.Command) -> dict[str, click.Option]:
    return {
        option.opts[0].removeprefix("--").replace("-", "_"): option
        for option in command.params
        if isinstance(option, click.Option) and option.name != "as_json"
    }


def _words(option: click.Option, value: str) -> list[str]:
    """An argument that is left empty has the command's own default."""
    if option.multiple:
        return [f"{option.opts[0]}={each}" for each in value.split(",") if each]
    if not option.is_flag:
        return [f"{option.opts[0]}={value}"] if value else []
    return option.opts[:1] if is_true(str(option.name), value) else []


def is_true(name: str, value: str) -> bool:
    if (word := value.strip().lower()) not in ("", "true", "false"):
        raise InputError(f"{name}:={value}; allowed: true, false")
    return word == "true"


def _help(command: click.Command, option: click.Option) -> str:
    _, text = option.get_help_record(click.Context(command)) or ("", "")
    choices = "true, false" if option.is_flag else ", ".join(getattr(option.type, "choices", ()))
    return f"{text}  [{choices}]" if choices else text


def _refuse_misspellings(given: dict[str, str], options: set[str]) -> None:
    """`ros2 launch` would ignore them. Names unlike ours may belong to an including file."""
    for name in given.keys() - options:
        for meant in difflib.get_close_matches(name, options, n=1, cutoff=0.85):
            raise InputError(f"unknown launch argument {name!r}; did you mean {meant!r}?")
