import zlib

import pytest

from benchmarks.learning import targets, trials
from benchmarks.learning.trials import Trial
from deixis_ros.errors import DeixisError, InputError
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.policy import load_policy, new_policy, save_policy
from deixis_ros.learners.relational.hypotheses import Example
from deixis_ros.learners.relational.wording import PUZZLED
from deixis_ros.training.evaluation import evaluate
from deixis_ros.training.imagining import teach_in_imagination
from deixis_ros.training.loop import train
from deixis_ros.world.base import SOLVED
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import senses_for
from deixis_ros.world.state import limits_for, place
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task
from deixis_ros.world.tasks import load_task

SEED = 500
TOWER, LIFT_GREEN = load_task("tower"), load_task("lift-green")
RED_ON_BLUE = load_task("red-on-blue")
EITHER = Task(
    cubes={"red": 1, "green": 1, "blue": 1, "yellow": 1},
    goal={"any": [{"stack": ["blue", "red"]}, {"stack": ["green", "yellow"]}]},
)


def taught(task, arm_moves, senses=None, policy=None):
    """With a new start after each reward."""
    senses = senses or senses_for(task)
    policy = policy or new_policy("dyna-rules", senses, SEED)
    train(symbolic_world(task, senses, SEED), policy.learner, Budget(arm_moves=arm_moves))
    return policy


def passes_on(policy, task):
    return trials.has_learned(policy, task, SEED, episodes=20)


@pytest.mark.parametrize("name", targets.BUILT_IN)
def test_it_stops_when_it_is_sure_and_its_rule_carries_over(name):
    trial = Trial(task := load_task(name), SEED)
    policy = trial.train()
    assert policy.learner.sure
    assert trial.moves <= 120
    assert passes_on(policy, trials.on_the_whole_rig(task) or trials.with_more_cubes(task))


@pytest.mark.parametrize(
    ("goals", "moves", "mishaps"),
    [("one condition", 60, False), ("one condition", 120, True), ("two conditions", 130, False)],
)
def test_goals_drawn_at_random_are_learned_within_the_budget(goals, moves, mishaps):
    runs = [targets.within(goals, moves, mishaps, SEED + each) for each in range(2)]
    assert all(run["learned"] for run in runs)


def test_it_learns_both_sides_of_an_or():
    assert passes_on(Trial(EITHER, SEED).train(130), EITHER)


def test_it_learns_in_the_users_colours():
    task = Task(cubes={"orange": 1, "wood": 2, "teal": 1}, goal={"left_of": ["teal", "orange"]})
    assert Trial(task, SEED).train().learner.goal() == task.goal


def test_with_no_reward_it_gives_up_and_asks_for_an_example():
    trial = Trial(Task(slots=3, cubes={"red": 1, "blue": 1}, goal={"holding": "green"}), SEED)
    learner = trial.train().learner
    assert (trial.moves, learner.sure) == (300, False)
    assert "no reward in 300 moves. Show it an example" in learner.gave_up


def test_it_is_not_sure_of_one_side_of_an_or_before_it_has_tried_the_other():
    for seed in range(3):  # by the posterior alone, most seeds stop early
        policy = Trial(EITHER, seed).train()
        assert policy.learner.sure
        assert passes_on(policy, EITHER)


def test_a_loaded_policy_is_not_sure_until_it_has_checked_and_learns_another_goal(tmp_path):
    save_policy(Trial(TOWER, SEED).train(), tmp_path / "policy.npz")
    policy = Trial(RED_ON_BLUE, SEED, load_policy(tmp_path)).train()
    assert policy.learner.goal() == RED_ON_BLUE.goal

    save_policy(policy, tmp_path / "policy.npz")
    explanation = load_policy(tmp_path).learner.explain(policy.senses)
    assert explanation == policy.learner.explain(policy.senses)
    assert "the goal seems to have changed" in explanation


def test_a_policy_for_one_goal_does_not_solve_another():
    policy = taught(LIFT_GREEN, 25)
    assert trials.examined(policy, LIFT_GREEN, SEED, 20).solved == 20
    assert trials.examined(policy, TOWER, SEED, 20).solved == 0


def test_it_relearns_when_the_goal_changes():
    policy = taught(TOWER, 160, policy=taught(LIFT_GREEN, 60))
    assert passes_on(policy, trials.with_more_cubes(TOWER))


@pytest.mark.parametrize(
    ("view", "actions", "rewards"),
    [
        ("focused", "reduced", {}),
        ("wide", "modified", {}),
        ("focused", "original", {"goal": 1, "step": 0, "failure": 0}),
        ("wide", "original", {"goal": -1, "step": -1, "failure": -1}),
    ],
)
def test_it_scans_with_other_senses_and_rewards(view, actions, rewards):
    task = Task.model_validate({**TOWER.as_fields(), "rewards": rewards})
    assert passes_on(taught(task, 120, senses_for(task, view, actions)), task)


def test_it_is_not_told_which_action_picks():
    """The world has the two swapped, and the learner has only the usual names."""
    senses = senses_for(TOWER)
    actions = list(senses.actions)
    actions[8], actions[9] = actions[9], actions[8]
    swapped = senses._replace(actions=tuple(actions))
    policy = taught(TOWER, 120, swapped, new_policy("dyna-rules", senses, SEED))

    assert "put-down lifts the top cube" in policy.learner.explain(senses)
    assert evaluate(policy.learner, swapped, TOWER, SEED, Budget(episodes=10)).solved == 10


def test_it_learns_how_high_a_stack_may_be():
    task = Task(height=2, cubes={"red": 2, "green": 1, "blue": 2}, goal={"stack": ["red", "red"]})
    policy = taught(task, 100)
    assert "A stack holds at most 2 cubes." in policy.learner.explain(policy.senses)


def test_it_replans_when_someone_moves_a_cube():
    task = Task(start=[["green", "red"], ["blue"], ["blue"], []], goal={"holding": "green"})
    policy = taught(LIFT_GREEN, 25)
    world, agent = symbolic_world(task, policy.senses, SEED), policy.learner.frozen(SEED)
    world.reset()
    agent.start(world.percept)
    moves, ending = 0, None
    while ending != SOLVED and moves < 10:
        action = agent.act()
        reward, ending, arm_moved = world.step(action)
        moves += arm_moved
        if arm_moved and moves == 1:
            place(world.state, Scene((("blue",), ("blue",), (), ("green",)), "red"))
        agent.observe(action, reward, world.percept, ending == SOLVED)
    assert (moves, world.scene.held) == (3, "green")


@pytest.mark.parametrize(
    "wrong",
    [
        Example(Scene((("blue",), (), ("red", "blue"), ()), "green"), False),
        Example(Scene((("green",), (), ("red", "blue"), ()), "blue"), True),
    ],
)
def test_one_bad_observation_does_not_kill_the_right_rule(wrong):
    learner = taught(LIFT_GREEN, 40).learner
    learner.posterior.learn(wrong)
    assert learner.goal() == LIFT_GREEN.goal


class PaysForAChecksum:
    """Which is in no rule of the language."""

    def __init__(self, task, seed):
        self.world = symbolic_world(task, senses_for(task), seed, limits_for(task, frozen=True))
        self.percept, self.reset = self.world.percept, self.world.reset

    def step(self, action):
        outcome = self.world.step(action)
        pays = outcome[2] and zlib.crc32(str(self.world.scene).encode()) % 4 == 0
        return (5.0, SOLVED, True) if pays else outcome


def test_with_no_rule_that_fits_it_says_so_and_goes_by_memory(caplog):
    task = Task(slots=3, cubes={"red": 1, "green": 1, "blue": 2}, goal={"holding": "yellow"})
    policy = new_policy("dyna-rules", senses_for(task), SEED)
    train(PaysForAChecksum(task, SEED), policy.learner, Budget(arm_moves=150))
    tally = train(PaysForAChecksum(task, 1), policy.learner.frozen(1), Budget(episodes=10))

    assert PUZZLED in caplog.text
    assert PUZZLED in policy.learner.explain(policy.senses)
    assert not policy.learner.sure
    assert tally.solved >= 8  # it has no way back to a remembered scene that it starts in


def test_the_explanation_gives_the_rule_the_effects_and_the_doubts():
    sure = taught(TOWER, 120)
    assert sure.learner.explain(sure.senses).splitlines()[0] == (
        "I am rewarded when a red cube lies on a green cube that lies on a blue cube."
    )
    assert "if my hand is empty and the focus is on top" in sure.learner.explain(sure.senses)
    hasty = new_policy("dyna-rules", sure.senses, SEED)
    assert "I do not know yet" in hasty.learner.explain(hasty.senses)
    train(symbolic_world(load_task("sort"), hasty.senses, SEED), hasty.learner, Budget(episodes=1))
    assert "Still uncertain" in hasty.learner.explain(hasty.senses)


def test_a_view_that_cannot_be_scanned_is_refused():
    with pytest.raises(InputError, match="allowed: focused, wide"):
        new_policy("dyna-rules", senses_for(TOWER, "two-marker"), SEED)


@pytest.mark.parametrize("name", ["blocks1", "blocks2"])
def test_sarsa_learns_in_imagination_from_25_arm_moves(name):
    assert trials.imagined_score(name, SEED) >= 0.9


def test_imagination_needs_a_reward_to_have_been_found():
    model = taught(TOWER, 1)
    with pytest.raises(DeixisError, match="nothing to imagine"):
        teach_in_imagination(model, new_policy("sarsa", model.senses, SEED), SEED)


NO_LIKE_ON_LIKE = {"all": [{"not": {"stack": [each, each]}} for each in ("red", "green", "blue")]}
CROWDED = [
    Task(height=2, cubes={"red": 1, "green": 1, "blue": 2}, goal={"stack": ["blue", "red"]}),
    Task(slots=3, height=2, cubes={"red": 2, "blue": 2}, goal={"sorted": True}),
    Task(cubes={"red": 3, "green": 3, "blue": 3}, goal=NO_LIKE_ON_LIKE),
]


@pytest.mark.parametrize("task", CROWDED)
def test_a_full_stack_never_stalls_it(task):
    """On some of these seeds, the first put is aimed at a full stack."""
    senses = senses_for(task)
    for seed in range(8):
        learner = new_policy("dyna-rules", senses, seed).learner
        tally = train(symbolic_world(task, senses, seed), learner, Budget(steps=1500, arm_moves=4))
        assert tally.arm_moves == 4, seed
