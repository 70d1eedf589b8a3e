"""An admissible heuristic for goals: how many cubes must be lifted at the least.

`stay[column]` is how many of a column's cubes might never be lifted. Some constraints lower it
whatever else is done. Each of the others then needs further lifts, and since two of them may share
those, only the largest number is certain. Their sum is a better guess.
"""

import numpy as np

from deixis_ros.compiled import Record, compiled, compiled_with_allocation
from deixis_ros.world.cells import AIR, HAND, hand_is_full, top
from deixis_ros.world.patterns import (
    ABOVE,
    ANY_CUBE,
    ANY_SLOT,
    BARE_TABLE,
    LEFT_OF,
    NOTHING,
    RUN,
    SCATTERED,
    columns_for,
    columns_relate,
    completed_at,
    holds,
    lowest,
    occurs,
    terms_met,
)
from deixis_ros.world.planning.search import NEVER

MAX_DUG = 5  # a pattern's cubes beyond these are only counted, which weakens the bound


@compiled_with_allocation
def moves_left(goal: np.ndarray, scenes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each scene, a lower bound that is 0 only where the goal holds, and a guess."""
    bounds, guesses = np.empty(len(scenes), np.int64), np.empty(len(scenes), np.float64)
    stay, costs = np.empty(scenes.shape[1], np.int64), np.empty(1 << MAX_DUG, np.int64)
    for row in range(len(scenes)):
        least, likely, first = NEVER, float(NEVER), 0
        for last in range(len(goal)):
            if goal[last].ends_clause:
                bound, guess = _for_clause(goal[first : last + 1], scenes[row], stay, costs)
                least, likely, first = min(least, bound), min(likely, guess), last + 1
        bounds[row] = 0 if least <= 1 and holds(goal, scenes[row]) else max(least, 1)
        guesses[row] = likely
    return bounds, guesses


@compiled
def _for_clause(
    clause: np.ndarray, cells: np.ndarray, stay: np.ndarray, costs: np.ndarray
) -> tuple[int, float]:
    """Every lift is a pick and a put, but for a cube held at the start or at the end."""
    lifts, untidiness = _forced_lifts(clause, cells, stay)
    most = total = tops = 0
    for index in range(len(clause)):
        further = _further_lifts(clause[index], cells, stay, costs)
        most, total = max(most, further), total + further
        tops += _forbidden_tops(clause[index], cells)
    ends = int(hand_is_full(cells)) - int(_may_end_with_a_pick(clause))
    return 2 * (lifts + most) + ends, 2 * (lifts + total + tops) + ends + untidiness


@compiled
def _may_end_with_a_pick(clause: np.ndarray) -> bool:
    """The last move of a shortest plan meets a constraint that was not met before."""
    may = False
    for index in range(len(clause)):
        each = clause[index]
        if each.in_hand and not each.present and each.terms[0] == ANY_CUBE:
            return False
        if each.in_hand or each.relation == SCATTERED:
            may = may or each.present
        else:
            may = may or not each.present or _ends_in_nothing(each)
    return may


@compiled
def _ends_in_nothing(pattern: Record) -> bool:
    return pattern.terms[pattern.length - 1] == NOTHING


@compiled
def _forced_lifts(clause: np.ndarray, cells: np.ndarray, stay: np.ndarray) -> tuple[int, float]:
    """Fill `stay`: a forbidden pattern must be broken, and a slot's wrong cubes must go."""
    for column in range(1, len(cells)):
        stay[column] = top(cells, column)
    for index in range(len(clause)):
        each = clause[index]
        first, stop = columns_for(each, cells)
        if each.in_hand or each.relation > ABOVE:
            continue
        for column in range(first, stop):
            if each.present and each.slot != ANY_SLOT and each.terms[0] == BARE_TABLE:
                stay[column] = min(stay[column], terms_met(each, cells, column, 0) - 1)
            elif not (each.present or _ends_in_nothing(each)):  # which a put can break too
                level = completed_at(each, cells, column)
                stay[column] = min(stay[column], level - 1) if level >= 0 else stay[column]
    lifts, untidiness = 0, 0.0
    for column in range(1, len(cells)):
        surplus = top(cells, column) - stay[column]
        lifts += surplus
        untidiness += surplus**0.5  # finishing one stack makes room for the others' cubes
    return lifts, untidiness


@compiled
def _forbidden_tops(constraint: Record, cells: np.ndarray) -> int:
    """The stacks that need a pick or a put, because their top is a forbidden one."""
    first, stop = columns_for(constraint, cells)
    count = 0
    if not constraint.present and _ends_in_nothing(constraint):
        for column in range(first, stop):
            count += completed_at(constraint, cells, column) >= 0
    return count


@compiled
def _further_lifts(
    constraint: Record, cells: np.ndarray, stay: np.ndarray, costs: np.ndarray
) -> int:
    if not constraint.present:
        if constraint.relation == SCATTERED:
            return _lifts_to_gather(constraint.terms[0], cells, stay)
        return _lifts_to_part(constraint, cells, stay, costs) if constraint.relation > ABOVE else 0
    if constraint.relation != RUN:
        return _lifts_to_relate(constraint, cells, stay, costs)
    if constraint.in_hand and occurs(constraint, cells):
        return 0
    return _lifts_to_build(constraint, cells, stay, costs)


@compiled
def _lifts_to_build(run: Record, cells: np.ndarray, stay: np.ndarray, costs: np.ndarray) -> int:
    """The least over every part of the run that stands already, and over building it all anew."""
    room = cells.shape[1] - 2 + int(_ends_in_nothing(run))
    on_table = run.terms[0] == BARE_TABLE
    first, stop = columns_for(run, cells)
    if run.length - int(on_table) > room or first >= stop:
        return NEVER
    fewest = NEVER if on_table else _lifts_to_dig(run.terms[: run.length], cells, stay, costs)
    for column in range(max(first, 1), stop):
        staying = stay[column]
        for start in range(min(staying, room + 1 - run.length) + 1):
            met = min(terms_met(run, cells, column, start), staying + 1 - start)
            if met == run.length:
                return 0
            if met > 0 and staying - (start + met - 1) < fewest:
                stay[column] = start + met - 1
                digging = _lifts_to_dig(run.terms[met : run.length], cells, stay, costs)
                fewest = min(fewest, staying - stay[column] + digging)
                stay[column] = staying
    return fewest


@compiled
def _lifts_to_relate(pair: Record, cells: np.ndarray, stay: np.ndarray, costs: np.ndarray) -> int:
    """One cube is brought to the other, if that can stay where it is, or else both are moved."""
    firsts = seconds = 0
    for column in range(1, len(cells)):
        firsts |= (0 < lowest(pair.terms[0], cells, column, 1) <= stay[column]) << column
        seconds |= (0 < lowest(pair.terms[1], cells, column, 1) <= stay[column]) << column
        if pair.relation == ABOVE and 0 < completed_at(pair, cells, column) <= stay[column]:
            return 0
    if pair.relation != ABOVE and columns_relate(pair.relation, firsts, seconds):
        return 0
    if pair.relation == LEFT_OF:  # nothing is left of the first slot, or right of the last
        firsts, seconds = firsts & ~(1 << (len(cells) - 1)), seconds & ~2
    fewest = NEVER
    for start, stop in ((0, 2), (0, 1), (1, 2)):
        first_stays = firsts != 0 and (pair.relation != ABOVE and pair.relation != SCATTERED)
        second_stays = seconds != 0 or pair.relation == SCATTERED
        if (start == 0 or first_stays) and (stop == 2 or second_stays):
            fewest = min(fewest, _lifts_to_dig(pair.terms[start:stop], cells, stay, costs))
    return fewest


@compiled
def _lifts_to_part(pair: Record, cells: np.ndarray, stay: np.ndarray, costs: np.ndarray) -> int:
    """The fewest lifts after which the staying cubes are not LEFT_OF, or not NEXT_TO, each other.

    Dynamic programming from left to right, over which of the two terms each column may keep.
    """
    for kept in range(4):
        costs[kept] = 0
    for column in range(1, len(cells)):
        first = _lifts_to_remove(pair.terms[0], cells, stay, column)
        second = _lifts_to_remove(pair.terms[1], cells, stay, column)
        for kept in range(4):
            costs[4 + kept], costs[kept] = costs[kept], NEVER
        for before in range(4):
            for kept in range(4):
                if columns_relate(
                    pair.relation, before & 1 | kept << 1 & 2, before >> 1 | kept & 2
                ):
                    continue
                cost = costs[4 + before] + max(0 if kept & 1 else first, 0 if kept & 2 else second)
                state = kept | before & 1 if pair.relation == LEFT_OF else kept
                costs[state] = min(costs[state], cost)
    return min(costs[0], costs[1], costs[2], costs[3])


@compiled
def _lifts_to_gather(term: int, cells: np.ndarray, stay: np.ndarray) -> int:
    """Such cubes leave every stack but one, which must make room for them."""
    removals, count = 0, int(term >> int(cells[HAND, 1]) & 1)
    for column in range(1, len(cells)):
        removals += _lifts_to_remove(term, cells, stay, column)
        for level in range(1, top(cells, column) + 1):
            count += term >> int(cells[column, level]) & 1
    fewest, spare = NEVER, cells.shape[1] - 2 - count
    for column in range(1, len(cells) if spare >= 0 else 0):
        level = others = 0
        while level < stay[column]:
            others += 1 - (term >> int(cells[column, level + 1]) & 1)
            if others > spare:
                break
            level += 1
        elsewhere = removals - _lifts_to_remove(term, cells, stay, column)
        fewest = min(fewest, elsewhere + stay[column] - level)
    return fewest


@compiled
def _lifts_to_remove(term: int, cells: np.ndarray, stay: np.ndarray, column: int) -> int:
    level = lowest(term, cells, column, 1)
    return max(0, stay[column] + 1 - level) if level > 0 else 0


@compiled
def _lifts_to_dig(terms: np.ndarray, cells: np.ndarray, stay: np.ndarray, costs: np.ndarray) -> int:
    """The fewest lifts that free a cube for each term. Cubes above `stay` are free already.

    `costs[found]` is the least cost, over the columns so far, of a set of terms.
    """
    lacking, needless = -int(hand_is_full(cells)), 0
    for index in range(len(terms)):
        lacking += terms[index] != NOTHING
        if index < MAX_DUG and terms[index] in (NOTHING, ANY_CUBE):
            needless |= 1 << index
    terms = terms[:MAX_DUG]
    every = (1 << len(terms)) - 1
    for found in range(every + 1):
        costs[found] = NEVER
    costs[_with_cube(needless, terms, cells[HAND, 1])] = 0
    for column in range(1, len(cells)):
        height = top(cells, column)
        lacking -= height - stay[column]
        for before in range(every - 1, -1, -1):  # downwards, so that a column is dug only once
            cost, found = costs[before], before
            for level in range(height, 0, -1):
                dug = cost + max(0, stay[column] + 1 - level)
                if dug >= costs[every]:
                    break
                found = _with_cube(found, terms, cells[column, level])
                costs[found] = min(costs[found], dug)
    return max(costs[every], lacking)


@compiled
def _with_cube(found: int, terms: np.ndarray, cube: int) -> int:
    for index in range(len(terms) if cube != AIR else 0):
        if not found >> index & 1 and terms[index] >> cube & 1:
            return found | 1 << index
    return found
