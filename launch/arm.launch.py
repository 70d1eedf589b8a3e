"""The node graph against an arm and a camera, as `deixis run` runs it."""

from deixis_ros.cli.commands.run import command, prepare
from deixis_ros.nodes.runtime.launching import describe
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return describe(command, prepare)
