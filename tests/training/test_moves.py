"""Budgets of moves, resets, and stopping when sure."""

import pandas as pd
import pytest

from deixis_ros.errors import InputError
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.policy import new_policy
from deixis_ros.training.choices import Choices
from deixis_ros.training.loop import train
from deixis_ros.training.resets import PlannedResets
from deixis_ros.training.symbolic import symbolic_training
from deixis_ros.world.senses import senses_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.tasks import load_task
from tests.bags.recording import RecordedRun
from tests.cli.commands import result_of


def trained(**options):
    training = symbolic_training(Choices(**options))
    training.learn(lambda share: None)
    return training


@pytest.mark.parametrize(
    ("options", "resets"),
    [
        ({}, "none"),
        ({"task": "blocks1"}, "random"),
        ({"learner": "q"}, "random"),
        ({"learner": "q", "imagine": True}, "none"),
        ({"resets": "random"}, "random"),
    ],
)
def test_only_dyna_rules_goes_without_resets_by_default(options, resets):
    assert symbolic_training(Choices(**options)).description.resets == resets


def test_planned_resets_count_the_very_moves_that_an_arm_makes(tmp_path):
    task, made = load_task("lift-green"), []
    arm = RecordedRun(tmp_path, task, senses := senses_for(task), seed=3)
    arm.move = lambda *move, usual=arm.move, **how: (made.append(move), usual(*move, **how))
    planned = PlannedResets(symbolic_world(task, senses, seed=3), task)
    on_arm, counted = (
        train(world, new_policy("q", senses, 0).learner, Budget(episodes=6))
        for world in (arm, planned)
    )
    arm.bag.close()
    assert counted.moves == len(made) > counted.arm_moves == on_arm.arm_moves


@pytest.mark.parametrize("moves", [0, 37, 38, 200])
def test_a_budget_of_moves_is_spent_exactly_and_counting_changes_no_step(moves):
    counted = trained(learner="q", moves=moves)
    last = counted.curve.points[-1]
    plain = trained(learner="q", steps=last.steps)
    assert (last.moves, plain.curve.points[-1].moves) == (moves, None)
    assert plain.curve.points[-1][:5] == last[:5]


def test_without_resets_every_move_is_the_learners():
    last = trained(learner="q", resets="none", moves=50).curve.points[-1]
    assert last.moves == last.arm_moves == 50
    assert last.solved > 1


def test_with_no_budget_it_stops_when_it_is_sure(tmp_path):
    result = result_of("train --out", tmp_path)
    assert result["sure"]
    assert result["moves"] == result["arm_moves"] <= 50
    assert list(pd.read_csv(tmp_path / "curve.csv").moves.unique()) == list(
        range(result["moves"] + 1)
    )
    tested = result_of("eval --moves 100", tmp_path)
    assert tested["moves"] == 100 > tested["arm_moves"] == tested["optimal_moves"] > 0
    with pytest.raises(InputError, match="fresh scenes"):
        result_of("train --frozen --resets none --policy", tmp_path)


def test_it_says_when_it_finds_no_reward(tmp_path):
    task = tmp_path / "task.yaml"
    cubes = "{red: 2, green: 2, blue: 2, yellow: 2}"
    stacks = "{0: [red, green, blue], 2: [yellow, red], 4: [blue, yellow, green]}"
    task.write_text(f"{{slots: 5, cubes: {cubes}, goal: {{at: {stacks}}}}}")
    result = result_of("train --task", task, "--out", tmp_path / "run")
    assert (result["sure"], result["solved"]) == (False, 0)
    assert result["moves"] <= 310
    assert "deixis teach" in result["gave_up"]
