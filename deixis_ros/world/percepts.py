"""The views: what the markers let an agent see. `senses.py` names the features."""

import numpy as np

from deixis_ros.compiled import Record, compiled
from deixis_ros.world.actions import FOCUS, MARKER, NAMED
from deixis_ros.world.cells import AIR, HAND, MAX_HEIGHT, hand_is_full, top
from deixis_ros.world.markers import column_of, is_held
from deixis_ros.world.senses import FOCUSED, SCENE, TWO_MARKER, WIDE
from deixis_ros.world.state import COLUMN, LEVEL

ABOVE, RIGHT = 1, 32  # no sum of steps up or down amounts to a step sideways
BELOW, LEFT = -ABOVE, -RIGHT
MARKER_FEATURES = 13  # of the two-marker view, after those that say which colours are there


@compiled
def perceive(state: Record, percept: np.ndarray) -> None:
    """Fill `percept` with what the state's view shows."""
    if state.view_kind == TWO_MARKER:
        _two_marker(state, percept)
        return
    percept[0] = True  # awake: only the padding of a history is not
    percept[1] = hand_is_full(state.cells)
    if state.view_kind == FOCUSED:
        _focused(state, percept)
    elif state.view_kind == WIDE:
        _wide(state, FOCUS, MARKER, percept[2:])
        _wide(state, MARKER, FOCUS, percept[6:])
    elif state.view_kind == SCENE:
        _scene(state, percept[2:])
    else:
        for name in range(state.marker_count - NAMED):
            _named_block(state, NAMED + name, percept[2 + 3 * name :])


@compiled
def _focused(state: Record, percept: np.ndarray) -> None:
    offset = _offset(state, MARKER, FOCUS)
    percept[2] = _colour(state, FOCUS)
    percept[3] = is_held(state, FOCUS)
    percept[4] = offset == ABOVE
    percept[5] = offset == BELOW
    percept[6] = offset == LEFT
    percept[7] = offset == RIGHT


@compiled
def _wide(state: Record, marker: int, other: int, features: np.ndarray) -> None:
    offset = _offset(state, other, marker)
    features[0] = _colour(state, marker)
    features[1] = is_held(state, marker)
    features[2] = offset == BELOW
    features[3] = offset == RIGHT


@compiled
def _named_block(state: Record, marker: int, features: np.ndarray) -> None:
    features[0] = _colour(state, marker)
    features[1] = 0
    for other in range(NAMED, state.marker_count):
        if _offset(state, other, marker) == BELOW:
            features[1] = 1 + other - NAMED
    features[2] = column_of(state, marker) - 1


@compiled
def _scene(state: Record, features: np.ndarray) -> None:
    """What a scan of every stack would find. Nothing is 0."""
    features[0] = state.cells[HAND, 1] % AIR
    levels = min((len(features) - 1) // state.slots, MAX_HEIGHT)
    for slot in range(state.slots):
        for level in range(levels):
            features[1 + slot * levels + level] = state.cells[slot + 1, level + 1] % AIR


@compiled
def _two_marker(state: Record, percept: np.ndarray) -> None:
    colours = len(percept) - MARKER_FEATURES
    for feature in range(colours):
        percept[feature] = state.counts[feature + 1] > 0
    percept = percept[colours:]
    percept[0] = hand_is_full(state.cells)
    for marker in (FOCUS, MARKER):
        features = percept[1 + 5 * marker :]
        column, level = state.markers[marker, COLUMN], state.markers[marker, LEVEL]
        features[0] = _colour(state, marker)
        features[1] = level > 0
        features[2] = min(top(state.cells, column) - level, 3)
        features[3] = level == 1 and not is_held(state, marker)
        features[4] = is_held(state, marker)
    same_level = state.markers[FOCUS, LEVEL] == state.markers[MARKER, LEVEL]
    percept[11] = same_level and is_held(state, FOCUS) == is_held(state, MARKER)
    percept[12] = state.markers[FOCUS, COLUMN] == state.markers[MARKER, COLUMN]


@compiled
def _colour(state: Record, marker: int) -> int:
    return state.cells[state.markers[marker, COLUMN], state.markers[marker, LEVEL]]


@compiled
def _offset(state: Record, marker: int, origin: int) -> int:
    """The way to a marker from another, as a sum of steps. A held block is next to nothing."""
    columns = int(state.markers[marker, COLUMN]) - int(state.markers[origin, COLUMN])
    levels = int(state.markers[marker, LEVEL]) - int(state.markers[origin, LEVEL])
    either_held = is_held(state, marker) | is_held(state, origin)
    return 0 if either_held else columns * RIGHT + levels * ABOVE
