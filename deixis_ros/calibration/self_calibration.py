"""Self-calibration: the arm measures its own aim, by touching the mat and carrying a cube about."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from deixis_ros.arm.aim_filter import AimFilter
from deixis_ros.arm.arm import Arm
from deixis_ros.errors import DeixisError
from deixis_ros.executive.aim_checks import CheckedMoves, safest_pick
from deixis_ros.executive.aiming import Aiming
from deixis_ros.executive.motor_commands import carry_out
from deixis_ros.vision.detector import Detector
from deixis_ros.vision.reading import Reading
from deixis_ros.world.scene import Move, Scene


def self_calibrate(arm: Arm, detector: Detector, picture: Callable[[], np.ndarray]) -> AimFilter:
    """Needs an empty hand and a cube on a slot. The cube visits the outermost free slots."""
    aim = AimFilter(arm.settings, arm.layout)

    def look(expected: Sequence[Scene]) -> Reading:
        gripping = aiming.show().holding
        return aiming.observe(detector.read(picture(), gripping=gripping, expected=expected))

    aiming = Aiming(aim, arm.layout, lambda command: carry_out(arm, command))
    checks = CheckedMoves(aiming, look)
    reading = look(())
    home = safest_pick(reading) if reading.sure else None
    if home is None or reading.scene.held:
        raise DeixisError(f"the arm needs a cube on a slot to check its aim, but sees: {reading}")
    for outermost in (arm.layout.stacks[0], arm.layout.stacks[-1]):
        checks.probe(reading, outermost)
    free = [slot for slot, height in enumerate(reading.scene.heights) if not height]
    route = [home, *dict.fromkeys(free[:1] + free[-1:]), home]
    for source, target in pairwise(route):
        held = checks.take(source, reading)
        lying = held and checks.carry(Move("put", target), held)
        if not (seen := lying and checks.measure_reach(lying)):
            raise DeixisError(
                f"the arm could not move a cube from slot {source} to slot {target}, so its aim is "
                "too far off to correct; check that its base stands on its outline"
            )
        reading = seen
    return aim
