"""One step of the blocks world, in the parts that a real arm fits between."""

import numpy as np

from deixis_ros.compiled import Record, compiled, compiled_in_place
from deixis_ros.world.actions import AT_SLOT, FOCUS, MARKER, PICK, PUT, UNDER_HAND
from deixis_ros.world.base import CUT_SHORT, GOING_ON, SOLVED, Outcome
from deixis_ros.world.cells import HAND, can_exchange, exchange, hand_is_full, top
from deixis_ros.world.markers import carry, column_of, draw_markers, glance, mark
from deixis_ros.world.options import column_for_option
from deixis_ros.world.patterns import holds
from deixis_ros.world.percepts import perceive
from deixis_ros.world.state import LEVEL, cells_of, list_blocks

NO_MOVE = 0


@compiled
def begin_episode(state: Record, percept: np.ndarray) -> None:
    """Start from the scene that the state holds."""
    state.arm_moves = state.overt_steps = state.idle_steps = 0
    list_blocks(state)
    draw_markers(state)
    perceive(state, percept)


@compiled
def column_to_move_at(state: Record, action: int) -> int:
    """Where an action sends the arm: NO_MOVE for a glance and for an illegal pick or put."""
    verb, marker = state.actions[action, 0], state.actions[action, 1]
    if verb < PICK or hand_is_full(state.cells) != (verb == PUT):
        return NO_MOVE
    column = column_aimed_at(state, action)
    if verb == PICK and is_covered(state, marker):
        return NO_MOVE
    return column if can_exchange(cells_of(state), column) else NO_MOVE


@compiled
def column_aimed_at(state: Record, action: int) -> int:
    """The stack of a pick or a put, legal or not. NO_MOVE if an option finds none."""
    marker, argument = state.actions[action, 1], state.actions[action, 2]
    if marker >= 0:
        return column_of(state, marker)
    if marker == AT_SLOT:
        return argument + 1 if argument < state.slots else NO_MOVE
    return column_for_option(state, marker, argument)


@compiled
def is_covered(state: Record, marker: int) -> bool:
    return state.markers[marker, LEVEL] < top(state.cells, column_of(state, marker))


@compiled
def take_step(
    state: Record, goal: np.ndarray, action: int, column: int, percept: np.ndarray
) -> Outcome:
    """Carry out an action, given the column at which it picked or put, or NO_MOVE."""
    worked, arm_moved = apply_action(state, action, column, percept), column != NO_MOVE
    return score_step(state, action, worked, arm_moved, arm_moved and holds(goal, cells_of(state)))


@compiled_in_place
def apply_action(state: Record, action: int, column: int, percept: np.ndarray) -> bool:
    """Move the cube or the marker, and perceive. False if the action failed."""
    verb, marker = state.actions[action, 0], state.actions[action, 1]
    argument = state.actions[action, 2]
    if column != NO_MOVE:
        if marker < AT_SLOT:  # an option's glances end on top of its stack
            mark(state, FOCUS, column, top(state.cells, column))
        move_cube(state, column)
    worked = column != NO_MOVE or (verb < PICK and glance(state, verb, marker, argument))
    perceive(state, percept)
    return worked


@compiled_in_place
def score_step(state: Record, action: int, worked: bool, arm_moved: bool, solved: bool) -> Outcome:
    """The reward and the ending. Whether the scene is `solved` is for the reward source to say."""
    if solved:
        return state.goal_reward, SOLVED, True
    reward = state.step_reward if worked else state.failure_reward
    return (
        reward,
        _count_towards_limits(state, arm_moved, state.actions[action, 1] != MARKER),
        arm_moved,
    )


@compiled
def move_cube(state: Record, column: int) -> None:
    """Pick or put at a column, and take the markers along."""
    level = exchange(state.cells, column)
    list_blocks(state)
    if hand_is_full(state.cells):
        carry(state, (column, level), (HAND, 1))
    else:
        carry(state, (HAND, 1), (column, level))
    mark(state, UNDER_HAND, column, 0)


@compiled
def _count_towards_limits(state: Record, arm_moved: bool, overt: bool) -> int:
    state.arm_moves += arm_moved
    state.overt_steps += overt
    state.idle_steps = 0 if arm_moved else state.idle_steps + 1
    at_a_limit = (
        state.arm_moves >= state.max_arm_moves
        or state.overt_steps >= state.max_overt_steps
        or state.idle_steps >= state.max_idle_steps
    )
    return CUT_SHORT if at_a_limit else GOING_ON
