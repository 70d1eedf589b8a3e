"""Answering an agent's actions on a table: each episode's goal and start, and its steps."""

import json
import math
from collections import Counter
from typing import Any

from deixis_ros.executive.executive import Executive
from deixis_ros.executive.physical_world import BudgetSpentError, PhysicalWorld
from deixis_ros.executive.resets import NearbyReset, NoReset, NoStartError, RandomReset, ResetPolicy
from deixis_ros.executive.reward import RewardSource
from deixis_ros.files import check_settings
from deixis_ros.messages.topics import RESET, Action, Step
from deixis_ros.world.base import CUT_SHORT, GOING_ON, SOLVED, Outcome
from deixis_ros.world.cells import to_cells
from deixis_ros.world.planning.goal_planning import plan_or_refute
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import Senses
from deixis_ros.world.state import limits_for, set_limits
from deixis_ros.world.task import Task


class Episodes:
    """`reward` stands in for the task's goal. `done` counts what came before a resume."""

    def __init__(
        self,
        executive: Executive,
        task: Task,
        senses: Senses,
        seed: int,
        reward: RewardSource | None = None,
        done: Counter[str] | None = None,
    ) -> None:
        self._executive, self._senses, self._seed, self._reward = executive, senses, seed, reward
        self._done = Counter(done)
        self.move_budget = math.inf  # for every pick and put of the run
        self._visited: set[Scene] = set()
        self._play(task)

    def take(self, action: Action) -> Step:
        outcome: Outcome = 0.0, GOING_ON, False
        refusal = ""
        if action.action == RESET:
            ending, refusal = self._begin(action)
            outcome = 0.0, ending, False
            self._done["episodes"] += not refusal
        else:
            outcome = self.world.step(action.action)
            self._done["arm_moves"] += outcome[2]
        if not refusal and (outcome[2] or action.action == RESET):
            self._visited.add(self.world.mirror.scene)
        percept = tuple(self.world.percept.tolist())
        extra_moves = self._executive.status.moves - self._done["arm_moves"]
        fields = action.id, self._done["episodes"], action.action, action.frozen
        return Step(*fields, *outcome, percept, extra_moves, refusal)

    def survey(self) -> Scene:
        """Look at the table as it lies, and play with those cubes from now on."""
        scene = self._executive.survey()
        if scene.cubes:
            height = max(self.task.height, *scene.heights)
            self._change_task(cubes=Counter(scene.cubes), start=None, height=height)
        return scene

    def _begin(self, action: Action) -> tuple[int, str]:
        """The ending with which the episode is refused, and why; or else GOING_ON."""
        try:
            if action.goal:
                self._change_task(goal=json.loads(action.goal))
            scene = self.survey() if action.start == "table" or action.goal else None
        except ValueError as error:
            return CUT_SHORT, f"The episode cannot begin: {error}"
        refused = self._refusal(scene) if scene else None
        if refused and (action.start == "table" or refused[0] != SOLVED):  # a reset undoes a goal
            return refused
        self._executive.expect_cubes(self.task.first_scene.cubes, action.start == "table")
        set_limits(self.world.mirror.state, limits_for(self.task, action.frozen))
        self.world.resets = self._policies[action.start]
        self.world.moves_left = self.move_budget - self._executive.status.moves
        try:
            self.world.reset()
        except BudgetSpentError as error:
            return CUT_SHORT, str(error)
        except NoStartError as error:
            if not action.goal:  # the run's own task is at fault
                raise
            return CUT_SHORT, f"There is no new scene to try: {error}."
        return GOING_ON, ""

    def _refusal(self, scene: Scene) -> tuple[int, str] | None:
        task, words = self.task, self.task.goal.in_words()
        if not scene.cubes:
            return CUT_SHORT, "There is no cube on the table."
        if self._reward:
            return None
        if self.world.reward.is_known_goal(scene):
            return SOLVED, f"The goal is met already: {words}."
        colours = task.palette.names
        plan = plan_or_refute(task.goal.compiled(colours), to_cells(scene, task.height, colours))
        if plan.slots is None and plan.is_shortest:
            cubes = ", ".join(f"{n} {colour}" for colour, n in Counter(scene.cubes).items())
            return CUT_SHORT, f"The goal cannot be met with these cubes ({cubes}): {words}."
        return None

    def _change_task(self, **fields: Any) -> None:
        task = check_settings({**self.task.as_fields(), **fields}, Task, "the task")
        if task != self.task:
            self._seed += 1
            self._play(task)

    def _play(self, task: Task) -> None:
        self.world = PhysicalWorld(task, self._senses, self._seed, self._executive)
        self.task, self.world.reward = task, self._reward or self.world.reward
        random = RandomReset(task, self._seed)
        can_plan = task.start is None and not self._reward
        self._policies: dict[str, ResetPolicy] = {
            "none": NoReset(),
            "table": NoReset(),
            "random": random,
            "nearby": NearbyReset(task, self._seed, self._visited) if can_plan else random,
        }
