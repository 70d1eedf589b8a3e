"""Compiled code checks no bounds, so neither a percept nor a file may lead it astray."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from deixis_ros.errors import InputError
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.policy import load_policy, new_policy, save_policy
from deixis_ros.training.loop import train
from deixis_ros.world.symbolic import symbolic_world
from tests.learners.teaching import BLOCKS1, FOCUSED, GREEN, learner_of

LEARNERS = [
    ("n-step-q", {}),
    ("ndp", {"history": 1}),
    ("g", {"history": 1}),
    ("u-tree", {"history": 1, "max_instances": 1000}),
    ("u-tree", {"history": 0, "variant": "exact"}),
]


def after_strange_colours():
    """The sum of each array that each learner ends with."""
    sums = []
    for name, parameters in LEARNERS:
        learner, rng, percept = (
            learner_of(name, **parameters),
            np.random.default_rng(0),
            GREEN.copy(),
        )
        learner.start(percept)
        for _ in range(1200):
            reward, percept[2] = float(percept[2] == 1), rng.choice([1, 2, 4, 127, -128])
            learner.observe(learner.act(), reward, percept, False)
        assert learner.explain(FOCUSED)
        sums += [float(array.sum()) for array in learner.knowledge().values()]
    return sums


def test_values_that_the_senses_lack_are_learned_alike_with_python_checking_every_index():
    code = "from tests.learners.test_bounds import *; print(json.dumps(after_strange_colours()))"
    interpreted = subprocess.check_output(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", code],
        cwd=Path(__file__).parents[2],
        env={**os.environ, "NUMBA_DISABLE_JIT": "1"},
    )
    assert after_strange_colours() == pytest.approx(json.loads(interpreted))


@pytest.mark.parametrize(
    ("name", "array", "damage"),
    [
        ("n-step-q", "values", lambda values: values * np.nan),
        ("ndp", "weights", lambda weights: weights[:1]),
        ("ndp", "weights", lambda weights: weights * np.nan),
        ("ndp", "recent", lambda recent: np.tile(recent, (9, 1))),
        ("g", "splits", lambda splits: splits + np.array([10**6, 0])),
        ("g", "splits", lambda splits: splits - np.array([0, 99])),
        ("g", "splits", lambda splits: splits * np.array([0, 1])),
        ("g", "splits", lambda splits: splits + 0.5),
        ("g", "splits", lambda splits: splits[:-1]),
        ("g", "visits", lambda visits: visits[:1]),
        ("u-tree", "actions", lambda actions: actions + 1),
        ("u-tree", "actions", lambda actions: actions - 1),
        ("u-tree", "actions", lambda actions: actions.astype(int) + 256),
        ("u-tree", "after", lambda after: after[:, 1:]),
        ("u-tree", "rewards", lambda rewards: rewards * np.inf),
    ],
)
def test_a_damaged_policy_is_refused(name, array, damage, tmp_path):
    policy, path = new_policy(name, FOCUSED, 0), tmp_path / "policy.npz"
    train(symbolic_world(BLOCKS1, FOCUSED, 0), policy.learner, Budget(steps=10_000))
    save_policy(policy, path)
    load_policy(path)
    with np.load(path) as archive:
        arrays = dict(archive)
    np.savez(path, **{**arrays, array: damage(arrays[array])})
    with pytest.raises(InputError, match=f"do not fit {name}"):
        load_policy(path)
