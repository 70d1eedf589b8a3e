"""Bags of runs on a flawless table, written by the real writer but made without ROS or physics."""

import itertools
import json

from deixis_ros.bags.writer import BagWriter
from deixis_ros.executive.physical_world import PhysicalWorld
from deixis_ros.messages import topics
from deixis_ros.messages.topics import BAG_FORMAT, RESET, Outcome, RunInfo, Step
from deixis_ros.training.choices import Choices, task_and_policy
from deixis_ros.training.loop import train
from deixis_ros.world.base import GOING_ON
from deixis_ros.world.cells import after
from deixis_ros.world.symbolic import first_start

IDS = itertools.count(1)


class RecordedRun:
    """Both the `Table` of a physical world, and a `World` around that one."""

    def __init__(self, folder, task, senses, seed):
        self.bag, self.episode = BagWriter(folder), 0
        self.scene = self.seen = first_start(task, seed)
        self.slots, self.resetting = [], False
        self.world = PhysicalWorld(task, senses, seed, self)
        self.percept = self.world.percept

    def write(self, topic, value):
        self.bag.write(f"/deixis/{topic.name}", topic.ros_type, 10**18, topic.encode(value))

    def look(self):
        if self.slots:
            outcome = Outcome(self.seen, tuple(self.slots), self.scene, self.resetting)
            self.write(topics.OUTCOME, outcome)
            self.bag.flush()
        self.seen, self.slots = self.scene, []
        return self.scene

    def move(self, move, resetting):
        self.scene, self.resetting = after(self.scene, move), resetting
        self.slots.append(move.slot)

    def reset(self):
        self.world.reset()
        self.episode += 1
        self.answer(RESET, (0.0, GOING_ON, False))

    def step(self, action):
        return self.answer(action, self.world.step(action))

    def answer(self, action, outcome):
        step = Step(next(IDS), self.episode, action, False, *outcome, tuple(self.percept))
        self.write(topics.STEP, step)
        return outcome


def record(folder, bag_format=BAG_FORMAT, description="", reward="task", **options):
    """Returns the policy that made the bag."""
    choices = Choices(**options)
    task, policy = task_and_policy(choices)
    run = RecordedRun(folder, task, policy.senses, choices.seed)
    info = RunInfo(
        id=next(IDS),
        format=bag_format,
        version="test",
        task=json.dumps(task.as_fields()),
        rig="{}",
        simulated=True,
        seed=choices.seed,
        learner=policy.name,
        parameters=json.dumps(policy.parameters),
        senses=policy.senses.spec.model_dump_json(),
        from_policy=False,
        reward=reward,
        description=description,
    )
    run.write(topics.RUN, info)
    train(run, policy.learner, choices.budget)
    run.bag.close()
    return policy
