"""The action sets. Every action is a verb, the marker that it works on and an argument."""

from typing import NamedTuple

from deixis_ros.world.cells import TABLE

# Markers. The hand's marker stays on the table, under the hand. From NAMED on, one marker sticks
# to each block: these are the propositional view's names.
FOCUS, MARKER, UNDER_HAND, NAMED = range(4)

# In place of a marker: how a pick or a put finds its own stack.
AT_SLOT = -1  # argument: the slot
OVER = -2  # argument: a colour. The stack in which it is nearest to the top
ONTO = -3  # the lowest stack that has the colour on top
AWAY_FROM = -4  # the lowest stack without the colour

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
PUBLISHED_COLOURS = 3  # jumps to further colours come last, so the other actions keep their numbers


class ActionSpec(NamedTuple):
    name: str
    verb: int
    marker: int = FOCUS
    argument: int = 0

    @property
    def uses_arm(self) -> bool:
        return self.verb >= PICK

    @property
    def moves_at_marker(self) -> bool:
        """True for a pick or put that does not find its own stack."""
        return self.uses_arm and self.marker >= 0


def deictic_actions(action_set: str, colours: tuple[str, ...]) -> list[ActionSpec]:
    """Finney et al.'s sets, and the original one with options."""
    modified = action_set == "modified"
    sideways = SIDEWAYS_LEVEL if modified else SIDEWAYS
    jumps = _jumps("focus-on", FOCUS, colours)
    actions = [
        ActionSpec("move-focus-up", UP),
        ActionSpec("move-focus-down", DOWN),
        ActionSpec("move-focus-left", sideways, FOCUS, LEFT),
        ActionSpec("move-focus-right", sideways, FOCUS, RIGHT),
        *jumps[:PUBLISHED_COLOURS],
        ActionSpec("focus-on-table", FIND, FOCUS, TABLE),
        ActionSpec("pick-up-top", PICK_TOP) if modified else ActionSpec("pick-up", PICK),
        ActionSpec("put-down", PUT),
    ]
    if action_set in ("original", "options"):
        actions.append(ActionSpec("marker-to-focus", JOIN, MARKER, FOCUS))
        actions.append(ActionSpec("focus-to-marker", JOIN, FOCUS, MARKER))
    actions += jumps[PUBLISHED_COLOURS:]
    return actions + _options(colours) if action_set == "options" else actions


def _options(colours: tuple[str, ...]) -> list[ActionSpec]:
    kinds = [
        ("pick-up-over", PICK_TOP, OVER),
        ("put-down-on", PUT, ONTO),
        ("put-down-away-from", PUT, AWAY_FROM),
    ]
    return [
        ActionSpec(f"{prefix}-{name}", verb, aim, code)
        for prefix, verb, aim in kinds
        for code, name in enumerate(colours, start=1)
    ]


def scene_actions(slots: int) -> list[ActionSpec]:
    return [
        ActionSpec(f"{prefix}-at-{slot}", verb, AT_SLOT, slot)
        for prefix, verb in (("pick-up", PICK_TOP), ("put-down", PUT))
        for slot in range(slots)
    ]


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


def two_marker_actions(colours: tuple[str, ...]) -> list[ActionSpec]:
    """Whitehead's set. His action marker is our focus, and his attention marker the other one."""
    markers = {"action-to": FOCUS, "attention-to": MARKER}
    actions = [ActionSpec("pick-up", PICK), ActionSpec("drop", PUT)]
    further = []
    for prefix, marker in markers.items():
        jumps = _jumps(prefix, marker, colours)
        actions += jumps[:PUBLISHED_COLOURS]
        further += jumps[PUBLISHED_COLOURS:]
        actions.append(ActionSpec(f"{prefix}-table", FIND_FREE_TABLE, marker))
        actions.append(ActionSpec(f"{prefix}-top", TO_TOP, marker))
        actions.append(ActionSpec(f"{prefix}-bottom", TO_BOTTOM, marker))
    return actions + further


def _jumps(prefix: str, marker: int, colours: tuple[str, ...]) -> list[ActionSpec]:
    codes = enumerate(colours, start=1)
    return [ActionSpec(f"{prefix}-{name}", FIND, marker, code) for code, name in codes]
