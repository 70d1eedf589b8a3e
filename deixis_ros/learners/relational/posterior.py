"""What earns reward: the scenes that were met, and how well each rule accounts for them.

A rule's cost is its length plus a penalty for each scene that it gets wrong, all in bits, so the
cheapest rule is the likeliest, and one misread scene cannot kill it. A rule may also be supposed
to have come into force just now, at a steep price: that is how a changed goal is noticed.
"""

import itertools
from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import compiled, compiled_with_allocation
from deixis_ros.learners.relational.grammar import (
    ALWAYS,
    language,
    rules_within_reach,
    truth_of_claims,
)
from deixis_ros.world.cells import to_cells
from deixis_ros.world.patterns import holds, pack
from deixis_ros.world.scene import Scene

FALSE_POSITIVE_BITS = 8.0
FALSE_NEGATIVE_BITS = 11.0
NEW_GOAL_BITS = 24.0

MAX_MEMORIES = 2000
MAX_FORECAST_RULES = 20_000
RECENT_REWARDS = 10
ERRORS_TO_PUZZLE = 3
VISITS_TO_WEAR_OUT = 2


class Memory(NamedTuple):
    scene: Scene
    rewarded: bool


class Forecast(NamedTuple):
    reward_weight: np.ndarray  # for each scene, the weight of the rules that would reward it
    weight_on_the_way: np.ndarray  # and of those that would reward it or a scene on the way to it
    total_weight: float  # the weight of the rules that would reward any of them
    silent: np.ndarray  # the other rules, likeliest first


class RulePosterior:
    def __init__(self) -> None:
        self.language = language()
        self.costs = self.language.bits.copy()  # above the least of them
        self.memories: list[Memory] = []
        self._has_paid = np.zeros(len(self.costs), bool)

    def learn(self, memory: Memory) -> None:
        truth = truth_of_claims(self.language.packed, _cells(memory.scene)[np.newaxis])
        update_posterior(
            self.costs, self.language.rules, self.language.bits, truth[:, 0], memory.rewarded
        )
        if memory.rewarded:
            self._has_paid |= truth[self.language.rules, 0].all(axis=1)
        self.memories.append(memory)
        if len(self.memories) > MAX_MEMORIES:  # keep the early experiments and the recent past
            del self.memories[MAX_MEMORIES // 2]

    @property
    def rewards(self) -> int:
        return sum(memory.rewarded for memory in self.memories)

    def best_rules(self, within_bits: float = 0.0) -> list[int]:
        """The likeliest first, of those that have held in a rewarded scene: so none, at first."""
        rules = np.flatnonzero(self._has_paid)
        close = rules[self.costs[rules] <= self.costs[rules].min(initial=np.inf) + within_bits]
        return close[np.argsort(self.costs[close], kind="stable")].tolist()

    def condition(self, rule: int) -> np.ndarray:
        return pack([self.language.clause(rule)])

    def errors(self, rule: int, memories: list[Memory]) -> int:
        condition = self.condition(rule)
        return sum(holds(condition, _cells(scene)) != rewarded for scene, rewarded in memories)

    @property
    def is_puzzled(self) -> bool:
        """Whether even the best rule keeps getting the recent rewards wrong."""
        rewarded = [when for when, memory in enumerate(self.memories) if memory.rewarded]
        if len(rewarded) < ERRORS_TO_PUZZLE:
            return False
        recent = self.memories[rewarded[-RECENT_REWARDS:][0] :]
        return self.errors(self.best_rules()[0], recent) >= ERRORS_TO_PUZZLE + len(recent) // 100

    def dry_spell(self) -> list[Scene]:
        """The scenes since the last reward."""
        unrewarded = itertools.takewhile(lambda each: not each.rewarded, reversed(self.memories))
        return [memory.scene for memory in unrewarded]

    def is_worn_out(self, scene: Scene) -> bool:
        """Whether these stacks, in any slots, have kept paying nothing."""
        return list(map(_in_order, self.dry_spell())).count(_in_order(scene)) >= VISITS_TO_WEAR_OUT

    def paying(self, scenes: list[Scene]) -> list[bool]:
        """Whether each paid when last met or, if it is new, whenever its stacks were met."""
        latest = dict(self.memories)
        paid, unpaid = (
            {_in_order(scene) for scene in latest if latest[scene] == outcome}
            for outcome in (True, False)
        )
        always_paid = paid - unpaid
        return [latest.get(scene, _in_order(scene) in always_paid) for scene in scenes]

    def forecast(self, scenes: np.ndarray, parents: np.ndarray, cubes: list[str]) -> Forecast:
        """Ask the likeliest rules about scenes that are each reached from a parent, or -1."""
        rules = rules_within_reach(tuple(cubes))
        if len(rules) > MAX_FORECAST_RULES:
            rules = rules[
                np.argpartition(self.costs[rules], MAX_FORECAST_RULES)[:MAX_FORECAST_RULES]
            ]
        claims = self.language.rules[rules]
        used = np.unique(claims[claims != ALWAYS] // 2)
        renumbered = np.where(
            claims == ALWAYS, ALWAYS, 2 * used.searchsorted(claims // 2) + claims % 2
        )
        weights = self.weight(rules)
        truth = truth_of_claims(self.language.packed[used], scenes)
        (reward_weight, on_the_way), holds_somewhere = _sum_weights(
            renumbered, weights, truth, parents
        )
        silent = rules[~holds_somewhere]
        silent = silent[np.lexsort((silent, self.costs[silent]))]
        return Forecast(reward_weight, on_the_way, weights[holds_somewhere].sum(), silent)

    def weight(self, rules: np.ndarray | int) -> np.ndarray:
        """The odds against the cheapest rule."""
        return np.exp2(-self.costs[rules])


def _in_order(scene: Scene) -> Scene:
    return Scene(tuple(sorted(scene.stacks)), scene.held)


def _cells(scene: Scene) -> np.ndarray:
    return to_cells(scene, max(1, *scene.heights))


@compiled
def update_posterior(
    costs: np.ndarray, rules: np.ndarray, bits: np.ndarray, truth: np.ndarray, rewarded: bool
) -> None:
    """One step of the Viterbi algorithm, over which rule is in force."""
    penalty, least = FALSE_NEGATIVE_BITS if rewarded else FALSE_POSITIVE_BITS, np.inf
    for rule in range(len(rules)):
        predicted = truth[rules[rule, 0]] & truth[rules[rule, 1]] & truth[rules[rule, 2]]
        costs[rule] = min(costs[rule], NEW_GOAL_BITS + bits[rule]) + penalty * (
            predicted != rewarded
        )
        least = min(least, costs[rule])
    for rule in range(len(rules)):
        costs[rule] -= least


@compiled_with_allocation
def _sum_weights(
    rules: np.ndarray, weights: np.ndarray, truth: np.ndarray, parents: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A forecast's two weights for each scene, and whether each rule holds in any scene."""
    scenes = len(parents)
    reward_weight, holds_somewhere = np.zeros((2, scenes)), np.zeros(len(rules), np.bool_)
    predicted, passed = np.zeros(scenes, np.bool_), np.zeros(scenes + 1, np.bool_)
    for rule in range(len(rules)):
        first, second, third = truth[rules[rule, 0]], truth[rules[rule, 1]], truth[rules[rule, 2]]
        anywhere = False
        for scene in range(scenes):
            predicted[scene] = first[scene] & second[scene] & third[scene]
            anywhere |= predicted[scene]
        holds_somewhere[rule] = anywhere
        for scene in range(scenes if anywhere else 0):
            passed[scene] = predicted[scene] | passed[parents[scene]]
            reward_weight[0, scene] += weights[rule] * predicted[scene]
            reward_weight[1, scene] += weights[rule] * passed[scene]
    return reward_weight, holds_somewhere
