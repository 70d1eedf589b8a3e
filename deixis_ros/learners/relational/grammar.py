"""Every rule that `dyna-rules` can think of, and how many bits each takes to say.

A rule is up to three claims, each that some pattern of cubes is present or absent. Its length in
bits is its prior: of two rules that agree with experience, the shorter is believed.
"""

import functools
import itertools
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import compiled_with_allocation
from deixis_ros.world.cells import BLOCK_NAMES
from deixis_ros.world.patterns import (
    ANY_CUBE,
    BARE_TABLE,
    NOTHING,
    OTHER_CUBE,
    Clause,
    Constraint,
    Pattern,
    occurs,
    pack,
)

COLOUR_TERMS = {1 << code: name for code, name in enumerate(BLOCK_NAMES) if name != "table"}
LONGEST_RUN = 6
LONGEST_VAGUE_RUN = 3  # with "any cube" or the like in it
MAX_BITS = 23.0
AND_BITS = 1.0

# Claim 2p says that pattern p is present, and claim 2p + 1 that it is absent.
ALWAYS = -1  # pads a rule of fewer than three claims; `truth_of_claims` ends in a row for it


class Grammar(NamedTuple):
    patterns: list[Pattern]
    packed: np.ndarray  # the patterns as CONSTRAINT records
    rules: np.ndarray  # [rule, three claims], shortest rule first
    bits: np.ndarray

    def clause(self, rule: int) -> Clause:
        claims = [claim for claim in self.rules[rule].tolist() if claim != ALWAYS]
        return tuple(Constraint(self.patterns[claim // 2], claim % 2 == 0) for claim in claims)


@functools.cache
def language() -> Grammar:
    patterns = list(_patterns())
    claim_bits = np.array([bits for each in patterns for bits in _bits_if_present_and_absent(each)])
    rules, bits = _conjunctions(claim_bits)
    sensible = np.flatnonzero(_speaks_of_the_hand_once(rules, patterns))
    order = sensible[np.argsort(bits[sensible], kind="stable")]
    return Grammar(patterns, pack([tuple(map(Constraint, patterns))]), rules[order], bits[order])


def _patterns() -> Iterator[Pattern]:
    cubes = (*COLOUR_TERMS, ANY_CUBE)
    yield from (Pattern((term,), in_hand=True) for term in cubes)
    for length in range(2, LONGEST_VAGUE_RUN + 1):
        middle = [(*cubes, OTHER_CUBE)] * (length - 2)
        runs = itertools.product((*cubes, BARE_TABLE), *middle, (*cubes, OTHER_CUBE, NOTHING))
        yield from (Pattern(run) for run in runs if run[:2] != (BARE_TABLE, OTHER_CUBE))
    for length in range(LONGEST_VAGUE_RUN + 1, LONGEST_RUN + 1):
        yield from map(Pattern, itertools.product(COLOUR_TERMS, repeat=length))


def _bits_if_present_and_absent(pattern: Pattern) -> tuple[float, float]:
    """People ask for named colours to be together, or for cubes in general to be apart."""
    named = sum(term in COLOUR_TERMS for term in pattern.terms)
    if pattern.in_hand:
        return (3.0, 5.0) if named else (5.0, 1.5)
    bits = 1.5 + 2.6 * len(pattern.terms)
    if named == len(pattern.terms):
        return bits, bits + 1.5
    if pattern.terms in ((ANY_CUBE, ANY_CUBE), (ANY_CUBE, OTHER_CUBE)):
        return 8.5, 4.5
    return bits + 5.0, bits + 5.0


def _conjunctions(claim_bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each set of claims within MAX_BITS, once: a rule takes its claims shortest first."""
    by_length = np.argsort(claim_bits, kind="stable")
    lengths = claim_bits[by_length]
    rules, bits = np.arange(len(lengths))[:, np.newaxis], lengths
    found = []
    for padding in (2, 1, 0):
        claims = np.pad(by_length[rules], ((0, 0), (0, padding)), constant_values=ALWAYS)
        found.append((claims.astype(np.int16), bits))
        affordable = np.searchsorted(lengths, MAX_BITS - AND_BITS - bits, side="right")
        counts = np.maximum(affordable - rules[:, -1] - 1, 0) if padding else 0
        parents = np.repeat(np.arange(len(rules)), counts)
        added = rules[parents, -1] + 1 + np.arange(len(parents)) - np.searchsorted(parents, parents)
        rules = np.column_stack([rules[parents], added])
        bits = bits[parents] + AND_BITS + lengths[added]
    all_rules, all_bits = zip(*found, strict=True)
    return np.concatenate(all_rules), np.concatenate(all_bits)


def _speaks_of_the_hand_once(rules: np.ndarray, patterns: list[Pattern]) -> np.ndarray:
    """It holds one cube, so a second claim is empty or false, unless both only exclude colours."""
    weights = [
        weight * each.in_hand
        for each in patterns
        for weight in (3, 3 if each.terms == (ANY_CUBE,) else 1)
    ]
    return np.array([*weights, 0])[rules].sum(axis=1) <= 3


@functools.lru_cache(maxsize=8)
def rules_within_reach(cubes: tuple[str, ...]) -> np.ndarray:
    """The rules that claim no pattern, present or absent, which these cubes could not form."""
    patterns, _, rules, _ = language()
    owned = Counter(cubes)
    possible = [
        Counter(COLOUR_TERMS[term] for term in terms if term in COLOUR_TERMS) <= owned
        for terms, *_ in patterns
    ]
    return np.flatnonzero(np.append(np.repeat(possible, 2), True)[rules].all(axis=1))


@compiled_with_allocation
def truth_of_claims(packed: np.ndarray, scenes: np.ndarray) -> np.ndarray:
    """[claim, scene], for these patterns' claims and last for ALWAYS."""
    truth = np.ones((2 * len(packed) + 1, len(scenes)), np.bool_)
    for pattern in range(len(packed)):
        for scene in range(len(scenes)):
            present = occurs(packed[pattern], scenes[scene])
            truth[2 * pattern, scene], truth[2 * pattern + 1, scene] = present, not present
    return truth
