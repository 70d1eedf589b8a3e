"""Starts, goals and refusals, on the real driver and the simulated rig."""

import pytest

from deixis_ros.executive.episodes import Episodes
from deixis_ros.messages.topics import RESET, Action
from deixis_ros.world.base import CUT_SHORT, GOING_ON, SOLVED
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
        meddling.nudge(bench.rig, 3, 0.008, 0.0)  # which a run would straighten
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
    assert bench.rig.table.scene().stacks[1:4] == episodes.world.mirror.scene.stacks
    assert episodes.world.mirror.scene.cubes == OTHER_CUBES.cubes
    moves = sum(verb != "show" for verb in bench.commands)
    assert step.extra_moves + 1 == table.status.moves == moves > table.status.reset_moves > 0

    episodes.move_budget = moves + 1
    assert "budget" in begin(episodes, "random").refusal
    assert table.status.moves == moves
