"""Everything that changes in a blocks world, and the settings it changes by, as one record."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import Record, compiled, compiled_in_place, new_record
from deixis_ros.world.actions import NAMED
from deixis_ros.world.cells import AIR, HAND, MAX_CUBES, MAX_HEIGHT, MAX_SLOTS, to_cells, to_scene
from deixis_ros.world.palette import MAX_COLOURS, MAX_NAME_BYTES
from deixis_ros.world.rng import new_rng
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import PROPOSITIONAL, TWO_MARKER, VIEWS, Senses, colours_in_play
from deixis_ros.world.task import Setup

MAX_BLOCKS = MAX_SLOTS + MAX_CUBES
MAX_MARKERS = NAMED + MAX_BLOCKS
ANY_BLOCK = AIR  # in the place of a colour
COLUMN, LEVEL = range(2)
FIXED, SHUFFLED, PILED, KEPT = range(4)

# What every step needs comes first and close together, so that many worlds fit a processor's cache.
STATE = np.dtype(
    [
        ("arm_moves", np.int64),  # these three count within an episode
        ("overt_steps", np.int64),
        ("idle_steps", np.int64),
        ("max_arm_moves", np.int64),
        ("max_overt_steps", np.int64),
        ("max_idle_steps", np.int64),
        ("step_reward", np.float64),
        ("failure_reward", np.float64),
        ("slots", np.int64),
        ("view_kind", np.int64),
        ("marker_rng", np.int64, (4,)),
        ("counts", np.int8, (ANY_BLOCK + 1,)),  # of each colour's `blocks`
        ("markers", np.int8, (MAX_MARKERS, 2)),  # the COLUMN and LEVEL of each
        ("cells", np.int8, (MAX_SLOTS + 1, MAX_HEIGHT + 2)),
        ("blocks", np.int8, (MAX_BLOCKS, ANY_BLOCK + 1, 2)),  # [nth, colour, COLUMN or LEVEL]
        ("actions", np.int8, (MAX_MARKERS + 1, 3)),  # the verb, marker and argument of each
        ("height", np.int64),
        ("marker_count", np.int64),
        ("goal_reward", np.float64),
        ("start", np.int8, (MAX_SLOTS + 1, MAX_HEIGHT + 2)),
        ("start_kind", np.int64),
        ("start_rng", np.int64, (4,)),  # apart, so that every learner gets the same starts
        ("colours", f"S{MAX_COLOURS * (MAX_NAME_BYTES + 1)}"),  # their names, with spaces between
    ],
    align=True,
)

UNLIMITED = 2**62


class EpisodeLimits(NamedTuple):
    """When an episode is cut short."""

    arm_moves: int = UNLIMITED
    idle_steps: int = UNLIMITED  # steps in a row that do not move the arm
    overt_steps: int = UNLIMITED  # steps that do more than move the second marker


def limits_for(task: Setup, frozen: bool) -> EpisodeLimits:
    """Learning gets long episodes. A frozen policy gets too few moves to succeed by wandering."""
    if task.pile:
        return EpisodeLimits(arm_moves=30 if frozen else 1000, idle_steps=500, overt_steps=30)
    if frozen:
        return EpisodeLimits(arm_moves=10 + 4 * len(task.first_scene.cubes), idle_steps=500)
    return EpisodeLimits(arm_moves=1000, idle_steps=5000)


def new_state(task: Setup, senses: Senses, seed: int, limits: EpisodeLimits) -> Record:
    state = new_record(STATE)
    state.slots, state.height = task.slots, task.height
    set_colours(state, colours_in_play(senses, task))
    place(state, task.first_scene)
    state.start = state.cells
    state.start_kind = PILED if task.pile else SHUFFLED if task.cubes else FIXED
    state.marker_rng, state.start_rng = (
        new_rng(seed, "markers"),
        new_rng(seed, "deals"),
    )  # the names seed them
    state.view_kind = VIEWS.index(senses.view)
    names = task.slots + len(task.first_scene.cubes) if state.view_kind == PROPOSITIONAL else 0
    state.marker_count = NAMED + names
    state.actions[: len(senses.actions)] = [action[1:] for action in senses.actions]
    state.goal_reward = task.rewards.goal
    state.step_reward, state.failure_reward = task.rewards.step, task.rewards.failure
    set_limits(state, limits)
    return state


def set_limits(state: Record, limits: EpisodeLimits) -> None:
    state.max_arm_moves, state.max_idle_steps, state.max_overt_steps = limits
    if state.view_kind != TWO_MARKER:  # Whitehead's limit; other views need many more glances
        state.max_overt_steps = UNLIMITED


def set_colours(state: Record, colours: Sequence[str]) -> None:
    """Name the colour codes 1, 2, ... of the record's cells."""
    state.colours = " ".join(colours).encode()


def colours_of(state: Record) -> tuple[str, ...]:
    return tuple(state.colours.decode().split())


def place(state: Record, scene: Scene) -> None:
    """Replace the scene. The markers stay in their cells."""
    cells = to_cells(scene, state.height, colours_of(state))
    state.cells = AIR
    state.cells[: state.slots + 1, : state.height + 2] = cells
    list_blocks(state)


@compiled
def list_blocks(state: Record) -> None:
    """Call it when the cells have changed. A jump to a colour then needs no search."""
    for colour in range(ANY_BLOCK + 1):
        state.counts[colour] = 0
    for column in range(state.slots + 1):
        level = int(column == HAND)
        while state.cells[column, level] != AIR:
            _add_to_list(state, state.cells[column, level], column, level)
            _add_to_list(state, ANY_BLOCK, column, level)
            level += 1


@compiled
def _add_to_list(state: Record, colour: int, column: int, level: int) -> None:
    nth = min(state.counts[colour], MAX_BLOCKS - 1)  # a misread scene may hold any number
    state.blocks[nth, colour, COLUMN], state.blocks[nth, colour, LEVEL] = column, level
    state.counts[colour] = nth + 1


def scene_of(state: Record) -> Scene:
    return to_scene(state.cells[: state.slots + 1], colours_of(state))


@compiled_in_place
def cells_of(state: Record) -> np.ndarray:
    """The part of the record's cells that this table uses."""
    return state.cells[: state.slots + 1, : state.height + 2]
