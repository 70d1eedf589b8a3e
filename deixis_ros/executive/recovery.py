"""Recovery planning: the moves that bring stray, toppled or hidden cubes back onto slots."""

import math
from typing import NamedTuple

from deixis_ros.arm.trajectories import within_workspace
from deixis_ros.vision.reading import Doubt, Reading, Stray
from deixis_ros.world.layout import Pose
from deixis_ros.world.scene import Scene

# In cube widths, round the centre of a cube that the hand comes down on.
JAWS_ALONG_ROW, JAWS_OUTWARD, HAND_INWARD = 1.9, 0.8, 1.5
SAME_PLACE = 0.4
TRIES_A_PLACE = 2
MOVES_A_CUBE = 4


class RecoveryMove(NamedTuple):
    """One cube to move, in the mat's slots. Without `cube` it is in the hand already."""

    cube: Pose | None
    to_slot: int


class RecoveryPlanner:
    """Plans one recovery, a move at a time, until every cube is on one of the task's `slots`.

    `expected` is what the mat should have shown. Cubes go back there if they can.
    """

    def __init__(self, slots: range, expected: Scene | None) -> None:
        self._slots, self._expected = slots, expected
        self._done: list[RecoveryMove] = []
        self._heaped: set[int] = set()  # the slots that a search has put cubes on

    def next_move(self, reading: Reading, may_search: bool) -> RecoveryMove | None:
        """None if there is nothing that the arm could do, or it has tried for long enough."""
        cubes, expected = len(reading.cubes), self._expected or reading.scene
        lost = reading.doubt is Doubt.COUNT and cubes < len(expected.cubes)
        recoverable = reading.doubt in (None, Doubt.STRAY) or (lost and may_search)
        if not recoverable or len(self._done) > MOVES_A_CUBE * cubes:
            return None
        if reading.scene.held:
            planned = _move_to_best_slot(reading, None, reading.scene.held, self._slots, expected)
        else:
            planned = self._fetch(reading, expected) or (
                self._search(reading, expected) if may_search else None
            )
        if planned is None or (planned.cube and not self._is_worth_a_try(planned.cube, reading)):
            return None
        self._done.append(planned)
        return planned

    def _fetch(self, reading: Reading, expected: Scene) -> RecoveryMove | None:
        """The stray with the most room round it or, first, the stack that is in its way."""
        loose = [
            cube for cube in _tops(reading, self._slots) if self._is_worth_a_try(cube.pose, reading)
        ]
        if not loose:
            return None
        colour, pose = min(loose, key=lambda cube: len(_in_the_way(reading, cube.pose)))
        for stack, poses in zip(reading.scene.stacks, reading.poses, strict=True):
            if set(poses) & set(_in_the_way(reading, pose)):
                return _move_to_best_slot(
                    reading, poses[-1], stack[-1], self._slots, expected, avoid=pose
                )
        return _move_to_best_slot(reading, pose, colour, self._slots, expected)

    def _is_worth_a_try(self, pose: Pose, reading: Reading) -> bool:
        tried = [move.cube for move in self._done if move.cube]
        tries = sum(
            math.dist(pose[:3], each[:3]) < SAME_PLACE * reading.layout.cube_m for each in tried
        )
        return within_workspace(pose) and tries < TRIES_A_PLACE

    def _search(self, reading: Reading, expected: Scene) -> RecoveryMove | None:
        """Take down the stacks, nearest to the loss first: a cube may lie hidden behind one."""
        heights = reading.scene.heights
        stacks = [slot for slot in self._slots if heights[slot] and slot not in self._heaped]
        if not stacks or any(not within_workspace(pose) for _, pose in reading.strays):
            return None
        loss = max(self._slots, key=lambda slot: expected.heights[slot] - heights[slot])
        source = min(stacks, key=lambda slot: abs(slot - loss))
        room = [
            slot for slot in self._slots if slot != source and heights[slot] < reading.layout.height
        ]
        if not room:
            return None
        target = max(room, key=lambda slot: (slot in self._heaped, abs(slot - source)))
        self._heaped.add(target)
        return RecoveryMove(reading.poses[source][-1], target)


def straightening(reading: Reading, slot: int, level: int) -> list[tuple[int, int]]:
    """The (from, to) slots that set one cube down anew and leave the scene as it is."""
    heights = reading.scene.heights
    spare = min(
        set(range(len(heights))) - {slot}, key=lambda other: (heights[other], abs(other - slot))
    )
    above = heights[slot] - 1 - level
    if heights[spare] + above > reading.layout.height:
        return []
    return [(slot, spare)] * above + [(slot, slot)] + [(spare, slot)] * above


def obstacles(reading: Reading) -> tuple[int, ...]:
    """The stacks' heights, raised where a stray cube is higher, for the hand to pass over."""
    layout = reading.layout
    tallest = max((math.ceil(pose.z / layout.cube_m) for _, pose in reading.strays), default=0)
    return tuple(max(height, min(tallest, layout.height)) for height in reading.scene.heights)


def fetch_request(reading: Reading) -> str:
    """What a person must do about the strays."""
    layout, places = reading.layout, []
    for colour, pose in reading.strays:
        cells = [layout.cell(slot, 0) for slot in range(layout.slots)]
        slot = min(range(layout.slots), key=lambda each: math.dist(cells[each][:2], pose[:2]))
        distance_cm = 100 * math.dist(cells[slot][:2], pose[:2])
        places.append(f"the {colour} cube {distance_cm:.0f} cm from slot {slot}")
    return f"the arm cannot fetch {' or '.join(places)}: put it on a slot"


def _tops(reading: Reading, slots: range) -> list[Stray]:
    """The misplaced cubes that nothing lies on."""
    width_m = reading.layout.cube_m
    strays = [
        stray
        for stray in reading.strays
        if not any(
            other.z > stray.pose.z + width_m / 2 and math.dist(other[:2], stray.pose[:2]) < width_m
            for _, other in reading.strays
        )
    ]
    stacks = enumerate(zip(reading.scene.stacks, reading.poses, strict=True))
    return strays + [
        Stray(stack[-1], poses[-1])
        for slot, (stack, poses) in stacks
        if stack and slot not in slots
    ]


def _move_to_best_slot(
    reading: Reading,
    cube: Pose | None,
    colour: str,
    slots: range,
    expected: Scene,
    avoid: Pose | None = None,
) -> RecoveryMove | None:
    """To where the cube is missed or else to the lowest stack, wherever there is room."""
    layout, stacks = reading.layout, reading.scene.stacks
    loose = {pose for _, pose in reading.strays} - {cube}

    def drawbacks(slot: int) -> tuple[int, ...]:
        cell, stack = layout.cell(slot, len(stacks[slot])), (*stacks[slot], colour)
        crowded = loose & set(_in_the_way(reading, layout.cell(slot, 0)))
        hinders = avoid is not None and math.dist(cell[:2], avoid[:2]) < layout.pitch_m
        missed = expected.stacks[slot][: len(stack)] == stack
        return bool(crowded) or hinders, slot not in slots, not missed, len(stack)

    room = [slot for slot, stack in enumerate(stacks) if len(stack) < layout.height]
    best = min(room, key=drawbacks, default=None)
    return None if best is None or drawbacks(best)[0] else RecoveryMove(cube, best)


def _in_the_way(reading: Reading, target: Pose) -> list[Pose]:
    """The other cubes that the open hand would come down on."""
    width_m, radius_m = reading.layout.cube_m, math.hypot(target.x, target.y)
    found = []
    for pose in [
        *(pose for stack in reading.poses for pose in stack),
        *(s.pose for s in reading.strays),
    ]:
        outward = ((pose.x * target.x + pose.y * target.y) / radius_m - radius_m) / width_m
        along = (pose.y * target.x - pose.x * target.y) / radius_m / width_m
        rise = (pose.z - target.z) / width_m
        near = abs(along) < JAWS_ALONG_ROW and -HAND_INWARD - max(rise, 0) < outward < JAWS_OUTWARD
        if near and rise > -0.5 and pose != target:
            found.append(pose)
    return found
