from functools import reduce

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deixis_ros.world.cells import after, move_at, pack_scenes, to_cells, to_scene, unpack_scenes
from deixis_ros.world.goal import Goal
from deixis_ros.world.patterns import holds
from deixis_ros.world.planning.goal_planning import plan_or_refute, plan_to_meet
from deixis_ros.world.planning.heuristic import moves_left
from deixis_ros.world.planning.reset_planning import plan_rearrangement
from deixis_ros.world.planning.satisfying import nearest_goal_scene
from deixis_ros.world.scene import COLOURS, Scene
from deixis_ros.world.symbolic import first_start
from deixis_ros.world.task import Task
from tests.world.strategies import HEIGHT, fewest_moves, goals, is_met, moved, scenes


def condition_of(goal):
    return Goal.model_validate(goal).compiled(COLOURS)


@given(goals, scenes)
def test_a_goal_holds_when_its_plain_reading_does(goal, scene):
    assert holds(condition_of(goal), to_cells(scene, HEIGHT, COLOURS)) == is_met(goal, scene)


@given(st.lists(scenes, max_size=3))
def test_scenes_survive_packing(some):
    assert unpack_scenes(pack_scenes(some, COLOURS), COLOURS) == some


@settings(max_examples=300)
@given(goals, scenes)
def test_plans_are_legal_and_shortest_and_the_bound_is_one(goal, scene):
    fewest = fewest_moves(scene, lambda each: is_met(goal, each))
    cells = to_cells(scene, HEIGHT, COLOURS)
    plan = plan_to_meet(condition_of(goal), cells, effort=100_000)

    assert plan.is_shortest
    if fewest is None:
        assert plan.slots is None
    else:
        assert len(plan.slots) == fewest
        assert is_met(goal, reduce(moved, plan.slots, scene))
        assert moves_left(condition_of(goal), cells[np.newaxis])[0][0] <= fewest


@settings(max_examples=60)
@given(goals, scenes)
def test_the_integer_program_finds_a_goal_scene_just_when_there_is_one(goal, scene):
    target, is_certain = nearest_goal_scene(condition_of(goal), to_cells(scene, HEIGHT, COLOURS))
    assert is_certain
    if target is None:
        assert fewest_moves(scene, lambda each: is_met(goal, each)) is None
    else:
        assert is_met(goal, found := to_scene(target, COLOURS))
        assert found.cubes == scene.cubes


@pytest.mark.parametrize(
    ("goal", "is_possible"),
    [
        ({"all": [{"together": "red"}, {"at": {0: "red", 5: "red"}}]}, False),
        (
            {"all": [{"above": ["red", "green"]}, {"above": ["green", "red"]}, {"sorted": True}]},
            False,
        ),
        ({"all": [{"together": "red"}, {"at": {2: []}}, {"holding": "green"}]}, True),
    ],
)
def test_a_goal_beyond_the_search_is_met_or_refuted(goal, is_possible):
    task = Task(slots=6, height=6, cubes={"red": 6, "green": 6, "blue": 6}, goal=goal)
    start = first_start(task, 0)
    cells = to_cells(start, 6, COLOURS)
    assert plan_to_meet(condition_of(goal), cells, effort=1).slots is None
    plan = plan_or_refute(condition_of(goal), cells, effort=1)
    if is_possible:
        end = reduce(lambda scene, slot: after(scene, move_at(scene, slot)), plan.slots, start)
        assert is_met(goal, end)
    else:
        assert (plan.slots, plan.is_shortest) == (None, True)


@given(scenes, st.lists(st.integers(0, 2), max_size=30))
def test_a_rearrangement_is_shortest(target, slots):
    target = target._replace(held=None)
    start = reduce(lambda scene, slot: moved(scene, slot) or scene, slots, target)
    plan = plan_rearrangement(start, target, HEIGHT)

    assert reduce(moved, plan.slots, start) == target
    assert len(plan.slots) == fewest_moves(start, target.__eq__)


def test_the_whole_rig_is_rearranged_in_nearly_the_fewest_moves():
    cubes = {"red": 6, "green": 6, "blue": 6}
    task = Task(slots=6, height=6, cubes=cubes, goal={"holding": "green"})
    start, target = first_start(task, 1), first_start(task, 2)
    plan = plan_rearrangement(start, target, 6)

    assert (
        reduce(lambda scene, slot: after(scene, move_at(scene, slot)), plan.slots, start) == target
    )
    assert len(plan.slots) <= 1.2 * plan.at_least


def test_a_search_that_runs_out_of_effort_proves_nothing():
    scene = Scene((("red", "green", "blue"), ("blue", "red"), ()))
    plan = plan_to_meet(condition_of({"sorted": True}), to_cells(scene, HEIGHT, COLOURS), effort=1)
    assert plan.slots is None
    assert not plan.is_shortest
