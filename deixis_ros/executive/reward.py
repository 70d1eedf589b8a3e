"""The reward source: what decides that a scene on the table is the goal."""

from collections.abc import Callable
from typing import Protocol

from deixis_ros.world.cells import to_cells
from deixis_ros.world.patterns import holds
from deixis_ros.world.scene import Scene
from deixis_ros.world.task import Task


class RewardSource(Protocol):
    def is_goal(self, scene: Scene, at_start: bool) -> bool:
        """Judge the scene that lies on the table, after a move or at the start of an episode."""

    def is_known_goal(self, scene: Scene) -> bool:
        """Whether any scene, real or imagined, is known to be the goal. It asks nobody."""


class GoalReward:
    """The task's own goal."""

    def __init__(self, task: Task) -> None:
        self._colours, self._height = task.palette.names, task.height
        self._goal = task.goal.compiled(self._colours)

    def is_goal(self, scene: Scene, at_start: bool) -> bool:
        return self.is_known_goal(scene)

    def is_known_goal(self, scene: Scene) -> bool:
        return holds(self._goal, to_cells(scene, self._height, self._colours))


class HumanReward:
    """A person's answers. `ask` blocks, so a reward belongs to the move that the person saw."""

    def __init__(self, ask: Callable[[Scene, bool], bool]) -> None:
        self._ask = ask

    def is_goal(self, scene: Scene, at_start: bool) -> bool:
        return self._ask(scene, at_start)

    def is_known_goal(self, scene: Scene) -> bool:
        return False
