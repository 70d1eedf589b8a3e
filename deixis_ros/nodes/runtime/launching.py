"""The node list as a launch description, whose arguments are the options of a `deixis` command."""

import difflib
from collections.abc import Callable
from typing import Any

import click
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node

from deixis_ros.errors import InputError
from deixis_ros.nodes.runtime import graph, network
from deixis_ros.nodes.runtime.lifetime import GRACE_S
from deixis_ros.nodes.runtime.supervisor import failure
from deixis_ros.runs.folder import Launch


def describe(command: click.Command, prepare: Callable[..., Launch]) -> LaunchDescription:
    """`prepare` is given the command's options, as the command itself gives them."""
    options = {
        option.opts[0].removeprefix("--").replace("-", "_"): option
        for option in command.params
        if isinstance(option, click.Option) and option.name != "as_json"
    }

    def start(context: LaunchContext) -> list[Any]:
        _refuse_misspellings(context.launch_configurations, options)
        given = {name: context.launch_configurations[name].strip() for name in options}
        words = [word for name, option in options.items() for word in _words(option, given[name])]
        try:
            parsed = command.make_context(command.name, words)
        except click.ClickException as error:
            raise InputError(error.format_message()) from None
        with parsed:
            return _actions(prepare(**{k: v for k, v in parsed.params.items() if k != "as_json"}))

    arguments = [
        DeclareLaunchArgument(name, default_value="", description=_help(command, option))
        for name, option in options.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def _actions(launch: Launch) -> list[Any]:
    run, nodes = launch.run, graph.nodes_for(launch.run.settings.simulated)
    statuses: dict[str, int] = {}

    def on_exit(name: str) -> Callable[..., list[Any]]:
        def handle(event: Any, context: LaunchContext) -> list[Any]:
            statuses[name] = event.returncode
            if len(statuses) < len(nodes):
                ends_run = run.settings.needs(name) and not context.is_shutdown
                return [Shutdown(reason=f"the {name} node ended")] if ends_run else []
            return [OpaqueFunction(function=conclude)]

        return handle

    def conclude(_: LaunchContext) -> list[Any]:
        if problem := failure(run, statuses):
            raise problem  # the one way to give `ros2 launch` a status other than 0
        launch.conclude()
        return [LogInfo(msg=run.in_words())]

    return [
        LogInfo(msg=launch.greeting),
        *(
            Node(
                executable=node.command(run.folder)[0],
                arguments=node.command(run.folder)[1:],
                name=node.name,
                exec_name=node.name,
                namespace=network.namespace(run.settings.network).lstrip("/"),
                additional_env=graph.environment(launch.domain),
                output="screen",
                sigterm_timeout=str(GRACE_S + 10),
                on_exit=on_exit(node.name),
            )
            for node in nodes
        ),
    ]


def _words(option: click.Option, value: str) -> list[str]:
    """An argument that is left empty has the command's own default."""
    if not option.is_flag:
        return [f"{option.opts[0]}={value}"] if value else []
    if value.lower() not in ("", "true", "false"):
        raise InputError(f"{option.name}:={value}; allowed: true, false")
    return option.opts[:1] if value.lower() == "true" else []


def _help(command: click.Command, option: click.Option) -> str:
    _, text = option.get_help_record(click.Context(command)) or ("", "")
    choices = "true, false" if option.is_flag else ", ".join(getattr(option.type, "choices", ()))
    return f"{text}  [{choices}]" if choices else text


def _refuse_misspellings(given: dict[str, str], options: dict[str, click.Option]) -> None:
    """`ros2 launch` would ignore them. Names unlike ours may belong to an including file."""
    for name in given.keys() - options.keys():
        for meant in difflib.get_close_matches(name, options, n=1, cutoff=0.85):
            raise InputError(f"unknown launch argument {name!r}; did you mean {meant!r}?")
