"""Self-calibration: the arm measures its own aim, by touching the mat and carrying a cube about."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from deixis_ros.arm.aim_filter import AimFilter
from deixis_ros.arm.arm import Arm
from deixis_ros.errors import DeixisError
from deixis_ros.executive.aiming import Aiming, safest_pick
from deixis_ros.executive.motor_commands import carry_out
from deixis_ros.messages.topics import Command
from deixis_ros.vision.detector import Detector
from deixis_ros.vision.reading import Reading
from deixis_ros.world.scene import Scene


def self_calibrate(arm: Arm, detector: Detector, picture: Callable[[], np.ndarray]) -> AimFilter:
    """Needs an empty hand and a cube on a slot. The cube visits the outermost free slots."""
    aim = AimFilter(arm.settings, arm.layout)

    def look(expected: Sequence[Scene]) -> Reading:
        gripping = aiming.show().holding
        return aiming.observe(detector.read(picture(), gripping=gripping, expected=expected))

    aiming = Aiming(aim, arm.layout, lambda command: carry_out(arm, command), look)
    reading = look(())
    if not reading.sure or reading.scene.held or not reading.scene.cubes:
        raise DeixisError(f"the arm needs a cube on a slot to check its aim, but sees: {reading}")
    for outermost in (arm.layout.stacks[0], arm.layout.stacks[-1]):
        aiming.probe(reading, outermost)
    home = safest_pick(reading.scene.heights, near=arm.layout.slots // 2)
    free = [slot for slot, height in enumerate(reading.scene.heights) if not height]
    route = [home, *dict.fromkeys(free[:1] + free[-1:]), home]
    for source, target in pairwise(route):
        for verb, slot in (("pick", source), ("put", target)):
            cube = reading.poses[slot][-1] if verb == "pick" else ()
            seen = aiming.carry(Command(0, verb, slot, reading.scene.heights, cube), reading.scene)
            if seen is None:
                raise DeixisError(
                    f"the arm's {verb} at slot {slot} failed, so its aim is too far off to "
                    "correct; check that its base stands on its outline"
                )
            reading = seen
    return aim
