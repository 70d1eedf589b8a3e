"""What every predicate must offer: truth, a heuristic, words, a prior cost and its symmetry."""

import functools
import itertools
import math

import numpy as np
import pytest

from deixis_ros.world.cells import to_cells
from deixis_ros.world.goal import Goal
from deixis_ros.world.goal_sampling import random_task
from deixis_ros.world.patterns import slots_matter, truth_table
from deixis_ros.world.planning.heuristic import moves_left
from deixis_ros.world.predicates import (
    PREDICATES,
    Condition,
    Domain,
    compile_conditions,
    compile_formula,
    conditions,
    conditions_met_by,
    cost_bits,
    in_words,
)
from deixis_ros.world.scene import COLOURS, Scene
from deixis_ros.world.symbolic import first_start
from deixis_ros.world.tasks import why_unplayable
from tests.world.strategies import HEIGHT, is_met, moved

DOMAIN = Domain(("blue", "blue", "green", "red"), slots=3, height=HEIGHT)


@functools.cache
def every_scene():
    """The scenes of DOMAIN, their cells, and the row of the scene that a move at a slot leaves."""
    scenes = [Scene((("blue", "blue"), ("green",), ("red",)))]
    for scene in scenes:
        scenes += {moved(scene, slot) or scene for slot in range(3)} - set(scenes)
    after = [[scenes.index(moved(scene, slot) or scene) for slot in range(3)] for scene in scenes]
    return scenes, np.array([to_cells(each, HEIGHT, COLOURS) for each in scenes]), np.array(after)


@pytest.mark.parametrize("name", PREDICATES)
def test_a_predicate_keeps_the_contract(name):
    scenes, cells, after = every_scene()
    positive = [each for each in conditions(DOMAIN) if each.predicate == name]
    both = [*positive, *(each.opposite() for each in positive)]
    table = truth_table(compile_conditions(both, COLOURS), cells)
    assert np.array_equal(table[: len(positive)], ~table[len(positive) :])
    for condition, truth in zip(both, table, strict=True):
        formula = ((condition,),)
        assert Goal.of(formula).formula() == formula
        distances = np.where(truth, 0, math.inf)
        for _ in range(20):
            distances = np.minimum(distances, 1 + distances[after].min(axis=1))
        bounds = moves_left(compile_formula(formula, COLOURS), cells)[0]
        assert np.all(bounds <= distances), condition
        assert np.array_equal(bounds == 0, truth), condition
        assert in_words(formula) != in_words(((condition.opposite(),),))
        assert cost_bits(condition, DOMAIN) == cost_bits(condition.opposite(), DOMAIN) < 20
    for condition, truth in list(zip(positive, table, strict=False))[:: 1 + len(positive) // 20]:
        fields = Goal.of(((condition,),)).model_dump(by_alias=True, exclude_none=True)
        if name == "exactly":
            fields = {"at": {slot: list(cubes) for slot, cubes in fields["at"].items()}}
        assert truth.tolist() == [is_met(fields, scene) for scene in scenes]
    for order in ([0, 2, 1, 3], [0, 1, 3, 2]):
        swapped = truth_table(compile_conditions(both, COLOURS), cells[:, order].copy())
        assert np.array_equal(swapped, table) != slots_matter(compile_formula(formula, COLOURS))


def test_the_prior_is_a_probability_distribution():
    every = [
        Condition(name, arguments, negated)
        for name, predicate in PREDICATES.items()
        for signature in predicate.signatures(DOMAIN)
        for arguments in itertools.product(*signature)
        for negated in (False, True)
    ]
    assert sum(2 ** -cost_bits(each, DOMAIN) for each in every) == pytest.approx(1)


def test_the_runs_proposed_from_a_scene_are_all_that_hold():
    scenes, cells, _ = every_scene()
    runs = [each for each in conditions(DOMAIN) if each.predicate in ("stack", "exactly")]
    table = truth_table(compile_conditions(runs, COLOURS), cells[::17].copy())
    for scene, truth in zip(scenes[::17], table.T, strict=True):
        assert set(conditions_met_by(scene, most_vague=3)) == set(itertools.compress(runs, truth))


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ({"stack": ["table", "orange", "nothing"]}, "an orange cube lies uncovered on the table"),
        ({"not": {"at": {0: "red", 1: []}}}, "no red cube is at slot 0 or slot 1 is not empty"),
        (
            {"all": [{"holding": "nothing"}, {"any": [{"tallest": 3}, {"together": "red"}]}]},
            "the hand is empty, and either a stack is at least 3 high or every red cube is in one"
            " stack",
        ),
    ],
)
def test_a_goal_in_words(goal, words):
    assert Goal.model_validate(goal).in_words() == words


@pytest.mark.parametrize(("count", "join"), [(1, None), (2, "all"), (2, "any"), (3, None)])
def test_a_random_task_is_playable_and_repeatable(count, join):
    tasks = [random_task(np.random.default_rng(n), DOMAIN, count, join) for n in (0, 1, 2, 3, 0)]
    assert tasks[0] == tasks[-1] != tasks[1]
    for task in tasks:
        formula = task.goal.formula()
        assert len(set(itertools.chain(*formula))) == count
        assert join is None or len(formula) == {"all": 1, "any": count}[join]
        assert why_unplayable(task) is None
        assert first_start(task, 0).cubes == list(DOMAIN.cubes)
