"""A finite Markov decision process: as tables to compute with, and as a world to act in."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from deixis_ros.compiled import compiled_method
from deixis_ros.world.actions import ActionSpec
from deixis_ros.world.base import GOING_ON, SOLVED, Outcome
from deixis_ros.world.rng import new_rng, uniform
from deixis_ros.world.senses import Feature, Senses, SensesSpec

ENDED = -1


class Mdp(NamedTuple):
    """States are the reachable, non-terminal ones. What a row of `transitions` lacks of 1 ends."""

    transitions: sparse.csr_array  # [state * actions + action, next state]
    rewards: np.ndarray  # [state, action]
    starts: np.ndarray  # the chance of starting in each state
    percepts: np.ndarray  # [state, feature]
    moves_arm: np.ndarray  # [state, action]

    def expected(self, values: np.ndarray, at_the_end: float = 0.0) -> np.ndarray:
        """The expected value of what follows each state and action."""
        following = self.transitions @ (values - at_the_end) + at_the_end
        return following.reshape(self.rewards.shape)

    def best_total(self, steps: int) -> float:
        """R*: the most reward to be expected in so many steps, starting again after each goal."""
        values = np.zeros(len(self.starts))
        for _ in range(steps):
            values = (self.rewards + self.expected(values, self.starts @ values)).max(axis=1)
        return float(self.starts @ values)


def deterministic_mdp(successors: np.ndarray, rewards: np.ndarray, percepts: np.ndarray) -> Mdp:
    """`successors[state, action]` is a state or ENDED. Episodes start in state 0."""
    chances = successors.reshape(-1, 1) == np.arange(len(successors))
    starts, no_arm = np.eye(len(successors))[0], np.zeros(rewards.shape, bool)
    return Mdp(sparse.csr_array(chances.astype(float)), rewards, starts, percepts, no_arm)


def plain_senses(features: list[Feature], action_names: list[str]) -> Senses:
    """Senses of a world without blocks. No policy file can name them."""
    spec = SensesSpec.model_construct(view="plain", actions="plain")
    return Senses(spec, tuple(features), tuple(ActionSpec(name, verb=0) for name in action_names))


class FiniteWorld(NamedTuple):
    """A `World` that samples an `Mdp`. It has no time limit."""

    offsets: np.ndarray  # where the successors of each state and action begin
    successors: np.ndarray
    chances: np.ndarray
    rewards: np.ndarray
    moves_arm: np.ndarray
    start_thresholds: np.ndarray
    percepts: np.ndarray  # [state, feature], and a last row for ENDED
    rng: np.ndarray
    state: np.ndarray  # one entry
    percept: np.ndarray

    @compiled_method
    def reset(self) -> None:
        drawn, state = uniform(self.rng), 0
        while drawn >= self.start_thresholds[state]:
            state += 1
        self.enter(state)

    @compiled_method
    def step(self, action: int) -> Outcome:
        state, successor, drawn = self.state[0], ENDED, uniform(self.rng)
        row = state * self.rewards.shape[1] + action
        for entry in range(self.offsets[row], self.offsets[row + 1]):
            drawn -= self.chances[entry]
            if drawn < 0:
                successor = int(self.successors[entry])
                break
        self.enter(successor)
        ending = SOLVED if successor == ENDED else GOING_ON
        return self.rewards[state, action], ending, self.moves_arm[state, action]

    @compiled_method
    def enter(self, state: int) -> None:
        self.state[0] = state
        for feature in range(len(self.percept)):
            self.percept[feature] = self.percepts[state, feature]


def finite_world(mdp: Mdp, seed: int, last_percept: np.ndarray | None = None) -> FiniteWorld:
    """`last_percept` is what the end of an episode looks like: zeros, if not given."""
    percept = np.zeros(mdp.percepts.shape[1], np.int8)
    thresholds = np.cumsum(mdp.starts)
    return FiniteWorld(
        mdp.transitions.indptr.astype(np.int64),
        mdp.transitions.indices.astype(np.int64),
        mdp.transitions.data,
        mdp.rewards,
        mdp.moves_arm,
        thresholds / thresholds[-1],
        np.vstack([mdp.percepts, percept if last_percept is None else last_percept], dtype=np.int8),
        new_rng(seed, "outcomes"),
        np.zeros(1, np.int64),
        percept,
    )
