"""Plans that make a condition hold, guided by how many cubes must be lifted at the least."""

import numpy as np

from deixis_ros.compiled import Record, compiled, compiled_with_allocation
from deixis_ros.world.cells import AIR, HAND, hand_is_full, top
from deixis_ros.world.patterns import (
    ANY_CUBE,
    BARE_TABLE,
    NOTHING,
    holds,
    lowest_match,
    occurs,
    terms_met,
)
from deixis_ros.world.planning.search import NEVER, Plan, find_plan

MAX_DUG = 6  # a pattern's cubes beyond these are left out of the bound, which only weakens it


def plan_to_meet(
    condition: np.ndarray, start: np.ndarray, effort: int, allowed: np.ndarray | None = None
) -> Plan:
    """`effort` and `allowed` are those of `find_plan`."""
    return find_plan(start, lambda scenes: moves_left(condition, scenes), effort, allowed=allowed)


@compiled_with_allocation
def moves_left(condition: np.ndarray, scenes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each scene, a lower bound that is 0 only where the condition holds, and a guess."""
    bounds, guesses = np.empty(len(scenes), np.int64), np.empty(len(scenes), np.float64)
    stay, costs = np.empty(scenes.shape[1], np.int64), np.empty(1 << MAX_DUG, np.int64)
    for row in range(len(scenes)):
        least, likely, first = NEVER, float(NEVER), 0
        for last in range(len(condition)):
            if condition[last].ends_clause:
                bound, guess = _for_clause(condition[first : last + 1], scenes[row], stay, costs)
                least, likely, first = min(least, bound), min(likely, guess), last + 1
        bounds[row] = 0 if least <= 0 and holds(condition, scenes[row]) else max(least, 1)
        guesses[row] = likely
    return bounds, guesses


@compiled
def _for_clause(
    clause: np.ndarray, cells: np.ndarray, stay: np.ndarray, costs: np.ndarray
) -> tuple[int, float]:
    """Every lift is a pick and a put, but for a cube held at the start or at the end."""
    lifts, untidiness = _lifts_to_clear(clause, cells, stay)
    most = total = 0
    may_end_holding = 1
    for index in range(len(clause)):
        claim = clause[index]
        if claim.present:
            digging = _lifts_to_build(claim, cells, stay, costs)
            most, total = max(most, digging), total + digging
        elif claim.in_hand and claim.terms[0] == ANY_CUBE:
            may_end_holding = 0
    ends = int(hand_is_full(cells)) - may_end_holding
    # Two patterns may share their digging, so only the larger is certain.
    return 2 * (lifts + most) + ends, 2 * (lifts + total) + ends + untidiness


@compiled
def _lifts_to_clear(clause: np.ndarray, cells: np.ndarray, stay: np.ndarray) -> tuple[int, float]:
    """Fill `stay` with how many cubes of each column no forbidden pattern forces away."""
    lifts, untidiness = 0, 0.0
    for column in range(1, len(cells)):
        stay[column] = top(cells, column)
        for index in range(len(clause)):
            claim = clause[index]
            # A pattern that ends in NOTHING can also be spoilt by a put.
            if not (claim.present or claim.in_hand or claim.terms[claim.length - 1] == NOTHING):
                start = lowest_match(claim, cells, column)
                if start >= 0:
                    stay[column] = min(stay[column], start + claim.length - 2)
        surplus = top(cells, column) - stay[column]
        lifts += surplus
        untidiness += surplus**0.5  # finishing one stack makes room for the others' cubes
    return lifts, untidiness


@compiled
def _lifts_to_build(claim: Record, cells: np.ndarray, stay: np.ndarray, costs: np.ndarray) -> int:
    """The further lifts that a wanted pattern needs, over every base it could be built on."""
    if claim.in_hand:
        return 0 if occurs(claim, cells) else _lifts_to_dig(claim, 0, cells, stay, costs)
    room = cells.shape[1] - 2 + int(claim.terms[claim.length - 1] == NOTHING)
    if claim.length - int(claim.terms[0] == BARE_TABLE) > room:
        return NEVER
    fewest = _lifts_to_dig(claim, 0, cells, stay, costs)
    for column in range(1, len(cells)):
        staying = stay[column]
        for start in range(min(staying, room + 1 - claim.length) + 1):
            met = min(terms_met(claim, cells, column, start), staying + 1 - start)
            if met == claim.length:
                return 0
            if met > 0 and staying - (start + met - 1) < fewest:
                stay[column] = start + met - 1
                digging = _lifts_to_dig(claim, met, cells, stay, costs)
                fewest = min(fewest, staying - stay[column] + digging)
                stay[column] = staying
    return fewest


@compiled
def _lifts_to_dig(
    claim: Record, met: int, cells: np.ndarray, stay: np.ndarray, costs: np.ndarray
) -> int:
    """The fewest lifts that free a cube for each unmet term. Cubes above `stay` are free already.

    `costs[found]` is the least cost, over the columns so far, of a set of terms.
    """
    terms = claim.terms[met : min(claim.length, met + MAX_DUG)]
    every, needless = (1 << len(terms)) - 1, 0
    for index in range(len(terms)):
        if terms[index] & ANY_CUBE in (0, ANY_CUBE):
            needless |= 1 << index
    for found in range(every + 1):
        costs[found] = NEVER
    costs[_with_cube(needless, terms, cells[HAND, 1])] = 0
    for column in range(1, len(cells)):
        for before in range(every - 1, -1, -1):  # downwards, so that a column is dug only once
            cost, found = costs[before], before
            for level in range(top(cells, column) if cost < NEVER else 0, 0, -1):
                found = _with_cube(found, terms, cells[column, level])
                costs[found] = min(costs[found], cost + max(0, stay[column] + 1 - level))
    return costs[every]


@compiled
def _with_cube(found: int, terms: np.ndarray, cube: int) -> int:
    for index in range(len(terms) if cube != AIR else 0):
        if not found >> index & 1 and terms[index] >> cube & 1:
            return found | 1 << index
    return found
