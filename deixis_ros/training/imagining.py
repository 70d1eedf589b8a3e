"""`--imagine`: `dyna-rules` spends the arm moves, and another learner trains in what it learned."""

from collections.abc import Callable
from typing import Any

import numpy as np

from deixis_ros.errors import InputError
from deixis_ros.learners.dyna_rules import DynaRules
from deixis_ros.learners.imagination import imagined_world
from deixis_ros.learners.loop import Budget, new_tally
from deixis_ros.learners.policy import Policy, new_policy
from deixis_ros.learners.registry import entry_for
from deixis_ros.training.evaluation import DEFAULT_BUDGET, frozen_test
from deixis_ros.training.loop import train

ROUNDS = 20
ROUNDS_A_BUDGET = 5  # imagined steps are cheap: four times the learner's usual budget
TEST_STEPS = 5000


def teach_in_imagination(
    model: Policy,
    pupil: Policy,
    seed: int,
    on_progress: Callable[[float], None] = lambda share: None,
    on_better: Callable[[Policy], None] = lambda pupil: None,
) -> Policy:
    """The pupil as it was after its best round: under aliasing, more training can do harm."""
    if not isinstance(model.learner, DynaRules):
        raise InputError(f"--imagine needs a dyna-rules policy to imagine with, not {model.name}")
    world, tally = imagined_world(model.learner, pupil.senses, seed), new_tally()
    steps_a_round = entry_for(pupil.name).budget.steps // ROUNDS_A_BUDGET
    best_reward, best = -np.inf, pupil
    for finished in range(1, ROUNDS + 1):
        train(world, pupil.learner, Budget(steps=finished * steps_a_round), tally=tally)
        test_world = imagined_world(model.learner, pupil.senses, seed + 1)
        reward = train(test_world, pupil.learner.frozen(seed), Budget(steps=TEST_STEPS)).reward
        if reward > best_reward:
            best_reward = reward
            best = new_policy(pupil.name, pupil.senses, seed, pupil.parameters)
            best.learner.recall({k: np.copy(v) for k, v in pupil.learner.knowledge().items()})
            on_better(best := best._replace(task=pupil.task))
        on_progress(finished / ROUNDS)
    return best


def evaluate_pupil(pupil: Policy, seed: int) -> dict[str, Any]:
    """Its frozen test on the true task. A person's goal allows none."""
    return frozen_test(pupil, pupil.task, seed, DEFAULT_BUDGET.episodes) if pupil.task else {}
