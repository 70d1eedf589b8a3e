"""A table at which a person gives the reward, in place of the task's goal."""

from collections.abc import Callable

from deixis_ros.world.base import SOLVED, Outcome
from deixis_ros.world.patterns import pack
from deixis_ros.world.physical import PhysicalWorld, Table
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import Senses
from deixis_ros.world.task import Task

Ask = Callable[[Scene, bool], bool]  # whether a scene is wanted, given whether it is a start


class HumanRewardWorld(PhysicalWorld):
    """Nothing moves until the person has answered, so a reward belongs to the move they saw."""

    def __init__(self, task: Task, senses: Senses, seed: int, table: Table, ask: Ask) -> None:
        super().__init__(task, senses, seed, table)
        self.mirror, self._ask = self.mirror._replace(goal=pack([])), ask

    def reset(self) -> None:
        """A start that is wanted already would teach that the wanted scene earns nothing."""
        super().reset()
        while self._task.start is None and self._ask(self.mirror.scene, True):
            super().reset()

    def step(self, action: int) -> Outcome:
        before = self.mirror.scene
        _, _, arm_moved = outcome = super().step(action)
        if arm_moved and self.mirror.scene != before and self._ask(self.mirror.scene, False):
            return self._task.rewards.goal, SOLVED, True
        return outcome
