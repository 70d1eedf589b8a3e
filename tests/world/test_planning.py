from functools import reduce

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from deixis_ros.world.cells import after, move_at, pack_scenes, to_cells, unpack_scenes
from deixis_ros.world.patterns import holds, pack
from deixis_ros.world.planning.goal_planning import moves_left, plan_to_meet
from deixis_ros.world.planning.reset_planning import plan_rearrangement
from deixis_ros.world.scene import Scene
from deixis_ros.world.symbolic import first_start
from deixis_ros.world.task import Goal, Task
from tests.world.strategies import HEIGHT, fewest_moves, goals, is_met, moved, scenes


def condition_of(goal):
    return pack(Goal.model_validate(goal).clauses())


@given(goals, scenes)
def test_a_goal_holds_when_its_plain_reading_does(goal, scene):
    assert holds(condition_of(goal), to_cells(scene, HEIGHT)) == is_met(goal, scene)


@given(st.lists(scenes, max_size=3))
def test_scenes_survive_packing(some):
    assert unpack_scenes(pack_scenes(some)) == some


@given(goals, scenes)
def test_plans_are_legal_and_shortest_and_the_bound_is_one(goal, scene):
    fewest = fewest_moves(scene, lambda each: is_met(goal, each))
    cells = to_cells(scene, HEIGHT)
    plan = plan_to_meet(condition_of(goal), cells, effort=100_000)

    assert plan.is_shortest
    if fewest is None:
        assert plan.slots is None
    else:
        assert len(plan.slots) == fewest
        assert is_met(goal, reduce(moved, plan.slots, scene))
        assert moves_left(condition_of(goal), cells[np.newaxis])[0][0] <= fewest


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
    plan = plan_to_meet(condition_of({"sorted": True}), to_cells(scene, HEIGHT), effort=1)
    assert plan.slots is None
    assert not plan.is_shortest
