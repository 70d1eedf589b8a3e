"""How markers move. They stick to their block, also when the arm lifts it."""

from deixis_ros.compiled import Record, compiled
from deixis_ros.world import actions
from deixis_ros.world.actions import FOCUS, MARKER, NAMED, UNDER_HAND
from deixis_ros.world.cells import AIR, HAND, top
from deixis_ros.world.rng import randint
from deixis_ros.world.senses import PROPOSITIONAL, SCENE, TWO_MARKER
from deixis_ros.world.state import ANY_BLOCK, COLUMN, LEVEL, cells_of


@compiled
def glance(state: Record, verb: int, marker: int, argument: int) -> bool:
    """Carry out a perceptual action. One that fails moves nothing."""
    if verb == actions.FIND:
        count = int(state.counts[argument])
        return count > 0 and mark_nth(state, marker, argument, randint(state.marker_rng, count))
    if verb == actions.FIND_FREE_TABLE:
        return _mark_free_table(state, marker)
    if verb == actions.JOIN:
        return mark(state, marker, state.markers[argument, COLUMN], state.markers[argument, LEVEL])
    if verb == actions.HOVER_OVER:
        return not is_held(state, argument) and mark(state, marker, column_of(state, argument), 0)
    column, level = _neighbour(state, verb, marker, argument)
    return level >= 0 and state.cells[column, level] != AIR and mark(state, marker, column, level)


@compiled
def _neighbour(state: Record, verb: int, marker: int, side: int) -> tuple[int, int]:
    """The cell that a move relative to the marker aims at. Level -1 stands for none."""
    column, level = int(state.markers[marker, COLUMN]), int(state.markers[marker, LEVEL])
    held = column == HAND
    if verb == actions.UP:
        return column, level + 1
    if verb == actions.TO_TOP:
        return column, top(state.cells, column)
    if verb == actions.TO_BOTTOM:
        return column, min(1, top(state.cells, column))
    column = column_of(state, marker)
    if verb == actions.DOWN:
        return column, top(state.cells, column) if held else level - 1
    column += side
    if not 1 <= column <= state.slots:
        return HAND, -1
    if verb == actions.SIDEWAYS_LEVEL:
        return column, -1 if held else level
    return column, top(state.cells, column) if held else min(level, top(state.cells, column))


@compiled
def is_held(state: Record, marker: int) -> bool:
    return state.markers[marker, COLUMN] == HAND


@compiled
def column_of(state: Record, marker: int) -> int:
    """A held block hovers over the column that it came from."""
    return int(state.markers[UNDER_HAND if is_held(state, marker) else marker, COLUMN])


@compiled
def mark(state: Record, marker: int, column: int, level: int) -> bool:
    state.markers[marker, COLUMN], state.markers[marker, LEVEL] = column, level
    return True


@compiled
def mark_nth(state: Record, marker: int, colour: int, nth: int) -> bool:
    """Mark the nth block of a colour, counted column by column from the hand's."""
    return mark(state, marker, state.blocks[nth, colour, COLUMN], state.blocks[nth, colour, LEVEL])


@compiled
def _mark_free_table(state: Record, marker: int) -> bool:
    for column in range(1, state.slots + 1):
        if top(cells_of(state), column) == 0:
            return mark(state, marker, column, 0)
    return False


@compiled
def carry(state: Record, source: tuple[int, int], destination: tuple[int, int]) -> None:
    """Let the markers follow a cube from one cell to another."""
    for marker in range(state.marker_count):
        if state.markers[marker, COLUMN] == source[0] and state.markers[marker, LEVEL] == source[1]:
            mark(state, marker, destination[0], destination[1])


@compiled
def draw_markers(state: Record) -> None:
    """Place the markers as an episode starts."""
    mark(state, UNDER_HAND, state.slots // 2 + 1, 0)
    blocks = int(state.counts[ANY_BLOCK])
    for marker in (FOCUS, MARKER):
        if state.view_kind in (PROPOSITIONAL, SCENE):
            mark(state, marker, 1, 0)
        elif not (state.view_kind == TWO_MARKER and _mark_free_table(state, marker)):
            mark_nth(state, marker, ANY_BLOCK, randint(state.marker_rng, blocks))
    for name in range(state.marker_count - NAMED):  # an inside-out Fisher-Yates shuffle
        other = NAMED + randint(state.marker_rng, name + 1)
        mark(state, NAMED + name, state.markers[other, COLUMN], state.markers[other, LEVEL])
        mark_nth(state, other, ANY_BLOCK, name)
