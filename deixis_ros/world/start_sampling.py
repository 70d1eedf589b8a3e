"""How the scene that starts an episode is drawn."""

import numpy as np

from deixis_ros.compiled import Record, compiled
from deixis_ros.world.cells import AIR, top
from deixis_ros.world.patterns import holds
from deixis_ros.world.rng import randint
from deixis_ros.world.state import FIXED, PILED, cells_of

MAX_SAMPLES = 100_000
RED, GREEN, BLUE = 1, 2, 3  # a pile's colours, which `colours_in_play` keeps first


@compiled
def sample_start(state: Record, goal: np.ndarray) -> bool:
    """Lay out a start that does not meet the goal. False if none was found."""
    for _ in range(MAX_SAMPLES):
        lay_out(state)
        if not holds(goal, cells_of(state)):
            return True
    return False


@compiled
def lay_out(state: Record) -> None:
    cubes = 0
    for column in range(state.slots + 1):
        cubes += top(state.start, column)
        for level in range(1, state.height + 1):
            state.cells[column, level] = (
                state.start[column, level] if state.start_kind == FIXED else AIR
            )
    if state.start_kind == PILED:
        _pile_up(state, cubes)
    elif state.start_kind != FIXED:
        _shuffle(state)


@compiled
def _shuffle(state: Record) -> None:
    """Each cube, in random order, goes onto a random slot that has room."""
    cells, rng = state.cells, state.start_rng
    placed = 0
    for source in range(1, state.slots + 1):
        for source_level in range(1, top(state.start, source) + 1):
            column = 1 + randint(rng, state.slots)
            while top(cells, column) == state.height:
                column = 1 + randint(rng, state.slots)
            level = top(cells, column) + 1
            cells[column, level] = state.start[source, source_level]
            placed += 1
            # Swapping each new cube with a random placed one shuffles their order.
            other, other_level = _nth_cube(cells, randint(rng, placed))
            cells[column, level] = cells[other, other_level]
            cells[other, other_level] = state.start[source, source_level]


@compiled
def _nth_cube(cells: np.ndarray, nth: int) -> tuple[int, int]:
    column = 1
    while nth >= top(cells, column):
        nth -= top(cells, column)
        column += 1
    return column, nth + 1


@compiled
def _pile_up(state: Record, cubes: int) -> None:
    """Whitehead's pile: one green among reds and blues, each onto an old stack or a new one."""
    green, stacks = randint(state.start_rng, cubes), 0
    for cube in range(cubes):
        column = 1 + randint(state.start_rng, stacks + 1)
        stacks = max(stacks, column)
        other_colour = (RED, BLUE)[randint(state.start_rng, 2)]
        state.cells[column, top(state.cells, column) + 1] = GREEN if cube == green else other_colour
