"""Starts, goals and refusals, on the real driver and the simulated rig."""

import pytest

from deixis_ros.executive.episodes import Episodes
from deixis_ros.messages.topics import RESET, Action
from deixis_ros.sim.camera.props import hand
from deixis_ros.world.base import CUT_SHORT, GOING_ON, INTERRUPTED, SOLVED
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import senses_for
from deixis_ros.world.tasks import load_task
from tests.executive.test_executive import bench, meddling  # noqa: F401

TASK = load_task("blocks2")  # to hold the green cube
SENSES = senses_for(TASK)
OTHER_CUBES = Scene((("yellow", "red"), (), ("red",)))


def begin(episodes, start, goal=""):
    return episodes.take(Action(1, RESET, True, start, goal))


def act(episodes, *names):
    return [episodes.take(Action(1, SENSES.action_names.index(name))) for name in names][-1]


@pytest.mark.parametrize(
    ("scene", "goal", "ending", "words"),
    [
        (OTHER_CUBES, "", CUT_SHORT, "cannot be met with these cubes (2 red, 1 yellow)"),
        (OTHER_CUBES, '{"stack": ["yellow", "red"]}', SOLVED, "met already"),
        (OTHER_CUBES, '{"stak": 1}', CUT_SHORT, "stak"),
        (Scene(((), (), ())), "", CUT_SHORT, "no cube"),
    ],
)
def test_with_nothing_to_solve_no_cube_is_touched(bench, scene, goal, ending, words):  # noqa: F811
    bench.lay_out(scene)
    if scene.cubes:
        meddling.nudge(bench.rig, 2, 0.008, 0.0)  # which a run would straighten
    step = begin(Episodes(bench.table(), TASK, SENSES, 0), "table", goal)
    assert (step.ending, step.episode, set(bench.commands) - {"show"}) == (ending, 0, set())
    assert words in step.refusal


def test_goals_and_cubes_change_between_episodes_and_every_move_is_counted(bench):  # noqa: F811
    bench.lay_out(OTHER_CUBES)
    episodes = Episodes(table := bench.table(), TASK, SENSES, 0)
    assert episodes.survey() == OTHER_CUBES
    assert begin(episodes, "table", '{"holding": "red"}').ending == GOING_ON
    assert act(episodes, "focus-on-red", "pick-up").ending == SOLVED

    held = episodes.world.mirror.scene
    assert begin(episodes, "none").ending == GOING_ON
    assert (episodes.world.mirror.scene, table.status.reset_moves) == (held, 0)

    step = begin(episodes, "random", '{"holding": "yellow"}')
    assert bench.rig.table.scene().stacks[:3] == episodes.world.mirror.scene.stacks
    assert episodes.world.mirror.scene.cubes == OTHER_CUBES.cubes
    moves = sum(verb != "show" for verb in bench.commands)
    assert step.extra_moves + 1 == table.status.moves == moves > table.status.reset_moves > 0

    episodes.move_budget = moves + 1
    assert "budget" in begin(episodes, "random").refusal
    assert table.status.moves == moves


@pytest.mark.parametrize("stack", [("red", "blue"), ()], ids=["added", "taken"])
def test_a_cube_that_a_person_adds_or_takes_is_accepted_when_solving_the_table(bench, stack):  # noqa: F811
    bench.lay_out(OTHER_CUBES)
    episodes = Episodes(table := bench.table(fresh_s=0.0, quiet_s=5.0), TASK, SENSES, 0)
    begin(episodes, "table", '{"holding": "yellow"}')
    bench.lay_out(changed := Scene((*OTHER_CUBES.stacks[:2], stack)))
    bench.rig.in_view = [] if stack else hand(0.27, 0.05, 0.03)
    bench.person = lambda: bench.rig.in_view.clear()
    assert act(episodes, "focus-on-red", "pick-up").ending == INTERRUPTED
    assert begin(episodes, "table").ending == GOING_ON
    assert (episodes.world.mirror.scene, table.status.help_requests) == (changed, 0)
    assert table.status.moves == 0
