"""Recovery planning: the moves that bring stray, toppled or hidden cubes back onto slots."""

import math
from typing import NamedTuple

from deixis_ros.arm.trajectories import within_workspace
from deixis_ros.executive.grasps import admits_upright_hand, in_the_way, is_square, turned_grasp
from deixis_ros.vision.reading import Doubt, Reading, Stray
from deixis_ros.world.layout import Pose
from deixis_ros.world.scene import Scene

SAME_PLACE = 0.4
TRIES_A_PLACE = 3
MOVES_A_CUBE = 4


class RecoveryMove(NamedTuple):
    """One cube to move, in the mat's slots. Without `cube` it is in the hand already."""

    cube: Pose | None
    to_slot: int
    turned: bool = False  # the wrist turns to the cube's yaw


class RecoveryPlanner:
    """Plans one recovery, a move at a time, until every cube is on one of the task's `slots`.

    `expected` is what the mat should have shown. Cubes go back there if they can.
    """

    def __init__(self, slots: range, expected: Scene | None) -> None:
        self._slots, self._expected = slots, expected
        self._moves, self._fewest_strays = 0, math.inf
        self._tried: list[Pose] = []  # since a stray was last gathered, which may have made room
        self._heaped: set[int] = set()  # the slots that a search has put cubes on

    def next_move(self, reading: Reading, may_search: bool) -> RecoveryMove | None:
        """None if there is nothing that the arm could do, or it has tried for long enough."""
        cubes, expected = len(reading.cubes), self._expected or reading.scene
        lost = reading.doubt is Doubt.COUNT and cubes < len(expected.cubes)
        unclear = reading.doubt is Doubt.AMBIGUOUS and not reading.scene.held
        recoverable = reading.doubt in (None, Doubt.STRAY) or ((lost or unclear) and may_search)
        if not recoverable or self._moves > MOVES_A_CUBE * cubes:
            return None
        if not reading.scene.held and len(reading.strays) < self._fewest_strays:
            self._fewest_strays, self._tried = len(reading.strays), []
        if unclear:
            planned = _squaring(reading)
        elif reading.scene.held:
            planned = _move_to_best_slot(reading, None, reading.scene.held, self._slots, expected)
        else:
            planned = self._fetch(reading, expected) or (
                self._search(reading, expected) if may_search else None
            )
        if planned is None or (planned.cube and not self._is_worth_a_try(planned.cube, reading)):
            return None
        self._moves += 1
        self._tried += [planned.cube] if planned.cube else []
        return planned

    def _fetch(self, reading: Reading, expected: Scene) -> RecoveryMove | None:
        """The stray with the most room round it or, first, the stack that is in its way."""
        loose = [
            cube for cube in _tops(reading, self._slots) if self._is_worth_a_try(cube.pose, reading)
        ]
        if not loose:
            return None
        if planned := self._fetch_turned(reading, expected, loose):
            return planned
        colour, pose = min(loose, key=lambda cube: len(in_the_way(reading, cube.pose)))
        for stack, poses in zip(reading.scene.stacks, reading.poses, strict=True):
            if set(poses) & set(in_the_way(reading, pose)):
                return _move_to_best_slot(
                    reading, poses[-1], stack[-1], self._slots, expected, avoid=pose
                )
        return _move_to_best_slot(reading, pose, colour, self._slots, expected)

    def _fetch_turned(
        self, reading: Reading, expected: Scene, loose: list[Stray]
    ) -> RecoveryMove | None:
        """With an upright hand, unless the working posture does as well. It stacks only low."""
        layout, heights = reading.layout, reading.scene.heights
        low = [
            slot
            for slot in range(layout.slots)
            if admits_upright_hand(reading, layout.cell(slot, heights[slot]))
        ]
        options = []
        for colour, pose in loose:
            plain = _move_to_best_slot(reading, pose, colour, self._slots, expected)
            if (
                plain
                and not in_the_way(reading, pose)
                and (is_square(pose) or plain.to_slot not in low)
            ):
                return plain
            move = _move_to_best_slot(reading, pose, colour, self._slots, expected, among=low)
            if move and admits_upright_hand(reading, pose):
                room_m, grasp = turned_grasp(reading, pose)
                options.append((room_m, move._replace(cube=grasp, turned=True)))
        return max(options, key=lambda option: option[0])[1] if options else None

    def _is_worth_a_try(self, pose: Pose, reading: Reading) -> bool:
        same_m = SAME_PLACE * reading.layout.cube_m
        tries = sum(math.dist(pose[:3], each[:3]) < same_m for each in self._tried)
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


def top_move(reading: Reading, source: int, target: int) -> RecoveryMove:
    """From one slot to another, with the wrist turned to a cube that is not square, if it can."""
    cube, heights = reading.poses[source][-1], reading.scene.heights
    cell = reading.layout.cell(target, heights[target] - (source == target))
    if is_square(cube) or not all(admits_upright_hand(reading, each) for each in (cube, cell)):
        return RecoveryMove(cube, target)
    return RecoveryMove(turned_grasp(reading, cube)[1], target, turned=True)


def _squaring(reading: Reading) -> RecoveryMove | None:
    """A cube that lies askew on its slot fits badly, and so keeps a reading from being sure."""
    alone = [slot for slot, _ in reading.askew if reading.scene.heights[slot] == 1]
    return top_move(reading, alone[0], alone[0]) if alone else None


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
    among: list[int] | None = None,
) -> RecoveryMove | None:
    """To where the cube is missed or else to the lowest stack, wherever there is room."""
    layout, stacks = reading.layout, reading.scene.stacks
    loose = {pose for _, pose in reading.strays} - {cube}

    def drawbacks(slot: int) -> tuple[int, ...]:
        cell, stack = layout.cell(slot, len(stacks[slot])), (*stacks[slot], colour)
        crowded = loose & set(in_the_way(reading, layout.cell(slot, 0)))
        hinders = avoid is not None and math.dist(cell[:2], avoid[:2]) < layout.pitch_m
        missed = expected.stacks[slot][: len(stack)] == stack
        return bool(crowded) or hinders, slot not in slots, not missed, len(stack)

    room = [slot for slot, stack in enumerate(stacks) if len(stack) < layout.height]
    best = min(
        (slot for slot in room if among is None or slot in among), key=drawbacks, default=None
    )
    return None if best is None or drawbacks(best)[0] else RecoveryMove(cube, best)
