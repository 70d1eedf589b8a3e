"""Random goals of the whole language, for benchmarks, sweeps and tests."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from deixis_ros.errors import InputError
from deixis_ros.world.goal import Goal
from deixis_ros.world.patterns import holds
from deixis_ros.world.planning.goal_planning import plan_to_meet
from deixis_ros.world.predicates import PREDICATES, Condition, Domain, Formula, compile_formula
from deixis_ros.world.senses import senses_for
from deixis_ros.world.start_sampling import lay_out
from deixis_ros.world.state import cells_of
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task

MAX_DRAWS = 2000
EFFORT = 5000  # scenes, to find one that meets some conditions
STARTS, MAX_SOLVED = 100, 90  # of so many random starts, so many may meet the goal already


def random_task(
    rng: np.random.Generator, domain: Domain, conditions: int = 1, join: str | None = None
) -> Task:
    """A task whose goal can be met, is often unmet at the start, and needs each of its conditions.

    Conditions are drawn with every choice of the grammar equally likely. `join` is `all` or `any`;
    without it, each joint is drawn too.
    """
    table = {"slots": domain.slots, "height": domain.height, "cubes": Counter(domain.cubes)}
    joints = [join or _any_of(rng, ("all", "any")) for _ in range(conditions - 1)]
    for _ in range(MAX_DRAWS):
        drawn = [_random_condition(rng, domain) for _ in range(conditions)]
        formula: Formula = ((drawn[0],),)
        for joint, more in zip(joints, drawn[1:], strict=True):
            both = tuple((*alternative, more) for alternative in formula)
            formula = both if joint == "all" else (*formula, (more,))
        task = Task.model_validate({"name": "random", **table, "goal": Goal.of(formula)})
        if _is_worth_learning(task, drawn):
            return task
    raise InputError(f"no goal of {conditions} conditions was found for these cubes and this table")


def _random_condition(rng: np.random.Generator, domain: Domain) -> Condition:
    """Arguments that these cubes cannot meet are drawn again, so each predicate keeps its share."""
    usable = {
        name: signatures
        for name, predicate in PREDICATES.items()
        if (signatures := [each for each in predicate.signatures(domain) if all(each)])
    }
    name = _any_of(rng, list(usable))
    while True:
        arguments = tuple(_any_of(rng, choices) for choices in _any_of(rng, usable[name]))
        condition = Condition(name, arguments, _any_of(rng, (False, True)))
        if Counter(condition.colours) <= Counter(domain.cubes):
            return condition


def _any_of(rng: np.random.Generator, choices: Sequence[Any]) -> Any:
    return choices[int(rng.integers(len(choices)))]


def _is_worth_learning(task: Task, conditions: list[Condition]) -> bool:
    senses = senses_for(task)
    state, goal, _ = symbolic_world(task, senses, seed=0)
    solved = 0
    for _ in range(STARTS):
        lay_out(state)
        solved += holds(goal, cells_of(state))
    if solved > MAX_SOLVED:
        return False
    start, formula, verdicts = cells_of(state).copy(), task.goal.formula(), {}
    for case in itertools.product(*((each, each.opposite()) for each in conditions)):
        if plan_to_meet(compile_formula((case,), senses.colours), start, EFFORT).slots is not None:
            verdicts[frozenset(case)] = any(set(each) <= set(case) for each in formula)
    met = [case for case, verdict in verdicts.items() if verdict]
    return len({each._replace(negated=False) for each in conditions}) == len(conditions) and all(
        any(verdicts.get(case ^ {each, each.opposite()}) is False for case in met)
        for each in conditions
    )
