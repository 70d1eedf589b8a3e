"""From a plain list of measured cubes to a reading: all that a user's own detector must give."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from deixis_ros.vision.reading import Doubt, Reading, Stray
from deixis_ros.world.layout import Layout, Pose
from deixis_ros.world.palette import colour_name
from deixis_ros.world.scene import Scene

HAND = "hand"  # in place of a colour: something over the mat that the arm must wait for
ON_SLOT_WIDTHS, IN_GRIPPER_WIDTHS = 0.5, 1.5  # how far a cube may be from where it belongs


def reading_of(
    measured: Iterable[tuple[str, Pose]],
    layout: Layout,
    in_play: Sequence[str] | None = None,
    gripping: bool | None = None,
) -> Reading:
    """`in_play` are the colours that should be there. If the jaws are `gripping` and one of
    those is missing, that is the held cube.
    """
    cubes = sorted(
        ((colour_name(name), Pose(*map(float, pose))) for name, pose in measured),
        key=lambda cube: cube[1].z,
    )
    blank = Reading(layout, Scene(((),) * layout.slots))
    if any(name == HAND for name, _ in cubes):
        return blank.doubting(Doubt.HAND, "a hand or some other thing is over the mat")
    if not all(math.isfinite(number) for _, pose in cubes for number in pose):
        return blank.doubting(Doubt.AMBIGUOUS, "the detector gave a pose that is no number")
    reading, floating = _placed(cubes, layout)

    seen = Counter([*reading.scene.cubes, *(stray.colour for stray in reading.strays)])
    wanted = Counter(in_play) if in_play else seen
    if gripping and not reading.scene.held and (wanted - seen).total() == 1:
        [held], seen = wanted - seen, seen | wanted
        reading = reading._replace(scene=reading.scene._replace(held=held))
    if floating:
        return reading.doubting(Doubt.AMBIGUOUS, f"the {floating} cube rests on nothing seen")
    if gripping and not reading.scene.held:
        return reading.doubting(Doubt.AMBIGUOUS, "the cube in the gripper is not seen")
    if reading.strays:
        colours = ", ".join(stray.colour for stray in reading.strays)
        return reading.doubting(Doubt.STRAY, f"not every cube is on a slot: {colours}")
    if seen != wanted:
        found, needed = (", ".join(sorted(each.elements())) or "no cube" for each in (seen, wanted))
        return reading.doubting(Doubt.COUNT, f"the detector sees {found} in place of {needed}")
    return reading


def _placed(cubes: list[tuple[str, Pose]], layout: Layout) -> tuple[Reading, str]:
    """Each cube, lowest first, onto a stack, into the gripper or among the strays.

    Also returns the colour of a cube with nothing under it, if there is one.
    """
    stacks: list[list[Stray]] = [[] for _ in range(layout.slots)]
    strays: list[Stray] = []
    held, floating, width = None, "", layout.cube_m
    for name, pose in cubes:
        cells = [layout.cell(slot, len(stack)) for slot, stack in enumerate(stacks)]
        slot = min(range(layout.slots), key=lambda each: math.dist(cells[each][:3], pose[:3]))
        fits = len(stacks[slot]) < layout.height
        if fits and math.dist(cells[slot][:3], pose[:3]) < ON_SLOT_WIDTHS * width:
            stacks[slot].append(Stray(name, _facing(pose, cells[slot].yaw)))
        elif not held and math.dist(layout.shown[:3], pose[:3]) < IN_GRIPPER_WIDTHS * width:
            held = Stray(name, pose)
        else:
            below = [each.pose for group in (*stacks, strays) for each in group]
            if pose.z > width and not any(math.dist(pose[:3], p[:3]) < 1.5 * width for p in below):
                floating = name
            strays.append(Stray(name, _facing(pose, math.atan2(pose.y, pose.x))))
    colours = tuple(tuple(cube.colour for cube in stack) for stack in stacks)
    reading = Reading(
        layout,
        Scene(colours, held.colour if held else None),
        confidence=1.0,
        poses=tuple(tuple(cube.pose for cube in stack) for stack in stacks),
        held_pose=held.pose if held else None,
        strays=tuple(strays),
    )
    return reading, floating


def _facing(pose: Pose, yaw: float) -> Pose:
    """Of a cube's four equivalent turns, the one nearest to `yaw`."""
    return pose._replace(yaw=yaw + math.remainder(pose.yaw - yaw, math.pi / 2))
