"""Finney et al.'s (2002) claims on which agents learn best. A score is the mean over a run."""

from collections.abc import Callable

import numpy as np

from deixis_ros.experiments.confidence import difference
from deixis_ros.experiments.paper.claims import Claim, ClaimCheck, check
from deixis_ros.experiments.paper.protocol import SCORE, curve, evenly, first_solved, mean_scores

TASKS = ("blocks1", "blocks2")
AGENTS = {
    "propositional": ("propositional", "original"),
    "focused": ("focused", "original"),
    "wide": ("wide", "original"),
    "focused modified": ("focused", "modified"),
    "wide modified": ("wide", "modified"),
}
NDP = {(task, agent): curve(task, "ndp", *AGENTS[agent]) for task in TASKS for agent in AGENTS}
PAR, SLIGHT = 0.1, 0.2  # in score
LATE = 100  # tests

Curves = dict[tuple[str, str], np.ndarray]


def lead(what: str, first: np.ndarray, second: np.ndarray, *bounds: float) -> ClaimCheck:
    """By how much the first's values exceed the second's. With no bounds, they must."""
    said = f"{what}, {first.mean():.2f} less {second.mean():.2f}"
    return check(said, difference(first, second), *bounds or (0,))


def _ndp_claim(
    name: str,
    statement: str,
    agents: tuple[str, str],
    judge: Callable[[Curves, str], list[ClaimCheck]],
) -> Claim:
    """`judge` compares one deictic agent with the propositional one."""
    keys = [(task, agent) for task in TASKS for agent in ("propositional", *agents)]

    def judge_both(*results: np.ndarray) -> list[ClaimCheck]:
        curves = dict(zip(keys, results, strict=True))
        return [each for agent in agents for each in judge(curves, agent)]

    return Claim(name, statement, [NDP[key] for key in keys], judge_both)


def _is_behind(curves: Curves, agent: str) -> list[ClaimCheck]:
    return [
        lead(
            f"{task}, propositional over {agent}",
            mean_scores(curves[task, "propositional"]),
            mean_scores(curves[task, agent]),
        )
        for task in TASKS
    ]


def _is_hurt_more(curves: Curves, agent: str) -> list[ClaimCheck]:
    deictic, named = (
        mean_scores(curves["blocks1", each]) - mean_scores(curves["blocks2", each])
        for each in (agent, "propositional")
    )
    named_late, deictic_late = (
        mean_scores(curves["blocks2", each][:, -LATE:]) for each in ("propositional", agent)
    )
    return [
        lead(f"score lost by {agent} over that lost by propositional", deictic, named),
        lead(f"last tenth of blocks2, propositional over {agent}", named_late, deictic_late),
    ]


def _catches_up(curves: Curves, agent: str) -> list[ClaimCheck]:
    return [
        lead(
            f"{task}, {agent} over propositional",
            mean_scores(curves[task, agent]),
            mean_scores(curves[task, "propositional"]),
            *bounds,
        )
        for task, bounds in zip(TASKS, [(-PAR, PAR), (0, SLIGHT)], strict=True)
    ]


def _judge_steadiness(sarsa: np.ndarray, q: np.ndarray) -> list[ClaimCheck]:
    sarsa_solved, q_solved = (1.0 * first_solved(each)[0] for each in (sarsa, q))
    sarsa_swing, q_swing = (np.abs(np.diff(each[:, 50:, SCORE])).mean(1) for each in (sarsa, q))
    return [
        lead("share of seeds that solve blocks1, SARSA(λ) over Q", sarsa_solved, q_solved),
        lead("late swing of score from look to look, Q over SARSA(λ)", q_swing, sarsa_swing),
    ]


CLAIMS = [
    _ndp_claim(
        "F1",
        "With NDP and the original actions, propositional beats both deictic agents",
        ("focused", "wide"),
        _is_behind,
    ),
    _ndp_claim(
        "F2",
        "The distractor hurts deictic agents more; the curves do not cross",
        ("focused", "wide"),
        _is_hurt_more,
    ),
    _ndp_claim(
        "F6",
        "With modified actions, deictic NDP is on a par in blocks1 and slightly ahead in blocks2",
        ("focused modified", "wide modified"),
        _catches_up,
    ),
    Claim(
        "F10",
        "SARSA is steadier than Q-learning under aliasing",
        [
            curve("blocks1", name, schedule=evenly(1_000_000), history=1, epsilon=0.1)
            for name in ("sarsa", "q")
        ],
        _judge_steadiness,
    ),
]
