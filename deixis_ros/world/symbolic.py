"""The blocks world without an arm: millions of steps a second."""

from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import Record, compiled_method
from deixis_ros.world.base import Outcome
from deixis_ros.world.cells import to_cells
from deixis_ros.world.rules import begin_episode, column_to_move_at, take_step
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import Senses, senses_for
from deixis_ros.world.start_sampling import sample_start
from deixis_ros.world.state import KEPT, EpisodeLimits, colours_of, limits_for, new_state, scene_of
from deixis_ros.world.task import Task


class SymbolicWorld(NamedTuple):
    """A `World`. Compiled code checks no bounds, so an action must be one of the senses'."""

    state: Record
    goal: np.ndarray
    percept: np.ndarray

    @compiled_method
    def reset(self) -> None:
        if self.state.start_kind != KEPT:
            sample_start(self.state, self.goal)
        begin_episode(self.state, self.percept)

    @compiled_method
    def step(self, action: int) -> Outcome:
        column = column_to_move_at(self.state, action)
        return take_step(self.state, self.goal, action, column, self.percept)

    @property
    def scene(self) -> Scene:
        return scene_of(self.state)

    def cells(self, scene: Scene) -> np.ndarray:
        """A scene on this world's table and in its colour codes, as `goal` takes it."""
        return to_cells(scene, self.state.height, colours_of(self.state))


def symbolic_world(
    task: Task, senses: Senses, seed: int, limits: EpisodeLimits | None = None
) -> SymbolicWorld:
    """Without `limits`, episodes are cut short as they are while learning."""
    state = new_state(task, senses, seed, limits or limits_for(task, frozen=False))
    goal = task.goal.compiled(colours_of(state))
    return SymbolicWorld(state, goal, np.zeros(len(senses.features), np.int8))


def without_resets(world: SymbolicWorld) -> SymbolicWorld:
    """After its first start, each episode goes on from the scene on which the last one ended."""
    sample_start(world.state, world.goal)
    world.state.start_kind = KEPT
    return world


def first_start(task: Task, seed: int) -> Scene:
    """The scene that a run with this seed starts from."""
    world = symbolic_world(task, senses_for(task), seed)
    sample_start(world.state, world.goal)
    return world.scene
