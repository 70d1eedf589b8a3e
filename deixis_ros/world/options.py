"""Options: picks and puts that first look for their stack, wherever the focus is.

Finney et al. (2002) propose such temporally extended actions and try none. Each stands for a run of
glances and one arm move. Like their `pick-up-top`, it counts as one step.
"""

from deixis_ros.compiled import Record, compiled
from deixis_ros.world.actions import AWAY_FROM, ONTO, OVER
from deixis_ros.world.cells import HAND, MAX_HEIGHT, top

UNFIT = MAX_HEIGHT + 1


@compiled
def column_for_option(state: Record, aim: int, colour: int) -> int:
    """The leftmost of the stacks that fit best, or HAND if none fits."""
    best, least = HAND, UNFIT
    for column in range(1, state.slots + 1):
        height = depth = top(state.cells, column)
        for level in range(1, height + 1):
            depth = height - level if state.cells[column, level] == colour else depth
        has_colour, has_room = depth < height, height < state.height
        if aim == OVER and has_colour:
            cost = depth
        elif has_room and (
            (aim == ONTO and has_colour and depth == 0) or (aim == AWAY_FROM and not has_colour)
        ):
            cost = height
        else:
            cost = UNFIT
        if cost < least:
            best, least = column, cost
    return best
