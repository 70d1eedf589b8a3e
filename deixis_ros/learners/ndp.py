"""Neuro-dynamic programming, as in Finney et al. (2002): SARSA(lambda) with a network an action.

The paper fixes the rates and the size of the hidden layer, and calls the method both SARSA and
Q-learning; `target=q` gives the latter, with traces that exploring does not cut. The coding of
inputs, the sigmoids, the first weights and epsilon are our choice. We depart in two ways: a
network's trace is dropped once it has decayed to a millionth, and alpha shrinks for networks
larger than the paper's, which would diverge.
"""

from typing import Literal, NamedTuple

import numpy as np

from deixis_ros.compiled import Record, compiled, compiled_method, new_record
from deixis_ros.errors import DeixisError
from deixis_ros.learners.base import HistoryLength, Knowledge, Share
from deixis_ros.learners.choice import epsilon_greedy, highest
from deixis_ros.learners.history import (
    History,
    blank_like,
    copy_entries,
    entry_features,
    extend,
    new_history,
    restart,
)
from deixis_ros.learners.networks import (
    Networks,
    add_gradient,
    encode,
    forward,
    forward_all,
    new_networks,
    with_own_scratch,
)
from deixis_ros.learners.table import require_finite
from deixis_ros.learners.tabular import explain_percepts
from deixis_ros.world.rng import new_rng
from deixis_ros.world.senses import Senses

SMALLEST_TRACE = 1e-6
LARGEST_ERROR = 1e15
PAPER_ALPHA, PAPER_HIDDEN_UNITS = 0.1, 21
RECENT_STEPS = 5000

LAST_STEP = np.dtype(
    [("pending", np.int64), ("reward", np.float64), ("value", np.float64), ("steps", np.int64)]
)


class Ndp(NamedTuple):
    history: History
    networks: Networks
    traces: np.ndarray  # one a weight
    freshness: np.ndarray  # how far each network's trace has decayed since it last acted
    last: Record
    recent: np.ndarray  # the last histories, kept only to explain with
    values: np.ndarray  # scratch, one an action
    alpha: float
    gamma: float
    epsilon: float
    trace_decay: float
    q_target: bool
    learning: bool
    rng: np.ndarray

    @compiled_method
    def start(self, percept: np.ndarray) -> None:
        restart(self.history, percept)
        if self.learning:
            self.last.pending = False
            for action in range(len(self.freshness)):
                _decay_trace(self, action, 0.0)

    @compiled_method
    def act(self) -> int:
        forward_all(self.networks, encode(self.networks, self.history.entries), self.values)
        return epsilon_greedy(self.values, self.epsilon, self.rng)

    @compiled_method
    def observe(self, action: int, reward: float, percept: np.ndarray, ended: bool) -> None:
        if self.learning:
            _learn(self, action, reward, ended)
        extend(self.history, action, percept)

    def frozen(self, seed: int) -> "Ndp":
        return self._replace(
            history=blank_like(self.history),
            networks=with_own_scratch(self.networks),
            values=self.values.copy(),
            epsilon=0.0,
            learning=False,
            rng=new_rng(seed, "acting"),
        )

    def knowledge(self) -> Knowledge:
        return {"weights": self.networks.weights, "recent": self.recent[: self.last.steps]}

    def recall(self, knowledge: Knowledge) -> None:
        weights, recent = knowledge["weights"], knowledge["recent"]
        shapes = self.networks.weights.shape, self.recent[: len(recent)].shape
        if (weights.shape, recent.shape) != shapes:
            raise ValueError("the networks do not have the shape of this view, actions and history")
        require_finite(weights)
        self.networks.weights[:], self.recent[: len(recent)] = weights, recent
        self.last.steps = len(recent)

    def explain(self, senses: Senses) -> str:
        histories = np.unique(self.knowledge()["recent"], axis=0)
        values = np.zeros((len(histories), len(senses.actions)))
        for entries, its_values in zip(histories, values, strict=True):
            forward_all(self.networks, encode(self.networks, entries), its_values)
        heading = (
            f"I have {len(senses.actions)} networks of {len(self.networks.hidden)} hidden units. "
            f"Of {len(histories):,} situations that I met lately, they see reward ahead in "
            f"{np.sum(values.max(axis=1) > 0):,}."
        )
        return "\n".join([heading, *explain_percepts(histories, values, senses)])


@compiled
def _learn(learner: Ndp, action: int, reward: float, ended: bool) -> None:
    networks, last = learner.networks, learner.last
    active = encode(networks, learner.history.entries)
    if last.pending:  # only now is the previous step's next action known
        if learner.q_target:
            forward_all(networks, active, learner.values)
        ahead = highest(learner.values) if learner.q_target else forward(networks, action, active)
        _update(learner, last.reward + learner.gamma * ahead)
    last.value = add_gradient(networks, action, active, learner.traces[action])
    learner.freshness[action] = 1.0
    last.pending, last.reward = not ended, reward
    if ended:
        _update(learner, reward)
    copy_entries(learner.history.entries, learner.recent[last.steps % RECENT_STEPS])
    last.steps += 1


@compiled
def _update(learner: Ndp, target: float) -> None:
    """Move the weights along their traces, then let the traces decay."""
    error = target - learner.last.value
    if not abs(error) < LARGEST_ERROR:
        raise DeixisError("the networks have diverged; use a smaller alpha")
    step, decay = learner.alpha * error, learner.gamma * learner.trace_decay
    for action in range(len(learner.freshness)):
        if learner.freshness[action]:
            weights, traces = learner.networks.weights[action], learner.traces[action]
            for index in range(weights.size):
                weights.flat[index] += step * traces.flat[index]
            _decay_trace(learner, action, decay)


@compiled
def _decay_trace(learner: Ndp, action: int, decay: float) -> None:
    if learner.freshness[action] * decay < SMALLEST_TRACE:
        decay = 0.0
    learner.freshness[action] *= decay
    traces = learner.traces[action]
    for index in range(traces.size):
        traces.flat[index] *= decay


def create(
    senses: Senses,
    seed: int,
    *,
    alpha: Share | None = None,
    gamma: Share = 0.9,
    epsilon: Share = 0.1,
    trace_decay: Share = 0.7,
    target: Literal["sarsa", "q"] = "sarsa",
    history: HistoryLength | None = None,
) -> Ndp:
    """`trace_decay` is lambda."""
    entries, actions = entry_features(senses, history), len(senses.actions)
    networks = new_networks(entries, len(senses.features), actions, seed)
    usual_alpha = PAPER_ALPHA * min(1, PAPER_HIDDEN_UNITS / len(networks.hidden))
    return Ndp(
        history=new_history(senses, history),
        networks=networks,
        traces=np.zeros_like(networks.weights),
        freshness=np.zeros(actions),
        last=new_record(LAST_STEP),
        recent=np.zeros((RECENT_STEPS, len(entries)), np.int8),
        values=np.zeros(actions),
        alpha=float(usual_alpha if alpha is None else alpha),
        gamma=float(gamma),
        epsilon=float(epsilon),
        trace_decay=float(trace_decay),
        q_target=target == "q",
        learning=True,
        rng=new_rng(seed, "acting"),
    )
