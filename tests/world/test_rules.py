from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deixis_ros.world.base import CUT_SHORT, GOING_ON, SOLVED
from deixis_ros.world.cells import AIR, HAND
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import ACTION_SETS, senses_for
from deixis_ros.world.state import ANY_BLOCK, EpisodeLimits, place
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task
from deixis_ros.world.tasks import BUILT_IN, load_task
from tests.world.strategies import is_met

ALL_SENSES = [(view, actions) for view, sets in ACTION_SETS.items() for actions in sets]


def play(task, view, names, limits=None):
    senses = senses_for(task, view)
    world = symbolic_world(task, senses, 0, limits)
    world.reset()
    outcomes = [world.step(senses.action_names.index(name)) for name in names.split()]
    return outcomes, senses.describe(world.percept), world.scene


def test_the_published_script_lifts_green():
    script = "focus-on-red pick-up move-focus-left put-down focus-on-green pick-up"
    outcomes, percept, scene = play(load_task("blocks1"), "focused", script)

    glance, move = (-0.1, GOING_ON, False), (-0.1, GOING_ON, True)
    assert outcomes == [glance, move, glance, move, glance, (5.0, SOLVED, True)]
    assert percept.startswith("hand full, focus colour green, focus held")
    assert str(scene) == "[red] [] [] holding green"


def test_whiteheads_routine_and_what_the_two_markers_show():
    routine = "action-to-green action-to-top pick-up action-to-table drop attention-to-green"
    _, percept, scene = play(load_task("blocks2"), "two-marker", routine)

    assert str(scene) == "[blue] [green] [red]"
    assert percept == (
        "red in scene, green in scene, blue in scene, action colour table, action blocks above 1, "
        "attention colour green, attention is block, attention blocks above 0, attention on table"
    )


def test_a_full_stack_takes_no_cube():
    task = Task(height=1, start=[["red"], ["green"]], goal={"holding": "green"})
    outcomes, _, scene = play(task, "focused", "focus-on-red pick-up focus-on-green put-down")
    assert outcomes[-1] == (-0.2, GOING_ON, False)
    assert scene.held == "red"


def test_a_time_limit_is_not_a_terminal_state():
    script = "focus-on-red focus-on-red pick-up focus-on-red focus-on-red focus-on-red"
    outcomes, _, _ = play(load_task("blocks1"), "focused", script, EpisodeLimits(idle_steps=3))
    assert [ending for _, ending, _ in outcomes] == [GOING_ON] * 5 + [CUT_SHORT]


def assert_blocks_are_listed(state):
    cells = state.cells.copy()
    cells[HAND, 0] = AIR  # the hand is no place on the table
    for colour, count in enumerate(state.counts):
        found = np.argwhere(cells != AIR if colour == ANY_BLOCK else cells == colour)
        assert state.blocks[:count, colour].tolist() == found.tolist()


def test_a_scene_with_more_cubes_than_any_task_harms_nothing_else():
    task = Task(slots=12, height=12, cubes={"green": 1}, goal={"holding": "green"})
    state = symbolic_world(task, senses_for(task), 0).state
    actions = state.actions.copy()
    place(state, Scene((("red",) * 12,) * 12))
    assert state.counts.max() == len(state.blocks)
    assert np.array_equal(state.actions, actions)


@given(st.sampled_from(list(BUILT_IN)), st.sampled_from(ALL_SENSES), st.integers(0, 2**40))
def test_any_actions_keep_the_cubes_the_markers_and_the_percept_sound(name, sensing, seed):
    task = load_task(name)
    senses = senses_for(task, *sensing)
    world = symbolic_world(task, senses, seed, EpisodeLimits())
    world.reset()
    goal, cubes = BUILT_IN[name]["goal"], world.scene.cubes
    assert not is_met(goal, world.scene)
    for action in np.random.default_rng(seed).integers(len(senses.actions), size=100).tolist():
        before = world.scene
        _, ending, arm_moved = world.step(action)
        markers = world.state.markers[: world.state.marker_count]

        assert (world.scene != before) == arm_moved
        assert world.scene.cubes == cubes
        assert np.all(world.state.cells[tuple(markers.T)] != AIR)
        assert_blocks_are_listed(world.state)
        assert np.all((world.percept >= 0) & (world.percept < senses.sizes))
        assert (ending == SOLVED) == is_met(goal, world.scene)
        if ending == SOLVED:
            break


def test_starts_put_each_cube_on_any_slot_in_any_order():
    task = Task(slots=2, cubes={"red": 1, "green": 1}, goal={"holding": "green"})
    world = symbolic_world(task, senses_for(task), 0)
    starts = Counter(world.reset() or str(world.scene) for _ in range(8000))
    apart = {"[red] [green]": 2000, "[green] [red]": 2000}
    stacked = ("[red green] []", "[green red] []", "[] [red green]", "[] [green red]")
    assert starts == pytest.approx({**apart, **dict.fromkeys(stacked, 1000)}, rel=0.1)
