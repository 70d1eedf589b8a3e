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
    place = Pose(*command.cube) if measured else None
    arm.set_aim(command.aim)
    ok, reason, landing = True, "", None
    if command.verb == "show":
        arm.wake()
    elif command.verb == "touch" and known and place:
        ok, reason, _ = arm.touch(place, heights)
        landing = arm.landing
    elif command.verb in ("pick", "put") and known:
        move = Move("pick" if command.verb == "pick" else "put", command.slot)
        manner = {"careful": command.careful, "wide": command.wide, "turned": command.turned}
        ok, reason, _ = arm.move(move, heights, place, command.rest, **manner)
        landing = arm.landing
    else:
        ok, reason = False, "allowed: show, or pick, put or touch with the height of every stack"
    return Result(
        command.id,
        ok,
        reason,
        arm.robot_seconds - began_s,
        arm.holding,
        joints=tuple(arm.state.joints_rad.tolist()) if arm.state else (),
        at=tuple(landing.joints_rad.tolist()) if landing else (),
        touched=bool(landing and landing.touched),
    )
