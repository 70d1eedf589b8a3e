"""A person's reward, on a flawless table."""

import pytest
from click.testing import CliRunner

from deixis_ros.cli.commands import sim
from deixis_ros.errors import InputError
from deixis_ros.executive.physical_world import PhysicalWorld
from deixis_ros.executive.reward import HumanReward
from deixis_ros.learners.loop import Budget
from deixis_ros.training.choices import Choices, task_and_policy
from deixis_ros.training.loop import train
from deixis_ros.world.cells import after
from deixis_ros.world.symbolic import first_start
from tests.nodes.harness import needs_ros


class Table:
    def __init__(self, scene, misses=0):
        self.scene, self.misses = scene, misses

    def look(self):
        return self.scene

    def move(self, move, resetting):
        if self.misses and not resetting:
            self.misses -= 1
        else:
            self.scene = after(self.scene, move)


def red_on_blue(scene):
    return any("blue red" in " ".join(stack) for stack in scene.stacks)


def test_a_start_that_is_wanted_already_is_dealt_again_and_a_miss_is_not_judged():
    task, policy = task_and_policy(Choices(task="lift-green"))
    table, asked = Table(first_start(task, 0), misses=2), []

    def ask(scene, at_start):
        assert scene == table.scene
        asked.append((at_start, red_on_blue(scene)))
        return red_on_blue(scene)

    world = PhysicalWorld(task, policy.senses, 0, table)
    world.reward = HumanReward(ask)
    tally = train(world, policy.learner, Budget(episodes=12))

    assert asked.count((True, True)) > 0
    assert asked.count((True, False)) == asked.count((False, True)) == tally.solved == 12
    assert sum(not at_start for at_start, _ in asked) == tally.arm_moves - 2
    gist = policy.learner.explain(policy.senses).splitlines()[0]
    assert gist == "I am rewarded when a red cube lies on a blue cube."


@needs_ros
@pytest.mark.parametrize(
    ("line", "problem"),
    [("--manual --reward human", "choose one"), ("--manual --episodes 3", "--manual takes no")],
)
def test_options_that_clash_are_refused(tmp_path, line, problem):
    words = [*line.split(), "--out", str(tmp_path / "run")]
    with pytest.raises(InputError, match=problem):
        CliRunner().invoke(sim.command, words, catch_exceptions=False)
    assert not (tmp_path / "run").exists()
