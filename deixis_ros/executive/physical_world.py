"""The blocks world on a table: the same rules, with an arm that moves and a camera that checks."""

import math

import numpy as np

from deixis_ros.errors import DeixisError
from deixis_ros.executive.resets import RandomReset, ResetPolicy, carry_out_reset
from deixis_ros.executive.reward import GoalReward, RewardSource
from deixis_ros.executive.table import Table, look_until_playable
from deixis_ros.world.base import INTERRUPTED, Outcome
from deixis_ros.world.cells import after, move_at
from deixis_ros.world.rules import (
    NO_MOVE,
    apply_action,
    begin_episode,
    column_to_move_at,
    score_step,
)
from deixis_ros.world.senses import Senses
from deixis_ros.world.state import EpisodeLimits, place
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task


class BudgetSpentError(DeixisError):
    """A reset would leave no move for its episode, so it is not begun."""


class PhysicalWorld:
    """A `World` that gives the symbolic world's transitions for as long as the table behaves.

    `reward` and `resets` may be replaced between episodes.
    """

    def __init__(
        self,
        task: Task,
        senses: Senses,
        seed: int,
        table: Table,
        limits: EpisodeLimits | None = None,
    ) -> None:
        self._task, self._table = task, table
        self.mirror = symbolic_world(task, senses, seed, limits)  # the seen scene, with markers
        self.reward: RewardSource = GoalReward(task)
        self.resets: ResetPolicy = RandomReset(task, seed)
        self.moves_left = math.inf  # of a budget, as the next reset begins
        self.interrupted = False  # then the next episode goes on from the scene on the table

    @property
    def percept(self) -> np.ndarray:
        return self.mirror.percept

    def reset(self) -> None:
        self._begin_episode()
        # A random start that meets the goal would teach that the goal earns nothing.
        while self.resets.varies and self.reward.is_goal(self.mirror.scene, at_start=True):
            self._begin_episode()

    def moves_arm(self, action: int) -> bool:
        return column_to_move_at(self.mirror.state, action) != NO_MOVE

    def step(self, action: int) -> Outcome:
        column = column_to_move_at(self.mirror.state, action)
        if column == NO_MOVE:
            return self._take_step(action, NO_MOVE)
        before = self.mirror.scene
        move = move_at(before, column - 1)
        self._table.move(move, resetting=False)
        seen = self._table.look()
        if seen == after(before, move):
            return self._take_step(action, column, self.reward.is_goal(seen, at_start=False))
        if seen == before:  # a miss is a failed action that cost an arm move all the same
            self.mirror.state.arm_moves += 1
            reward, ending, _ = self._take_step(action, NO_MOVE)
            return reward, ending, True
        self.interrupted = True
        return 0.0, INTERRUPTED, True

    def _begin_episode(self) -> None:
        start = seen = look_until_playable(self._table, self._task)
        if not self.interrupted or self.reward.is_known_goal(seen):
            start, _ = reset = self.resets.plan(seen, self.reward)
            if reset.slots and len(reset.slots) >= self.moves_left:
                raise BudgetSpentError("The budget of moves does not cover another reset.")
            carry_out_reset(self._table, self._task, seen, reset)
        self.interrupted = False
        place(self.mirror.state, start)
        begin_episode(self.mirror.state, self.percept)

    def _take_step(self, action: int, column: int, solved: bool = False) -> Outcome:
        worked = apply_action(self.mirror.state, action, column, self.percept)
        return score_step(self.mirror.state, action, worked, column != NO_MOVE, solved)
