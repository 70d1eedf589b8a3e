"""The G algorithm (Chapman and Kaelbling 1991), in the form that Finney et al. (2002) give it.

One-step SARSA on the leaves of a tree, which splits a leaf where rewards or values differ. The
paper gives neither when to test nor the thresholds: these, and that children inherit values, are
our choice. A policy file keeps the tree but not the samples, so a loaded tree gathers new ones.
"""

from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import Record, compiled, compiled_method, new_record
from deixis_ros.learners.base import HistoryLength, Knowledge, Share
from deixis_ros.learners.choice import epsilon_greedy
from deixis_ros.learners.fringe import (
    NO_SPLIT,
    Fringe,
    as_sample,
    compare,
    could_split,
    new_fringe,
    take_verdict,
)
from deixis_ros.learners.history import (
    History,
    blank_like,
    copy_entries,
    entry_features,
    extend,
    new_history,
    restart,
)
from deixis_ros.learners.table import MAX_BYTES
from deixis_ros.learners.tree import (
    ROOT,
    NodeLimit,
    Tree,
    draw_tree,
    find_leaf,
    new_tree,
    recall_tree,
    split,
    tree_knowledge,
)
from deixis_ros.world.rng import new_rng
from deixis_ros.world.senses import Senses

VISITS_BETWEEN_TESTS = 200
KEPT_SAMPLES = 1000
REWARD, TARGET = range(2)

LAST_STEP = np.dtype([("pending", np.int64), ("action", np.int64), ("reward", np.float64)])


class Samples(NamedTuple):
    """The last steps taken from each leaf."""

    histories: np.ndarray  # [node, sample, entry]
    actions: np.ndarray  # [node, sample]
    returns: np.ndarray  # [node, REWARD or TARGET, sample]
    added: np.ndarray  # [node]


class G(NamedTuple):
    history: History
    tree: Tree
    fringe: Fringe
    samples: Samples
    last_history: np.ndarray
    last: Record
    alpha: float
    gamma: float
    epsilon: float
    learning: bool
    rng: np.ndarray

    @compiled_method
    def start(self, percept: np.ndarray) -> None:
        restart(self.history, percept)
        self.last.pending = False

    @compiled_method
    def act(self) -> int:
        leaf = find_leaf(self.tree, self.history.entries, ROOT)
        return epsilon_greedy(self.tree.values[leaf], self.epsilon, self.rng)

    @compiled_method
    def observe(self, action: int, reward: float, percept: np.ndarray, ended: bool) -> None:
        last = self.last
        if last.pending:  # only now is the previous step's next action known
            leaf = find_leaf(self.tree, self.history.entries, ROOT)
            _learn(self, last.reward + self.gamma * self.tree.values[leaf, action])
        copy_entries(self.history.entries, self.last_history)
        last.pending, last.action, last.reward = self.learning and not ended, action, reward
        if self.learning and ended:
            _learn(self, reward)
        extend(self.history, action, percept)

    def frozen(self, seed: int) -> "G":
        return self._replace(
            history=blank_like(self.history),
            last_history=self.last_history.copy(),
            last=new_record(LAST_STEP),
            epsilon=0.0,
            learning=False,
            rng=new_rng(seed, "acting"),
        )

    def knowledge(self) -> Knowledge:
        return tree_knowledge(self.tree)

    def recall(self, knowledge: Knowledge) -> None:
        recall_tree(self.tree, knowledge)

    def explain(self, senses: Senses) -> str:
        return draw_tree(self.tree, self.history, senses)


@compiled
def _learn(learner: G, target: float) -> None:
    """Update the last step's leaf, and keep the step as a sample."""
    tree, samples, action = learner.tree, learner.samples, learner.last.action
    leaf = find_leaf(tree, learner.last_history, ROOT)
    tree.values[leaf, action] += learner.alpha * (target - tree.values[leaf, action])
    tree.visits[leaf] += 1
    place = samples.added[leaf] % KEPT_SAMPLES
    copy_entries(learner.last_history, samples.histories[leaf, place])
    samples.actions[leaf, place] = action
    samples.returns[leaf, REWARD, place] = learner.last.reward
    samples.returns[leaf, TARGET, place] = target
    samples.added[leaf] += 1
    if samples.added[leaf] % VISITS_BETWEEN_TESTS == 0 and could_split(tree, leaf):
        _test(tree, learner.fringe, samples, leaf)


@compiled
def _test(tree: Tree, fringe: Fringe, samples: Samples, leaf: int) -> None:
    count = min(samples.added[leaf], KEPT_SAMPLES)
    instances = samples.histories[leaf], samples.actions[leaf]
    for kind in (REWARD, TARGET):
        for place in range(count):
            fringe.samples[place] = as_sample(samples.returns[leaf, kind, place], place)
        compare(tree, fringe, count, instances, (0, len(tree.sizes)))
    entry = take_verdict(tree, fringe, leaf)
    if entry != NO_SPLIT:
        split(tree, leaf, entry)


def create(
    senses: Senses,
    seed: int,
    *,
    alpha: Share = 0.1,
    gamma: Share = 0.9,
    epsilon: Share = 0.1,
    history: HistoryLength | None = None,
    max_nodes: NodeLimit = 10_000,
) -> G:
    """`max_nodes` counts the fringe too."""
    entries = entry_features(senses, history)
    room = MAX_BYTES // (KEPT_SAMPLES * (len(entries) + 17))
    tree = new_tree(entries, len(senses.actions), max_nodes, room)
    nodes = len(tree.tested)
    samples = Samples(
        np.zeros((nodes, KEPT_SAMPLES, len(entries)), np.int8),
        np.zeros((nodes, KEPT_SAMPLES), np.int8),
        np.zeros((nodes, 2, KEPT_SAMPLES)),
        np.zeros(nodes, np.int64),
    )
    return G(
        history=new_history(senses, history),
        tree=tree,
        fringe=new_fringe(tree, KEPT_SAMPLES),
        samples=samples,
        last_history=np.zeros(len(entries), np.int8),
        last=new_record(LAST_STEP),
        alpha=float(alpha),
        gamma=float(gamma),
        epsilon=float(epsilon),
        learning=True,
        rng=new_rng(seed, "acting"),
    )
