"""What the tabular learners share: all but the update."""

from typing import Any, NamedTuple, TypeVar

import numpy as np

from deixis_ros.compiled import compiled, compiled_method
from deixis_ros.learners.base import Knowledge
from deixis_ros.learners.choice import epsilon_greedy, greedy
from deixis_ros.learners.history import History, blank_like, extend, new_history, restart
from deixis_ros.learners.table import (
    UNKNOWN,
    QTable,
    find_or_add_row,
    find_row,
    new_table,
    recall_table,
    table_knowledge,
)
from deixis_ros.world.rng import new_rng
from deixis_ros.world.senses import Senses

EXPLAINED_PERCEPTS = 12


class Greedy(NamedTuple):
    """A frozen table. Where it has never been, it acts at random."""

    history: History
    table: QTable
    rng: np.ndarray

    @compiled_method
    def start(self, percept: np.ndarray) -> None:
        restart(self.history, percept)

    @compiled_method
    def act(self) -> int:
        return greedy(self.table.values[find_row(self.table, self.history.words)], self.rng)

    @compiled_method
    def observe(self, action: int, reward: float, percept: np.ndarray, ended: bool) -> None:
        extend(self.history, action, percept)


class Tabular(NamedTuple):
    """An epsilon-greedy learner whose states are histories. A subclass adds `observe`."""

    history: History
    table: QTable
    row: np.ndarray  # one entry: the current history's
    rng: np.ndarray
    alpha: float
    gamma: float
    epsilon: float
    extra: Any  # what the subclass needs besides, such as traces or a model

    @compiled_method
    def start(self, percept: np.ndarray) -> None:
        start_history(self, percept)

    @compiled_method
    def act(self) -> int:
        return epsilon_greedy(self.table.values[self.row[0]], self.epsilon, self.rng)

    def frozen(self, seed: int) -> Greedy:
        return Greedy(blank_like(self.history), self.table, new_rng(seed, "acting"))

    def knowledge(self) -> Knowledge:
        return table_knowledge(self.table, self.history)

    def recall(self, knowledge: Knowledge) -> None:
        recall_table(self.table, self.history, knowledge)

    def explain(self, senses: Senses) -> str:
        return explain_table(self.knowledge(), senses)


TabularT = TypeVar("TabularT", bound=Tabular)


def new_tabular(
    kind: type[TabularT],
    senses: Senses,
    seed: int,
    steps_back: int | None,
    rates: tuple[float, float, float],
    extra: Any = (),
) -> TabularT:
    """`rates` are alpha, gamma and epsilon."""
    history = new_history(senses, steps_back)
    table = new_table(history, len(senses.actions))
    alpha, gamma, epsilon = map(float, rates)
    row, rng = np.zeros(1, np.int64), new_rng(seed, "acting")
    return kind(history, table, row, rng, alpha, gamma, epsilon, extra)


@compiled
def start_history(learner: Tabular, percept: np.ndarray) -> None:
    restart(learner.history, percept)
    learner.row[0] = find_or_add_row(learner.table, learner.history.words)


@compiled
def move_on(learner: Tabular, action: int, percept: np.ndarray, ended: bool) -> tuple[int, int]:
    """Extend the history. Returns the rows before and after; a terminal state's is all zeros."""
    before = learner.row[0]
    extend(learner.history, action, percept)
    learner.row[0] = UNKNOWN if ended else find_or_add_row(learner.table, learner.history.words)
    return before, learner.row[0]


def explain_table(knowledge: Knowledge, senses: Senses) -> str:
    values = knowledge["values"]
    promising = np.sum(values.max(axis=1) > 0)
    heading = f"I have met {len(values):,} situations; {promising:,} of them promise reward."
    return "\n".join([heading, *explain_percepts(knowledge["histories"], values, senses)])


def explain_percepts(histories: np.ndarray, values: np.ndarray, senses: Senses) -> list[str]:
    """For the percepts nearest to reward, the action that most histories ending in them take."""
    promising = np.flatnonzero(values.max(axis=1) > 0)
    percepts = histories[promising, : len(senses.features)]
    distinct, groups = np.unique(percepts, axis=0, return_inverse=True)
    groups, best = groups.ravel(), values[promising].max(axis=1)
    worth = np.bincount(groups, best) / np.bincount(groups)
    lines = []
    for group in np.argsort(-worth, kind="stable")[:EXPLAINED_PERCEPTS]:
        chosen = np.bincount(values[promising[groups == group]].argmax(axis=1))
        share = chosen.max() / chosen.sum()
        doubt = f"; otherwise after {1 - share:.0%} of its histories" if share < 0.995 else ""
        action, seen = senses.action_names[chosen.argmax()], senses.describe(distinct[group])
        lines.append(f"  {seen}: {action} (worth {worth[group]:.1f}{doubt})")
    return lines
