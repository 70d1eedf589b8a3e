"""What Finney et al. (2002) propose and do not try. The designs and the bounds are ours."""

import numpy as np

from deixis_ros.experiments.confidence import mean_of
from deixis_ros.experiments.paper.claims import Claim, ClaimCheck, check
from deixis_ros.experiments.paper.learning import lead
from deixis_ros.experiments.paper.peers import PEERS, SCHEDULES
from deixis_ros.experiments.paper.protocol import (
    ARM_MOVES,
    NODES,
    SCORE,
    STEPS,
    curve,
    evenly,
    first_solved,
)

SARSA, SCHEDULE = PEERS["blocks2", "sarsa"], SCHEDULES["sarsa"]
TREE_STEPS, UNLIMITED_NODES = 500_000, 1_000_000
LATE = 10  # looks


def _judge_speed_up(plain: np.ndarray, helped: np.ndarray) -> list[ClaimCheck]:
    """A seed that never solves the task counts with all that it spent."""
    (_, slow), (solved, fast) = first_solved(plain), first_solved(helped)
    checks = [check("share of seeds that solve blocks2", mean_of(1.0 * solved), above=0.5)]
    for column, unit, share in ((STEPS, "steps", 0.1), (ARM_MOVES, "arm moves", 1.0)):
        usual = slow[:, column].mean()
        what = f"{unit} until then, {fast[:, column].mean():,.0f}, over plain SARSA's {usual:,.0f}"
        checks.append(check(what, mean_of(fast[:, column] / usual), below=share))
    return checks


def _late(curves: np.ndarray, column: int) -> np.ndarray:
    return curves[:, -LATE:, column].mean(axis=1)


def _judge_controller(fsc: np.ndarray, one_node: np.ndarray, sarsa: np.ndarray) -> list[ClaimCheck]:
    return [
        check("share of seeds that solve blocks2", mean_of(1.0 * first_solved(fsc)[0]), above=0.5),
        lead("late score, four nodes over one", _late(fsc, SCORE), _late(one_node, SCORE)),
        lead("late score over SARSA(λ) with history 2", _late(fsc, SCORE), _late(sarsa, SCORE)),
    ]


def _judge_fresh_trees(actor_critic: np.ndarray, g: np.ndarray) -> list[ClaimCheck]:
    return [
        lead(
            "thousands of nodes, G over it", _late(g, NODES) / 1e3, _late(actor_critic, NODES) / 1e3
        ),
        lead("late score on blocks1, it over G", _late(actor_critic, SCORE), _late(g, SCORE), -0.1),
    ]


CLAIMS = [
    Claim(
        "P1",
        "Options that hide where the focus is let SARSA learn in a tenth of the steps",
        [SARSA, curve("blocks2", "sarsa", actions="options", schedule=SCHEDULE)],
        _judge_speed_up,
    ),
    Claim(
        "P2",
        "Policy search over finite-state controllers handles aliasing better than a history does",
        [
            curve("blocks2", "fsc", schedule=evenly(1_000_000)),
            curve("blocks2", "fsc", schedule=evenly(1_000_000), nodes=1),
            curve("blocks2", "sarsa", schedule=evenly(1_000_000)),
        ],
        _judge_controller,
    ),
    Claim(
        "P3",
        "On a scanned scene, SARSA learns in a tenth of the steps",
        [SARSA, curve("blocks2", "sarsa", view="scene", schedule=SCHEDULE)],
        _judge_speed_up,
    ),
    Claim(
        "P4",
        "A fixed policy, valued in a fresh tree, keeps G small at no loss of score",
        [
            curve("blocks1", name, schedule=evenly(TREE_STEPS), max_nodes=UNLIMITED_NODES)
            for name in ("actor-critic-g", "g")
        ],
        _judge_fresh_trees,
    ),
]
