"""The worlds as Gymnasium environments."""

import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from deixis_ros.errors import InputError
from deixis_ros.world import rendering
from deixis_ros.world.base import GOING_ON, INTERRUPTED, SOLVED, Outcome
from deixis_ros.world.gym.many import (
    Bound,
    FiniteWorlds,
    Many,
    Tables,
    reset_all,
    step_first,
)
from deixis_ros.world.maze import MAZE_SENSES, maze_world
from deixis_ros.world.senses import Senses, senses_for
from deixis_ros.world.state import UNLIMITED
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.tasks import load_task

Info = dict[str, Any]


class WorldEnv(gymnasium.Env):
    """Checks every call, since the worlds behind it trust theirs."""

    max_steps = UNLIMITED  # of an episode, beyond the world's own episode limits
    _act: Callable[[int], Outcome]

    def __init__(self, senses: Senses, render_mode: str | None) -> None:
        if render_mode not in (modes := [None, *self.metadata["render_modes"]]):
            raise InputError(f"unknown render_mode {render_mode!r}; allowed: {modes}")
        self.senses, self.render_mode = senses, render_mode
        self.observation_space = spaces.MultiDiscrete(senses.sizes)
        self.action_space = spaces.Discrete(len(senses.actions))
        self._action_count, self._steps_left = len(senses.actions), 0
        self._percept = np.zeros(len(senses.features), np.int64)  # users' sums would overflow int8

    def _begin(self, seed: int | None) -> None:
        """Start an episode, which `_act` then steps. Both fill `_percept`."""
        raise NotImplementedError

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        refuse_options(options)
        super().reset(seed=seed)
        self._steps_left = 0
        self._begin(seed)
        self._steps_left = self.max_steps
        return self._percept.copy(), {"arm_moved": False}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        try:
            index = operator.index(action)
        except TypeError:
            index = -1
        if not 0 <= index < self._action_count:
            raise InputError(f"action {action!r}; allowed: 0 to {self._action_count - 1}")
        steps_left, self._steps_left = self._steps_left - 1, 0  # stays so if `_act` is broken off
        if steps_left < 0:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset() first")
        reward, ending, arm_moved = self._act(index)
        info = {"arm_moved": arm_moved}
        if ending == GOING_ON:
            self._steps_left = steps_left
            return self._percept.copy(), reward, False, steps_left == 0, info
        if ending == INTERRUPTED:
            info["interrupted"] = True
        return self._percept.copy(), reward, ending == SOLVED, ending != SOLVED, info


def any_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(UNLIMITED))


def refuse_options(options: Info | None) -> None:
    if options:
        raise InputError(f"reset takes no options, but was given {', '.join(map(str, options))}")


class CompiledEnv(WorldEnv):
    """One of `worlds`, which a vector environment has many of."""

    metadata = {"render_modes": ["rgb_array", "ansi"], "render_fps": 4}  # noqa: RUF012
    _many: Any = None

    def worlds(self, seeds: list[int]) -> Many:
        raise NotImplementedError

    def sketch(self, many: Any, n: int) -> rendering.Sketch:
        raise NotImplementedError

    def _begin(self, seed: int | None) -> None:
        if seed is not None or self._many is None:
            self._many = self.worlds([any_seed(self.np_random) if seed is None else seed])
            self._act = Bound.to(step_first, (self._many, self._percept), like=(0,))
            self._reset = Bound.to(reset_all, (self._many,), like=())
        self._reset()
        self._percept[:] = self._many.percepts[0]

    def render(self) -> Any:
        return self.show(self._many, 0)

    def show(self, many: Many | None, n: int) -> np.ndarray | str | None:
        """One of many worlds, in this environment's render mode."""
        if self.render_mode is None:
            return None
        if many is None:
            raise gymnasium.error.ResetNeeded("there is nothing to render; call reset() first")
        draw = rendering.as_text if self.render_mode == "ansi" else rendering.as_picture
        return draw(self.sketch(many, n), f"Sees: {self.senses.describe(many.percepts[n])}")


class BlocksEnv(CompiledEnv):
    """`reset(seed=n)` samples the starts that `deixis train --seed n` does."""

    def __init__(
        self,
        task: str | Path = "lift-green",
        view: str = "focused",
        actions: str = "original",
        render_mode: str | None = None,
    ) -> None:
        self.task = load_task(task)
        super().__init__(senses_for(self.task, view, actions), render_mode)

    def worlds(self, seeds: list[int]) -> Tables:
        return Tables.of([symbolic_world(self.task, self.senses, seed) for seed in seeds])

    def sketch(self, many: Tables, n: int) -> rendering.Sketch:
        return rendering.sketch_table(many.states[n], self.task.palette)


class MazeEnv(CompiledEnv):
    """Finney et al.'s maze, in which two cells that need different moves look alike."""

    max_steps = 200

    def __init__(self, render_mode: str | None = None) -> None:
        self._maze = maze_world()
        super().__init__(MAZE_SENSES, render_mode)

    def worlds(self, seeds: list[int]) -> FiniteWorlds:
        return FiniteWorlds.of([self._maze] * len(seeds))

    def sketch(self, many: FiniteWorlds, n: int) -> rendering.Sketch:
        return rendering.sketch_maze(many.states[n, 0])
