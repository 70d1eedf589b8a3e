"""A Dyna whose model is rules: it scans the scene, learns what moves do and what pays, and plans.

Finney, Gardiol, Kaelbling and Oates (2002) close by proposing this outline: estimate the state,
learn a relational model with deictic names, and plan with it. The design is ours. It knows how its
own markers move, and spends glances freely, since only arm moves take time.
"""

import copy
import logging
from collections import deque

import numpy as np

from deixis_ros.learners.base import Knowledge
from deixis_ros.learners.relational import exploration
from deixis_ros.learners.relational.effects import (
    CUBE_PASSES,
    NO_CHANGE,
    Attempt,
    Effects,
    predicted,
)
from deixis_ros.learners.relational.posterior import MAX_MEMORIES, Memory, RulePosterior
from deixis_ros.learners.relational.scanner import HAND_FULL, SceneScanner
from deixis_ros.learners.relational.wording import PUZZLED, say_belief, say_effects
from deixis_ros.world.cells import pack_scenes, unpack_scenes
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import Senses

RIVAL_BITS = 4.0  # a frozen policy falls back on rules that are at most 16 times less likely
MAX_RIVALS = 3
MAX_STARTS = 100
DRY_SPELL = 100  # scenes without reward, after which a limit that was learned is tried again


class FrozenPlanner:
    """The frozen agent. Its rules are fixed, but it notes how high the table at hand stacks."""

    def __init__(self, senses: Senses, posterior: RulePosterior, effects: Effects) -> None:
        self.senses, self.posterior, self.effects = senses, posterior, effects
        self.scanner = SceneScanner(senses)
        self.arm_actions = [number for number, each in enumerate(senses.actions) if each.uses_arm]
        self._plan: list[int] | None = None  # the slots to move at; empty if there is nothing to do
        self._predicted: tuple[Attempt, int, Scene] | None = None

    def start(self, percept: np.ndarray) -> None:
        self._plan = self._predicted = None
        self._begin_episode()
        self.scanner.look_again(percept)

    def act(self) -> int:
        scene = self.scanner.scene
        if scene is None:
            return self.scanner.next_glance
        if self._plan is None:
            self._plan = self._make_plan(scene)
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
        on_plan = change == CUBE_PASSES and self._plan and self._plan[0] == slot
        self._plan = (self._plan[1:] or None) if self._plan and on_plan else None

    def _after_scan(self, scene: Scene) -> None:
        if self._predicted and self._predicted[2] == scene:
            self.effects.learn(*self._predicted[:2])
        else:
            self._plan = None
        self._predicted = None
        self.effects.see(scene)

    def _begin_episode(self) -> None:
        self._rules = self.posterior.best_rules(RIVAL_BITS)[: 1 + MAX_RIVALS]

    def _make_plan(self, scene: Scene) -> list[int]:
        if plan := self._plan_from_memory(scene):
            return plan
        while self._rules:
            condition = self.posterior.condition(self._rules[0])
            if plan := exploration.plan_for_rule(scene, condition, self.effects):
                return plan
            self.effects.forget_limits()
            del self._rules[0]
        return []

    def _plan_from_memory(self, scene: Scene) -> list[int]:
        puzzled = self.posterior.is_puzzled
        return exploration.plan_from_memory(scene, self.posterior, self.effects) if puzzled else []


class DynaRules(FrozenPlanner):
    """The learner. It draws no random numbers, so its seed does not matter."""

    def __init__(self, senses: Senses, seed: int) -> None:
        arm_actions = sum(action.uses_arm for action in senses.actions)
        super().__init__(senses, RulePosterior(), Effects(arm_actions))
        self.starts: list[Scene] = []
        self.rewards = np.zeros(3)  # for the goal, a step and a failure
        self._last_seen: Scene | None = None
        self._recent_cubes: deque[list[str]] = deque(maxlen=3)
        self._scan_is_trusted = self._said_puzzled = False

    def observe(self, action: int, reward: float, percept: np.ndarray, ended: bool) -> None:
        super().observe(action, reward, percept, ended)
        # The episode's end leaves no time for a scan, so the rewarded scene is the predicted one.
        if ended and self._predicted and self._scan_is_trusted:
            attempt, change, scene = self._predicted
            self.effects.learn(attempt, change)
            self._remember(scene, rewarded=reward >= self.scanner.step_reward)
            self.rewards[0] = reward

    def _after_scan(self, scene: Scene) -> None:
        super()._after_scan(scene)
        self.rewards[1:] = self.scanner.step_reward, self.scanner.failure_reward
        if self._last_seen is None:
            self.starts = [*self.starts, scene][-MAX_STARTS:]
        # Cubes seldom change colour. A misread one would be the only evidence between two rules
        # that agree on every real scene, so a new set of cubes counts from its second sighting.
        self._scan_is_trusted = scene.cubes in self._recent_cubes or not self._recent_cubes
        self._recent_cubes.append(scene.cubes)
        if self._scan_is_trusted and scene != self._last_seen:
            self._remember(scene, rewarded=False)
            if len(self.posterior.dry_spell()) % DRY_SPELL == 0:
                self.effects.forget_limits()
        self._last_seen = scene

    def _remember(self, scene: Scene, rewarded: bool) -> None:
        self.posterior.learn(Memory(scene, rewarded))
        self.effects.see(scene)

    def _begin_episode(self) -> None:
        self._last_seen = None

    def _make_plan(self, scene: Scene) -> list[int]:
        if self.posterior.is_puzzled and not self._said_puzzled:
            logging.getLogger(__name__).warning(PUZZLED)
            self._said_puzzled = True
        # Every other episode stays an experiment, so that a puzzled learner still finds more.
        remembered = self._plan_from_memory(scene) if self.posterior.rewards % 2 else []
        return remembered or exploration.plan_to_learn(scene, self.posterior, self.effects)

    def frozen(self, seed: int) -> FrozenPlanner:
        return FrozenPlanner(self.senses, self.posterior, copy.deepcopy(self.effects))

    def knowledge(self) -> Knowledge:
        """Experience, not conclusions: a later release may draw better ones from it."""
        memories = self.posterior.memories
        return {
            "scenes": pack_scenes([memory.scene for memory in memories]),
            "rewarded": np.array([memory.rewarded for memory in memories], bool),
            "starts": pack_scenes(self.starts),
            "effects": self.effects.counts,
            "rewards": self.rewards,
        }

    def recall(self, knowledge: Knowledge) -> None:
        if len(knowledge["scenes"]) > MAX_MEMORIES or len(knowledge["starts"]) > MAX_STARTS:
            raise ValueError(f"more than the {MAX_MEMORIES} scenes or {MAX_STARTS} starts allowed")
        scenes = unpack_scenes(knowledge["scenes"])
        for scene, rewarded in zip(scenes, knowledge["rewarded"].tolist(), strict=True):
            self._remember(scene, bool(rewarded))
        self.starts = unpack_scenes(knowledge["starts"])
        self.effects.counts[:], self.rewards[:] = knowledge["effects"], knowledge["rewards"]

    def explain(self, senses: Senses) -> str:
        names = [senses.action_names[action] for action in self.arm_actions]
        return "\n".join(
            [*say_belief(self.posterior, self.effects), "", *say_effects(self.effects, names)]
        )
