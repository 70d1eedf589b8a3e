"""Feeding a learner by hand."""

import numpy as np

from deixis_ros.learners.policy import new_policy
from deixis_ros.world.senses import senses_for
from deixis_ros.world.tasks import load_task

BLOCKS1 = load_task("blocks1")
FOCUSED = senses_for(BLOCKS1)
TABLE, RED, GREEN, BLUE = (np.array([1, 0, colour, 0, 0, 0, 0, 0], np.int8) for colour in range(4))


def learner_of(name, senses=FOCUSED, seed=0, **parameters):
    return new_policy(name, senses, seed, parameters).learner


def teach(learner, first, *steps):
    """Each step is an action, a reward and a percept, or None for the episode's end."""
    learner.start(first)
    for action, reward, percept in steps:
        learner.observe(
            action, float(reward), first if percept is None else percept, percept is None
        )


def value(learner, percept, action):
    """Of a table without a history."""
    known = learner.knowledge()
    return known["values"][known["histories"].tolist().index(percept.tolist()), action]
