"""The node graph against PyBullet, as `deixis sim` runs it."""

from deixis_ros.cli.commands.sim import command, prepare
from deixis_ros.nodes.runtime.launching import describe
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return describe(command, prepare)
