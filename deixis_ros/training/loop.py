"""Running an agent in a world until a budget is spent, reporting progress on the way."""

import time
from collections.abc import Callable

from deixis_ros.compiled import Record
from deixis_ros.errors import DeixisError
from deixis_ros.learners.base import Agent
from deixis_ros.learners.loop import Budget, new_tally, run
from deixis_ros.world.base import World
from deixis_ros.world.state import UNLIMITED

PROGRESS_INTERVAL_S = 0.05
MAX_IDLE_EPISODES = 200


class StalledError(DeixisError):
    """The budget counts moves alone, and the agent makes none."""


class Watchdog:
    """Raises StalledError where a budget would never be spent."""

    def __init__(self, budget: Budget, tally: Record, patience: int = MAX_IDLE_EPISODES) -> None:
        self._counts_moves_alone = min(budget.steps, budget.episodes) == UNLIMITED
        self._tally, self._patience = tally, patience
        self._arm_moves, self._episodes = tally.arm_moves, tally.episodes

    def check(self) -> None:
        tally = self._tally
        if tally.arm_moves > self._arm_moves:
            self._arm_moves, self._episodes = tally.arm_moves, tally.episodes
        elif self._counts_moves_alone and tally.episodes - self._episodes >= self._patience:
            raise StalledError(
                f"the agent has not moved the arm for {self._patience} episodes, so it would never"
                " spend a budget of moves; a budget of --steps or --episodes always ends"
            )


def train(
    world: World,
    agent: Agent,
    budget: Budget,
    on_progress: Callable[[Record], None] = lambda tally: None,
    tally: Record | None = None,
) -> Record:
    """Returns the tally. The pauses for progress, and for Ctrl-C, do not change the run.

    With no limit at all it ends when the agent is `sure`, or `gave_up`. A world with `extra_moves`
    has so far made that many picks and puts of its own; its steps may be those of an `inner` one.
    """
    tally = new_tally() if tally is None else tally
    stride, watchdog = 1 + int(tally.steps) // 100, Watchdog(budget, tally)
    until_done = budget == Budget()
    while share_spent(budget, tally) < 1 and not (until_done and is_done(agent)):
        began = time.perf_counter()
        steps = min(budget.steps, int(tally.steps) + (1 if until_done else stride))
        advance(world, agent, budget._replace(steps=steps), tally)
        quick = time.perf_counter() - began < PROGRESS_INTERVAL_S
        if not quick or tally.steps == steps:
            stride = min(stride * 2, UNLIMITED // 2) if quick else max(1, stride // 2)
        on_progress(tally)
        watchdog.check()
    return tally


def advance(world: World, agent: Agent, budget: Budget, tally: Record) -> None:
    """`run`, but it returns whenever the world may have made moves of its own."""
    if not hasattr(world, "extra_moves"):
        return run(world, agent, budget, tally)
    if not tally.in_episode:
        begin_episode(world, agent, tally)
    elif hasattr(world, "inner"):
        run(world.inner, agent, budget._replace(episodes=int(tally.episodes) + 1), tally)
    else:
        ends = {"episodes": int(tally.episodes) + 1, "arm_moves": int(tally.arm_moves) + 1}
        run(world, agent, budget._replace(**ends), tally)
        tally.moves = tally.arm_moves + world.extra_moves
    return None


def begin_episode(world: World, agent: Agent, tally: Record) -> None:
    world.reset()
    agent.start(world.percept)
    tally.in_episode, tally.moves = True, tally.arm_moves + getattr(world, "extra_moves", 0)


def stops_by_itself(agent: Agent) -> bool:
    return hasattr(agent, "sure")


def is_done(agent: Agent) -> bool:
    return bool(getattr(agent, "sure", False) or getattr(agent, "gave_up", None))


def share_spent(budget: Budget, tally: Record) -> float:
    return max(tally[name] / limit if limit else 1.0 for name, limit in budget._asdict().items())


def limits_of(budget: Budget) -> dict[str, int]:
    return {name: limit for name, limit in budget._asdict().items() if limit < UNLIMITED}
