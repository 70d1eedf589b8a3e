"""An agent that scans the scene, plans the fewest moves to a goal and checks each move."""

from collections.abc import Sequence

import numpy as np

from deixis_ros.learners.relational.effects import (
    CUBE_PASSES,
    NO_CHANGE,
    Attempt,
    Effects,
    predicted,
)
from deixis_ros.learners.relational.exploration import plan_for
from deixis_ros.learners.relational.scanner import HAND_FULL, SceneScanner
from deixis_ros.world.predicates import Formula
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import Senses


class FrozenPlanner:
    """Its goals are fixed, but it learns how to pick and put, and how high the table stacks.

    A goal that holds without a reward, or is out of reach, gives way to the next.
    """

    def __init__(self, senses: Senses, goals: Sequence[Formula], effects: Effects) -> None:
        self.senses, self.goals, self.effects = senses, goals, effects
        self.scanner = SceneScanner(senses)
        self.arm_actions = [n for n, each in enumerate(senses.actions) if each.moves_at_marker]
        self._plan: list[int] | None = None  # the slots to move at; empty if there is nothing to do
        self._predicted: tuple[Attempt, int, Scene] | None = None

    def start(self, percept: np.ndarray) -> None:
        self._plan = self._predicted = None
        self.begin_episode()
        self.scanner.look_again(percept)

    def act(self) -> int:
        scene = self.scanner.scene
        if scene is None:
            return self.scanner.next_glance
        if self._plan is None:
            self._plan = self.make_plan(scene)
        if not self._plan:
            return self.senses.action_names.index("move-focus-down")  # a way to wait
        slot = self._plan[0]
        attempt = self.effects.best_attempt(scene.held is not None, scene.heights[slot])
        glance = self.scanner.glance_towards(slot, attempt.height - attempt.covered)
        return self.arm_actions[attempt.arm_action] if glance is None else glance

    def observe(self, action: int, reward: float, percept: np.ndarray, ended: bool) -> None:
        if action in self.arm_actions:
            self._after_attempt(self.arm_actions.index(action), percept)
            self.scanner.look_again(percept, self._predicted[2].held if self._predicted else None)
            return
        was_scanning = self.scanner.scene is None
        self.scanner.follow(action, reward, percept)
        if was_scanning and self.scanner.scene is not None:
            self._after_scan(self.scanner.scene)

    def _after_attempt(self, arm_action: int, percept: np.ndarray) -> None:
        """The hand tells which change it probably was. The next scan will check."""
        scene, self._predicted = self.scanner.scene, None
        if scene is None:
            return
        (slot, level), hand_full = self.scanner.focus, int(scene.held is not None)
        height = scene.heights[slot]
        change = NO_CHANGE if percept[HAND_FULL] == hand_full else CUBE_PASSES
        if hand_full or height:  # or else the scene was misread
            attempt = Attempt(arm_action, hand_full, int(level < height), height)
            self._predicted = attempt, change, predicted(scene, slot, change)
        if change == CUBE_PASSES:
            on_plan = self._plan and self._plan[0] == slot
            self._plan = (self._plan[1:] or None) if self._plan and on_plan else None

    def _after_scan(self, scene: Scene) -> None:
        """A plan survives a failed attempt, until that kind of move is given up."""
        if self._predicted and self._predicted[2] == scene:
            attempt, change, _ = self._predicted
            self.effects.learn(attempt, change)
            if not self.effects.possible()[attempt.hand_full, attempt.height]:
                self._plan = None
        else:
            self._plan = None
        self._predicted = None
        self.effects.see(scene)

    def begin_episode(self) -> None:
        self._goals_left = list(self.goals)

    def make_plan(self, scene: Scene) -> list[int]:
        """The slots to move at, in turn."""
        while self._goals_left:
            if plan := plan_for(scene, self._goals_left[0], self.effects):
                return plan
            self.effects.forget_limits()
            del self._goals_left[0]
        return []
