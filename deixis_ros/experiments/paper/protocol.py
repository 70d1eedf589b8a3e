"""Finney et al.'s protocol: learning without a time limit, broken by frozen tests of 100 steps."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from deixis_ros.experiments.paper.claims import Experiment
from deixis_ros.learners.base import Learner
from deixis_ros.learners.loop import Budget, new_tally, run
from deixis_ros.learners.policy import new_policy
from deixis_ros.training.evaluation import TEST_STEPS, mean_total
from deixis_ros.world.base import World
from deixis_ros.world.exact import exact_mdp
from deixis_ros.world.finite import Mdp, finite_world, plain_senses
from deixis_ros.world.senses import Feature, Senses, senses_for
from deixis_ros.world.state import EpisodeLimits
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Rewards
from deixis_ros.world.tasks import load_task

SOLVED_SCORE, SOLVED_TESTS = 0.9, 20
TEST_SEEDS = 2**40  # added to a run's seed, so that no test has the starts of any run
TRUE_STATE = "true state"

STEPS, ARM_MOVES, SCORE, NODES = range(4)  # the columns of a curve


class Schedule(NamedTuple):
    """After how many steps of learning to test, and how many tests to average each time."""

    steps: Iterable[int]
    tests: int


PUBLISHED = Schedule(range(200, 200_001, 200), tests=1)


def evenly(steps: int) -> Schedule:
    """A hundred looks, each with enough tests to tell whether the task is solved."""
    return Schedule(range(0, steps + 1, steps // 100), SOLVED_TESTS)


class Setting(NamedTuple):
    senses: Senses
    mdp: Mdp
    new_world: Callable[[int], World]  # from a seed


@functools.cache
def blocks(task_name: str, view: str, actions: str = "original") -> Setting:
    """The view may also be TRUE_STATE: deictic actions, and nothing hidden."""
    if view == TRUE_STATE:
        return seen_fully(blocks(task_name, "focused", actions).mdp)
    task = load_task(task_name)
    senses = senses_for(task, view, actions)
    new_world = functools.partial(symbolic_world, task, senses, limits=EpisodeLimits())
    return Setting(senses, exact_mdp(task, senses), new_world)


def seen_fully(mdp: Mdp) -> Setting:
    """Each state's percept is its number, in two digits of base 100."""
    digits = np.column_stack(divmod(np.arange(len(mdp.starts)), 100))
    return plain_setting(mdp._replace(percepts=digits.astype(np.int8)))


def plain_setting(mdp: Mdp) -> Setting:
    features = [Feature("digit", tuple(map(str, range(most + 1)))) for most in mdp.percepts.max(0)]
    senses = plain_senses(features, list(map(str, range(mdp.rewards.shape[1]))))
    return Setting(senses, mdp, functools.partial(finite_world, mdp))


def new_learner(name: str, senses: Senses, seed: int, **parameters: Any) -> Any:
    """Experiments look inside their learners, so its type is left open."""
    return new_policy(name, senses, seed, parameters).learner


def curve(
    task: str,
    learner: str,
    view: str = "focused",
    actions: str = "original",
    schedule: Schedule = PUBLISHED,
    **parameters: Any,
) -> Experiment:
    """Its result is [seed, test, (STEPS, ARM_MOVES, SCORE, NODES)]."""
    return Experiment(_curve, ((task, view, actions), learner, tuple(parameters.items()), schedule))


def _curve(
    seed: int, where: tuple[str, ...], name: str, parameters: Any, schedule: Schedule
) -> np.ndarray:
    setting = blocks(*where)
    learner = new_learner(name, setting.senses, seed, **dict(parameters))
    return learn_and_test(setting, learner, seed, schedule)


def learn_and_test(setting: Setting, learner: Learner, seed: int, schedule: Schedule) -> np.ndarray:
    """Tests have a world of their own, so the episode of learning goes on across them."""
    world, test_world = setting.new_world(seed), setting.new_world(seed + TEST_SEEDS)
    worst, best = TEST_STEPS * Rewards().failure, setting.mdp.best_total(TEST_STEPS)
    tally, tree, rows = new_tally(), getattr(learner, "tree", None), []
    for steps in schedule.steps:
        run(world, learner, Budget(steps=steps), tally)
        total = mean_total(test_world, learner.frozen(seed + steps), schedule.tests)
        nodes = tree.growth.with_fringe if tree else 0
        rows.append((steps, tally.arm_moves, (total - worst) / (best - worst), nodes))
    return np.array(rows)


def mean_scores(curves: np.ndarray) -> np.ndarray:
    """Each seed's score over its whole run."""
    return curves[..., SCORE].mean(axis=1)


def first_solved(curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each seed ever solved its task, and its row at that time, or else its last."""
    solved = curves[..., SCORE] >= SOLVED_SCORE
    ever = solved.max(axis=1)
    return ever, curves[np.arange(len(curves)), np.where(ever, solved.argmax(axis=1), -1)]
