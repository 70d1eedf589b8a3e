"""A scene as an array, the form that compiled code works on.

`cells[column, level]` is AIR or a colour's code: 1 for the first of the `colours` in use.
Column 0 is the hand and column s + 1 is slot s. Every column stands on a TABLE block at level 0
and ends in a cell that is always AIR.
"""

from collections.abc import Sequence

import numpy as np

from deixis_ros.compiled import compiled
from deixis_ros.errors import InputError
from deixis_ros.world.palette import MAX_COLOURS
from deixis_ros.world.scene import Move, Scene

TABLE, AIR = 0, MAX_COLOURS + 1
HAND = 0

MAX_SLOTS = 12
MAX_HEIGHT = 12
MAX_CUBES = 64


def to_cells(scene: Scene, height: int, colours: Sequence[str]) -> np.ndarray:
    """`height` is how many cubes a slot has room for."""
    if strangers := set(scene.cubes).difference(colours):
        raise InputError(
            f"the scene {scene} has {', '.join(sorted(strangers))}; "
            f"the colours in use are {', '.join(colours)}"
        )
    cells = np.full((len(scene.stacks) + 1, height + 2), AIR, np.int8)
    for column, stack in enumerate([(scene.held,) if scene.held else (), *scene.stacks]):
        cells[column, : len(stack) + 1] = [TABLE, *(1 + colours.index(cube) for cube in stack)]
    return cells


def to_scene(cells: np.ndarray, colours: Sequence[str]) -> Scene:
    hand, *stacks = (
        tuple(colours[cell - 1] for cell in column[1:] if cell != AIR) for column in cells.tolist()
    )
    return Scene(tuple(stacks), hand[0] if hand else None)


def pack_scenes(scenes: Sequence[Scene], colours: Sequence[str]) -> np.ndarray:
    """Scenes of any sizes as one array of cells. A slot that a scene lacks has no TABLE."""
    packed = np.full((len(scenes), MAX_SLOTS + 1, MAX_HEIGHT + 2), AIR, np.int8)
    for cells, scene in zip(packed, scenes, strict=True):
        cells[: len(scene.stacks) + 1] = to_cells(scene, MAX_HEIGHT, colours)
    return packed


def unpack_scenes(packed: np.ndarray, colours: Sequence[str]) -> list[Scene]:
    """Raises ValueError or IndexError for an array that `pack_scenes` cannot have made."""
    packed = np.where(packed == packed[:, :1, -1:], AIR, packed)  # format 1 had another code for it
    scenes = [to_scene(cells[cells[:, 0] == TABLE], colours) for cells in packed]
    is_whole = np.array_equal(pack_scenes(scenes, colours), packed)
    if not (is_whole and all(each.stacks for each in scenes)):
        raise ValueError("the scenes are damaged")
    return scenes


def move_at(scene: Scene, slot: int) -> Move:
    """The one move that there is at a slot: a full hand puts, an empty hand picks."""
    return Move("put" if scene.held else "pick", slot)


def after(scene: Scene, move: Move) -> Scene:
    """The scene that a legal move leaves."""
    stacks, stack = list(scene.stacks), scene.stacks[move.slot]
    stacks[move.slot] = (*stack, scene.held) if scene.held else stack[:-1]
    return Scene(tuple(stacks), None if scene.held else stack[-1])


@compiled
def top(cells: np.ndarray, column: int) -> int:
    """The level of the top block, which is also the number of cubes in the column."""
    level = 0
    while cells[column, level + 1] != AIR:
        level += 1
    return level


@compiled
def hand_is_full(cells: np.ndarray) -> bool:
    return cells[HAND, 1] != AIR


@compiled
def can_exchange(cells: np.ndarray, column: int) -> bool:
    """A put needs room on the stack, and a pick needs a cube."""
    return cells[column, -2] == AIR if hand_is_full(cells) else cells[column, 1] != AIR


@compiled
def exchange(cells: np.ndarray, column: int) -> int:
    """Put the held cube on a column, or else pick its top cube. Returns the level of that cell."""
    level = top(cells, column) + int(hand_is_full(cells))
    cells[column, level], cells[HAND, 1] = cells[HAND, 1], cells[column, level]
    return level
