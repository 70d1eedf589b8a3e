"""Running an agent in a world until a budget is spent, with news on the way."""

import time
from collections.abc import Callable

from deixis_ros.compiled import Record
from deixis_ros.errors import DeixisError
from deixis_ros.learners.base import Agent
from deixis_ros.learners.loop import Budget, new_tally, run
from deixis_ros.world.base import World
from deixis_ros.world.state import UNLIMITED

NEWS_INTERVAL_S = 0.05
MAX_EPISODES_WITHOUT_MOVING = 200


def train(
    world: World,
    agent: Agent,
    budget: Budget,
    on_progress: Callable[[Record], None] = lambda tally: None,
    tally: Record | None = None,
) -> Record:
    """Returns the tally. The pauses for news, and for Ctrl-C, do not change the run."""
    tally = new_tally() if tally is None else tally
    stride, last_moved = 1 + int(tally.steps) // 100, (tally.arm_moves, tally.episodes)
    while share_spent(budget, tally) < 1:
        began = time.perf_counter()
        run(
            world, agent, budget._replace(steps=min(budget.steps, int(tally.steps) + stride)), tally
        )
        quick = time.perf_counter() - began < NEWS_INTERVAL_S
        stride = stride * 2 if quick else max(1, stride // 2)
        on_progress(tally)
        if tally.arm_moves > last_moved[0]:
            last_moved = (tally.arm_moves, tally.episodes)
        elif min(budget.steps, budget.episodes) == UNLIMITED:
            _refuse_to_wait_for_ever(tally.episodes - last_moved[1])
    return tally


def share_spent(budget: Budget, tally: Record) -> float:
    return max(tally[name] / limit if limit else 1.0 for name, limit in budget._asdict().items())


def _refuse_to_wait_for_ever(episodes_without_moving: int) -> None:
    if episodes_without_moving > MAX_EPISODES_WITHOUT_MOVING:
        raise DeixisError(
            "the agent has stopped moving the arm, so it would never spend its --arm-moves; "
            "give --steps or --episodes too"
        )
