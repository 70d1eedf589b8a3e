"""The checks that come before a move while the aim is in doubt. Each leaves the scene as it was."""

import dataclasses
import math
import random
from collections.abc import Callable, Sequence

from deixis_ros.executive.aiming import CALIBRATION, DOUBT_M, MEASURED, Aiming
from deixis_ros.executive.grasps import in_the_way
from deixis_ros.messages.topics import Command
from deixis_ros.vision.reading import Reading
from deixis_ros.world.cells import after
from deixis_ros.world.layout import Pose
from deixis_ros.world.scene import Move, Scene

CHECKED_M = 0.004  # the deviation that will do after a trial, which may be far from its stack
TRIALS = LOOKS = 3
PROBE_RADIUS_M, PROBE_BEARINGS_RAD = 0.170, (-0.6, -0.3, 0.0, 0.3, 0.6)  # inside the row of slots
PROBE_ROOM_M = 0.060
VARIATION_M, VARIATION_RAD = 0.003, math.radians(12)  # less than counts as askew


class CheckedMoves:
    """`look` reads the mat through `aiming`, given the scenes that it may show."""

    def __init__(self, aiming: Aiming, look: Callable[[Sequence[Scene]], Reading]) -> None:
        self._aiming, self._layout, self._look = aiming, aiming.layout, look
        self.variation: random.Random | None = None  # if set, resets shift and turn their cubes
        self._feels_contact = True

    def move(self, command: Command, reading: Reading) -> bool:
        """Whether a pick or put worked. `command.heights` may be newer than the last reading."""
        return (self._pick if command.verb == "pick" else self._put)(command, reading)

    def probe(self, reading: Reading, near: Pose) -> None:
        """Touch the mat with the empty hand, at the nearest place with room for a poor aim."""
        heights = reading.scene.heights
        places = [
            cell
            for slot, cell in enumerate(self._layout.stacks)
            if not heights[slot] and not _is_flanked(heights, slot)
        ]
        for bearing in PROBE_BEARINGS_RAD:
            x, y = PROBE_RADIUS_M * math.cos(bearing), PROBE_RADIUS_M * math.sin(bearing)
            places.append(Pose(x, y, 0.0, bearing))
        strays = [pose for _, pose in reading.strays]
        free = [p for p in places if all(math.dist(p[:2], s[:2]) > PROBE_ROOM_M for s in strays)]
        if free and self._feels_contact:
            place = min(free, key=lambda each: math.dist(each[:2], near[:2]))
            self._feels_contact = self._aiming.touch(place, heights)

    def carry(self, move: Move, reading: Reading) -> Reading | None:
        """A move of a check, and the look after it. None unless both went as planned."""
        cube = reading.poses[move.slot][-1] if move.verb == "pick" else ()
        command = Command(0, *move, reading.scene.heights, cube, purpose=CALIBRATION)
        done = self._aiming.move(command).ok
        return self._look_for(reading.scene, after(reading.scene, move)) if done else None

    def _pick(self, command: Command, reading: Reading) -> bool:
        aiming, heights = self._aiming, command.heights
        cube = aiming.place_of(command)
        if aiming.unsure_of_height(command.slot, holding=False):
            self.probe(reading, cube)
        if not aiming.in_doubt(cube, holding=False):
            return aiming.move(command).ok
        is_current = reading.sure and heights == reading.scene.heights
        if is_current and _is_flanked(heights, command.slot):
            if not (reading_now := self._rehearse(reading, near=command.slot)):
                return False
            tops = {
                old[-1]: new[-1]
                for old, new in zip(reading.poses, reading_now.poses, strict=True)
                if old
            }
            command = dataclasses.replace(command, cube=tops.get(cube, command.cube))
        if command.rest or command.turned:
            return aiming.move(command).ok
        done = aiming.move(dataclasses.replace(command, rest=True)).ok
        if done:
            self._look(())  # the held cube tells most about the aim
        return done

    def _rehearse(self, reading: Reading, near: int) -> Reading | None:
        """Take a cube that no tall stack stands beside, and put it back."""
        slot = safest_pick(reading.scene.heights, near)
        held = self.carry(Move("pick", slot), reading)
        if held and self._put(
            Command(0, "put", slot, held.scene.heights, purpose=CALIBRATION), held
        ):
            return self._look_for(held.scene, reading.scene)
        return None

    def _put(self, command: Command, reading: Reading) -> bool:
        """Before building on a stack in doubt, the cube is put on the mat, seen and taken again."""
        aiming, heights, cell = self._aiming, command.heights, self._layout.cell(command.slot, 0)
        for trial in range(TRIALS + 1):
            limit_m = CHECKED_M if trial else DOUBT_M
            if not heights[command.slot] or not aiming.in_doubt(cell, True, limit_m):
                return aiming.move(self._placed(command, reading)).ok
            held = reading if trial else self._look(())
            if trial == TRIALS or held.scene.heights != heights or not held.scene.held:
                break
            slot = _trial_slot(held, command.slot)
            lying = self.carry(Move("put", slot), held)
            if not (taken := lying and self.carry(Move("pick", slot), lying)):
                break
            reading = taken
        aiming.count_failure(cell)
        return False

    def _placed(self, put: Command, reading: Reading) -> Command:
        """Halfway between the slot and the cube below, so that a stack neither creeps nor leans."""
        level = put.heights[put.slot]
        x, y, z, yaw = self._layout.cell(put.slot, level)
        for below in reading.poses[put.slot][level - 1 : level]:
            x, y = (x + below.x) / 2, (y + below.y) / 2
        varied = self.variation if put.purpose == "reset" and not level else None
        if varied:
            x, y = (each + varied.uniform(-VARIATION_M, VARIATION_M) for each in (x, y))
            yaw += varied.uniform(-VARIATION_RAD, VARIATION_RAD)
        return dataclasses.replace(put, cube=Pose(x, y, z, yaw), turned=bool(varied))

    def _look_for(self, before: Scene, expected: Scene) -> Reading | None:
        for _ in range(LOOKS):
            reading = self._look((before, expected))
            if reading.doubt in MEASURED and reading.scene == expected:
                return reading
        return None


def safest_pick(heights: Sequence[int], near: int) -> int:
    """The lowest stack whose top cube can be taken with a poor aim."""
    safe = (
        slot for slot, height in enumerate(heights) if height and not _is_flanked(heights, slot)
    )
    return min(safe, key=lambda slot: (heights[slot], abs(slot - near)))


def _is_flanked(heights: Sequence[int], slot: int) -> bool:
    """Whether a hand that misses this slot's top cube could strike a stack beside it."""
    return max(heights[max(slot - 1, 0) : slot + 2]) > max(heights[slot], 1)


def _trial_slot(reading: Reading, target: int) -> int:
    """A free slot near the target or, on a mat without one, the lowest stack."""
    layout, heights = reading.layout, reading.scene.heights
    strays = {pose for _, pose in reading.strays}

    def drawbacks(slot: int) -> tuple[int, ...]:
        crowded = bool(strays & set(in_the_way(reading, layout.cell(slot, 0), wide=True)))
        return crowded, heights[slot], _is_flanked(heights, slot), abs(slot - target)

    return min(range(layout.slots), key=drawbacks)
