"""Weighted rules: fitting them to examples of one goal, and asking them about scenes."""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deixis_ros.learners.relational.grammar import (
    ALWAYS,
    OUTER,
    Atom,
    Vocabulary,
    merged,
    truth_of_rules,
    vocabulary_for,
)
from deixis_ros.learners.relational.inference import VerdictCosts, sample_rules
from deixis_ros.learners.relational.scenes import random_scenes
from deixis_ros.world.cells import MAX_HEIGHT, pack_scenes, to_cells
from deixis_ros.world.predicates import Domain, Formula
from deixis_ros.world.scene import Scene

# Where an example comes from: an episode's start, a move, a policy file of format 1, a teacher's
# answer, a teacher's hands.
STARTED, MOVED, FORMAT_1, ANSWERED, SHOWN = range(5)
# [source, rewarded]: -log2 of the chance that such an example is wrong.
ERROR_BITS = np.array([[3.0, 3.0], [8.0, 11.0], [8.0, 11.0], [6.0, 6.0], [9.0, 9.0]])

RULES = 2500
MAX_FITTED_SCENES = 400
SUGGESTING_SCENES = 3  # the latest rewarded scenes, and as many misfits, suggest long conditions
COVERAGE_SCENES = 1000
UNTESTED_BITS = 8.0  # against a rule that the experiments of a format-1 policy were blind to
EMPTY_LESSON_BITS = 8.0  # against a teacher's goal that every scene meets


class Example(NamedTuple):
    scene: Scene
    rewarded: bool
    source: int = MOVED

    @property
    def error_bits(self) -> float:
        return float(ERROR_BITS[self.source, int(self.rewarded)])


class Hypotheses(NamedTuple):
    vocabulary: Vocabulary
    rules: np.ndarray
    costs: np.ndarray  # -log2 of prior times likelihood

    @property
    def total_cost(self) -> float:
        """-log2 of the marginal likelihood."""
        return -float(np.logaddexp2.reduce(-self.costs))

    @property
    def probabilities(self) -> np.ndarray:
        weights = np.exp2(self.costs.min() - self.costs)
        return weights / weights.sum()

    def truth(self, cells: np.ndarray) -> np.ndarray:
        """[rule, scene], for cells in the vocabulary's colours."""
        return truth_of_rules(self.rules, self.vocabulary.truth(cells))

    def errors(self, examples: Sequence[Example]) -> np.ndarray:
        """[rule, example]: whether the rule gets it wrong."""
        cells = np.array([_cells(each.scene, self.vocabulary.colours) for each in examples])
        return self.truth(cells) != [each.rewarded for each in examples]

    def formula(self, rule: int) -> Formula:
        return self.vocabulary.formula(self.rules[rule])

    def subset(self, kept: np.ndarray | list[int]) -> "Hypotheses":
        """These rules, with only the atoms that they use."""
        rules = self.rules[kept]
        used = np.zeros(len(self.vocabulary.atoms) + 1, bool)
        used[rules[:, :OUTER] // 2] = True
        vocabulary = self.vocabulary.subset(np.flatnonzero(used[:ALWAYS]))
        return Hypotheses(vocabulary, renumbered(rules, np.cumsum(used) - 1), self.costs[kept])


def joined(parts: Sequence[Hypotheses]) -> Hypotheses:
    """All their rules as one set. They share their colours."""
    if len(parts) == 1:
        return parts[0]
    vocabulary, numbers = merged([each.vocabulary for each in parts])
    own_numbers = np.split(numbers, np.cumsum([len(each.vocabulary.atoms) for each in parts]))
    rules = [renumbered(each.rules, own) for each, own in zip(parts, own_numbers, strict=False)]
    costs = np.concatenate([each.costs for each in parts])
    return Hypotheses(vocabulary, np.concatenate(rules), costs)


def renumbered(rules: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    literals = rules[:, :OUTER]
    literals = np.where(literals == ALWAYS, ALWAYS, 2 * atoms[literals // 2] + literals % 2)
    return np.hstack([literals, rules[:, OUTER:]])


@functools.lru_cache(maxsize=4096)
def _cells(scene: Scene, colours: tuple[str, ...]) -> np.ndarray:
    return pack_scenes([scene], colours)[0]


def domain_of(scenes: Sequence[Scene], so_far: Domain | None = None) -> Domain:
    """The least table that holds the cubes of each scene, with no limit to its height."""
    counts, slots = (Counter(so_far.cubes), so_far.slots) if so_far else (Counter(), 0)
    for scene in scenes:
        counts, slots = counts | Counter(scene.cubes), max(slots, len(scene.stacks))
    return Domain(tuple(sorted(counts.elements())), slots, min(counts.total(), MAX_HEIGHT))


def fit(examples: Sequence[Example], domain: Domain) -> Hypotheses:
    """The posterior if one goal lies behind all the examples. The same examples give the same.

    A long condition is only thought of once a scene meets it that is rewarded or unexplained.
    """
    examples = _bounded(examples)
    rewarded = list(dict.fromkeys(each.scene for each in examples if each.rewarded))
    suggesting = dict.fromkeys(rewarded[:1] + rewarded[-SUGGESTING_SCENES:])
    found = _fit(examples, domain, tuple(suggesting))
    wrong = found.subset([int(found.costs.argmin())]).errors(examples)[0]
    misfits = [examples[index].scene for index in np.flatnonzero(wrong)[-SUGGESTING_SCENES:]]
    if set(misfits) - set(suggesting):
        found = _fit(examples, domain, tuple(suggesting | dict.fromkeys(misfits)))
    return found


def _bounded(examples: Sequence[Example]) -> Sequence[Example]:
    """Those of the earliest scenes, which were experiments, and of the latest."""
    scenes = list(dict.fromkeys(each.scene for each in examples))
    dropped = set(scenes[MAX_FITTED_SCENES // 2 : -MAX_FITTED_SCENES // 2])
    return [each for each in examples if each.scene not in dropped]


def _fit(examples: Sequence[Example], domain: Domain, suggesting: tuple[Scene, ...]) -> Hypotheses:
    vocabulary = vocabulary_for(domain, suggesting)
    rows = {scene: row for row, scene in enumerate(dict.fromkeys(each.scene for each in examples))}
    verdict_bits = np.zeros((2, len(rows)))  # for yes and for no
    for each in examples:
        verdict_bits[int(each.rewarded), rows[each.scene]] += each.error_bits
    truth = vocabulary.truth(np.array([_cells(scene, vocabulary.colours) for scene in rows]))[
        :ALWAYS
    ]
    bits, is_old = np.repeat(vocabulary.bits, 2), examples[0].source == FORMAT_1
    if is_old:
        bits += UNTESTED_BITS * np.repeat([*map(_was_untested, vocabulary.atoms)], 2)
    rules, costs = sample_rules(VerdictCosts(truth, *verdict_bits), bits, RULES, seed=len(examples))
    costs += UNTESTED_BITS * is_old * rules[:, OUTER:].any(axis=1)
    found = Hypotheses(vocabulary, rules, costs).subset(np.arange(len(rules)))
    shown = list(dict.fromkeys(each for each in examples if each[1:] == (True, SHOWN)))
    return found._replace(costs=costs + _coverage_bits(found, shown, domain)) if shown else found


def _was_untested(atom: Atom) -> bool:
    """Format 1 told apart conjunctions of these few. It never tried `above` against `stack`."""
    predicate, arguments, _ = atom[0]
    is_named_stack = predicate == "stack" and len(atom[0].colours) == len(arguments)
    return not (is_named_stack or predicate in ("holding", "flat", "sorted"))


def _coverage_bits(found: Hypotheses, shown: list[Example], domain: Domain) -> np.ndarray:
    """The size principle: a rule that few scenes meet explains better why this one was shown."""
    bits, rng = np.zeros(len(found.rules)), np.random.default_rng(0)
    meets, always = ~found.errors(shown), np.ones(len(bits), bool)
    alike = {tuple(each.scene.cubes): each.scene for each in shown}
    for cubes, scene in alike.items():
        like = to_cells(scene, domain.height, found.vocabulary.colours)
        met = found.truth(random_scenes(like, COVERAGE_SCENES // len(alike) + 1, rng))
        share = (met.sum(axis=1) + 1) / (met.shape[1] + 1)
        times = meets[:, [tuple(each.scene.cubes) == cubes for each in shown]].sum(axis=1)
        bits += times * np.log2(share)
        always &= met.all(axis=1)
    return bits + EMPTY_LESSON_BITS * always


def entropy_bits(chances: np.ndarray) -> np.ndarray:
    """Of a yes or no with these chances."""
    yes = np.clip(chances, 1e-12, 1 - 1e-12, dtype=np.float64)
    return -yes * np.log2(yes) - (1 - yes) * np.log2(1 - yes)
