"""Stable-Baselines3 on our own environment. It needs the `peers` dependency group.

The settings are the best of a search that docs/results.md describes. The entropy bonus is high:
with less, PPO tends to stop using the arm, whose failures cost more.
"""

import time
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import torch
from gymnasium.wrappers import FlattenObservation, FrameStackObservation
from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env

from benchmarks.learning.trials import PASSING_SCORE
from deixis_ros.training.evaluation import TEST_STEPS, as_score

MAX_STEPS, STEPS_BETWEEN_TESTS, TESTS = 102_400, 5120, 20


class Peer(NamedTuple):
    algorithm: Any
    frames: int  # how many percepts it is shown at once
    settings: dict[str, Any]


PEERS = (
    Peer(
        PPO,
        frames=3,
        settings={
            "policy": "MlpPolicy",
            "gamma": 0.8,
            "learning_rate": 3e-3,
            "ent_coef": 0.2,
            "n_steps": 64,
            "batch_size": 128,
            "gae_lambda": 0.8,
            "n_epochs": 4,
        },
    ),
    Peer(
        RecurrentPPO,
        frames=1,
        settings={
            "policy": "MlpLstmPolicy",
            "policy_kwargs": {"lstm_hidden_size": 64},
            "gamma": 0.9,
            "learning_rate": 1e-3,
            "ent_coef": 0.3,
            "n_steps": 64,
            "batch_size": 128,
            "gae_lambda": 0.8,
        },
    ),
)


class WithLastAction(gymnasium.Wrapper):
    """A one-hot percept and the action that led to it. It also counts arm moves."""

    def __init__(self, task: str) -> None:
        super().__init__(FlattenObservation(gymnasium.make("deixis_ros:Blocks-v0", task=task)))
        self._actions = np.eye(gymnasium.spaces.flatdim(self.action_space), dtype=np.float32)
        size = gymnasium.spaces.flatdim(self.observation_space) + len(self._actions)
        self.observation_space, self.arm_moves = gymnasium.spaces.Box(0, 1, (size,)), 0

    def reset(self, **options: Any) -> Any:
        percept, info = self.env.reset(**options)
        return np.concatenate([percept, 0 * self._actions[0]], dtype=np.float32), info

    def step(self, action: Any) -> Any:
        percept, reward, solved, cut, info = self.env.step(action)
        self.arm_moves += info["arm_moved"]
        seen = np.concatenate([percept, self._actions[action]], dtype=np.float32)
        return seen, reward, solved, cut, info


def _worlds(task: str, count: int, frames: int, seed: int) -> Any:
    torch.set_num_threads(1)
    return make_vec_env(
        lambda: FlattenObservation(FrameStackObservation(WithLastAction(task), frames)), count, seed
    )


def arm_moves_to_pass(peer: Peer, task: str, seed: int) -> tuple[int, bool]:
    """The arm moves until the score first passed, or until the cap; and whether it did pass."""
    worlds = _worlds(task, 8, peer.frames, seed)
    tests = _worlds(task, TESTS, peer.frames, seed + 1000)
    model = peer.algorithm(env=worlds, seed=seed, device="cpu", **peer.settings)
    passed = False
    while not passed and model.num_timesteps < MAX_STEPS:
        model.learn(STEPS_BETWEEN_TESTS, reset_num_timesteps=False)
        passed = _score(model, tests) >= PASSING_SCORE
    return sum(worlds.get_attr("arm_moves")), passed


def _score(model: Any, tests: Any) -> float:
    seen, memory, starting, total = tests.reset(), None, np.ones(TESTS, bool), 0.0
    for _ in range(TEST_STEPS):
        actions, memory = model.predict(seen, memory, starting, deterministic=True)
        seen, rewards, starting, _ = tests.step(actions)
        total += rewards.mean()
    blocks = tests.envs[0].unwrapped
    return as_score(total, blocks.task, blocks.senses)


def dqn_steps_a_second(task: str, steps: int = 10_000) -> float:
    settings: dict[str, Any] = {
        "gamma": 0.9,
        "learning_rate": 1e-3,
        "batch_size": 64,
        "target_update_interval": 250,
    }
    model = DQN("MlpPolicy", _worlds(task, 1, 2, 0), device="cpu", **settings)
    began = time.perf_counter()
    model.learn(steps)
    return steps / (time.perf_counter() - began)
