"""Relations among cubes: the language of tasks' goals and of learned rules alike.

A pattern is a run of cells directly on one another, bottom first, and each of its terms is the set
of things that such a cell may hold. A clause wants some patterns present and others absent.
A condition holds when any of its clauses does.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import Record, compiled
from deixis_ros.world.cells import AIR, HAND, MAX_HEIGHT, TABLE

BARE_TABLE = 1 << TABLE
NOTHING = 1 << AIR
ANY_CUBE = NOTHING - 1 - BARE_TABLE
UNLIKE_BELOW = 1 << (AIR + 1)
OTHER_CUBE = ANY_CUBE | UNLIKE_BELOW


class Pattern(NamedTuple):
    terms: tuple[int, ...]
    in_hand: bool = False


class Condition(NamedTuple):
    """That a pattern is somewhere in the scene, or that it is nowhere."""

    pattern: Pattern
    present: bool = True


Clause = tuple[Condition, ...]

CLAIM = np.dtype(
    [
        ("terms", np.int16, (MAX_HEIGHT + 2,)),
        ("length", np.int16),
        ("in_hand", np.bool_),
        ("present", np.bool_),
        ("ends_clause", np.bool_),
    ],
    align=True,
)


def pack(clauses: Sequence[Clause]) -> np.ndarray:
    """A condition as an array of CLAIM records."""
    rows = [
        (
            terms + (0,) * (MAX_HEIGHT + 2 - len(terms)),
            len(terms),
            in_hand,
            present,
            position == len(clause),
        )
        for clause in clauses
        for position, ((terms, in_hand), present) in enumerate(clause, start=1)
    ]
    return np.array(rows, CLAIM).view(np.recarray)


@compiled
def holds(condition: np.ndarray, cells: np.ndarray) -> bool:
    clause_holds = True
    for index in range(len(condition)):
        claim = condition[index]
        clause_holds = clause_holds and occurs(claim, cells) == claim.present
        if claim.ends_clause:
            if clause_holds:
                return True
            clause_holds = True
    return False


@compiled
def occurs(claim: Record, cells: np.ndarray) -> bool:
    """Whether the claim's pattern is anywhere in the scene."""
    first, stop = (HAND, HAND + 1) if claim.in_hand else (HAND + 1, len(cells))
    for column in range(first, stop):
        if lowest_match(claim, cells, column) >= 0:
            return True
    return False


@compiled
def lowest_match(claim: Record, cells: np.ndarray, column: int) -> int:
    """The lowest level at which the pattern starts in a column, or -1."""
    level = 0
    while cells[column, level] != AIR:
        if terms_met(claim, cells, column, level) == claim.length:
            return level
        level += 1
    return -1


@compiled
def terms_met(claim: Record, cells: np.ndarray, column: int, start: int) -> int:
    """How many of the pattern's terms in a row are met, from the level `start` upwards."""
    for met in range(claim.length):
        term, cell = claim.terms[met], cells[column, start + met]
        if not term >> cell & 1:
            return met
        if term & UNLIKE_BELOW and cell == cells[column, start + met - 1]:
            return met
    return int(claim.length)
