"""What happens between the episodes of the symbolic world, and how many moves that takes."""

import functools

from deixis_ros.errors import DeixisError, InputError
from deixis_ros.executive.resets import MAX_PLANS
from deixis_ros.learners.loop import Budget
from deixis_ros.world.base import Outcome
from deixis_ros.world.patterns import holds
from deixis_ros.world.planning.reset_planning import plan_rearrangement
from deixis_ros.world.scene import Scene
from deixis_ros.world.state import UNLIMITED, cells_of
from deixis_ros.world.symbolic import SymbolicWorld, without_resets
from deixis_ros.world.task import Task


class PlannedResets:
    """A `World` that counts the picks and puts with which an arm would lay out each start."""

    def __init__(self, world: SymbolicWorld, task: Task, max_moves: int = UNLIMITED) -> None:
        if task.pile:
            raise InputError(
                f"--moves: no arm can lay out {task.name}, whose colours change, so its resets"
                " cannot be counted; use --arm-moves"
            )
        self.inner, self.percept, self.extra_moves = world, world.percept, 0
        self._height, self._max_moves = task.height, max_moves
        self._arm_moves, self._has_begun = 0, False

    def reset(self) -> None:
        """The first start lies there already. The budget may end a later reset midway."""
        before = self.inner.scene
        state, goal, _ = self.inner
        if self._has_begun:  # the state does not count the move that meets the goal
            self._arm_moves += int(state.arm_moves) + holds(goal, cells_of(state))
        for _ in range(MAX_PLANS):
            self.inner.reset()
            moves = _reset_moves(before, self.inner.scene, self._height) if self._has_begun else 0
            if moves is not None:
                self.extra_moves = min(self.extra_moves + moves, self._max_moves - self._arm_moves)
                self._has_begun = True
                return
        raise DeixisError(f"the table is too crowded for an arm to lay out a start from {before}")

    def step(self, action: int) -> Outcome:
        return self.inner.step(action)


def with_resets(
    world: SymbolicWorld, task: Task, resets: str, budget: Budget
) -> SymbolicWorld | PlannedResets:
    """Planning is far slower than stepping, so only a budget of moves asks for it."""
    if resets == "none":
        return without_resets(world)
    return PlannedResets(world, task, budget.moves) if budget.moves < UNLIMITED else world


@functools.lru_cache(maxsize=2**16)
def _reset_moves(before: Scene, start: Scene, height: int) -> int | None:
    slots = plan_rearrangement(before, start, height).slots
    return None if slots is None else len(slots)
