"""Finney et al.'s (2002) claims on the trees that the G algorithm grows."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from deixis_ros.experiments.confidence import mean_of
from deixis_ros.experiments.paper.claims import Claim, ClaimCheck, Experiment, check
from deixis_ros.experiments.paper.learning import NDP, lead
from deixis_ros.experiments.paper.protocol import (
    NODES,
    curve,
    evenly,
    first_solved,
    mean_scores,
    new_learner,
)
from deixis_ros.learners.dynamic_programming import value_iteration
from deixis_ros.learners.g import G
from deixis_ros.learners.loop import Budget, new_tally, run
from deixis_ros.learners.tree import LEAF, ROOT, Tree, children_of, splits_of
from deixis_ros.world.actions import FOCUS
from deixis_ros.world.finite import FiniteWorld
from deixis_ros.world.maze import MAZE_SENSES, maze_mdp, maze_world
from deixis_ros.world.senses import senses_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.tasks import load_task

MAZE_STEPS, BLOCKS_STEPS, WATCHED_STEPS = 20_000, 200_000, 2000
PUBLISHED_NODES = 5000, 10_000


def _judge_growth(ndp: np.ndarray, capped: np.ndarray, unlimited: np.ndarray) -> list[ClaimCheck]:
    nodes, (solved, rows) = unlimited[..., NODES], first_solved(unlimited)
    in_range = (
        solved & (PUBLISHED_NODES[0] <= rows[:, NODES]) & (rows[:, NODES] <= PUBLISHED_NODES[1])
    )
    growth = f"with no limit, nodes added to {nodes[:, 50].mean():,.0f} in the second half"
    size = f"share of seeds that first solve it at that size ({solved.sum()} solve it at all)"
    return [
        lead("blocks1, NDP over G", mean_scores(ndp), mean_scores(capped)),
        check(growth, mean_of(nodes[:, -1] - nodes[:, 50]), above=0),
        check(size, mean_of(1.0 * in_range), above=0.5),
    ]


class _Steered:
    """G, made to learn from the maze's optimal policy with its usual exploration."""

    def __init__(self, learner: G, world: FiniteWorld, seed: int) -> None:
        self.start, self.observe = learner.start, learner.observe
        self._world, self._epsilon = world, learner.epsilon
        self._policy, self._rng = value_iteration(maze_mdp()).argmax(1), np.random.default_rng(seed)

    def act(self) -> int:
        if self._rng.random() < self._epsilon:
            return int(self._rng.integers(len(MAZE_SENSES.actions)))
        return int(self._policy[self._world.state[0]])


def _maze_splits(seed: int, fixed_policy: bool) -> np.ndarray:
    """All splits, and the needless ones: those under which every leaf takes the same action."""
    world, learner = maze_world(), new_learner("g", MAZE_SENSES, seed)
    agent: Any = _Steered(learner, world, seed) if fixed_policy else learner
    run(world, agent, Budget(steps=MAZE_STEPS), new_tally())
    nodes = splits_of(learner.tree)[:, 0]
    return np.array([len(nodes), sum(len(_choices(learner.tree, node)) == 1 for node in nodes)])


def _choices(tree: Tree, node: int) -> set[int]:
    if tree.tested[node] == LEAF:
        return {int(tree.values[node].argmax())} if tree.visits[node] else set()
    return set().union(*(_choices(tree, child) for child in children_of(tree, node)))


def _judge_maze(own_policy: np.ndarray, fixed_policy: np.ndarray) -> list[ClaimCheck]:
    return [
        check("splits that change no action", mean_of(own_policy[:, 1]), above=0),
        lead("splits, own policy over a fixed one", own_policy[:, 0], fixed_policy[:, 0]),
    ]


def _repeated_splits(seed: int) -> np.ndarray:
    """All splits, and those that repeat another's test on the same prevailing scene and focus."""
    task = load_task("blocks1")
    senses = senses_for(task)
    world, learner = symbolic_world(task, senses, seed), new_learner("g", senses, seed)
    tally, tree = new_tally(), learner.tree
    run(world, learner, Budget(steps=BLOCKS_STEPS), tally)
    states: dict[int, Counter[Any]] = defaultdict(Counter)
    for _ in range(WATCHED_STEPS):
        run(world, learner, Budget(steps=int(tally.steps) + 1), tally)
        state, node = (world.scene, *world.state.markers[FOCUS]), ROOT
        while tally.in_episode and tree.tested[node] != LEAF:
            states[node][state] += 1
            node = children_of(tree, node)[learner.history.entries[tree.tested[node]]]
    tests = [
        (state, tree.tested[node])
        for node, seen in states.items()
        for state, times in seen.most_common(1)
        if seen.total() >= 10 and times > seen.total() / 2
    ]
    return np.array([len(splits_of(tree)), len(tests) - len(set(tests))])


def _judge_repeats(found: np.ndarray) -> list[ClaimCheck]:
    what = f"of {found[:, 0].mean():.0f} splits on blocks1, repeats of a test on one world state"
    return [check(what, mean_of(found[:, 1]), above=0)]


CLAIMS = [
    Claim(
        "F7",
        "G trails NDP; its tree keeps growing, and optimal play takes 5,000 to 10,000 nodes",
        [
            NDP["blocks1", "focused"],
            curve("blocks1", "g"),
            curve("blocks1", "g", schedule=evenly(BLOCKS_STEPS), max_nodes=1_000_000),
        ],
        _judge_growth,
    ),
    Claim(
        "F8",
        "In the maze G makes needless, policy-dependent splits; a fixed policy gives few",
        [Experiment(_maze_splits, (fixed_policy,)) for fixed_policy in (False, True)],
        _judge_maze,
    ),
    Claim(
        "F9",
        "Different histories of one world state grow duplicate subtrees",
        [Experiment(_repeated_splits)],
        _judge_repeats,
    ),
]
