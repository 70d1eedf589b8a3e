import numpy as np
import pytest

from benchmarks.learning import targets
from deixis_ros.errors import DeixisError, InputError
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.policy import new_policy
from deixis_ros.learners.relational.posterior import Memory, RulePosterior
from deixis_ros.learners.relational.wording import PUZZLED, say_rule
from deixis_ros.training.evaluation import evaluate
from deixis_ros.training.imagining import teach_in_imagination
from deixis_ros.training.loop import train
from deixis_ros.world.base import SOLVED
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import senses_for
from deixis_ros.world.state import patience_for, place
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task
from deixis_ros.world.tasks import load_task

SEED = 500
TOWER, LIFT_GREEN = load_task("tower"), load_task("lift-green")
OWN_TARGETS = [
    targets.Target(Task(name="own", cubes=cubes, goal=goal), budget)
    for cubes, goal, budget in [
        ({"red": 1, "blue": 1, "yellow": 2}, {"stack": ["red", "yellow"]}, 40),
        ({"red": 2, "green": 2}, {"stack": ["green", "red", "red"]}, 120),
        ({"red": 2, "blue": 2}, {"all": [{"sorted": True}, {"stack": ["red", "red"]}]}, 200),
    ]
]


def taught(task, arm_moves, senses=None, policy=None):
    senses = senses or senses_for(task)
    policy = policy or new_policy("dyna-rules", senses, SEED)
    train(symbolic_world(task, senses, SEED), policy.learner, Budget(arm_moves=arm_moves))
    return policy


def passes_on(policy, task):
    return targets.passes(targets.examined(policy, task, SEED, episodes=20))


@pytest.mark.parametrize("mishaps", [False, True])
@pytest.mark.parametrize("target", [*targets.targets(), *OWN_TARGETS], ids=lambda t: t.task.name)
def test_a_task_is_learned_within_its_budget_and_carries_over(target, mishaps):
    task, budget = target.task, target.arm_moves * (1 + mishaps)
    policy = targets.trained("dyna-rules", task, budget, SEED, mishaps)
    assert passes_on(policy, targets.with_more_cubes(task))


@pytest.mark.parametrize("name", ["tower", "sort"])
def test_a_policy_carries_over_to_the_whole_rig(name):
    assert passes_on(taught(load_task(name), 120), targets.on_the_whole_rig(load_task(name)))


def test_a_policy_for_one_goal_does_not_solve_another():
    policy = taught(LIFT_GREEN, 25)
    assert targets.examined(policy, LIFT_GREEN, SEED, 20).solved == 20
    assert targets.examined(policy, TOWER, SEED, 20).solved == 0


def test_it_relearns_when_the_goal_changes():
    policy = taught(TOWER, 240, policy=taught(LIFT_GREEN, 200))
    assert passes_on(policy, targets.with_more_cubes(TOWER))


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
    [Memory(Scene((("blue",), ()), "green"), False), Memory(Scene((("green",), ()), "blue"), True)],
)
def test_one_bad_observation_does_not_kill_the_right_rule(wrong):
    posterior = taught(LIFT_GREEN, 25).learner.posterior
    posterior.learn(wrong)
    assert say_rule(posterior.language.clause(posterior.best_rules()[0])) == "I hold a green cube"


class PaysForGreenOnTheLeft:
    """No rule speaks of slots."""

    def __init__(self, task, seed):
        self.world = symbolic_world(task, senses_for(task), seed, patience_for(task, frozen=True))
        self.percept, self.reset = self.world.percept, self.world.reset

    def step(self, action):
        outcome = self.world.step(action)
        pays = outcome[2] and self.world.scene.stacks[0] == ("green",)
        return (5.0, SOLVED, True) if pays else outcome


def test_with_no_rule_that_fits_it_says_so_and_goes_by_memory(caplog):
    task = Task(start=[[], ["blue"], ["green", "red"]], goal={"holding": "yellow"})
    policy = new_policy("dyna-rules", senses_for(task), SEED)
    train(PaysForGreenOnTheLeft(task, SEED), policy.learner, Budget(arm_moves=300))
    tally = train(PaysForGreenOnTheLeft(task, 1), policy.learner.frozen(1), Budget(episodes=5))

    assert PUZZLED in caplog.text
    assert PUZZLED in policy.learner.explain(policy.senses)
    assert (tally.solved, tally.arm_moves) == (5, 20)


def test_memory_is_bounded():
    posterior, scene = RulePosterior(), Scene((("red",), ()))
    posterior.memories = [Memory(scene, False)] * 2000
    posterior.learn(Memory(scene, True))
    assert (len(posterior.memories), posterior.rewards) == (2000, 1)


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


def test_every_rule_has_words_of_its_own():
    language = RulePosterior().language
    rules = np.flatnonzero(language.rules[:, 1] == -1)
    assert len({say_rule(language.clause(rule)) for rule in rules}) == len(rules)


def test_a_view_that_cannot_be_scanned_is_refused():
    with pytest.raises(InputError, match="allowed: focused, wide"):
        new_policy("dyna-rules", senses_for(TOWER, "two-marker"), SEED)


@pytest.mark.parametrize("name", ["blocks1", "blocks2"])
def test_sarsa_learns_in_imagination_from_25_arm_moves(name):
    assert targets.imagined_score(name, SEED) >= 0.9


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
    for seed in range(12):
        learner = new_policy("dyna-rules", senses, seed).learner
        tally = train(symbolic_world(task, senses, seed), learner, Budget(steps=1500, arm_moves=4))
        assert tally.arm_moves == 4, seed
