"""Writing a task out, and the report of its aliased percepts."""

import json

import pytest
from click.testing import CliRunner

from deixis_ros.cli.main import deixis
from deixis_ros.errors import InputError
from deixis_ros.experiments.aliasing import find_aliasing
from deixis_ros.world.senses import senses_for
from deixis_ros.world.starts import every_start
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task
from deixis_ros.world.tasks import load_task
from tests.learners.teaching import BLOCKS1

CROWDED = {"slots": 3, "height": 2, "cubes": {"red": 2, "green": 1}, "goal": {"holding": "green"}}


def test_green_under_the_focus_may_be_clear_or_covered():
    printed = CliRunner().invoke(deixis, ["aliasing", "--task", "blocks1", "--json"]).output
    found = json.loads(printed.splitlines()[-1])
    [green] = [each for each in found["aliased"] if each["seen"] == "focus colour green"]
    six_steps_away = 5 * 0.9**5 - 0.1 * (1 - 0.9**5) / (1 - 0.9)

    assert (found["states"], found["percepts"]) == (150, 20)
    assert (green["lowest_value"], green["highest_value"]) == pytest.approx((six_steps_away, 5))
    assert green["shared_actions"] == []
    clear, covered = green["examples"]
    assert clear["optimal_actions"] == ["pick-up"]
    assert covered["optimal_actions"] == ["move-focus-up", "focus-on-red"]
    assert covered["state"].startswith("[] [green red] [], focus at 1:1")


def test_the_propositional_view_hides_only_the_empty_hand():
    original, modified = (
        find_aliasing(BLOCKS1, senses_for(BLOCKS1, "propositional", actions))
        for actions in ("original", "modified")
    )
    assert (original.percepts, original.consistent) == (6, 6)
    assert (modified.percepts, modified.consistent) == (6, 3)


@pytest.mark.parametrize("actions", ["original", "reduced"])
def test_every_state_of_a_dealt_task_is_found(actions):
    task = load_task("lift-green")
    lying, holding = 35 * 12, 20 * (3 + 6)  # ways to stack, times orders of colours
    found = find_aliasing(task, senses_for(task, "focused", actions))
    assert found.states == (lying + 4 * holding) * 8**2


@pytest.mark.parametrize("task", [load_task("pile"), Task.model_validate(CROWDED)])
def test_the_listed_starts_are_those_that_get_dealt(task):
    world, dealt = symbolic_world(task, senses_for(task), seed=0), set()
    for _ in range(8000):
        world.reset()
        dealt.add(world.scene)
    assert sorted(every_start(task)) == sorted(dealt)


def test_a_large_task_is_refused():
    task = Task.model_validate(
        {**CROWDED, "slots": 6, "height": 6, "cubes": {"red": 9, "green": 9}}
    )
    with pytest.raises(InputError, match="600,000 states"):
        find_aliasing(task, senses_for(task))
