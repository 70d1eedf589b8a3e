"""The options that the commands that use an arm add to the shared ones."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from deixis_ros.cli.options import shared_options
from deixis_ros.errors import one_of
from deixis_ros.nodes.runtime.graph import NODES

resume_option = click.option(
    "--resume",
    type=click.Path(path_type=Path),
    metavar="RUN",
    help="Go on with the run in this folder. A budget given with it counts from there.",
)
outside_agent_option = click.option(
    "--outside-agent",
    is_flag=True,
    help="Let a program of yours act, through Gymnasium's deixis_ros:Arm-v0, until Ctrl-C.",
)
manual_option = click.option(
    "--manual",
    is_flag=True,
    help="Play the agent yourself on the dashboard, seeing only its percept, until Ctrl-C.",
)
reward_option = click.option(
    "--reward",
    type=click.Choice(["task", "human"], case_sensitive=False),
    help="What gives the reward: the task's goal, or you on the dashboard.  [default: task]",
)
network_option = click.option(
    "--network",
    is_flag=True,
    help="Let other machines reach the nodes, and so command the arm.  [default: loopback only]",
)
video_option = click.option(
    "--video",
    is_flag=True,
    help="Record the camera at 30 frames a second while the arm moves, and the commanded joints.",
)
wrist_camera_option = click.option(
    "--wrist-camera",
    default="",
    metavar="SOURCE",
    help="With --video, record a second camera too, on the wrist or anywhere: a device or a URL.",
)
detector_option = click.option(
    "--detector", metavar="MODULE:CLASS", help="A detector of yours.  [default: the built-in one]"
)


def _node_names(context: click.Context, option: click.Parameter, typed: Any) -> tuple[str, ...]:
    names = {one_of(name, NODES, "node") for each in typed for name in each.split(",")}
    if set(NODES) - names <= {"sim", "camera", "dashboard"}:
        raise click.BadParameter("too few nodes are left; `deixis node NAME` runs a single one")
    return tuple(sorted(names))


without_option = click.option(
    "--without",
    metavar="NODE,...",
    multiple=True,
    callback=_node_names,
    help=f"Leave out these nodes, so that yours can take their place: {', '.join(NODES)}.",
)


def graph_options(command: Callable[..., None]) -> Callable[..., None]:
    options = resume_option, reward_option, manual_option, outside_agent_option, network_option
    more = video_option, wrist_camera_option, detector_option, without_option
    for option in reversed((*options, *more)):
        command = option(command)
    return command


def teaching_options(command: Callable[..., None]) -> Callable[..., None]:
    """The fields of a `ClassOptions`."""
    options = (
        click.option("--sim", "simulated", is_flag=True, help="Use a simulated rig."),
        click.option(
            "--rig",
            metavar="NAME|FILE",
            help="The rig file or, with --sim, a simulated rig as for `deixis sim`.  "
            "[default: that of `deixis setup`; with --sim, ideal]",
        ),
        click.option("--task", metavar="NAME|FILE", help="With --sim: use this task's cubes."),
        click.option(
            "--start",
            metavar="SCENE",
            help='With --sim: what lies on the table, bottom first, such as "[blue red] [green]".',
        ),
        click.option(
            "--speed",
            type=click.Choice(["real", "max"], case_sensitive=False),
            help="How fast simulated time runs.  [default: max with --episodes, else real]",
        ),
        shared_options("seed", "out"),
        network_option,
        video_option,
        wrist_camera_option,
        detector_option,
    )
    for option in reversed(options):
        command = option(command)
    return command


def take_manner(options: dict[str, Any]) -> dict[str, Any]:
    """Take out those that are fields of `RunSettings`, which leaves the shared ones."""
    names = "reward", "manual", "outside_agent", "network", "video", "wrist_camera"
    return {name: options.pop(name) for name in (*names, "detector", "without")}
