"""MaskablePPO on the scanned scene: one input a cell and colour, and one action a slot."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO

from benchmarks.learning.trials import Examination
from deixis_ros.world.cells import after, move_at
from deixis_ros.world.patterns import holds
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import senses_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task

EPISODE_MOVES = 50


class PpoSettings(NamedTuple):
    learning_rate: float = 0.003
    gamma: float = 0.8
    ent_coef: float = 0.01
    n_steps: int = 128
    n_epochs: int = 10


class SlotMoves(gymnasium.Env):
    """Its random starts cost no moves, which favours it."""

    def __init__(self, task: Task, seed: int) -> None:
        senses = senses_for(task)
        self._world, self._task = symbolic_world(task, senses, seed), task
        self._codes = np.arange(len(senses.colours)) + 1
        self._scene, self._moves = task.first_scene, 0
        self.action_space = gymnasium.spaces.Discrete(task.slots)
        self.observation_space = gymnasium.spaces.Box(0, 1, self.observe(self._scene).shape)

    def observe(self, scene: Scene) -> np.ndarray:
        cells = self._world.cells(scene)[:, 1:-1]
        return (cells[..., np.newaxis] == self._codes).ravel().astype(np.float32)

    def legal(self, scene: Scene) -> np.ndarray:
        heights = np.array(scene.heights)
        return heights < self._task.height if scene.held else heights > 0

    def action_masks(self) -> np.ndarray:
        return self.legal(self._scene)

    def reset(self, **options: Any) -> Any:
        self._world.reset()
        self._scene, self._moves = self._world.scene, 0
        return self.observe(self._scene), {}

    def step(self, action: Any) -> Any:
        self._scene = after(self._scene, move_at(self._scene, int(action)))
        self._moves += 1
        solved = bool(holds(self._world.goal, self._world.cells(self._scene)))
        return self.observe(self._scene), float(solved), solved, self._moves >= EPISODE_MOVES, {}


def moves_to_learn(
    task: Task, seed: int, checkpoints: Iterable[int], settings: PpoSettings | None = None
) -> float:
    """It is tested after the last update within each checkpoint."""
    torch.set_num_threads(1)
    settings = settings or PpoSettings()
    world, examination = SlotMoves(task, seed), Examination(task, seed)
    model = MaskablePPO("MlpPolicy", world, seed=seed, device="cpu", **settings._asdict())

    def greedy(scene: Scene) -> list[int]:
        seen, legal = world.observe(scene), world.legal(scene)
        return [int(model.predict(seen, action_masks=legal, deterministic=True)[0])]

    for moves in checkpoints:
        if more := moves - moves % settings.n_steps - model.num_timesteps:
            model.learn(more, reset_num_timesteps=False)
            if examination.is_passed_by(greedy):
                return model.num_timesteps
    return np.inf
