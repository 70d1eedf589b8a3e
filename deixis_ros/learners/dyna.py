"""Dyna-Q (Sutton 1990), as in Whitehead, Sutton and Ballard (1990): Q-learning that also rehearses.

The paper leaves the model open. The `last` model keeps the latest outcome of each state and action.
The `sampled` model keeps every transition, which is right where outcomes vary. The number of
rehearsals and the rates are our choice.
"""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from deixis_ros.compiled import compiled, compiled_method
from deixis_ros.learners.base import HistoryLength, Knowledge, Share
from deixis_ros.learners.q import q_update
from deixis_ros.learners.table import ROWS, require_finite
from deixis_ros.learners.tabular import Tabular, move_on, new_tabular
from deixis_ros.world.rng import new_rng, randint
from deixis_ros.world.senses import Senses

MAX_TRANSITIONS = 2**22  # beyond these, the oldest make room


class TransitionModel(NamedTuple):
    steps: np.ndarray  # [transition, (state, action, next state)]
    rewards: np.ndarray
    added: np.ndarray  # one entry: how many transitions so far
    places: np.ndarray  # [state, action]: where its latest transition is
    keeps_all: bool
    rehearsals: int
    rng: np.ndarray  # apart from the acting one, so that a replayed run rehearses alike


class Dyna(Tabular):
    @compiled_method
    def observe(self, action: int, reward: float, percept: np.ndarray, ended: bool) -> None:
        model = self.extra
        state, next_state = move_on(self, action, percept, ended)
        q_update(self, state, action, reward, next_state)
        _remember(model, state, action, reward, next_state)
        for _ in range(model.rehearsals):
            drawn = randint(model.rng, min(model.added[0], MAX_TRANSITIONS))
            step = model.steps[drawn]
            q_update(self, step[0], step[1], model.rewards[drawn], step[2])

    def knowledge(self) -> Knowledge:
        kept = slice(self.extra.added[0])
        model = {"steps": self.extra.steps[kept], "rewards": self.extra.rewards[kept]}
        return {**super().knowledge(), **model}

    def recall(self, knowledge: Knowledge) -> None:
        super().recall(knowledge)
        model, count = self.extra, len(knowledge["steps"])
        model.steps[:count], model.rewards[:count] = knowledge["steps"], knowledge["rewards"]
        require_finite(model.rewards[:count])
        steps, rows = model.steps[:count], self.table.used[ROWS]
        if np.any((steps < 0) | (steps >= (rows, self.table.values.shape[1], rows))):
            raise ValueError("the model names a state or an action that the table lacks")
        model.places[steps[:, 0], steps[:, 1]] = np.arange(count)
        model.added[0] = count


@compiled
def _remember(
    model: TransitionModel, state: int, action: int, reward: float, next_state: int
) -> None:
    place = model.places[state, action]
    known = model.steps[place, 0] == state and model.steps[place, 1] == action
    if model.keeps_all or not known:
        place = model.added[0] % MAX_TRANSITIONS
        model.added[0] += 1
    model.places[state, action] = place
    model.steps[place, 0], model.steps[place, 1], model.steps[place, 2] = state, action, next_state
    model.rewards[place] = reward


def create(
    senses: Senses,
    seed: int,
    *,
    alpha: Share = 0.1,
    gamma: Share = 0.9,
    epsilon: Share = 0.1,
    history: HistoryLength | None = None,
    model: Literal["last", "sampled"] = "sampled",
    rehearsals: Annotated[int, Field(ge=0, le=10_000)] = 20,
) -> Dyna:
    learner = new_tabular(Dyna, senses, seed, history, (alpha, gamma, epsilon))
    memory = TransitionModel(
        steps=np.zeros((MAX_TRANSITIONS, 3), np.int32),
        rewards=np.zeros(MAX_TRANSITIONS),
        added=np.zeros(1, np.int64),
        places=np.zeros(learner.table.values.shape, np.int32),
        keeps_all=model == "sampled",
        rehearsals=rehearsals,
        rng=new_rng(seed, "rehearsing"),
    )
    return learner._replace(extra=memory)
