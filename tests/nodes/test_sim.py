"""The whole path: learner, ROS 2, camera, serial port and physics."""

from collections import Counter

import pytest
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from deixis_ros.bags.sessions import read_sessions
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.policy import load_policy
from deixis_ros.messages.topics import ACTION, COMMAND, RESET, STEP
from deixis_ros.training.choices import Choices, task_and_policy
from deixis_ros.training.loop import train
from deixis_ros.training.offline.training import learn, plan_offline
from deixis_ros.world.base import GOING_ON
from deixis_ros.world.symbolic import symbolic_world, without_resets
from tests.nodes.harness import needs_ros, recorded, result_of, same_knowledge

pytestmark = needs_ros


class Noted:
    """A world that keeps its transitions."""

    def __init__(self, world):
        self.world, self.percept, self.transitions = world, world.percept, []

    def reset(self):
        self.world.reset()
        self.transitions.append((RESET, 0.0, GOING_ON, False, tuple(self.percept)))

    def step(self, action):
        outcome = self.world.step(action)
        self.transitions.append((action, *outcome, tuple(self.percept)))
        return outcome


def seed_with_a_reset(learner):
    """The transitions of a short run in which one episode is solved and the next is laid out."""
    for seed in range(100):
        choices = Choices(learner=learner, seed=seed, arm_moves=6, steps=3000)
        task, policy = task_and_policy(choices)
        world = Noted(symbolic_world(task, policy.senses, seed))
        tally = train(world, policy.learner, choices.budget)
        if tally.solved == 1 and tally.in_episode:
            return seed, world.transitions, policy
    raise AssertionError("no such seed")


@pytest.mark.parametrize("learner", ["q", "lion"])
def test_the_graph_the_symbolic_world_and_a_replay_agree(learner, tmp_path):
    seed, transitions, policy = seed_with_a_reset(learner)
    options = f"--learner {learner} --seed {seed} --arm-moves 6 --steps 3000"
    result = result_of(tmp_path, f"sim {options} --out run")

    steps = recorded(tmp_path / "run", STEP)
    assert [(s.action, s.reward, s.ending, s.arm_moved, s.percept) for s in steps] == transitions
    assert [action.id for action in recorded(tmp_path / "run", ACTION)] == [s.id for s in steps]
    assert result["reset_moves"] > 0
    saved = load_policy(tmp_path / result["policy"]).learner
    assert same_knowledge(saved, policy.learner)

    sessions = read_sessions([tmp_path / result["bag"]], pytest.fail)
    plan = plan_offline(sessions, Choices(learner=learner))
    learn(plan, pytest.fail, lambda _: None)
    assert same_knowledge(saved, plan.policy.learner)


@pytest.mark.long
def test_a_policy_from_the_symbolic_world_solves_blocks2(tmp_path):
    policy = result_of(tmp_path, "train --task blocks2")["policy"]
    result = result_of(tmp_path, f"sim --policy {policy} --frozen --episodes 5")
    assert (result["solved"], result["episodes"], result["failed_moves"]) == (5, 5, 0)


def test_the_demonstration_learns_and_its_bag_alone_teaches_a_policy(tmp_path):
    result = result_of(tmp_path, "sim --speed max --seed 7 --out demo")
    assert result["tested_solved"] == result["tested"] == 3
    assert result["sure"]
    assert result["reset_seconds"] <= result["robot_seconds"] / 3 < 40
    commands = [each for each in recorded(tmp_path / "demo", COMMAND) if each.verb != "show"]
    assert result["moves"] == len(commands) > result["arm_moves"] + result["reset_moves"]
    steps = recorded(tmp_path / "demo", STEP)
    assert min(Counter(s.episode for s in steps if s.frozen and s.arm_moved).values()) >= 3

    task, policy = task_and_policy(Choices(seed=7))  # it learned what it would without an arm
    train(
        world := Noted(without_resets(symbolic_world(task, policy.senses, 7))),
        policy.learner,
        Budget(),
    )
    assert [(s.action, s.percept) for s in steps if not s.frozen] == [
        (t[0], t[-1]) for t in world.transitions
    ]
    assert result["failed_moves"] == result["help_requests"] == 0

    bag = tmp_path / result["bag"]
    size = sum(file.stat().st_size for file in bag.iterdir())
    assert size / result["robot_seconds"] * 3600 < 200e6
    with AnyReader([bag]) as reader, (bag / "bag_0.mcap").open("rb") as file:
        values = [reader.deserialize(data, to.msgtype) for to, _, data in reader.messages()]
        assert len(values) == reader.message_count == len(list(make_reader(file).iter_messages()))
        topics = "run action percept scene scene/image/compressed move_result joint_states"
        assert {"/diagnostics", *(f"/deixis/{name}" for name in topics.split())} <= {*reader.topics}
    reread = result_of(tmp_path, "bag reread demo")
    assert reread["frames"] > result["arm_moves"]
    assert reread["disagreements"] == []

    (tmp_path / "demo/bag").rename(tmp_path / "bag")
    policy = result_of(tmp_path, "train --bag bag")["policy"]
    frozen = result_of(tmp_path, f"sim --policy {policy} --frozen --episodes 5 --seed 8")
    assert frozen["solved"] == frozen["episodes"] == 5
