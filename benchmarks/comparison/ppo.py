"""MaskablePPO on dyna-rules' scanned scene: one input a cell and colour, and one action a slot."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import sb3_contrib
import torch
from stable_baselines3.common.logger import Logger

from benchmarks.comparison.baselines import legal_slots
from deixis_ros.learners.base import Knowledge
from deixis_ros.learners.dyna_rules import DynaRules
from deixis_ros.learners.relational.effects import Effects
from deixis_ros.learners.relational.hypotheses import MOVED, Example
from deixis_ros.learners.relational.planner import FrozenPlanner
from deixis_ros.world.cells import to_cells
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import Senses


class MaskablePPO(DynaRules):
    """sb3-contrib's policy, buffer and update, fed by our loop in place of its own."""

    def __init__(
        self,
        senses: Senses,
        seed: int,
        learning_rate: float = 0.003,
        gamma: float = 0.5,
        ent_coef: float = 0.01,
        n_steps: int = 128,
        n_epochs: int = 10,
    ) -> None:
        super().__init__(senses, seed)
        torch.set_num_threads(1)
        self._settings: dict[str, Any] = {
            "learning_rate": learning_rate,
            "gamma": gamma,
            "ent_coef": ent_coef,
            "n_steps": n_steps,
            "batch_size": min(64, n_steps),
            "n_epochs": n_epochs,
            "seed": seed,
        }
        self._model: Any = None  # built at the first scene, whose size it needs
        self._was_rewarded = True

    def make_plan(self, scene: Scene) -> list[int]:
        seen, legal = self._observation(scene), legal_slots(scene, self.effects)
        self._model = self._model or self._new_model(seen.shape[1], len(legal))
        with torch.no_grad():
            slot, value, log_prob = self._model.policy(torch.as_tensor(seen), action_masks=legal)
        if (buffer := self._model.rollout_buffer).full:
            buffer.compute_returns_and_advantage(value, np.array([self._was_rewarded]))
            self._model.train()
            buffer.reset()
            return self.make_plan(scene)
        self._chosen = seen, slot.numpy(), value, log_prob, legal
        return [int(slot)]

    def _remember(self, example: Example) -> None:
        self.effects.see(example.scene)
        if example.source == MOVED:
            seen, slot, value, log_prob, legal = self._chosen
            step = seen, slot, float(example.rewarded), self._was_rewarded, value, log_prob
            self._model.rollout_buffer.add(*step, action_masks=legal)
            self._was_rewarded = example.rewarded

    def frozen(self, seed: int) -> FrozenPlanner:
        @functools.cache
        def greedy(scene: Scene) -> int:
            seen, legal = self._observation(scene)[0], legal_slots(scene, self.effects)
            return int(self._model.predict(seen, action_masks=legal, deterministic=True)[0])

        return _Reactive(self.senses, greedy, copy.deepcopy(self.effects))

    def recall(self, knowledge: Knowledge) -> None:
        raise ValueError("this baseline's network is not saved")

    def explain(self, senses: Senses) -> str:
        return "A neural network from scenes to slots."

    def _observation(self, scene: Scene) -> np.ndarray:
        cells = to_cells(scene, len(scene.cubes), self.senses.colours)[:, 1:-1, np.newaxis]
        return np.float32(cells == np.arange(len(self.senses.colours)) + 1).reshape(1, -1)

    def _new_model(self, inputs: int, slots: int) -> Any:
        spaces: Any = gymnasium.Env()  # it is never stepped
        spaces.observation_space = gymnasium.spaces.Box(0, 1, (inputs,))
        spaces.action_space = gymnasium.spaces.Discrete(slots)
        model = sb3_contrib.MaskablePPO("MlpPolicy", spaces, device="cpu", **self._settings)
        model.set_logger(Logger(None, []))
        return model


class _Reactive(FrozenPlanner):
    def __init__(self, senses: Senses, choose: Callable[[Scene], int], effects: Effects) -> None:
        super().__init__(senses, [], effects)
        self._choose = choose

    def make_plan(self, scene: Scene) -> list[int]:
        return [self._choose(scene)]
