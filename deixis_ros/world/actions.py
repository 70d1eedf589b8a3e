"""The action sets. Every action is a verb, the marker that it works on and an argument."""

from typing import NamedTuple

from deixis_ros.world.cells import BLOCK_NAMES, BLUE, GREEN, RED, TABLE, YELLOW

# Markers. The hand's marker stays on the table, under the hand. From NAMED on, one marker sticks
# to each block: these are the propositional view's names.
FOCUS, MARKER, UNDER_HAND, NAMED = range(4)

# Verbs. Those from PICK on ask for the arm.
(
    UP,
    DOWN,
    SIDEWAYS,  # argument: -1 or 1
    SIDEWAYS_LEVEL,  # the same, but only to a block at the same height
    FIND,  # argument: a colour
    FIND_FREE_TABLE,
    TO_TOP,
    TO_BOTTOM,
    JOIN,  # argument: the marker to jump to
    HOVER_OVER,  # argument: the marker whose column to go to
    PICK,
    PICK_TOP,
    PUT,
) = range(13)

LEFT, RIGHT = -1, 1


class ActionSpec(NamedTuple):
    name: str
    verb: int
    marker: int = FOCUS
    argument: int = 0

    @property
    def uses_arm(self) -> bool:
        return self.verb >= PICK


def deictic_actions(action_set: str, yellow: bool) -> list[ActionSpec]:
    """Finney et al.'s sets. Yellow comes last, so the others keep their numbers without it."""
    modified = action_set == "modified"
    sideways = SIDEWAYS_LEVEL if modified else SIDEWAYS
    actions = [
        ActionSpec("move-focus-up", UP),
        ActionSpec("move-focus-down", DOWN),
        ActionSpec("move-focus-left", sideways, FOCUS, LEFT),
        ActionSpec("move-focus-right", sideways, FOCUS, RIGHT),
        *(_find("focus-on", FOCUS, colour) for colour in (RED, GREEN, BLUE, TABLE)),
        ActionSpec("pick-up-top", PICK_TOP) if modified else ActionSpec("pick-up", PICK),
        ActionSpec("put-down", PUT),
    ]
    if action_set == "original":
        actions.append(ActionSpec("marker-to-focus", JOIN, MARKER, FOCUS))
        actions.append(ActionSpec("focus-to-marker", JOIN, FOCUS, MARKER))
    return [*actions, _find("focus-on", FOCUS, YELLOW)] if yellow else actions


def propositional_actions(action_set: str, blocks: int) -> list[ActionSpec]:
    common = [
        ActionSpec("move-hand-left", SIDEWAYS, UNDER_HAND, LEFT),
        ActionSpec("move-hand-right", SIDEWAYS, UNDER_HAND, RIGHT),
        ActionSpec("put-down", PUT, UNDER_HAND),
    ]
    if action_set == "original":
        return [*(ActionSpec(f"pick-up-{n}", PICK, NAMED + n) for n in range(blocks)), *common]
    hovers = [
        ActionSpec(f"move-hand-{n}", HOVER_OVER, UNDER_HAND, NAMED + n) for n in range(blocks)
    ]
    return [*hovers, *common, ActionSpec("pick-up-top", PICK_TOP, UNDER_HAND)]


def two_marker_actions(yellow: bool) -> list[ActionSpec]:
    """Whitehead's set. His action marker is our focus, and his attention marker the other one."""
    markers = {"action-to": FOCUS, "attention-to": MARKER}
    actions = [ActionSpec("pick-up", PICK), ActionSpec("drop", PUT)]
    for prefix, marker in markers.items():
        actions += [_find(prefix, marker, colour) for colour in (RED, GREEN, BLUE)]
        actions.append(ActionSpec(f"{prefix}-table", FIND_FREE_TABLE, marker))
        actions.append(ActionSpec(f"{prefix}-top", TO_TOP, marker))
        actions.append(ActionSpec(f"{prefix}-bottom", TO_BOTTOM, marker))
    if yellow:
        actions += [_find(prefix, marker, YELLOW) for prefix, marker in markers.items()]
    return actions


def _find(prefix: str, marker: int, colour: int) -> ActionSpec:
    return ActionSpec(f"{prefix}-{BLOCK_NAMES[colour]}", FIND, marker, colour)
