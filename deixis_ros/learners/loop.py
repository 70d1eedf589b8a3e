"""The one loop in which an agent meets a world: compiled where both are, interpreted otherwise."""

from typing import NamedTuple

import numpy as np
from numba.extending import is_jitted

from deixis_ros.compiled import Record, compiled, new_record
from deixis_ros.learners.base import Agent
from deixis_ros.world.base import GOING_ON, INTERRUPTED, SOLVED, World
from deixis_ros.world.state import UNLIMITED


class Budget(NamedTuple):
    """A run ends when it reaches any of these totals."""

    episodes: int = UNLIMITED
    steps: int = UNLIMITED
    arm_moves: int = UNLIMITED  # the agent's own picks and puts
    moves: int = UNLIMITED  # every pick and put, those of resets and recovery too


TALLY = np.dtype(
    [
        ("episodes", np.int64),  # that have finished, in any way
        ("solved", np.int64),
        ("steps", np.int64),
        ("arm_moves", np.int64),
        ("reward", np.float64),
        ("in_episode", np.int64),
        ("moves", np.int64),  # `training.loop.train` adds those that the agent did not ask for
    ]
)


def new_tally() -> Record:
    return new_record(TALLY)


def run(world: World, agent: Agent, budget: Budget, tally: Record) -> None:
    """Step until the tally reaches the budget. A later call goes on in mid-episode."""
    both_compiled = is_jitted(type(world).step) and is_jitted(type(agent).act)
    (_compiled_run if both_compiled else _run)(world, agent, budget, tally)


def _run(world: World, agent: Agent, budget: Budget, tally: Record) -> None:
    """Interpreted, a record's fields are five times faster as items than as attributes."""
    while (
        tally["episodes"] < budget.episodes
        and tally["steps"] < budget.steps
        and tally["arm_moves"] < budget.arm_moves
        and tally["moves"] < budget.moves
    ):
        if not tally["in_episode"]:
            world.reset()
            agent.start(world.percept)
        action = agent.act()
        reward, ending, arm_moved = world.step(action)
        if ending != INTERRUPTED:
            agent.observe(action, reward, world.percept, ending == SOLVED)
        tally["steps"] += 1
        tally["arm_moves"] += arm_moved
        tally["moves"] += arm_moved
        tally["reward"] += reward
        tally["solved"] += ending == SOLVED
        tally["episodes"] += ending != GOING_ON
        tally["in_episode"] = ending == GOING_ON


_compiled_run = compiled(_run)
