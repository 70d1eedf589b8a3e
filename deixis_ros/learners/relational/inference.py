"""A weighted sample of the posterior over all rules, without listing them.

A few thousand literals make billions of rules. So rules are grown one literal at a time, and after
each step only a few hundred are kept, by priority sampling (Duffield, Lund and Thorup 2007): heavy
ones keep their exact weight, and light ones stand in for those that were dropped. All weights are
costs in bits, -log2 of prior times likelihood.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from deixis_ros.learners.relational.grammar import ALWAYS, JOIN_BITS

FIRST_LITERALS = 96  # kept for each shape of rule, after one literal and after two
SECOND_LITERALS = 96
RULES_A_SHAPE = 1000
HOPELESS_BITS = 30.0  # a literal that costs this much more than the best one is not combined
NEGLIGIBLE_BITS = 24.0  # and a rule that costs this much more than the best one is dropped
NOISE_SIZE = 2**21


class VerdictCosts(NamedTuple):
    """Distinct scenes: which literals hold in each, and what a rule pays for its verdict there."""

    truth: np.ndarray  # [literal, scene]
    yes_bits: np.ndarray
    no_bits: np.ndarray

    def opposite(self) -> "VerdictCosts":
        return VerdictCosts(self.truth, self.no_bits, self.yes_bits)


class Sample(NamedTuple):
    rules: np.ndarray  # as `grammar.py` describes them
    costs: np.ndarray


class Prefixes(NamedTuple):
    """Rules begun. A conjunction says no where a literal fails, and the other scenes stay open."""

    literals: np.ndarray  # [prefix, literal so far]
    open: np.ndarray  # [prefix, scene]
    costs: np.ndarray  # the prior so far, and the verdicts on the closed scenes


def sample_rules(evidence: VerdictCosts, bits: np.ndarray, count: int, seed: int) -> Sample:
    """`bits` are the literals' own. An "or" is an "and" of negations on the opposite evidence."""
    rng = np.random.default_rng(seed)
    truth, yes, no = (each.astype(np.float32) for each in evidence)
    bits = (bits + JOIN_BITS).astype(np.float32)
    singles = np.arange(len(bits))[:, np.newaxis]
    found = []
    for outer, sides in enumerate([VerdictCosts(truth, yes, no), VerdictCosts(truth, no, yes)]):
        grow = _Conjunctions(sides, bits, rng)
        grow_inner = _Conjunctions(sides.opposite(), bits, rng)
        empty = Prefixes(np.zeros((1, 0), int), np.ones((1, len(yes)), np.float32), np.zeros(1))
        for literals in (2, 3):
            found.append(_as_rules(*grow.complete(empty, literals), outer, 0))
        first = grow.extend(empty, None, 2 * FIRST_LITERALS, follows=False)
        found.append(_as_rules(*grow_inner.complete(first, 2), outer, 1))
    # Single literals have a quota of their own, so that a rare one is not lost among the pairs.
    single = _as_rules(singles, bits + truth @ (yes - no) + no.sum(), 0, 0)
    both = _joined(
        [_thinned(single, count // 3, rng), _thinned(_joined(found), count * 2 // 3, rng)]
    )
    kept = both.costs < both.costs.min() + NEGLIGIBLE_BITS
    return Sample(both.rules[kept], both.costs[kept])


def _joined(samples: list[Sample]) -> Sample:
    return Sample(*(np.concatenate(each) for each in zip(*samples, strict=True)))


def _thinned(sample: Sample, count: int, rng: np.random.Generator) -> Sample:
    kept, threshold = priority_sample(sample.costs, count, rng)
    return Sample(sample.rules[kept], np.minimum(sample.costs[kept], threshold))


def _as_rules(literals: np.ndarray, costs: np.ndarray, outer: int, inner: int) -> Sample:
    rules = np.tile([ALWAYS, ALWAYS, ALWAYS, outer, inner], (len(costs), 1))
    rules[:, : literals.shape[1]] = literals
    return Sample(rules, costs.astype(np.float64))


class _Conjunctions:
    """Each set of literals is grown once, in order of the cost that each saves by saying no."""

    def __init__(self, evidence: VerdictCosts, bits: np.ndarray, rng: np.random.Generator) -> None:
        self._truth, self._yes, self._no = evidence
        self._bits, self._rng = bits, rng
        self._fails = 1 - self._truth
        self._saves = self._fails @ self._yes
        self._rank = np.argsort(np.lexsort((bits, -self._saves)))

    def complete(self, prefixes: Prefixes, literals: int) -> tuple[np.ndarray, np.ndarray]:
        """The rules that end in a conjunction of so many further literals, and their costs."""
        orders_bits = math.log2(math.factorial(literals))
        for left in reversed(range(literals)):
            count = (RULES_A_SHAPE, SECOND_LITERALS, FIRST_LITERALS)[left]
            prefixes = self.extend(prefixes, left, count, follows=left < literals - 1)
        return prefixes.literals, prefixes.costs + prefixes.open @ self._yes - orders_bits

    def extend(self, prefixes: Prefixes, left: int | None, count: int, follows: bool) -> Prefixes:
        """Add a literal, with `left` still to come after it: None if they form an "or"."""
        # A literal pays at least for the scenes that it closes and that every prefix left open.
        floor = self._bits + self._fails @ (self._no * prefixes.open.min(axis=0, initial=1))
        options = np.flatnonzero(floor < floor.min() + HOPELESS_BITS)
        costs = (prefixes.open * self._no) @ self._fails[options].T
        costs += self._bits[options]
        costs += prefixes.costs[:, np.newaxis].astype(np.float32)
        if left is None:
            bounds = costs
        else:  # no later literal saves more than this one, so part of the open cost is certain
            bounds = (prefixes.open * self._yes) @ self._truth[options].T
            if left:
                np.maximum(bounds - left * self._saves[options], 0, out=bounds)
            bounds += costs
        if follows:
            in_order = self._rank[options] > self._rank[prefixes.literals[:, -1:]]
            bounds = np.where(in_order, bounds, np.float32(np.inf))
        kept, threshold = priority_sample(bounds.ravel(), count, self._rng)
        rows, columns = np.divmod(kept, len(options))
        stood_in_for = np.maximum(bounds[rows, columns] - threshold, 0)
        return Prefixes(
            np.column_stack([prefixes.literals[rows], options[columns]]),
            prefixes.open[rows] * self._truth[options[columns]],
            costs[rows, columns] - stood_in_for,
        )


def priority_sample(
    costs: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Up to `count` indices, and a threshold: capping their costs at it keeps sums unbiased."""
    if len(costs) <= count:
        return np.flatnonzero(np.isfinite(costs)), np.inf
    noise = _log_uniforms(max(NOISE_SIZE, 1 << len(costs).bit_length()))
    first = rng.integers(len(noise) - len(costs))
    keys = costs + noise[first : first + len(costs)]
    threshold = np.partition(keys, count)[count]
    return np.flatnonzero(keys < threshold), float(threshold)


@functools.lru_cache(maxsize=1)
def _log_uniforms(size: int) -> np.ndarray:
    """Drawn once: drawing them for every candidate would take longer than all the rest."""
    return np.log2(1 - np.random.default_rng(0).random(size, np.float32))
