"""Reaching a given goal on the table, with an agent that sees only percepts."""

from collections import Counter
from typing import NamedTuple, Protocol

from deixis_ros.learners.dyna_rules import DynaRules
from deixis_ros.learners.policy import Policy
from deixis_ros.learners.relational.scanner import HAND_FULL
from deixis_ros.runs.effects import remember_effects
from deixis_ros.world.base import GOING_ON, INTERRUPTED, SOLVED, World
from deixis_ros.world.goal import Goal
from deixis_ros.world.scene import Scene

EMPTY_HAND = Goal.model_validate({"holding": "nothing"})


class Workspace(World, Protocol):
    """A world on a table, whose goal changes from episode to episode."""

    def begin(self, goal: Goal, fresh: bool) -> tuple[int, str]:
        """Start on the scene that lies there, or on a fresh one that the arm lays out.

        Returns GOING_ON, or else the ending with which the episode was refused, and why.
        """

    def look(self) -> Scene:
        """What a teacher has built, or is asked to judge."""

    def lay_out(self, scene: Scene) -> None:
        """Stand in for a teacher's hands, which cannot reach into a simulator."""


class Performance(NamedTuple):
    solved: bool
    moves: int
    refusal: str = ""  # why the arm stayed still

    def in_words(self) -> str:
        moves = f"{self.moves} move{'s' * (self.moves != 1)}"
        return self.refusal or (f"Done in {moves}." if self.solved else f"I gave up after {moves}.")


class Performer:
    """`policy` holds what is known of picking and putting, which every skill shares."""

    def __init__(self, workspace: Workspace, policy: Policy) -> None:
        assert isinstance(policy.learner, DynaRules)
        self._workspace, self.policy, self._learner = workspace, policy, policy.learner
        self.is_holding = False
        self.totals: Counter[str] = Counter()  # as in a `Progress`

    def perform(self, goal: Goal, fresh: bool = False) -> Performance:
        attempt = self._reach(goal, fresh)
        self.totals.update(episodes=1, solved=int(attempt.solved))
        remember_effects(self.policy)
        return attempt

    def look(self) -> Scene:
        self.is_holding = (scene := self._workspace.look()).held is not None
        return scene

    def rearrange(self, scene: Scene) -> None:
        """Make the simulated table show a scene. A cube in the hand is put on the lowest stack."""
        self.empty_hand()
        stacks = list(scene.stacks)
        if scene.held:
            stacks[scene.heights.index(min(scene.heights))] += (scene.held,)
        self._workspace.lay_out(Scene(tuple(stacks)))

    def empty_hand(self) -> None:
        if self.look().held:
            self._reach(EMPTY_HAND, fresh=False)

    def _reach(self, goal: Goal, fresh: bool) -> Performance:
        world, moves_before, ending = self._workspace, self.totals["arm_moves"], INTERRUPTED
        while ending == INTERRUPTED:  # someone changed the table, so it looks and plans afresh
            (ending, refusal), fresh = world.begin(goal, fresh), False
            agent = self._learner.told(goal)
            agent.start(world.percept)
            while ending == GOING_ON:
                reward, ending, arm_moved = world.step(action := agent.act())
                self.totals.update(steps=1, arm_moves=arm_moved)
                if ending != INTERRUPTED:
                    agent.observe(action, reward, world.percept, ending == SOLVED)
        self.is_holding = bool(world.percept[HAND_FULL])
        return Performance(ending == SOLVED, self.totals["arm_moves"] - moves_before, refusal)
