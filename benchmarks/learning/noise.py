"""The symbolic world with a real table's mishaps: moves that fail and scenes that are misread."""

import numpy as np

from deixis_ros.world.base import Outcome
from deixis_ros.world.percepts import perceive
from deixis_ros.world.rules import NO_MOVE, column_to_move_at, take_step
from deixis_ros.world.scene import COLOURS, Scene
from deixis_ros.world.state import place
from deixis_ros.world.symbolic import SymbolicWorld


class NoisyWorld:
    """A `World` that shows a wrong colour until the next move, and rewards the true scene.

    That is harsher than the rig, whose rewards agree with the scene that it shows.
    """

    def __init__(self, world: SymbolicWorld, failing: float, misreading: float, seed: int) -> None:
        self._world, self._rng = world, np.random.default_rng(seed)
        self._failing, self._misreading = failing, misreading
        self._truth = world.scene

    @property
    def percept(self) -> np.ndarray:
        return self._world.percept

    def reset(self) -> None:
        place(self._world.state, self._truth)
        self._world.reset()
        self._truth = self._world.scene
        self._show()

    def step(self, action: int) -> Outcome:
        state, goal, percept = self._world
        column = column_to_move_at(state, action)
        if column == NO_MOVE:
            return take_step(state, goal, action, NO_MOVE, percept)
        place(state, self._truth)
        failed = self._rng.random() < self._failing
        reward, ending, _ = take_step(state, goal, action, NO_MOVE if failed else column, percept)
        self._truth = self._world.scene
        self._show()
        return reward, ending, True

    def _show(self) -> None:
        if self._rng.random() < self._misreading:
            place(self._world.state, _with_a_wrong_colour(self._truth, self._rng))
            perceive(self._world.state, self.percept)


def _with_a_wrong_colour(scene: Scene, rng: np.random.Generator) -> Scene:
    columns = [list(stack) for stack in (*scene.stacks, [scene.held] if scene.held else [])]
    cubes = [(column, level) for column in columns for level in range(len(column))]
    column, level = cubes[rng.integers(len(cubes))]
    column[level] = str(rng.choice([colour for colour in COLOURS[:3] if colour != column[level]]))
    *stacks, hand = columns
    return Scene(tuple(map(tuple, stacks)), hand[0] if hand else None)
