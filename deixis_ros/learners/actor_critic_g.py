"""G as policy iteration, which Finney et al. (2002) propose against the growth of its tree.

The design is ours. The actor is a fixed tree, followed by softmax. The critic is a G that
starts from a lone root and learns that policy's values, so none of its splits comes from a change
of policy. At the end of a phase, the critic's tree becomes the actor. It keeps a share of the old
actor's preferences: a fully greedy improvement of a near-random policy never found the goal.
"""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from deixis_ros.compiled import compiled, compiled_method
from deixis_ros.learners import g
from deixis_ros.learners.base import HistoryLength, Knowledge, Share
from deixis_ros.learners.choice import softmax_choice
from deixis_ros.learners.history import copy_entries, entry_features
from deixis_ros.learners.tree import (
    LEAF,
    ROOT,
    NodeLimit,
    Tree,
    draw_tree,
    find_leaf,
    new_tree,
    recall_tree,
    tree_knowledge,
)
from deixis_ros.world.senses import Senses


class ActorCriticG(NamedTuple):
    tree: Tree  # the actor
    critic: g.G
    steps: np.ndarray  # one entry: over all phases
    phase_steps: int
    temperature: float
    inertia: float
    chances: np.ndarray  # scratch

    @compiled_method
    def start(self, percept: np.ndarray) -> None:
        self.critic.start(percept)

    @compiled_method
    def act(self) -> int:
        leaf = find_leaf(self.tree, self.critic.history.entries, ROOT)
        return softmax_choice(
            self.tree.values[leaf], self.temperature, self.chances, self.critic.rng
        )

    @compiled_method
    def observe(self, action: int, reward: float, percept: np.ndarray, ended: bool) -> None:
        self.critic.observe(action, reward, percept, ended)
        self.steps[0] += 1
        if self.steps[0] % self.phase_steps == 0:
            _add_old_preferences(self.tree, self.critic, self.inertia)
            _improve_policy(self.tree, self.critic)

    def frozen(self, seed: int) -> g.G:
        return self.critic.frozen(seed)._replace(tree=self._best_tree())

    def knowledge(self) -> Knowledge:
        critic = {f"critic_{name}": array for name, array in self.critic.knowledge().items()}
        return {**tree_knowledge(self.tree), **critic, "steps": self.steps}

    def recall(self, knowledge: Knowledge) -> None:
        recall_tree(self.tree, knowledge)
        self.critic.recall({name: knowledge[f"critic_{name}"] for name in self.critic.knowledge()})
        self.steps[:] = knowledge["steps"]

    def explain(self, senses: Senses) -> str:
        drawn = draw_tree(self._best_tree(), self.critic.history, senses)
        return f"Finished phases of policy iteration: {self.steps[0] // self.phase_steps}. {drawn}"

    def _best_tree(self) -> Tree:
        """The first actor is random."""
        return self.tree if self.steps[0] >= self.phase_steps else self.critic.tree


@compiled
def _add_old_preferences(actor: Tree, critic: g.G, inertia: float) -> None:
    """Add to each node's values what the actor preferred, on average, in the node's samples."""
    tree, samples = critic.tree, critic.samples
    for node in range(tree.growth.nodes):
        count = min(samples.added[node], g.KEPT_SAMPLES)
        for history in samples.histories[node, :count]:
            preferences = actor.values[find_leaf(actor, history, ROOT)]
            for action in range(len(preferences)):
                tree.values[node, action] += inertia * preferences[action] / count
        children = 0 if tree.tested[node] == LEAF else tree.sizes[tree.tested[node]]
        for child in range(tree.first_child[node], tree.first_child[node] + children):
            if samples.added[child] == 0:
                copy_entries(tree.values[node], tree.values[child])


@compiled
def _improve_policy(actor: Tree, critic: g.G) -> None:
    """Move the critic's tree into the actor, and leave the critic a lone root."""
    tree = critic.tree
    for node in range(tree.growth.nodes):
        actor.tested[node], actor.first_child[node] = tree.tested[node], tree.first_child[node]
        actor.fringe[node], actor.visits[node] = tree.fringe[node], tree.visits[node]
        copy_entries(tree.values[node], actor.values[node])
        tree.visits[node] = critic.samples.added[node] = 0
    actor.growth.nodes, actor.growth.with_fringe = tree.growth.nodes, tree.growth.with_fringe
    tree.tested[ROOT], tree.growth.nodes, tree.growth.with_fringe = LEAF, 1, 1 + tree.fringe[ROOT]
    for action in range(tree.values.shape[1]):
        tree.values[ROOT, action] = 0.0


def create(
    senses: Senses,
    seed: int,
    *,
    alpha: Share = 0.1,
    gamma: Share = 0.9,
    temperature: Annotated[float, Field(ge=1e-6)] = 0.4,
    inertia: Share = 0.8,
    history: HistoryLength | None = None,
    max_nodes: NodeLimit = 10_000,
    phase_steps: Annotated[int, Field(ge=1, le=10**12)] = 20_000,
) -> ActorCriticG:
    """Each policy stays fixed for `phase_steps`. `inertia` is the share that it hands on."""
    critic = g.create(senses, seed, alpha=alpha, gamma=gamma, history=history, max_nodes=max_nodes)
    actions, room = len(senses.actions), len(critic.tree.tested)
    actor = new_tree(entry_features(senses, history), actions, max_nodes, room)
    return ActorCriticG(
        actor,
        critic,
        np.zeros(1, np.int64),
        phase_steps,
        float(temperature),
        float(inertia),
        np.zeros(actions),
    )
