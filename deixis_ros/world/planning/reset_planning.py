"""The few moves that turn one scene into another: how the arm resets the table."""

import numpy as np

from deixis_ros.compiled import compiled, compiled_with_allocation
from deixis_ros.world.cells import AIR, HAND, exchange, hand_is_full, to_cells, top
from deixis_ros.world.palette import in_order
from deixis_ros.world.planning.search import Plan, find_plan
from deixis_ros.world.scene import Scene

EFFORT = 400_000


def plan_rearrangement(start: Scene, target: Scene, height: int, effort: int = EFFORT) -> Plan:
    """Both scenes have the same cubes, and the target's hand is empty."""
    colours = in_order(start.cubes + target.cubes)
    return plan_between(to_cells(start, height, colours), to_cells(target, height, colours), effort)


def plan_between(start: np.ndarray, wanted: np.ndarray, effort: int) -> Plan:
    """`plan_rearrangement`, for cells."""
    return find_plan(
        start, lambda scenes: _moves_left(scenes.copy(), wanted), effort, slots_matter=True
    )


@compiled_with_allocation
def _moves_left(scenes: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A lower bound and a guess for each scene. Uses the scenes up."""
    bounds, guesses = np.empty(len(scenes), np.int64), np.empty(len(scenes), np.int64)
    right, aside = np.empty(len(wanted), np.int64), np.zeros(AIR, np.int64)
    for row in range(len(scenes)):
        cells = scenes[row]
        misplaced = 0
        for column in range(1, len(cells)):
            right[column] = _cubes_in_place(cells, wanted, column)
            misplaced += top(cells, column) - right[column]
        bounds[row] = 2 * misplaced + hand_is_full(cells)
        guesses[row] = bounds[row] + 2 * _detours(cells, wanted, right, aside)
    return bounds, guesses


@compiled
def _cubes_in_place(cells: np.ndarray, wanted: np.ndarray, column: int) -> int:
    level = 0
    while cells[column, level + 1] == wanted[column, level + 1] != AIR:
        level += 1
    return level


@compiled
def _detours(cells: np.ndarray, wanted: np.ndarray, right: np.ndarray, aside: np.ndarray) -> int:
    """How many cubes a greedy arm would set aside first, if it had endless room for them."""
    detours = 0
    while True:
        if hand_is_full(cells):
            column = _waiting_for(cells[HAND, 1], cells, wanted, right)
            if column != HAND:
                right[column] = exchange(cells, column)
            else:
                aside[cells[HAND, 1]] += 1
                cells[HAND, 1] = AIR
                detours += 1
        elif not _fetch_next(cells, wanted, right, aside):
            return detours


@compiled
def _fetch_next(
    cells: np.ndarray, wanted: np.ndarray, right: np.ndarray, aside: np.ndarray
) -> bool:
    """Pick a cube that can go straight to its place, or else work towards one. False when done."""
    nearest, least_work = HAND, 2 * cells.shape[1]
    for column in range(1, len(cells)):
        height = top(cells, column)
        for level in range(height, right[column], -1):
            useful = _waiting_for(cells[column, level], cells, wanted, right) != HAND
            work = height - level if useful else height - right[column]
            if work < least_work:
                nearest, least_work = column, work
    for colour in range(len(aside) if least_work > 0 else 0):
        if aside[colour] > 0 and _waiting_for(colour, cells, wanted, right) != HAND:
            aside[colour] -= 1
            cells[HAND, 1] = colour
            return True
    if nearest != HAND:
        exchange(cells, nearest)
    return nearest != HAND


@compiled
def _waiting_for(colour: int, cells: np.ndarray, wanted: np.ndarray, right: np.ndarray) -> int:
    """A column whose next cube has this colour and that is ready for it, or HAND."""
    for column in range(1, len(cells)):
        level = right[column] + 1
        if wanted[column, level] == colour and cells[column, level] == AIR:
            return column
    return HAND
