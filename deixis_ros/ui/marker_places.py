"""Where a world's markers are on the mat, for drawing them onto a picture."""

from deixis_ros.compiled import Record
from deixis_ros.world.actions import FOCUS, MARKER
from deixis_ros.world.cells import HAND
from deixis_ros.world.senses import PROPOSITIONAL, SCENE

Places = dict[str, tuple[int | None, int]]  # as `vision.drawing.annotate` takes them


def marker_places(state: Record, slots: range) -> Places:
    """`slots` are those of the mat on which the task is played."""
    if state.view_kind in (PROPOSITIONAL, SCENE):  # these views use neither marker
        return {}
    cells = {"focus": state.markers[FOCUS].tolist(), "marker": state.markers[MARKER].tolist()}
    return {
        name: (None if column == HAND else slots[column - 1], level - 1)
        for name, (column, level) in cells.items()
    }
