"""NDP against a plain SARSA(lambda) whose gradients are finite differences."""

import numpy as np
import pytest

from deixis_ros.errors import DeixisError, InputError
from deixis_ros.learners.loop import Budget
from deixis_ros.training.evaluation import score
from deixis_ros.training.loop import train
from deixis_ros.world.senses import SensesSpec, build_senses
from deixis_ros.world.symbolic import symbolic_world
from tests.learners.teaching import BLOCKS1, BLUE, FOCUSED, GREEN, RED, TABLE, learner_of, teach

STEPS = [(0, -1, RED), (3, 2, GREEN), (0, 0.5, BLUE), (5, 5, None)]


def inputs_along(percepts, actions):
    """With a history of one step."""
    coded = [np.hstack([each[:2], np.eye(4)[each[2]], each[3:]]) for each in percepts]
    earlier = [np.hstack([np.eye(12)[action], coded[t]]) for t, action in enumerate(actions)]
    return [np.hstack(pair) for pair in zip(coded, [np.zeros(23), *earlier[:-1]], strict=True)]


def q_of(weights, inputs):
    hidden = 1 / (1 + np.exp(-weights[:, 0] - inputs @ weights[:, 3:]))
    return (hidden * weights[:, 1]).sum(axis=1) + weights[:, 2, 0]


def gradient(weights, inputs, action):
    slopes = np.zeros_like(weights)
    for place in np.ndindex(weights.shape[1:]):
        nudge = np.zeros_like(weights)
        nudge[action][place] = 1e-5
        rise = q_of(weights + nudge, inputs) - q_of(weights - nudge, inputs)
        slopes[action][place] = rise[action] / 2e-5
    return slopes


@pytest.mark.parametrize("target", ["sarsa", "q"])
def test_two_episodes_move_every_weight_as_the_textbook_does(target):
    learner = learner_of("ndp", history=1, target=target)
    weights = learner.knowledge()["weights"].copy()
    actions = [action for action, _, _ in STEPS]
    inputs = inputs_along([TABLE, RED, GREEN, BLUE], actions)
    assert weights.shape == (12, 3 + 34, 34 // 4)
    for _ in range(2):
        teach(learner, TABLE, *STEPS)
        traces = np.zeros_like(weights)
        for t, (action, reward, percept) in enumerate(STEPS):
            traces = 0.9 * 0.7 * traces + gradient(weights, inputs[t], action)
            error = reward - q_of(weights, inputs[t])[action]
            if percept is not None:
                ahead = q_of(weights, inputs[t + 1])
                error += 0.9 * (ahead.max() if target == "q" else ahead[actions[t + 1]])
            weights += 0.1 * error * traces
    np.testing.assert_allclose(learner.knowledge()["weights"], weights, atol=1e-8)


def test_it_solves_blocks1():
    scores = []
    for seed in range(3):
        learner = learner_of("ndp", seed=seed)
        train(symbolic_world(BLOCKS1, FOCUSED, seed), learner, Budget(steps=200_000))
        scores.append(score(learner, FOCUSED, BLOCKS1, seed))
    assert np.median(scores) > 0.9


def test_diverging_is_reported_and_leaves_weights_that_load():
    learner = learner_of("ndp", alpha=1, trace_decay=1, gamma=1, history=16)
    with pytest.raises(DeixisError, match="smaller alpha"):
        train(symbolic_world(BLOCKS1, FOCUSED, 0), learner, Budget(steps=20_000))
    learner_of("ndp", history=16).recall(learner.knowledge())


def test_networks_too_large_for_memory_are_refused():
    spec = SensesSpec(view="propositional", actions="original", slots=12, cubes=64)
    with pytest.raises(InputError, match="use a deictic view"):
        learner_of("ndp", build_senses(spec))
