"""Options, the scanned scene, finite-state controllers and actor-critic G."""

import gymnasium
import numpy as np
import pytest

from deixis_ros.errors import InputError
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.policy import new_policy
from deixis_ros.training.evaluation import evaluate
from deixis_ros.training.imagining import teach_in_imagination
from deixis_ros.training.loop import train
from deixis_ros.world.senses import check_senses_fit, senses_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task
from deixis_ros.world.tasks import load_task

BLOCKS2 = load_task("blocks2")


def trained(name, steps, task=BLOCKS2, view="focused", actions="original", **parameters):
    policy = new_policy(name, senses_for(task, view, actions), 0, parameters)._replace(task=task)
    train(symbolic_world(task, policy.senses, 0), policy.learner, Budget(steps=steps))
    return policy


def solved(policy, task=BLOCKS2):
    return evaluate(policy.learner, policy.senses, task, 1, Budget(episodes=20)).solved


def test_an_option_finds_its_stack_wherever_the_focus_is():
    start = [["wood", "red", "red"], ["red"], ["wood", "orange"], []]
    task = Task(start=start, height=3, goal={"holding": "wood"})
    senses = senses_for(task, "focused", "options")
    script = [
        ("put-down-on-red", None),
        ("pick-up-over-wood", "[wood red red] [red] [wood] [] holding orange"),
        ("put-down-on-orange", None),
        ("put-down-on-red", "[wood red red] [red orange] [wood] []"),
        ("pick-up-over-red", "[wood red] [red orange] [wood] [] holding red"),
        ("put-down-away-from-wood", "[wood red] [red orange] [wood] [red]"),
    ]
    for seed in range(5):
        world = symbolic_world(task, senses, seed)
        world.reset()
        for name, scene in script:
            reward, _, moved = world.step(senses.action_names.index(name))
            assert (reward, moved and str(world.scene)) == (
                (-0.1, scene) if scene else (-0.2, False)
            )
        assert senses.describe(world.percept).startswith("focus colour table")


def test_the_scene_view_shows_every_cube_and_moves_at_slots():
    env = gymnasium.make("deixis_ros:Blocks-v0", task="blocks2", view="scene").unwrapped
    env.reset(seed=0)
    percept, *_ = env.step(env.senses.action_names.index("pick-up-at-1"))
    assert percept in env.observation_space
    words = "hand full, held red, slot 0 level 0 blue, slot 1 level 0 green"
    assert env.senses.describe(percept) == words
    with pytest.raises(InputError, match="fits 3 slots and stacks of 3 only"):
        check_senses_fit(env.senses, load_task("tower"))


@pytest.mark.parametrize("senses", [{"view": "scene"}, {"actions": "options"}])
def test_sarsa_solves_blocks2_with_their_help_also_in_imagination(senses):
    assert solved(trained("sarsa", 60_000, **senses)) == 20
    explorer = trained("dyna-rules", 1500, actions=senses.get("actions", "original"))
    assert solved(teach_in_imagination(explorer, trained("sarsa", 0, **senses), seed=0)) == 20


def test_a_controller_solves_blocks2_and_says_how():
    policy = trained("fsc", 400_000)
    assert solved(policy) == 20
    assert "focus colour green: pick-up" in policy.learner.explain(policy.senses)


def test_the_actor_changes_only_between_phases_and_the_critic_then_starts_anew():
    early, late, next_phase = (
        trained("actor-critic-g", steps, phase_steps=5000).learner.knowledge()
        for steps in (5000, 9999, 10_000)
    )
    assert np.array_equal(early["values"], late["values"])
    assert len(early["critic_splits"]) == len(next_phase["critic_splits"]) == 0
    assert len(late["critic_splits"]) > 0
    assert np.array_equal(next_phase["splits"][: len(late["critic_splits"])], late["critic_splits"])
