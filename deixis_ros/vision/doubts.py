"""From the cubes that were found to a reading: naming them, and deciding whether to be sure."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from deixis_ros.vision.colours import ColourModel, Match
from deixis_ros.vision.columns import Column
from deixis_ros.vision.reading import Doubt, Reading, Stray
from deixis_ros.vision.survey import Areas
from deixis_ros.world.layout import Pose
from deixis_ros.world.scene import Scene

# The lead, in log-odds, that a column's height or a cube's colour needs: if the run expects it, if
# the run expects nothing, and if the run expects something else.
AS_EXPECTED, UNANNOUNCED, SURPRISING = 1.0, 2.5, 6.0
NO_DECOY = 4.0  # and that of a new top cube with the colour of the one below
TOLERATED = 1.6  # the strangeness of a colour that passes where the run expects just that cube
# The area, in faces of a cube, from which a finding counts:
TRACE_AREA, ON_MAT_AREA, IN_AIR_AREA, A_CUBE_AREA = 0.1, 0.4, 4.5, 2.0


class Findings(NamedTuple):
    stacks: list[Column]  # one a slot
    hand: Column
    piles: list[Column]  # on no slot
    areas: Areas
    bare: np.ndarray  # the survey's blocks without a cube


def conclude(
    blank: Reading,
    findings: Findings,
    colours: ColourModel,
    cubes: Sequence[str] | None,
    expected: Sequence[Scene],
) -> Reading:
    """The reading, with the most pressing doubt, if there is any."""
    columns = [*findings.stacks, findings.hand]
    found = iter(colours.match_together([cube.bgr for each in columns for cube in each.cubes]))
    matches = [[next(found) for _ in column.cubes] for column in columns]
    *stacks, held = (tuple(match.name for match in column) for column in matches)
    # A faint candidate passes for a stray only if the count says that there is one.
    missing = sum(map(len, matches)) < len(cubes or ()) and all(
        pile.margin <= 0 for pile in findings.piles
    )
    loose = [
        (colours.match(cube.bgr), _facing_the_arm(cube.pose))
        for pile in sorted(findings.piles, key=lambda pile: -pile.margin)
        for cube in reversed(pile.cubes)
        if pile.margin > 0 or missing
    ]
    leads = [
        min([column.margin, *(match.margin for match in named)])
        for column, named in zip(columns, matches, strict=True)
    ]
    reading = blank._replace(
        scene=Scene(tuple(stacks), held[0] if held else None),
        confidence=1 / (1 + math.exp(-min(leads))),
        poses=tuple(tuple(cube.pose for cube in stack.cubes) for stack in findings.stacks),
        held_pose=findings.hand.cubes[0].pose if held else None,
        strays=tuple(Stray(match.name, pose) for match, pose in loose if match.strangeness < 1),
    )
    doubts = (
        *_intrusions(reading, findings.areas, cubes),
        *_foreign_cubes(reading, matches, loose, expected),
        *_strays(reading),
        *_ambiguities(reading, leads, expected),
        *_decoys(reading, findings.stacks, expected),
        *_miscounts(reading, cubes),
        *_traces(reading, findings, expected),
    )
    return reading.doubting(*doubts[0]) if doubts else reading


Doubts = Iterator[tuple[Doubt, str]]


def _intrusions(reading: Reading, areas: Areas, cubes: Sequence[str] | None) -> Doubts:
    # In a heap, some cubes show too little of themselves to be found.
    unfound = max(len(cubes or ()) - len(reading.cubes), 1) if reading.strays else 0.3
    if areas.other + max(areas.cube_coloured - A_CUBE_AREA * unfound, 0) > ON_MAT_AREA * max(
        unfound, 1
    ):
        yield Doubt.HAND, "a hand or some other thing is over the mat"
    if areas.in_air > IN_AIR_AREA:
        yield Doubt.HAND, "a hand or some other thing is near the stacks"


def _foreign_cubes(
    reading: Reading,
    matches: list[list[Match]],
    loose: list[tuple[Match, Pose]],
    expected: Sequence[Scene],
) -> Doubts:
    limit = TOLERATED if reading.scene in expected else 1.0
    advice = "has a colour that set-up has not seen: take it away"
    for index, column in enumerate(matches):
        if any(match.strangeness > limit for match in column):
            yield Doubt.FOREIGN, f"a cube in {_place(reading, index)} {advice}"
    # Known strays are fetched first: in a heap, a cube that hardly shows may only look strange.
    if loose and not reading.strays:
        yield Doubt.FOREIGN, f"a cube on the mat {advice}"


def _strays(reading: Reading) -> Doubts:
    if reading.strays:
        names = ", ".join(stray.colour for stray in reading.strays)
        yield Doubt.STRAY, f"not every cube is on a slot: {names}"


def _ambiguities(reading: Reading, leads: list[float], expected: Sequence[Scene]) -> Doubts:
    seen, hoped = _columns(reading.scene), [_columns(scene) for scene in expected]
    for index, lead in enumerate(leads):
        needed = SURPRISING if expected else UNANNOUNCED
        if any(scene[index : index + 1] == [seen[index]] for scene in hoped):
            needed = AS_EXPECTED if seen in hoped else UNANNOUNCED
        if lead < needed:
            yield Doubt.AMBIGUOUS, f"{_place(reading, index)} is partly hidden or hard to see"


def _decoys(reading: Reading, stacks: list[Column], expected: Sequence[Scene]) -> Doubts:
    """The cube just put may have fallen behind its stack, so expecting it there proves nothing."""
    before = expected[0].stacks if expected else ()
    for slot, (names, stack) in enumerate(zip(reading.scene.stacks, stacks, strict=True)):
        is_new = before[slot : slot + 1] != (names,)
        if is_new and len(names) > 1 and names[-1] == names[-2] and stack.margin < NO_DECOY:
            yield Doubt.AMBIGUOUS, f"the top cube on slot {slot} may lie behind the stack instead"


def _miscounts(reading: Reading, cubes: Sequence[str] | None) -> Doubts:
    most = reading.layout.height
    for slot, height in enumerate(reading.scene.heights):
        if height > most:
            yield Doubt.COUNT, f"slot {slot} holds over {most} cubes: take one off"
    seen = Counter(reading.scene.cubes)
    if cubes is not None and (wanted := Counter(cubes)) != seen:
        advice = [f"put {n} {colour} back on a slot" for colour, n in (wanted - seen).items()]
        advice += [f"take {n} {colour} away" for colour, n in (seen - wanted).items()]
        yield Doubt.COUNT, f"the cubes do not add up: {', '.join(advice)}"


def _traces(reading: Reading, findings: Findings, expected: Sequence[Scene]) -> Doubts:
    """Signs of a cube that shows too little of itself to be located."""
    faint = findings.piles and reading.scene not in expected
    if faint or findings.areas.cube_coloured > TRACE_AREA:
        yield Doubt.AMBIGUOUS, "a cube seems to lie off the slots, perhaps behind a stack"


def _columns(scene: Scene) -> list[tuple[str, ...]]:
    return [*scene.stacks, (scene.held,) if scene.held else ()]


def _place(reading: Reading, index: int) -> str:
    return f"the stack on slot {index}" if index < reading.layout.slots else "the gripper"


def _facing_the_arm(pose: Pose) -> Pose:
    bearing = math.atan2(pose.y, pose.x)
    return pose._replace(yaw=bearing + math.remainder(pose.yaw - bearing, math.pi / 2))
