"""The goal language, which task files, the planner, the learner and `explain` share.

A condition is a predicate with its arguments, or the negation of one. A predicate says which
patterns make it hold, which arguments it takes, and how it reads in words. Its heuristic and its
symmetry follow from the patterns, and its prior cost from the arguments.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from deixis_ros.world import patterns, wording
from deixis_ros.world.patterns import (
    ANY_CUBE,
    BARE_TABLE,
    NOTHING,
    OTHER_CUBE,
    Clause,
    Constraint,
    GoalTable,
    Pattern,
    pack,
)
from deixis_ros.world.scene import Scene

SPECIAL_TERMS = {"any": ANY_CUBE, "table": BARE_TABLE, "nothing": NOTHING}


class Condition(NamedTuple):
    """Arguments are numbers and terms: a colour's name, `any`, `table` or `nothing`."""

    predicate: str
    arguments: tuple[Any, ...] = ()
    negated: bool = False

    def opposite(self) -> "Condition":
        return self._replace(negated=not self.negated)

    @property
    def colours(self) -> list[str]:
        """Those that it names, each as often as it does."""
        terms = (each for each in self.arguments if isinstance(each, str))
        return [term for term in terms if term not in SPECIAL_TERMS]


Formula = tuple[tuple[Condition, ...], ...]  # holds when all conditions of any one entry do


class Domain(NamedTuple):
    """What conditions can speak of: a table, and the colour of every cube on it."""

    cubes: tuple[str, ...]
    slots: int
    height: int

    @property
    def terms(self) -> tuple[str, ...]:
        return (*sorted(set(self.cubes)), "any")

    @property
    def tallest(self) -> int:
        return min(self.height, len(self.cubes))


Signature = tuple[Sequence[Any], ...]  # the choices for each argument


class Predicate(NamedTuple):
    clause: Callable[..., Clause]  # of the arguments, with each term as a bit mask
    signatures: Callable[[Domain], list[Signature]]
    words: Callable[..., tuple[str, str]]  # of the arguments: as it stands, and negated


def _present(*terms: int, **where: Any) -> Clause:
    return (Constraint(Pattern(terms, **where)),)


def _absent(*terms: int, **where: Any) -> Clause:
    return (Constraint(Pattern(terms, **where), present=False),)


def _stack_signatures(domain: Domain) -> list[Signature]:
    ends = itertools.product([(), (("table",),)], [(), (("nothing",),)])
    runs = [
        (*base, *[domain.terms] * cubes, *cover)
        for base, cover in ends
        for cubes in range(domain.tallest + 1)
    ]
    return [run for run in runs if len(run) >= 2]


def _pair(relation: int, words: Callable[..., tuple[str, str]]) -> Predicate:
    return Predicate(
        lambda first, second: _present(first, second, relation=relation),
        lambda domain: [(domain.terms, domain.terms)],
        words,
    )


EMPTY_HAND = _absent(ANY_CUBE, in_hand=True)

PREDICATES = {
    "holding": Predicate(
        lambda cube: EMPTY_HAND if cube == NOTHING else _present(cube, in_hand=True),
        lambda domain: [((*domain.terms, "nothing"),)],
        wording.holding,
    ),
    "stack": Predicate(_present, _stack_signatures, wording.stack),
    "at": Predicate(
        lambda slot, cube: _present(cube, slot=slot),
        lambda domain: [(range(domain.slots), domain.terms)],
        wording.at,
    ),
    "exactly": Predicate(  # a task file's `at` with a list
        lambda slot, *cubes: _present(BARE_TABLE, *cubes, NOTHING, slot=slot),
        lambda domain: [
            (range(domain.slots), *[domain.terms] * cubes) for cubes in range(domain.tallest + 1)
        ],
        wording.exactly,
    ),
    "above": _pair(patterns.ABOVE, wording.above),
    "left_of": _pair(patterns.LEFT_OF, wording.left_of),
    "next_to": _pair(patterns.NEXT_TO, wording.next_to),
    "together": Predicate(
        lambda cube: _absent(cube, relation=patterns.SCATTERED),
        lambda domain: [(domain.terms,)],
        wording.together,
    ),
    "tallest": Predicate(
        lambda cubes: _present(*[ANY_CUBE] * cubes),
        lambda domain: [(range(2, domain.tallest + 1),)],
        wording.tallest,
    ),
    "flat": Predicate(
        lambda: EMPTY_HAND + _absent(ANY_CUBE, ANY_CUBE), lambda _: [()], wording.flat
    ),
    "sorted": Predicate(
        lambda: EMPTY_HAND + _absent(ANY_CUBE, OTHER_CUBE), lambda _: [()], wording.unmixed
    ),
}


def compile_formula(formula: Formula, colours: Sequence[str]) -> np.ndarray:
    """The packed goal that `holds` and the planner take, for cells in these colours' codes."""
    clauses = [
        tuple(sorted(set(itertools.chain(*chosen))))
        for conditions in formula
        for chosen in itertools.product(*(_clauses(each, colours) for each in conditions))
    ]
    return pack(sorted(set(clauses)))


def compile_conditions(conditions: Iterable[Condition], colours: Sequence[str]) -> GoalTable:
    """What `truth_table` takes, with a row for each condition."""
    goals = [_clauses(condition, colours) for condition in conditions]
    offsets = np.cumsum([0, *(sum(map(len, clauses)) for clauses in goals)])
    return GoalTable(pack([clause for clauses in goals for clause in clauses]), offsets)


def _clauses(condition: Condition, colours: Sequence[str]) -> list[Clause]:
    """A colour that the cells have no code for matches no cell."""
    masks = {name: 1 << code for code, name in enumerate(colours, start=1)} | SPECIAL_TERMS
    arguments = (masks.get(a, 0) if isinstance(a, str) else a for a in condition.arguments)
    clause = PREDICATES[condition.predicate].clause(*arguments)
    if condition.negated:
        return [(Constraint(pattern, not present),) for pattern, present in clause]
    return [clause]


def in_words(formula: Formula) -> str:
    """For example `the hand is empty and either ... or ...`."""
    shared = [each for each in formula[0] if all(each in others for others in formula)]
    rests = [[each for each in conditions if each not in shared] for conditions in formula]
    if not all(rests):
        return _all_in_words(shared)
    either = (", or " if max(map(len, rests)) > 1 else " or ").join(map(_all_in_words, rests))
    return f"{_all_in_words(shared)}, and either {either}" if shared else either


def _all_in_words(conditions: Iterable[Condition]) -> str:
    return " and ".join(
        PREDICATES[predicate].words(*arguments)[negated]
        for predicate, arguments, negated in conditions
    )


def cost_bits(condition: Condition, domain: Domain) -> float:
    """log2 of the choices at each step: negated or not, the predicate, its form, each argument.

    Among a predicate's forms, each further argument costs the bit that says it follows.
    """
    signatures = PREDICATES[condition.predicate].signatures(domain)
    arguments = condition.arguments
    forms = sum(2.0 ** (len(arguments) - len(signature)) for signature in signatures)
    for signature in signatures:
        if len(signature) == len(arguments) and all(map(_allows, signature, arguments)):
            return math.log2(2 * len(PREDICATES) * forms * math.prod(map(len, signature)))
    return math.inf


def _allows(choices: Sequence[Any], argument: Any) -> bool:
    return argument in choices


def conditions(domain: Domain, longest: int = 3) -> list[Condition]:
    """The positive conditions that there are enough cubes for, of at most `longest` cubes."""
    owned = Counter(domain.cubes)
    every = (
        Condition(name, arguments)
        for name, predicate in PREDICATES.items()
        for signature in predicate.signatures(domain)
        if signature.count(domain.terms) <= longest
        for arguments in itertools.product(*signature)
    )
    return [condition for condition in every if Counter(condition.colours) <= owned]


def conditions_met_by(scene: Scene, most_vague: int = 2) -> Iterator[Condition]:
    """The `stack` and `exactly` conditions that hold, with up to `most_vague` cubes as `any`.

    These are the two predicates whose arguments are too many to enumerate on a large table.
    """
    for slot, stack in enumerate(scene.stacks):
        yield from (Condition("exactly", (slot, *run)) for run in _vaguer(stack, most_vague))
        column = ("table", *stack, "nothing")
        for first, last in itertools.combinations(range(len(column)), 2):
            runs = _vaguer(column[first : last + 1], most_vague)
            yield from (Condition("stack", run) for run in runs)


def _vaguer(run: tuple[str, ...], most: int) -> Iterator[tuple[str, ...]]:
    cubes = [index for index, term in enumerate(run) if term not in SPECIAL_TERMS]
    for count in range(most + 1):
        for vague in itertools.combinations(cubes, count):
            yield tuple("any" if index in vague else term for index, term in enumerate(run))
