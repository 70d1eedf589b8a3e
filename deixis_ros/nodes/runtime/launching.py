"""The node list as a launch description, whose arguments are the options of a `deixis` command."""

from collections.abc import Callable
from typing import Any

import click
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node

from deixis_ros.nodes.runtime import graph, network
from deixis_ros.nodes.runtime.launch_arguments import describe_arguments, parse_arguments
from deixis_ros.nodes.runtime.lifetime import GRACE_S
from deixis_ros.nodes.runtime.supervisor import failure
from deixis_ros.runs.folder import Launch


def describe(command: click.Command, prepare: Callable[..., Launch]) -> LaunchDescription:
    """`prepare` is given the command's options, as the command itself gives them."""

    def start(context: LaunchContext) -> list[Any]:
        return _actions(prepare(**parse_arguments(command, context.launch_configurations)))

    arguments = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in describe_arguments(command).items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def _actions(launch: Launch) -> list[Any]:
    run, nodes = launch.run, graph.nodes_for(launch.run.settings.simulated)
    statuses: dict[str, int] = {}
    run.error.unlink(missing_ok=True)

    def on_exit(name: str) -> Callable[..., list[Any]]:
        def handle(event: Any, context: LaunchContext) -> list[Any]:
            statuses[name] = event.returncode
            if problem := failure(run, {name: event.returncode}):
                run.note_error(str(problem))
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
