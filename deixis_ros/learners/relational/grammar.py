"""The rules that `dyna-rules` can think of, and how many bits each takes to say.

    rule = literal | literal "and" rule | literal "or" rule        (up to three literals)

A literal is a condition of the goal language or its negation. Each choice in the grammar costs
log2 of the number of its options, and a rule's prior probability is 2 ** -bits.
"""

import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from deixis_ros.world.cells import MAX_HEIGHT
from deixis_ros.world.patterns import CONSTRAINT, GoalTable, truth_table
from deixis_ros.world.predicates import (
    PREDICATES,
    Condition,
    Domain,
    Formula,
    compile_conditions,
    compile_formula,
    conditions,
    conditions_met_by,
    cost_bits,
)
from deixis_ros.world.scene import Scene

JOIN_BITS = math.log2(3)  # after each literal: the end, "and" or "or"
MAX_LISTED = 1200  # the cheapest conditions, which are weighed whatever has been seen
MAX_PROPOSED = 500  # further ones from each scene that calls for an explanation
MAX_PLACEMENTS = 128

# One condition of a task file. Only an `at` with several slots has more than one part.
Atom = tuple[Condition, ...]

# Literal 2n says that atom n holds, and literal 2n + 1 that it does not. A rule is a row
# (a, b, c, outer, inner), and holds where `outer ^ (a & (inner ^ (b & c)))`. By De Morgan's laws
# that covers every way to join three literals. ALWAYS stands in for a missing one.
ALWAYS = -1
OUTER, INNER = 3, 4


class Vocabulary(NamedTuple):
    """Atoms, compiled for scenes in these colours."""

    atoms: Sequence[Atom]
    bits: np.ndarray  # of each atom as a literal
    colours: tuple[str, ...]
    table: GoalTable

    def truth(self, scenes: np.ndarray) -> np.ndarray:
        """[literal, scene], with a last row for ALWAYS."""
        literals = np.ones((2 * len(self.atoms) + 1, len(scenes)), bool)
        literals[:-1:2] = holds = truth_table(self.table, scenes)
        literals[1::2] = ~holds
        return literals

    def subset(self, kept: np.ndarray) -> "Vocabulary":
        constraints, offsets = self.table
        sizes = np.diff(offsets)[kept]
        starts = np.append(0, np.cumsum(sizes))
        rows = np.repeat(offsets[kept] - starts[:-1], sizes) + np.arange(starts[-1])
        atoms = [self.atoms[atom] for atom in kept.tolist()]
        table = GoalTable(constraints.take(rows), starts)
        return Vocabulary(atoms, self.bits[kept], self.colours, table)

    def formula(self, rule: np.ndarray) -> Formula:
        a, b, c, outer, inner = rule.tolist()
        first, *rest = (
            self._literal(each ^ outer ^ inner * (position > 0))
            for position, each in enumerate((a, b, c))
            if each != ALWAYS
        )
        others = [functools.reduce(_either if outer ^ inner else _both, rest)] if rest else []
        return functools.reduce(_either if outer else _both, others, first)

    def _literal(self, literal: int) -> Formula:
        atom = self.atoms[literal // 2]
        return tuple((part.opposite(),) for part in atom) if literal % 2 else (atom,)


def _either(first: Formula, second: Formula) -> Formula:
    return first + second


def _both(first: Formula, second: Formula) -> Formula:
    return tuple(left + right for left in first for right in second)


def truth_of_rules(rules: np.ndarray, literals: np.ndarray) -> np.ndarray:
    """[rule, scene], from the literals' [literal, scene]."""
    bits = np.packbits(literals, axis=1)
    outer, inner = (255 * rules[:, [column]].astype(np.uint8) for column in (OUTER, INNER))
    holds = outer ^ bits[rules[:, 0]] & (inner ^ bits[rules[:, 1]] & bits[rules[:, 2]])
    return np.unpackbits(holds, axis=1, count=literals.shape[1]).view(bool)


def colours_of(cubes: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(cubes)))


def merged(parts: Sequence[Vocabulary]) -> tuple[Vocabulary, np.ndarray]:
    """Each of their atoms once, and for all their atoms in a row, the new number."""
    atoms = [atom for part in parts for atom in part.atoms]
    first_places: dict[Atom, int] = {}
    places = [first_places.setdefault(atom, place) for place, atom in enumerate(atoms)]
    kept, numbers = np.unique(places, return_inverse=True)
    table = _table(
        [part.table.constraints for part in parts], [part.table.offsets for part in parts]
    )
    bits = np.concatenate([part.bits for part in parts])
    return Vocabulary(atoms, bits, parts[0].colours, table).subset(kept), numbers


def _table(packed: list[np.ndarray], offsets: list[np.ndarray]) -> GoalTable:
    sizes = np.concatenate([np.diff(each) for each in offsets])
    constraints = np.concatenate(packed, dtype=CONSTRAINT).view(np.recarray)
    return GoalTable(constraints, np.append(0, np.cumsum(sizes)))


@functools.lru_cache(maxsize=8)
def vocabulary_for(domain: Domain, scenes: tuple[Scene, ...]) -> Vocabulary:
    """The cheapest atoms, and the longer ones that these scenes meet."""
    return merged([_listed(domain), *(_proposed(domain, scene) for scene in scenes)])[0]


@functools.lru_cache(maxsize=8)
def _listed(domain: Domain) -> Vocabulary:
    cheapest = sorted(
        ((each,) for each in conditions(domain)), key=lambda atom: _bits(atom, domain)
    )
    return _compiled(cheapest[:MAX_LISTED], domain)


@functools.lru_cache(maxsize=8)
def short_conditions(domain: Domain) -> Vocabulary:
    """Those of at most two arguments. Trying each cube alone on each slot would take too long."""
    short = (each for each in conditions(domain, 2) if len(each.arguments) <= 2)
    return _compiled([(each,) for each in short if each.predicate != "exactly"], domain)


@functools.lru_cache(maxsize=256)
def _proposed(domain: Domain, scene: Scene) -> Vocabulary:
    """Every run of cubes in the scene, with as many of them as `any` as the limit allows."""
    for most_vague in (MAX_HEIGHT, 2, 1, 0):
        met = list(itertools.islice(conditions_met_by(scene, most_vague), MAX_PROPOSED + 1))
        if len(met) <= MAX_PROPOSED:
            break
    return _compiled([*((each,) for each in dict.fromkeys(met)), *_placements(scene)], domain)


def _compiled(atoms: Sequence[Atom], domain: Domain) -> Vocabulary:
    colours = colours_of(domain.cubes)
    atoms = sorted(atoms, key=len)
    single = compile_conditions([atom[0] for atom in atoms if len(atom) == 1], colours)
    several = [compile_formula((atom,), colours) for atom in atoms if len(atom) > 1]
    offsets = [single.offsets, *(np.array([0, len(each)]) for each in several)]
    bits = np.array([_bits(atom, domain) for atom in atoms])
    return Vocabulary(atoms, bits, colours, _table([single.constraints, *several], offsets))


def _placements(scene: Scene) -> list[Atom]:
    """Each `at` of several slots that the scene meets, or only the whole scene if they are many."""
    used = [(slot, stack) for slot, stack in enumerate(scene.stacks) if stack]
    stacks = [[Condition("exactly", (slot, *stack))] for slot, stack in used]
    cubes = [[Condition("at", (slot, cube)) for cube in colours_of(stack)] for slot, stack in used]
    found = [tuple(options[0] for options in stacks)]
    for choices in (stacks, cubes):
        if math.prod(1 + len(options) for options in choices) <= MAX_PLACEMENTS:
            picked = itertools.product(*([None, *options] for options in choices))
            found += [tuple(filter(None, parts)) for parts in picked]
    return [atom for atom in found if len(atom) > 1]


def _bits(atom: Atom, domain: Domain) -> float:
    """Each further slot of an `at` costs its arguments, and the bit that says it follows."""
    repeated = (len(atom) - 1) * math.log2(len(PREDICATES))
    return sum(_cost_bits(_without_colours(part, domain), domain) for part in atom) - repeated


def _without_colours(condition: Condition, domain: Domain) -> Condition:
    """Every colour costs the same as `any`, so few conditions need pricing."""
    terms = ("any" if each in domain.cubes else each for each in condition.arguments)
    return Condition(condition.predicate, tuple(terms))


_cost_bits = functools.lru_cache(maxsize=1024)(cost_bits)
