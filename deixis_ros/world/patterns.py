"""Patterns of cubes: the form in which compiled code tests goals and learned rules.

Each term of a pattern is the set of things that a cell may hold, as a bit mask of cell codes. A
clause wants some patterns present and others absent, and a packed goal holds when any clause does.
`predicates.py` translates the goal language into these.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import Record, compiled, compiled_with_allocation
from deixis_ros.world.cells import AIR, HAND, MAX_HEIGHT, TABLE

BARE_TABLE = 1 << TABLE
NOTHING = 1 << AIR
ANY_CUBE = NOTHING - 1 - BARE_TABLE
UNLIKE_BELOW = 1 << (AIR + 1)
OTHER_CUBE = ANY_CUBE | UNLIKE_BELOW

# How the cells that match a pattern's terms lie to one another.
(
    RUN,  # directly on one another, bottom first
    ABOVE,  # the first of two is higher in the same stack
    LEFT_OF,
    NEXT_TO,
    SCATTERED,  # such cubes are in two stacks, or one is in the hand
) = range(5)
ANY_SLOT = -1


class Pattern(NamedTuple):
    terms: tuple[int, ...]
    in_hand: bool = False
    slot: int = ANY_SLOT  # of a run
    relation: int = RUN


class Constraint(NamedTuple):
    """That a pattern is somewhere in the scene, or that it is nowhere."""

    pattern: Pattern
    present: bool = True


Clause = tuple[Constraint, ...]

CONSTRAINT = np.dtype(
    [
        ("terms", np.int16, (MAX_HEIGHT + 2,)),
        ("length", np.int16),
        ("in_hand", np.bool_),
        ("slot", np.int8),
        ("relation", np.int8),
        ("present", np.bool_),
        ("ends_clause", np.bool_),
    ],
    align=True,
)


def pack(clauses: Sequence[Clause]) -> np.ndarray:
    """A goal as an array of CONSTRAINT records."""
    rows = [
        (
            terms + (0,) * (MAX_HEIGHT + 2 - len(terms)),
            len(terms),
            *rest,
            present,
            nth == len(clause),
        )
        for clause in clauses
        for nth, ((terms, *rest), present) in enumerate(clause, start=1)
    ]
    return np.array(rows, CONSTRAINT).view(np.recarray)


class GoalTable(NamedTuple):
    """Many packed goals in one array: goal n is `constraints[offsets[n] : offsets[n + 1]]`."""

    constraints: np.ndarray
    offsets: np.ndarray


@compiled_with_allocation
def truth_table(table: GoalTable, scenes: np.ndarray) -> np.ndarray:
    """[goal, scene]: whether it holds there."""
    truth = np.empty((len(table.offsets) - 1, len(scenes)), np.bool_)
    _fill_truth_table(table, scenes, truth)
    return truth


@compiled
def _fill_truth_table(table: GoalTable, scenes: np.ndarray, truth: np.ndarray) -> None:
    for row in range(len(truth)):
        goal = table.constraints[table.offsets[row] : table.offsets[row + 1]]
        for scene in range(len(scenes)):
            truth[row, scene] = holds(goal, scenes[scene])


def slots_matter(goal: np.ndarray) -> bool:
    """False where reordering the stacks can never change whether a packed goal holds."""
    sideways = (goal["relation"] == LEFT_OF) | (goal["relation"] == NEXT_TO)
    return bool(np.any(sideways | (goal["slot"] != ANY_SLOT)))


@compiled
def holds(goal: np.ndarray, cells: np.ndarray) -> bool:
    clause_holds = True
    for index in range(len(goal)):
        constraint = goal[index]
        clause_holds = clause_holds and occurs(constraint, cells) == constraint.present
        if constraint.ends_clause:
            if clause_holds:
                return True
            clause_holds = True
    return False


@compiled
def occurs(pattern: Record, cells: np.ndarray) -> bool:
    """Whether a constraint's pattern is anywhere in the scene."""
    if pattern.relation == RUN or pattern.relation == ABOVE:
        first, stop = columns_for(pattern, cells)
        for column in range(first, stop):
            if completed_at(pattern, cells, column) >= 0:
                return True
        return False
    firsts = seconds = 0
    for column in range(1, len(cells)):
        firsts |= (lowest(pattern.terms[0], cells, column, 1) > 0) << column
        seconds |= (lowest(pattern.terms[1], cells, column, 1) > 0) << column
    is_held = pattern.relation == SCATTERED and pattern.terms[0] >> cells[HAND, 1] & 1 == 1
    return is_held or columns_relate(pattern.relation, firsts, seconds)


@compiled
def columns_relate(relation: int, firsts: int, seconds: int) -> bool:
    """For a sideways relation, given the columns that hold each of its terms, as bit masks."""
    if relation == NEXT_TO:
        return (firsts << 1 | firsts >> 1) & seconds != 0
    if relation == LEFT_OF:
        return firsts != 0 and seconds >= 2 * (firsts & -firsts)
    return firsts & (firsts - 1) != 0


@compiled
def columns_for(pattern: Record, cells: np.ndarray) -> tuple[int, int]:
    """The range of columns in which a pattern may be."""
    if pattern.in_hand:
        return HAND, HAND + 1
    if pattern.slot == ANY_SLOT:
        return HAND + 1, len(cells)
    return pattern.slot + 1, min(pattern.slot + 2, len(cells))


@compiled
def completed_at(pattern: Record, cells: np.ndarray, column: int) -> int:
    """The lowest level at which a RUN or ABOVE pattern ends in a column, or -1."""
    if pattern.relation == ABOVE:
        below = lowest(pattern.terms[1], cells, column, 1)
        return lowest(pattern.terms[0], cells, column, below + 1) if below > 0 else -1
    level = 0
    while cells[column, level] != AIR:
        if terms_met(pattern, cells, column, level) == pattern.length:
            return level + pattern.length - 1
        level += 1
    return -1


@compiled
def lowest(term: int, cells: np.ndarray, column: int, level: int) -> int:
    """The level of a column's lowest such cube from `level` upwards, or -1."""
    while cells[column, level] != AIR:
        if term >> int(cells[column, level]) & 1:
            return level
        level += 1
    return -1


@compiled
def terms_met(pattern: Record, cells: np.ndarray, column: int, start: int) -> int:
    """How many of a run's terms in a row are met, from the level `start` upwards."""
    for met in range(pattern.length):
        term, cell = pattern.terms[met], cells[column, start + met]
        if not term >> cell & 1:
            return met
        if term & UNLIKE_BELOW and cell == cells[column, start + met - 1]:
            return met
    return int(pattern.length)
