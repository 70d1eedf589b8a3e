"""What each of the motor's commands means for the arm. Needs no ROS."""

import math

from deixis_ros.arm.arm import Arm
from deixis_ros.messages.topics import Command, Result
from deixis_ros.world.layout import Pose
from deixis_ros.world.scene import Move


def carry_out(arm: Arm, command: Command) -> Result:
    """Returns once the arm has settled. A command that makes no sense fails, and moves nothing."""
    began_s, heights, layout = arm.robot_seconds, command.heights, arm.layout
    known = len(heights) == layout.slots and all(0 <= each <= layout.height for each in heights)
    measured = len(command.cube) == len(Pose._fields) and all(map(math.isfinite, command.cube))
    if command.verb == "show":
        arm.wake()
        ok, reason = True, ""
    elif command.verb in ("pick", "put") and known:
        move = Move("pick" if command.verb == "pick" else "put", command.slot)
        ok, reason, _ = arm.move(
            move, heights, Pose(*command.cube) if measured else None, command.rest
        )
    else:
        ok, reason = False, "allowed: show, or pick or put with the height of every stack"
    return Result(command.id, ok, reason, arm.robot_seconds - began_s, arm.holding)
