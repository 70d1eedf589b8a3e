"""Compiling ahead of need, on a made-up table, so that a first run keeps a second core busy."""

from deixis_ros.learners.loop import Budget
from deixis_ros.learners.policy import new_policy
from deixis_ros.learners.registry import DEFAULT_LEARNER
from deixis_ros.training.loop import train
from deixis_ros.world.senses import senses_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task

TABLE = {"slots": 2, "cubes": {"red": 1, "blue": 1}, "goal": {"stack": ["blue", "red"]}}


def warm_up(learner: str) -> None:
    """The rules, which other processes then find in the cache, and the default learner's search."""
    senses = senses_for(task := Task.model_validate(TABLE))
    world = symbolic_world(task, senses, seed=0)
    world.reset()
    world.step(0)
    if learner == DEFAULT_LEARNER:
        train(world, new_policy(learner, senses, seed=0).learner, Budget(arm_moves=1))
