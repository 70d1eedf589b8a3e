"""The claims of Whitehead, Sutton and Ballard (1990). The experiments are our design."""

from typing import Any

import numpy as np

from deixis_ros.experiments.confidence import Estimate, difference, mean_of
from deixis_ros.experiments.paper.claims import Claim, ClaimCheck, Experiment, check
from deixis_ros.experiments.paper.protocol import (
    SCORE,
    STEPS,
    TEST_SEEDS,
    TRUE_STATE,
    Setting,
    blocks,
    curve,
    evenly,
    first_solved,
    learn_and_test,
    new_learner,
    plain_setting,
    seen_fully,
)
from deixis_ros.learners.dynamic_programming import policy_iteration, value_iteration, warm_start
from deixis_ros.learners.loop import Budget, new_tally, run
from deixis_ros.learners.table import find_row
from deixis_ros.training.loop import train
from deixis_ros.world.finite import ENDED, Mdp, deterministic_mdp
from deixis_ros.world.senses import senses_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.tasks import load_task

CORRIDOR_LENGTH = 12
Q_STEPS, DYNA_STEPS = 1_000_000, 200_000
STAGES = 200
WRONG_SHARE = 0.1
PILE_TRIALS = np.array([100, 300, 1000, 2000, 5000, 10_000, 20_000, 40_000])


def _compare_iterations(seed: int) -> np.ndarray:
    mdp = blocks("blocks2", "focused").mdp
    rounds = np.array([values for _, values in policy_iteration(mdp)])
    gap = np.abs(rounds[-1] - value_iteration(mdp).max(axis=1)).max()
    return np.array([gap, max(0, -np.diff(rounds, axis=0).min()), len(rounds)])


def _judge_iterations(found: np.ndarray) -> list[ClaimCheck]:
    gap, loss, rounds = found[0]
    return [
        check("largest gap between their values on blocks2", Estimate(gap), below=1e-8),
        check(f"largest loss of any state in {rounds:.0f} rounds", Estimate(loss), below=1e-8),
    ]


def _values_of(learner: Any, percepts: np.ndarray) -> np.ndarray:
    """[percept, action], of a tabular learner without a history."""
    keys = np.pad(percepts, ((0, 0), (0, -percepts.shape[1] % 4))).view(np.uint32)
    return learner.table.values[[find_row(learner.table, key) for key in keys]]


def _learn_ever_slower(seed: int, setting: Setting, steps: int) -> np.ndarray:
    """Q-learning that acts at random, with alpha falling as 1 / time. Gives [state, action]."""
    learner = new_learner("q", setting.senses, seed, epsilon=1, history=0)
    world, tally = setting.new_world(seed), new_tally()
    for stage in range(1, STAGES + 1):
        run(world, learner._replace(alpha=1 / stage), Budget(steps=steps * stage // STAGES), tally)
    return _values_of(learner, setting.mdp.percepts)


def _errors_of_q(seed: int) -> np.ndarray:
    """The mean and the largest error, after 1M steps and after 5M."""
    setting = blocks("blocks1", TRUE_STATE)
    learned = np.array([_learn_ever_slower(seed, setting, steps) for steps in (10**6, 5 * 10**6)])
    errors = np.abs(learned - value_iteration(setting.mdp)).reshape(2, -1)
    return np.array([errors.mean(axis=1), errors.max(axis=1)])


def _judge_convergence(errors: np.ndarray) -> list[ClaimCheck]:
    mean, largest = errors[:, 0], errors[:, 1]
    fall = mean_of(largest[:, 0] - largest[:, 1])
    return [
        check("mean error on blocks1's true states, 5M steps", mean_of(mean[:, 1]), below=0.05),
        check(f"fall of the largest error since 1M, to {largest[:, 1].mean():.2f}", fall, above=0),
    ]


def _corridor(length: int) -> Mdp:
    """One action, which leads on, and a reward of 1 at the far end."""
    successors = np.array([*range(1, length), ENDED])[:, None]
    return deterministic_mdp(successors, 1.0 * (successors == ENDED), np.zeros((length, 1)))


def _passes_to_reach_the_start(seed: int, name: str) -> np.ndarray:
    setting = seen_fully(_corridor(CORRIDOR_LENGTH))
    learner, tally = new_learner(name, setting.senses, seed, history=0), new_tally()
    while not _values_of(learner, setting.mdp.percepts)[0, 0] and tally.episodes < 100:
        run(setting.new_world(seed), learner, Budget(episodes=int(tally.episodes) + 1), tally)
    return np.array(tally.episodes)


def _judge_passes(one_step: np.ndarray, n_step: np.ndarray, traces: np.ndarray) -> list[ClaimCheck]:
    what = f"passes along {CORRIDOR_LENGTH} states for 1-step Q"
    return [
        check(what, mean_of(one_step), CORRIDOR_LENGTH - 2, CORRIDOR_LENGTH + 2),
        check("for 4-step Q", mean_of(n_step), below=one_step[0]),
        check("for SARSA(λ)", mean_of(traces), below=one_step[0]),
    ]


def _dyna_given_half_a_model(seed: int) -> np.ndarray:
    """It is told the likeliest outcome of half the pairs of state and action."""
    setting = blocks("blocks1", TRUE_STATE)
    mdp, learner = setting.mdp, new_learner("dyna", setting.senses, seed, history=0, model="last")
    told = np.flatnonzero(np.random.default_rng(seed).random(mdp.rewards.size) < 0.5)
    outcomes = mdp.transitions[told].toarray()
    successors = np.where(outcomes.any(axis=1), outcomes.argmax(axis=1), ENDED)
    states, actions = divmod(told, mdp.rewards.shape[1])
    table = {"histories": mdp.percepts, "values": np.zeros(mdp.rewards.shape)}
    steps = np.column_stack([states + 1, actions, successors + 1])  # rows count from 1
    learner.recall({**table, "steps": steps, "rewards": mdp.rewards[states, actions]})
    return learn_and_test(setting, learner, seed, evenly(DYNA_STEPS))


def _judge_dyna(*curves: np.ndarray) -> list[ClaimCheck]:
    """A seed that never solves the task counts as taking all the steps that Q is given."""
    plain, *dynas = (
        np.where(solved, rows[:, STEPS], Q_STEPS) for solved, rows in map(first_solved, curves)
    )
    models = "a learned last-outcome model", "a learned sampled model", "half a model given"
    return [
        check(f"of Q's {plain.mean():,.0f} steps to solve, saved by {model}", saved, above=0)
        for model, saved in zip(models, (difference(plain, each) for each in dynas), strict=True)
    ]


def _warm_started(seed: int) -> np.ndarray:
    """The model mistakes a tenth of the pairs of state and action for another action there."""
    setting, rng = blocks("blocks1", TRUE_STATE), np.random.default_rng(seed)
    mdp = setting.mdp
    rows = np.arange(mdp.rewards.size).reshape(mdp.rewards.shape)
    rows = np.where(rng.random(rows.shape) < WRONG_SHARE, rng.permuted(rows, axis=1), rows)
    wrong = mdp._replace(transitions=mdp.transitions[rows.ravel()], rewards=mdp.rewards.flat[rows])
    learner = new_learner("q", setting.senses, seed, history=0)
    warm_start(learner, wrong)
    return learn_and_test(setting, learner, seed, evenly(Q_STEPS))


def _judge_warm_start(warm: np.ndarray, cold: np.ndarray) -> list[ClaimCheck]:
    early = difference(warm[:, :6, SCORE].mean(axis=1), cold[:, :6, SCORE].mean(axis=1))
    gained = warm[:, -10:, SCORE].mean(axis=1) - warm[:, 0, SCORE]
    return [
        check("score above a cold start's in the first 50k steps", early, above=0),
        check("score gained over the wrong model's policy", mean_of(gained), above=0),
    ]


def _aliased_value(seed: int) -> np.ndarray:
    """Two starts look alike. The commoner is seven steps from the reward, the other one step."""
    starts = np.array([0.75, 0, 0, 0, 0, 0, 0, 0.25])
    percepts = np.array([0, 1, 2, 3, 4, 5, 6, 0], np.int8)[:, None]
    ends = np.array([1, 2, 3, 4, 5, 6, ENDED, ENDED])[:, None]
    mdp = deterministic_mdp(ends, 1.0 * (ends == ENDED), percepts)._replace(starts=starts)
    true_values = value_iteration(mdp)[:, 0]
    learned = _learn_ever_slower(seed, plain_setting(mdp), 100_000)[0, 0]
    return np.array([learned, starts @ true_values, true_values[starts > 0].mean()])


def _judge_aliased_value(found: np.ndarray) -> list[ClaimCheck]:
    learned, weighted, plain = found.T
    what = f"learned value less the weighted mean, {weighted[0]:.3f} (unweighted: {plain[0]:.3f})"
    return [check(what, mean_of(learned - weighted), -0.03, 0.03)]


def _piles_solved(seed: int, name: str, parameters: Any) -> np.ndarray:
    """[point of PILE_TRIALS, (share of 200 frozen trials solved, green is the first glance)]."""
    task = load_task("pile")
    senses = senses_for(task, "two-marker")
    learner = new_learner(name, senses, seed, **dict(parameters))
    world, tally, rows = symbolic_world(task, senses, seed), new_tally(), []
    for trials in PILE_TRIALS.tolist():
        run(world, learner, Budget(episodes=trials), tally)
        test_world = symbolic_world(task, senses, seed + TEST_SEEDS)
        tested = train(test_world, learner.frozen(seed), Budget(episodes=200))
        first = senses.action_names[learner.glance_values.argmax()] if name == "lion" else None
        rows.append((tested.solved / tested.episodes, first == "attention-to-green"))
    return np.array(rows)


def _judge_lion(lion: np.ndarray, plain: np.ndarray) -> list[ClaimCheck]:
    return [
        check("share of piles that plain Q solves", mean_of(plain[:, -1, 0]), below=0.6),
        check("that Lion solves", mean_of(lion[:, -1, 0]), above=0.9),
        check("share of seeds that rank green first", mean_of(lion[:, -1, 1]), above=0.5),
    ]


def _on_true_states(learner: str, steps: int, **parameters: Any) -> Experiment:
    return curve("blocks1", learner, TRUE_STATE, schedule=evenly(steps), history=0, **parameters)


COLD_Q = _on_true_states("q", Q_STEPS)
PILES = {
    "lion": Experiment(_piles_solved, ("lion", ())),
    "plain Q": Experiment(_piles_solved, ("q", (("alpha", 0.2), ("history", 0)))),
}

CLAIMS = [
    Claim(
        "W1",
        "Value and policy iteration agree, and no round of policy iteration is worse",
        [Experiment(_compare_iterations, is_exact=True)],
        _judge_iterations,
    ),
    Claim(
        "W2",
        "1-step Q reaches Q* with decaying alpha and endless exploration",
        [Experiment(_errors_of_q)],
        _judge_convergence,
    ),
    Claim(
        "W3",
        "1-step Q needs about n passes to carry reward back n states; n-step returns and traces "
        "need fewer",
        [
            Experiment(_passes_to_reach_the_start, (name,), is_exact=True)
            for name in ("q", "n-step-q", "sarsa")
        ],
        _judge_passes,
    ),
    Claim(
        "W4",
        "Dyna needs fewer real steps, also with a learned or partial model",
        [
            COLD_Q,
            _on_true_states("dyna", DYNA_STEPS, model="last"),
            _on_true_states("dyna", DYNA_STEPS, model="sampled"),
            Experiment(_dyna_given_half_a_model),
        ],
        _judge_dyna,
    ),
    Claim(
        "W5",
        "A warm start improves early play, and learning repairs the model's errors",
        [Experiment(_warm_started), COLD_Q],
        _judge_warm_start,
    ),
    Claim(
        "W6",
        "An aliased state's value tends to the visit-weighted mean of its world states' values",
        [Experiment(_aliased_value)],
        _judge_aliased_value,
    ),
    Claim(
        "W7",
        "Aliasing defeats plain Q; Lion learns the task and where to attend",
        list(PILES.values()),
        _judge_lion,
    ),
]
