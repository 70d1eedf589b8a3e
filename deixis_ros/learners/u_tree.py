"""U-Tree (McCallum 1995), as Finney et al. (2002) describe it. We have not read the thesis.

Every step is kept and filed in its leaf. Value iteration on the leaves gives their values, and a
leaf splits where the values of its steps differ. The `stale` variant tests with the values as they
stand, which Finney et al. fault. The `exact` one solves the whole tree anew for each candidate.

As we recall it, McCallum sweeps once a step. We sweep 30 times and test every 200 steps, with a
fringe one deep and the thresholds of `g`, and forget the older half of a memory that is full.
"""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from deixis_ros.compiled import compiled, compiled_method
from deixis_ros.learners.base import HistoryLength, Knowledge, Share
from deixis_ros.learners.choice import epsilon_greedy, highest
from deixis_ros.learners.fringe import (
    LEAST_IN_PARENT,
    MAX_INSTANCES,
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
from deixis_ros.learners.instances import (
    AFTER,
    BEFORE,
    Instances,
    LeafModel,
    count_instance,
    file_instance,
    forget_older_half,
    instance_knowledge,
    leaves_of,
    new_instances,
    new_model,
    recall_instances,
    recount,
    refile,
    solve,
)
from deixis_ros.learners.table import MAX_BYTES
from deixis_ros.learners.tree import (
    LEAF,
    ROOT,
    NodeLimit,
    Tree,
    branch,
    can_split,
    draw_tree,
    find_leaf,
    new_tree,
    recall_tree,
    split,
    tree_knowledge,
    undo_last_split,
)
from deixis_ros.world.rng import new_rng
from deixis_ros.world.senses import Senses

STEPS_BETWEEN_TESTS = 200
GROWTH_BETWEEN_TESTS = 1.2
MAX_REAL_NODES = 50_000


class UTree(NamedTuple):
    history: History
    tree: Tree
    fringe: Fringe
    instances: Instances
    model: LeafModel
    visits_when_tested: np.ndarray
    spare_values: np.ndarray  # to put back after a trial split
    gamma: float
    epsilon: float
    exact: bool
    learning: bool
    rng: np.ndarray

    @compiled_method
    def start(self, percept: np.ndarray) -> None:
        restart(self.history, percept)

    @compiled_method
    def act(self) -> int:
        leaf = find_leaf(self.tree, self.history.entries, ROOT)
        return epsilon_greedy(self.tree.values[leaf], self.epsilon, self.rng)

    @compiled_method
    def observe(self, action: int, reward: float, percept: np.ndarray, ended: bool) -> None:
        if not self.learning:
            extend(self.history, action, percept)
            return
        instances = self.instances
        if instances.length[0] == len(instances.actions):
            _make_room(self)
        new = instances.length[0]
        copy_entries(self.history.entries, instances.before[new])
        extend(self.history, action, percept)
        copy_entries(self.history.entries, instances.after[new])
        instances.actions[new], instances.rewards[new], instances.ended[new] = action, reward, ended
        instances.nodes[new, BEFORE] = instances.nodes[new, AFTER] = ROOT
        instances.length[0] += 1
        file_instance(self.tree, instances, new)
        count_instance(self.tree, instances, self.model, new)
        if instances.length[0] % STEPS_BETWEEN_TESTS == 0:
            _grow(self)

    def frozen(self, seed: int) -> "UTree":
        rng = new_rng(seed, "acting")
        return self._replace(history=blank_like(self.history), epsilon=0.0, learning=False, rng=rng)

    def knowledge(self) -> Knowledge:
        return {**tree_knowledge(self.tree), **instance_knowledge(self.instances)}

    def recall(self, knowledge: Knowledge) -> None:
        recall_tree(self.tree, knowledge)
        recall_instances(self.instances, knowledge, self.tree.values.shape[1])
        refile(self.tree, self.instances, self.model)

    def explain(self, senses: Senses) -> str:
        return draw_tree(self.tree, self.history, senses)


@compiled
def _grow(learner: UTree) -> None:
    """Solve the model, and test the leaves that have grown enough."""
    tree, tested_at = learner.tree, learner.visits_when_tested
    solve(tree, learner.model, learner.gamma)
    for leaf in range(tree.growth.nodes):
        due = tree.visits[leaf] >= max(LEAST_IN_PARENT, GROWTH_BETWEEN_TESTS * tested_at[leaf])
        if tree.tested[leaf] == LEAF and due and could_split(tree, leaf):
            tested_at[leaf] = tree.visits[leaf]
            _test(learner, leaf)


@compiled
def _test(learner: UTree, leaf: int) -> None:
    tree = learner.tree
    if learner.exact:
        for entry in range(len(tree.sizes)):
            if can_split(tree, leaf, entry) and _varies(learner, leaf, entry):
                _try_split(learner, leaf, entry)
    else:
        _compare_values(learner, leaf, (0, len(tree.sizes)))
    entry = take_verdict(tree, learner.fringe, leaf)
    if entry != NO_SPLIT:
        split(tree, leaf, entry)
    if entry != NO_SPLIT or learner.exact:
        refile(tree, learner.instances, learner.model)
        solve(tree, learner.model, learner.gamma)


@compiled
def _try_split(learner: UTree, leaf: int, entry: int) -> None:
    """Test a distinction by the values that the tree would have if it made it."""
    tree = learner.tree
    for node in range(tree.growth.nodes):
        copy_entries(tree.values[node], learner.spare_values[node])
    split(tree, leaf, entry)
    recount(tree, learner.instances, learner.model)
    solve(tree, learner.model, learner.gamma)
    _compare_values(learner, leaf, (entry, entry + 1))
    undo_last_split(tree, leaf)
    for node in range(tree.growth.nodes):
        copy_entries(learner.spare_values[node], tree.values[node])


@compiled
def _compare_values(learner: UTree, leaf: int, entries: tuple[int, int]) -> None:
    """A step is worth its reward and the utility of the leaf that it led to."""
    tree, instances, count = learner.tree, learner.instances, 0
    for instance in range(instances.length[0]):
        if instances.nodes[instance, BEFORE] == leaf:
            _, led_to = leaves_of(tree, instances, instance)
            ahead = 0.0 if instances.ended[instance] else highest(tree.values[led_to])
            worth = instances.rewards[instance] + learner.gamma * ahead
            learner.fringe.samples[count] = as_sample(worth, instance)
            count += 1
    compare(tree, learner.fringe, count, (instances.before, instances.actions), entries)


@compiled
def _varies(learner: UTree, leaf: int, entry: int) -> bool:
    """Whether an entry takes more than one value in a leaf."""
    instances, first = learner.instances, -1
    for instance in range(instances.length[0]):
        if instances.nodes[instance, BEFORE] == leaf:
            value = branch(learner.tree, instances.before[instance], entry)
            if first not in (-1, value):
                return True
            first = value
    return False


@compiled
def _make_room(learner: UTree) -> None:
    forget_older_half(learner.instances)
    refile(learner.tree, learner.instances, learner.model)
    for node in range(learner.tree.growth.nodes):
        learner.visits_when_tested[node] //= 2


def create(
    senses: Senses,
    seed: int,
    *,
    gamma: Share = 0.9,
    epsilon: Share = 0.1,
    variant: Literal["stale", "exact"] = "stale",
    history: HistoryLength | None = None,
    max_nodes: NodeLimit = 100_000,
    max_instances: Annotated[int, Field(ge=1000, le=MAX_INSTANCES)] = 200_000,
) -> UTree:
    """`max_nodes` counts the fringe too."""
    entries = entry_features(senses, history)
    tree = new_tree(entries, len(senses.actions), max_nodes, MAX_REAL_NODES)
    room = min(max_instances, MAX_BYTES // (2 * len(entries) + 64))
    return UTree(
        history=new_history(senses, history),
        tree=tree,
        fringe=new_fringe(tree, room),
        instances=new_instances(room, len(entries)),
        model=new_model(tree, room),
        visits_when_tested=np.zeros(len(tree.visits), np.int64),
        spare_values=np.zeros(tree.values.shape),
        gamma=float(gamma),
        epsilon=float(epsilon),
        exact=variant == "exact",
        learning=True,
        rng=new_rng(seed, "acting"),
    )
