"""The node list as a launch description, whose arguments are the options of a `deixis` command."""

import os
import shutil
from collections.abc import Callable
from typing import Any

import click
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node

from deixis_ros.errors import InputError
from deixis_ros.nodes.runtime import graph, loopback, network
from deixis_ros.nodes.runtime.launch_arguments import describe_arguments, is_true, parse_arguments
from deixis_ros.nodes.runtime.lifetime import GRACE_S
from deixis_ros.nodes.runtime.supervisor import failure
from deixis_ros.paths import data_path
from deixis_ros.runs.folder import Launch

LAUNCH_ONLY = {
    "namespace": "The namespace of the nodes and their topics.  [default: deixis]",
    "rviz": "Also start RViz, showing the arm, the cubes and the camera.  [true, false]",
}


def describe(command: click.Command, prepare: Callable[..., Launch]) -> LaunchDescription:
    """`prepare` is given the command's options, as the command itself gives them."""

    def start(context: LaunchContext) -> list[Any]:
        given = dict(context.launch_configurations)
        namespace, rviz = given.pop("namespace").strip(), is_true("rviz", given.pop("rviz"))
        if rviz and not shutil.which("rviz2"):
            raise InputError("rviz:=true, but rviz2 is not installed")
        launch = prepare(**parse_arguments(command, given, others=LAUNCH_ONLY))
        usual = network.namespace(launch.run.settings.network)
        return _actions(launch, namespace or usual.lstrip("/"), rviz)

    arguments = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in {**describe_arguments(command), **LAUNCH_ONLY}.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def _rviz(launch: Launch, namespace: str) -> Node:
    environment = {**os.environ, "ROS_DOMAIN_ID": str(launch.domain)}
    if not launch.run.settings.network:
        loopback.stay_on_loopback(environment)
    words = ["-d", str(data_path("config", "deixis.rviz"))]
    return Node(executable="rviz2", arguments=words, namespace=namespace, env=environment)


def _actions(launch: Launch, namespace: str, rviz: bool) -> list[Any]:
    run, settings = launch.run, launch.run.settings
    nodes = graph.nodes_for(settings.simulated, settings.without)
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

    usual = f"ROS 2: {network.namespace(settings.network)}"
    return [
        LogInfo(msg=launch.greeting.replace(usual, f"ROS 2: /{namespace.strip('/')}")),
        *([_rviz(launch, namespace)] if rviz else []),
        *(
            Node(
                executable=node.command(run.folder)[0],
                arguments=node.command(run.folder)[1:],
                name=node.name,
                exec_name=node.name,
                namespace=namespace,
                additional_env=graph.environment(launch.domain),
                output="screen",
                sigterm_timeout=str(GRACE_S + 10),
                on_exit=on_exit(node.name),
            )
            for node in nodes
        ),
    ]
