"""Testing a frozen policy in the symbolic world."""

import functools
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from deixis_ros.learners.base import Agent, Learner
from deixis_ros.learners.loop import Budget, new_tally, run
from deixis_ros.learners.policy import Policy
from deixis_ros.training.loop import StalledError, Watchdog, begin_episode, share_spent
from deixis_ros.training.resets import with_resets
from deixis_ros.world.base import World
from deixis_ros.world.planning.goal_planning import plan_to_meet
from deixis_ros.world.senses import Senses, SensesSpec, build_senses
from deixis_ros.world.state import EpisodeLimits, limits_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task
from deixis_ros.world.tasks import load_task

DEFAULT_BUDGET = Budget(episodes=100)
OPTIMUM_EFFORT = 300_000
TEST_STEPS = 100
LEARNED_SHARE, LEARNED_EXCESS = 0.95, 1.1  # of the scenes solved, and of the fewest moves
TEST_SEEDS_FROM = 10**9  # added to a run's seed, so that its test has other starts


class Evaluation(NamedTuple):
    """`arm_moves` and `optimal_moves` are summed over the solved episodes."""

    episodes: int
    solved: int
    arm_moves: int
    optimal_moves: int
    optimal_is_lower_bound: bool  # some scene was too large to prove its shortest solution
    moves: int | None = None  # every pick and put, if a budget of moves had the resets planned

    @property
    def is_learned(self) -> bool:
        solves = self.solved >= LEARNED_SHARE * self.episodes > 0
        return solves and self.arm_moves <= LEARNED_EXCESS * self.optimal_moves


def evaluate(
    learner: Learner,
    senses: Senses,
    task: Task,
    seed: int,
    budget: Budget = DEFAULT_BUDGET,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Evaluation:
    table = symbolic_world(task, senses, seed, limits_for(task, frozen=True))
    world, agent, tally = (
        with_resets(table, task, "random", budget),
        learner.frozen(seed),
        new_tally(),
    )
    arm_moves, shortest, watchdog = 0, [], Watchdog(budget, tally, DEFAULT_BUDGET.episodes)
    with suppress(StalledError):  # the unsolved episodes are the result
        while (share := share_spent(budget, tally)) < 1:
            watchdog.check()
            on_progress(share)
            begin_episode(world, agent, tally)
            start, before = table.cells(table.scene), tally.copy()
            run(table, agent, budget._replace(episodes=int(tally.episodes) + 1), tally)
            if tally.solved > before["solved"]:
                arm_moves += int(tally.arm_moves - before["arm_moves"])
                shortest.append(plan_to_meet(table.goal, start, OPTIMUM_EFFORT))
    optimal_moves = sum(plan.at_least for plan in shortest)
    unproven = not all(plan.is_shortest for plan in shortest)
    moves = None if world is table else int(tally.moves)
    return Evaluation(int(tally.episodes), len(shortest), arm_moves, optimal_moves, unproven, moves)


def frozen_test(policy: Policy, task: Task, seed: int, episodes: int) -> dict[str, Any]:
    """The `test_` keys of a summary, for a policy that was trained with `seed`."""
    trial = policy.learner, policy.senses, task, TEST_SEEDS_FROM + seed
    evaluation = evaluate(*trial, Budget(episodes=episodes))
    found = {**evaluation._asdict(), "learned": evaluation.is_learned}
    del found["moves"]
    if has_score(task):
        found["score"] = round(score(*trial), 6)
    return {f"test_{name}": value for name, value in found.items()}


def has_score(task: Task) -> bool:
    """Only the two published tasks have one, whatever a file calls them."""
    return any(task.model_copy(update={"name": n}) == load_task(n) for n in ("blocks1", "blocks2"))


def score(learner: Learner, senses: Senses, task: Task, seed: int, tests: int = 20) -> float:
    """Finney et al.'s score, averaged over tests of 100 steps: 0 always failing, 1 optimal."""
    world, agent = symbolic_world(task, senses, seed, EpisodeLimits()), learner.frozen(seed)
    return as_score(mean_total(world, agent, tests), task, senses)


def mean_total(world: World, agent: Agent, tests: int) -> float:
    """The reward that a test of TEST_STEPS steps brings."""
    tallies = [new_tally() for _ in range(tests)]
    for tally in tallies:
        run(world, agent, Budget(steps=TEST_STEPS), tally)
    return float(np.mean([tally.reward for tally in tallies]))


def as_score(total_reward: float, task: Task, senses: Senses) -> float:
    worst = TEST_STEPS * task.rewards.failure
    return float((total_reward - worst) / (_best_total(task, senses.spec) - worst))


@functools.cache
def _best_total(task: Task, spec: SensesSpec) -> float:
    from deixis_ros.world.exact import exact_mdp  # scipy takes longer to import than most tests run

    return exact_mdp(task, build_senses(spec)).best_total(TEST_STEPS)
