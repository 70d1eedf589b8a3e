"""The checks that come before a move while the aim is in doubt. Each leaves the scene as it was."""

import dataclasses
import math
import random
from collections.abc import Callable, Sequence

from deixis_ros.executive.aiming import CALIBRATION, DOUBT_M, MEASURED, SEARCH_M, Aiming
from deixis_ros.executive.grasps import admits_upright_hand, in_the_way, is_square
from deixis_ros.messages.topics import Command
from deixis_ros.vision.reading import Reading
from deixis_ros.world.cells import after
from deixis_ros.world.layout import Pose
from deixis_ros.world.scene import Move, Scene

CHECKED_M = 0.004  # the deviation that will do after a trial, which may be far from its stack
LAST_RESORT_M = 0.006  # the same, when no slot is left for another
SLOPE_M = 0.0013  # the deviation in height, further in than a touch, that calls for a second
TRIALS = LOOKS = 3
LOW = 2  # a cube that is knocked off a stack of this height stays in reach
SIDE_M = 0.060  # nearer to the middle, a trial does not show a shift along the arm's reach
PROBE_INSIDE_M, PROBE_INNERMOST_M = 0.030, 0.170  # from the row of slots, and from the base
PROBE_BEARINGS_RAD = (-0.6, -0.3, 0.0, 0.3, 0.6)
PROBE_ROOM_M = 0.060  # from a stray, which might be struck, or hide a cube
VARIATION_M, VARIATION_RAD = 0.003, math.radians(12)  # less than counts as askew


class CheckedMoves:
    """`look` reads the mat through `aiming`, given the scenes that it may show."""

    def __init__(self, aiming: Aiming, look: Callable[[Sequence[Scene]], Reading]) -> None:
        self._aiming, self._layout, self._look = aiming, aiming.layout, look
        self.variation: random.Random | None = None  # if set, resets shift and turn their cubes
        self._feels_contact = True
        self._centrings = 0  # called for in a row; an arm may be unable to make one

    def move(self, command: Command, reading: Reading) -> bool:
        """Whether a pick or put worked. `command.heights` may be newer than the last reading."""
        return (self._pick if command.verb == "pick" else self._put)(command, reading)

    def probe(self, reading: Reading, near: Pose) -> None:
        """Touch the mat with the empty hand, and again further in if the slope is unknown.

        Errors of the joints' zeros tilt the hand's path, so the slope tells of the reach as well.
        """
        aiming, places = self._aiming, _probe_places(reading)
        for second in (False, True):
            if not places or not self._feels_contact:
                return
            ring = places.pop(-second)
            near = min(ring, key=lambda each: math.dist(each[:2], near[:2]))
            if not second or aiming.unsure_of_height(near, False, SLOPE_M):
                self._feels_contact = aiming.touch(near, reading.scene.heights)

    def carry(self, move: Move, reading: Reading) -> Reading | None:
        """A move of a check, and the look after it. None unless both went as planned."""
        cube = reading.poses[move.slot][-1] if move.verb == "pick" else ()
        command = Command(0, *move, reading.scene.heights, cube, purpose=CALIBRATION)
        done = self._aiming.move(command).ok
        return self._look_for(reading.scene, after(reading.scene, move)) if done else None

    def take(self, slot: int, reading: Reading) -> Reading | None:
        """The same for a pick, which searches for its cube while the scene stays as it is."""
        now: Reading | None = reading
        for _ in SEARCH_M:
            if now and (held := self.carry(Move("pick", slot), now)):
                return held
            now = self._look_for(reading.scene, reading.scene)
        return None

    def measure_reach(self, reading: Reading) -> Reading | None:
        """Centre a cube between jaws that close along the reach, if the aim needs that.

        Ordinary jaws leave a cube as far out as it lay, so that an error along the reach cancels
        between pick and put. These leave it where the hand really is.
        """
        aiming = self._aiming
        slots = (
            s for s in _lone_cubes(reading) if not aiming.unsure_of_bearing(reading.poses[s][0])
        )
        if (slot := next(slots, None)) is None:
            return reading
        cube, cell = reading.poses[slot][0], self._layout.cell(slot, 0)
        self._centrings = self._centrings + 1 if aiming.unsure_of_reach(cell) else 0
        if not 0 < self._centrings <= TRIALS:
            return reading
        turn_rad = math.copysign(math.pi / 2, aiming.aim.model.fixed_pad)
        held = after(reading.scene, Move("pick", slot))
        for verb, scene, pose in (("pick", reading.scene, cube), ("put", held, cell)):
            turned = pose._replace(yaw=pose.yaw + turn_rad)
            command = Command(0, verb, slot, scene.heights, turned, verb == "put", CALIBRATION)
            if not aiming.move(dataclasses.replace(command, turned=True)).ok:
                return None
        return self._look_for(held, reading.scene)

    def _pick(self, command: Command, reading: Reading) -> bool:
        aiming = self._aiming
        cube = aiming.place_of(command)
        if aiming.unsure_of_height(self._layout.cell(command.slot, 0), holding=False):
            self.probe(reading, cube)
        if reading.doubt in MEASURED and command.cube:
            if not (now := self._check_before_pick(reading, cube)):
                return False
            command = command if now is reading else _retargeted(command, now)
        if not aiming.in_doubt(cube, holding=False):
            return aiming.move(command).ok
        if command.rest or command.turned:
            return aiming.move(command).ok
        done = aiming.move(dataclasses.replace(command, rest=True)).ok
        if done:
            self._look(())  # the held cube tells most about the aim
        return done

    def _check_before_pick(self, reading: Reading, cube: Pose) -> Reading | None:
        now = self.measure_reach(reading)
        if not now or not self._aiming.in_doubt(cube, holding=False):
            return now
        slot = safest_pick(now)
        # A cube that is safe to take, and can be tried out to one side, is its own check.
        needed = _is_risky(now, cube) or not _has_free_side_slot(now, cube)
        if slot is None or not needed or not _is_safer(now, now.poses[slot][-1], cube):
            return now
        now = self._rehearse(now, slot, cube)
        return now and self.measure_reach(now)

    def _rehearse(self, reading: Reading, slot: int, cube: Pose) -> Reading | None:
        """Take a slot's top cube, try it out on free slots while in doubt, and put it back."""
        scene, held = reading.scene, self.take(slot, reading)
        tried = [slot]
        while held and len(tried) < TRIALS and self._aiming.in_doubt(cube, holding=False):
            tried.append(free := _trial_slot(held, tried))
            if held.scene.heights[free] or not held.scene.heights[slot]:  # putting back will do
                break
            held = self._try_out(held, free)
        back = held and Command(0, "put", slot, held.scene.heights, purpose=CALIBRATION)
        return (
            self._look_for(held.scene, scene) if held and back and self._put(back, held) else None
        )

    def _try_out(self, held: Reading, slot: int) -> Reading | None:
        lying = self.carry(Move("put", slot), held)
        lying = lying and self.measure_reach(lying)
        return lying and self.carry(Move("pick", slot), lying)

    def _put(self, command: Command, reading: Reading) -> bool:
        """Before building on a stack in doubt, the cube is put on the mat, seen and taken again."""
        aiming, heights, cell = self._aiming, command.heights, self._layout.cell(command.slot, 0)
        tried: list[int] = []
        while True:
            limit_m = CHECKED_M if tried else DOUBT_M
            if not heights[command.slot] or not aiming.in_doubt(cell, True, limit_m):
                return aiming.move(self._placed(command, reading)).ok
            held = reading if tried else self._look(())
            if held.scene.heights != heights or not held.scene.held:
                break
            slot = _trial_slot(held, tried)
            if slot in tried or len(tried) == TRIALS:
                if not aiming.in_doubt(cell, True, LAST_RESORT_M):
                    return aiming.move(self._placed(command, reading)).ok
                if command.purpose == "recovery":
                    self.carry(Move("put", slot), held)  # any slot will do for a stray
                break
            if not (taken := self._try_out(held, slot)):
                break
            reading, tried = taken, [*tried, slot]
        aiming.count_failure(command.slot, cell)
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


def safest_pick(reading: Reading) -> int | None:
    """Of the stacks whose top cube has room for wide jaws, a square one, low and far out."""
    tops = {slot: stack[-1] for slot, stack in enumerate(reading.poses) if stack}
    safe = (slot for slot, top in tops.items() if not in_the_way(reading, top, wide=True))
    heights = reading.scene.heights
    return min(
        safe, key=lambda s: (not is_square(tops[s]), heights[s], -abs(tops[s].y)), default=None
    )


def _retargeted(pick: Command, reading: Reading) -> Command:
    """At its cube as that lies after a check, which may have moved it."""
    cube = min((pose for _, pose in reading.cubes), key=lambda p: math.dist(p[:3], pick.cube[:3]))
    if math.dist(cube[:3], pick.cube[:3]) > reading.layout.cube_m:
        return pick
    return dataclasses.replace(pick, cube=cube._replace(yaw=pick.cube[3]) if pick.turned else cube)


def _probe_places(reading: Reading) -> list[list[Pose]]:
    """Where the hand has room for a poor aim, in rings from the free slots inward."""
    layout, heights = reading.layout, reading.scene.heights
    free = [slot for slot, height in enumerate(heights) if not height]
    rings = [[layout.cell(slot, 0) for slot in free if not _is_flanked(heights, slot)]]
    for radius_m in (layout.radius_m - layout.cube_m / 2 - PROBE_INSIDE_M, PROBE_INNERMOST_M):
        ring = (
            Pose(radius_m * math.cos(b), radius_m * math.sin(b), 0.0, b) for b in PROBE_BEARINGS_RAD
        )
        rings.append([place for place in ring if not in_the_way(reading, place, wide=True)])
    return list(filter(None, ([p for p in ring if not _is_crowded(reading, p)] for ring in rings)))


def _is_crowded(reading: Reading, place: Pose) -> bool:
    return any(math.dist(place[:2], pose[:2]) < PROBE_ROOM_M for _, pose in reading.strays)


def _lone_cubes(reading: Reading) -> list[int]:
    """The slots whose only cube lies square, with room for an upright hand: outermost first."""
    cubes = {slot: stack[0] for slot, stack in enumerate(reading.poses) if len(stack) == 1}
    fit = (
        slot
        for slot, cube in cubes.items()
        if is_square(cube) and admits_upright_hand(reading, cube) and not _is_crowded(reading, cube)
    )
    return sorted(fit, key=lambda slot: -abs(cubes[slot].y))


def _is_risky(reading: Reading, cube: Pose) -> bool:
    """Whether a grasp that is off could topple a stack or stir up a heap."""
    return cube.z > LOW * reading.layout.cube_m or bool(in_the_way(reading, cube, wide=True))


def _is_safer(reading: Reading, top: Pose, cube: Pose) -> bool:
    """A stray on the mat is less of a risk than a tall stack, or a cube that is not square."""
    side_m = reading.layout.cube_m
    is_stray = any(math.dist(cube[:3], pose[:3]) < side_m / 2 for _, pose in reading.strays)
    tall = top.z > LOW * side_m
    return math.dist(top[:3], cube[:3]) > side_m / 2 and not (
        is_stray and (tall or not is_square(top))
    )


def _has_free_side_slot(reading: Reading, taken: Pose) -> bool:
    stacks = zip(reading.layout.stacks, reading.poses, strict=True)
    return any(abs(cell.y) > SIDE_M and set(stack) <= {taken} for cell, stack in stacks)


def _is_flanked(heights: Sequence[int], slot: int) -> bool:
    """Whether a hand that misses this slot's top cube could strike a stack beside it."""
    return max(heights[max(slot - 1, 0) : slot + 2]) > max(heights[slot], 1)


def _trial_slot(reading: Reading, tried: list[int]) -> int:
    """A free slot or, on a mat without one, the lowest stack.

    It is far from the middle and from those tried: the jaws centre a cube along the row only, so
    it takes bearings that are well apart to tell how the base has shifted.
    """
    layout, heights = reading.layout, reading.scene.heights

    def drawbacks(slot: int) -> tuple[float, ...]:
        crowded = _is_crowded(reading, layout.cell(slot, 0))
        apart = min(abs(slot - other) for other in [(layout.slots - 1) / 2, *tried])
        return crowded, heights[slot], _is_flanked(heights, slot), -apart

    return min(range(layout.slots), key=drawbacks)
