"""The last check before `dyna-rules` is sure: could something else earn reward as well?

By the prior, "the likeliest rule, or this condition" is too unlikely to be worth a move. But a
goal with a forgotten half is a wrong result, so each short condition is tried once.
"""

from collections.abc import Sequence

import numpy as np

from deixis_ros.learners.relational.grammar import ALWAYS, merged, short_conditions
from deixis_ros.learners.relational.hypotheses import (
    STARTED,
    Example,
    Hypotheses,
    domain_of,
    joined,
    renumbered,
)
from deixis_ros.learners.relational.posterior import scenes_around

# At most, beside the posterior's 1. A lone alternative must promise more than `SURE_BITS`.
WEIGHT, TOTAL_WEIGHT = 0.03, 0.5
SCENES = 400  # imagined, to find the alternatives that would make a difference


def with_alternatives(found: Hypotheses, examples: Sequence[Example], height: int) -> Hypotheses:
    """Weights to search by: the posterior, and each alternative that no move has refuted."""
    best = found.subset([int(found.costs.argmin())])
    short = short_conditions(domain_of([each.scene for each in examples]))
    vocabulary, numbers = merged([short, best.vocabulary])
    [rule] = renumbered(best.rules, numbers[len(short.atoms) :])
    if rule[2] != ALWAYS:  # the grammar has no room for a fourth condition
        return found
    rules = np.array([_or(rule, 2 * atom) for atom in range(len(short.atoms))])
    alternatives = Hypotheses(vocabulary, rules, np.zeros(len(rules)))
    tried = [each for each in examples if each.source != STARTED]
    is_refuted = (alternatives.errors(tried) & ~best.errors(tried)).any(axis=1)
    scenes = scenes_around(examples, vocabulary.colours, height, SCENES)
    differs = (alternatives.truth(scenes) != best.truth(scenes)).any(axis=1)
    if not len(kept := np.flatnonzero(differs & ~is_refuted)):
        return found
    cost = found.total_cost - np.log2(min(WEIGHT, TOTAL_WEIGHT / len(kept)))
    return joined([found, alternatives.subset(kept)._replace(costs=np.full(len(kept), cost))])


def _or(rule: np.ndarray, literal: int) -> list[int]:
    """The row for "rule or literal", where the rule has at most two literals."""
    first, second, _, outer, _ = rule.tolist()
    return [literal ^ 1, first, second, 1, 1 - outer]
