"""The options that `deixis sim` and `deixis run` add to the shared ones."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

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
    help="Record a second camera too, on the wrist or anywhere: a device or a URL. Sets --video.",
)


def graph_options(command: Callable[..., None]) -> Callable[..., None]:
    options = resume_option, reward_option, manual_option, outside_agent_option, network_option
    for option in reversed((*options, video_option, wrist_camera_option)):
        command = option(command)
    return command


def take_manner(options: dict[str, Any]) -> dict[str, Any]:
    """Take out those that are fields of `RunSettings`, which leaves the shared ones."""
    names = "reward", "manual", "outside_agent", "network", "video", "wrist_camera"
    manner = {name: options.pop(name) for name in names}
    return {**manner, "video": manner["video"] or bool(manner["wrist_camera"])}
