"""Policy search over stochastic finite-state controllers, which Finney et al. (2002) propose.

The design is ours. From its node and the percept, the controller draws an action and its next node,
each by a softmax. Both are learned by REINFORCE with a baseline and an entropy bonus, from returns
that are cut off once the discount has made further rewards negligible.
"""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from deixis_ros.compiled import Record, compiled, compiled_in_place, compiled_method, new_record
from deixis_ros.learners.base import Knowledge, Share
from deixis_ros.learners.choice import softmax, softmax_choice
from deixis_ros.learners.history import History, blank_like, new_history, restart
from deixis_ros.learners.table import (
    QTable,
    find_or_add_row,
    find_row,
    new_table,
    recall_table,
    table_knowledge,
)
from deixis_ros.world.rng import new_rng
from deixis_ros.world.senses import Senses

SMALLEST_DISCOUNT, MAX_HORIZON = 0.05, 1000
BASELINE_RATE = 0.05
EXPLAINED_CHOICES = 16

STEP = np.dtype(
    [
        ("row", np.int64),
        ("node", np.int64),
        ("action", np.int64),
        ("next_node", np.int64),
        ("reward", np.float64),
    ]
)
NOW = np.dtype([("row", np.int64), ("node", np.int64), ("steps", np.int64)])  # steps this episode


class Fsc(NamedTuple):
    """A percept's row holds, for each node, the logits of actions and nodes, and the baseline."""

    percept: History
    table: QTable
    recent: np.ndarray  # a ring of STEP records whose returns are not yet known
    now: Record
    chances: np.ndarray  # scratch
    actions: int
    nodes: int
    alpha: float
    gamma: float
    entropy: float
    learning: bool
    action_rng: np.ndarray
    node_rng: np.ndarray  # apart, because a replayed run draws no actions

    @compiled_method
    def start(self, percept: np.ndarray) -> None:
        self.now.node = self.now.steps = 0
        _perceive(self, percept)

    @compiled_method
    def act(self) -> int:
        logits = _parameters(self, self.now.row, self.now.node)[: self.actions]
        return softmax_choice(logits, 1.0, self.chances, self.action_rng)

    @compiled_method
    def observe(self, action: int, reward: float, percept: np.ndarray, ended: bool) -> None:
        now, horizon = self.now, len(self.recent)
        logits = _parameters(self, now.row, now.node)[self.actions : -1]
        step = self.recent[now.steps % horizon]
        step.row, step.node, step.action, step.reward = now.row, now.node, action, reward
        now.node = step.next_node = softmax_choice(logits, 1.0, self.chances, self.node_rng)
        now.steps += 1
        oldest = now.steps - horizon
        for index in range(max(0, oldest), now.steps if ended else oldest + 1):
            if self.learning:
                _reinforce(self, index)
        _perceive(self, percept)

    def frozen(self, seed: int) -> "Fsc":
        """It stays stochastic: chance is how a controller gets out of an aliased loop."""
        return self._replace(
            percept=blank_like(self.percept),
            recent=self.recent.copy(),
            now=new_record(NOW),
            chances=self.chances.copy(),
            learning=False,
            action_rng=new_rng(seed, "acting"),
            node_rng=new_rng(seed, "nodes"),
        )

    def knowledge(self) -> Knowledge:
        return table_knowledge(self.table, self.percept)

    def recall(self, knowledge: Knowledge) -> None:
        recall_table(self.table, self.percept, knowledge)

    def explain(self, senses: Senses) -> str:
        percepts, values = self.knowledge().values()
        parameters = values.reshape(-1, self.actions + self.nodes + 1)
        lines = [f"I have {self.nodes} nodes, start in node 0, and met {len(percepts):,} percepts."]
        for index in np.argsort(-parameters[:, -1], kind="stable")[:EXPLAINED_CHOICES]:
            row, node = divmod(index, self.nodes)
            actions, nodes, worth = np.split(parameters[index], [self.actions, -1])
            action_chance, node_chance = (1 / np.exp(x - x.max()).sum() for x in (actions, nodes))
            lines.append(
                f"  node {node}, {senses.describe(percepts[row])}: "
                f"{senses.action_names[actions.argmax()]} ({action_chance:.0%}), "
                f"then node {nodes.argmax()} ({node_chance:.0%}); worth {worth[0]:.1f}"
            )
        return "\n".join(lines)


@compiled
def _perceive(learner: Fsc, percept: np.ndarray) -> None:
    restart(learner.percept, percept)
    table, key = learner.table, learner.percept.words
    learner.now.row = find_or_add_row(table, key) if learner.learning else find_row(table, key)


@compiled_in_place
def _parameters(learner: Fsc, row: int, node: int) -> np.ndarray:
    width = learner.actions + learner.nodes + 1
    return learner.table.values[row, node * width : (node + 1) * width]


@compiled
def _reinforce(learner: Fsc, index: int) -> None:
    """Update the choices of the episode's step at `index` by the rewards that have followed it."""
    recent, discounted = learner.recent, 0.0
    for later in range(learner.now.steps - 1, index - 1, -1):
        discounted = recent[later % len(recent)].reward + learner.gamma * discounted
    step = recent[index % len(recent)]
    parameters = _parameters(learner, step.row, step.node)
    advantage = discounted - parameters[-1]
    parameters[-1] += BASELINE_RATE * advantage
    _ascend(learner, parameters[: learner.actions], step.action, advantage)
    _ascend(learner, parameters[learner.actions : -1], step.next_node, advantage)


@compiled
def _ascend(learner: Fsc, logits: np.ndarray, chosen: int, advantage: float) -> None:
    """Along the gradient of advantage * log p(chosen), and that of the entropy."""
    chances, mean_logit = learner.chances, 0.0
    softmax(logits, 1.0, chances)
    for index in range(len(logits)):
        mean_logit += chances[index] * logits[index]
    for index in range(len(logits)):
        gradient = advantage * ((index == chosen) - chances[index])
        gradient -= learner.entropy * chances[index] * (logits[index] - mean_logit)
        logits[index] += learner.alpha * gradient


def create(
    senses: Senses,
    seed: int,
    *,
    nodes: Annotated[int, Field(ge=1, le=32)] = 4,
    alpha: Share = 0.1,
    gamma: Share = 0.9,
    entropy: Share = 0.05,
) -> Fsc:
    """`nodes` is the number of internal states, and `entropy` the weight of its bonus."""
    percept, actions = new_history(senses, 0), len(senses.actions)
    horizon = np.count_nonzero(gamma ** np.arange(MAX_HORIZON, dtype=float) >= SMALLEST_DISCOUNT)
    return Fsc(
        percept=percept,
        table=new_table(percept, nodes * (actions + nodes + 1)),
        recent=np.zeros(horizon, STEP).view(np.recarray),
        now=new_record(NOW),
        chances=np.zeros(max(actions, nodes)),
        actions=actions,
        nodes=nodes,
        alpha=float(alpha),
        gamma=float(gamma),
        entropy=float(entropy),
        learning=True,
        action_rng=new_rng(seed, "acting"),
        node_rng=new_rng(seed, "nodes"),
    )
