"""Lion (Whitehead, Sutton and Ballard 1990): Q-learning that sees through aliased percepts.

It takes a few glances at one world state, acts on the view that it trusts most, the lion, and
zeroes any value that proves too high. The 1990 paper gives only that cycle. The update's structure
is recalled from Whitehead and Ballard (1991), not read there; the rates and the `ranked` and
`sweep` ways to glance are ours. Lion needs rewards of at least 0, so it takes penalties as 0.
"""

from typing import Literal, NamedTuple

import numpy as np

from deixis_ros.compiled import Record, compiled, compiled_method
from deixis_ros.learners.base import Knowledge, Share
from deixis_ros.learners.choice import greedy, highest
from deixis_ros.learners.history import History, blank_like, new_history, restart
from deixis_ros.learners.table import (
    QTable,
    find_or_add_row,
    find_row,
    new_table,
    recall_table,
    require_finite,
    table_knowledge,
)
from deixis_ros.learners.tabular import explain_table
from deixis_ros.world.actions import MARKER
from deixis_ros.world.rng import new_rng, randint, uniform
from deixis_ros.world.senses import Senses

GLANCES_A_CYCLE = 4
RANKING_RATE = 0.01
TOLERANCE = 1e-6
MAX_VIEWS = 8
WAYS_TO_GLANCE = ("ranked", "per-state", "sweep")
RANKED, PER_STATE, SWEEP = range(3)

# One overt step: the distinct views of a world state, and what was done and earned there.
CYCLE = np.dtype(
    [
        ("views", np.int64, (MAX_VIEWS,)),
        ("view_count", np.int64),
        ("newest", np.int64),
        ("glances", np.int64),
        ("glanced", np.int64),  # a bit for each action
        ("lion", np.int64),
        ("action", np.int64),
        ("reward", np.float64),
    ]
)
NOW, BEFORE = range(2)


class Rates(NamedTuple):
    alpha: float
    alpha_others: float
    gamma: float
    epsilon: float


class Lion(NamedTuple):
    sight: History  # the current view alone
    table: QTable
    glance_values: np.ndarray  # one an action, shared by all states
    is_glance: np.ndarray
    cycles: np.ndarray  # NOW and BEFORE
    scores: np.ndarray  # scratch, one an action
    rates: Rates
    way_to_glance: int
    glances_a_cycle: int
    learning: bool
    rng: np.ndarray
    lion_rng: np.ndarray  # apart from the acting one, so that a replayed run learns alike

    @compiled_method
    def start(self, percept: np.ndarray) -> None:
        self.cycles[BEFORE].view_count = 0
        _begin_cycle(self, percept)

    @compiled_method
    def act(self) -> int:
        cycle = self.cycles[NOW]
        if cycle.glances < self.glances_a_cycle:
            return _choose_glance(self, cycle)
        if uniform(self.rng) < self.rates.epsilon:
            return _any_action(self, False)
        _score_overt_actions(self, cycle)
        return greedy(self.scores, self.rng)

    @compiled_method
    def observe(self, action: int, reward: float, percept: np.ndarray, ended: bool) -> None:
        if self.is_glance[action]:
            _after_glance(self, action, percept)
        else:
            _finish_looking(self)
            _after_overt(self, action, max(reward, 0.0))
            if ended:
                _learn(self, self.cycles[BEFORE], 0.0)
            _begin_cycle(self, percept)
        if self.cycles[NOW].glances >= self.glances_a_cycle:
            _finish_looking(self)

    def frozen(self, seed: int) -> "Lion":
        return self._replace(
            sight=blank_like(self.sight),
            cycles=_new_cycles(),
            rates=self.rates._replace(epsilon=0.0),
            learning=False,
            rng=new_rng(seed, "acting"),
            lion_rng=new_rng(seed, "lions"),
        )

    def knowledge(self) -> Knowledge:
        return {**table_knowledge(self.table, self.sight), "glance_values": self.glance_values}

    def recall(self, knowledge: Knowledge) -> None:
        recall_table(self.table, self.sight, knowledge)
        self.glance_values[:] = knowledge["glance_values"]
        require_finite(self.glance_values)

    def explain(self, senses: Senses) -> str:
        order = np.argsort(-self.glance_values, kind="stable")
        ranking = ", ".join(senses.action_names[each] for each in order if self.is_glance[each])
        table = explain_table(self.knowledge(), senses)
        return f"{table}\nMy glances, the most telling first: {ranking or 'none'}."


@compiled
def _learn(learner: Lion, cycle: Record, next_value: float) -> None:
    """Update the views of the previous overt step, once."""
    q, rates, action = learner.table.values, learner.rates, cycle.action
    target = cycle.reward + rates.gamma * next_value
    error = target - q[cycle.lion, action]
    for view in cycle.views[: cycle.view_count if learner.learning else 0]:
        if q[view, action] > target + TOLERANCE:
            q[view, action] = 0.0  # an overestimate: the view aliases several world states
        else:
            rate = rates.alpha if view == cycle.lion else rates.alpha_others
            q[view, action] = max(0.0, q[view, action] + rate * error)
    cycle.view_count = 0


@compiled
def _finish_looking(learner: Lion) -> None:
    if learner.cycles[BEFORE].view_count:
        _score_overt_actions(learner, learner.cycles[NOW])
        _learn(learner, learner.cycles[BEFORE], highest(learner.scores))


@compiled
def _after_overt(learner: Lion, action: int, reward: float) -> None:
    """The lion is the view that values the action most."""
    now, before = learner.cycles[NOW], learner.cycles[BEFORE]
    for index in range(now.view_count):
        before.views[index] = now.views[index]
        learner.scores[index] = learner.table.values[now.views[index], action]
    before.lion = now.views[greedy(learner.scores[: now.view_count], learner.lion_rng)]
    before.view_count, before.action, before.reward = now.view_count, action, reward


@compiled
def _after_glance(learner: Lion, glance: int, percept: np.ndarray) -> None:
    cycle, q = learner.cycles[NOW], learner.table.values
    previous = cycle.newest
    _add_view(learner, percept)
    cycle.glances += 1
    cycle.glanced |= 1 << glance
    if learner.learning:
        value = 0.0
        for action in range(len(learner.is_glance)):
            value = max(value, 0.0 if learner.is_glance[action] else q[cycle.newest, action])
        learner.glance_values[glance] += RANKING_RATE * (value - learner.glance_values[glance])
        if learner.way_to_glance == PER_STATE:
            q[previous, glance] += learner.rates.alpha * (value - q[previous, glance])


@compiled
def _begin_cycle(learner: Lion, percept: np.ndarray) -> None:
    cycle = learner.cycles[NOW]
    cycle.view_count = cycle.glances = cycle.glanced = 0
    _add_view(learner, percept)


@compiled
def _add_view(learner: Lion, percept: np.ndarray) -> None:
    cycle, table, key = learner.cycles[NOW], learner.table, learner.sight.words
    restart(learner.sight, percept)
    cycle.newest = find_or_add_row(table, key) if learner.learning else find_row(table, key)
    for view in cycle.views[: cycle.view_count]:
        if view == cycle.newest:
            return
    cycle.view_count = min(cycle.view_count + 1, MAX_VIEWS)
    cycle.views[cycle.view_count - 1] = cycle.newest


@compiled
def _score_overt_actions(learner: Lion, cycle: Record) -> None:
    """Give each overt action its highest value in any of the cycle's views."""
    scores = learner.scores
    for action in range(len(scores)):
        scores[action] = -np.inf
        for view in cycle.views[: 0 if learner.is_glance[action] else cycle.view_count]:
            scores[action] = max(scores[action], learner.table.values[view, action])


@compiled
def _choose_glance(learner: Lion, cycle: Record) -> int:
    way, scores = learner.way_to_glance, learner.scores
    # One missed view zeroes sound values, so a ranking is explored with its last glance alone.
    explores = way == PER_STATE or (way == RANKED and cycle.glances == learner.glances_a_cycle - 1)
    if explores and uniform(learner.rng) < learner.rates.epsilon:
        return _any_action(learner, True)
    for action in range(len(scores)):
        if not learner.is_glance[action]:
            scores[action] = -np.inf
        elif way == PER_STATE:
            scores[action] = learner.table.values[cycle.newest, action]
        elif cycle.glanced >> action & 1:
            scores[action] = -1.0
        else:
            scores[action] = learner.glance_values[action] if way == RANKED else 1 / (1 + action)
    return greedy(scores, learner.rng)


@compiled
def _any_action(learner: Lion, glance: bool) -> int:
    action = randint(learner.rng, len(learner.is_glance))
    while learner.is_glance[action] != glance:
        action = randint(learner.rng, len(learner.is_glance))
    return action


def _new_cycles() -> np.ndarray:
    return np.zeros(2, CYCLE).view(np.recarray)


def create(
    senses: Senses,
    seed: int,
    *,
    alpha: Share = 0.3,
    alpha_others: Share = 0.1,
    gamma: Share = 0.9,
    epsilon: Share = 0.1,
    glances: Literal["ranked", "per-state", "sweep"] = "ranked",
) -> Lion:
    """Glances are the actions of the second marker, on which no pick or put depends."""
    view, actions = new_history(senses, 0), len(senses.actions)
    is_glance = np.array([action.marker == MARKER for action in senses.actions])
    available = int(is_glance.sum())
    return Lion(
        sight=view,
        table=new_table(view, actions),
        glance_values=np.zeros(actions),
        is_glance=is_glance,
        cycles=_new_cycles(),
        scores=np.zeros(actions),
        rates=Rates(*map(float, (alpha, alpha_others, gamma, epsilon))),
        way_to_glance=WAYS_TO_GLANCE.index(glances),
        glances_a_cycle=available if glances == "sweep" else min(available, GLANCES_A_CYCLE),
        learning=True,
        rng=new_rng(seed, "acting"),
        lion_rng=new_rng(seed, "lions"),
    )
