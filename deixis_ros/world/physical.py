"""The blocks world on a table: the same rules, with an arm that moves and a camera that checks."""

from collections import Counter
from typing import Protocol

import numpy as np

from deixis_ros.errors import DeixisError, InputError
from deixis_ros.world.base import INTERRUPTED, Outcome
from deixis_ros.world.cells import after, move_at, to_cells
from deixis_ros.world.layout import Layout
from deixis_ros.world.patterns import holds
from deixis_ros.world.planning.reset_planning import plan_rearrangement
from deixis_ros.world.rules import NO_MOVE, begin_episode, column_to_move_at, take_step
from deixis_ros.world.scene import Move, Scene
from deixis_ros.world.senses import Senses
from deixis_ros.world.start_sampling import deal
from deixis_ros.world.state import EpisodeLimits, place
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task

MAX_DEALS = 50  # on a crowded table the arm cannot lay out every deal
MAX_MISHAPS = 5  # in one reset, before a person is asked


class Table(Protocol):
    """The task's slots on a real or simulated rig. Every call blocks until it is done."""

    def look(self) -> Scene:
        """The scene in a frame taken after the arm has settled."""

    def move(self, move: Move, resetting: bool) -> None:
        """Try a pick or a put. Only the next look tells how it went."""

    def ask_for_help(self, request: str) -> None:
        """Tell a person what to do, and return when it is worth looking again."""


class PhysicalWorld:
    """A `World` that gives the symbolic world's transitions for as long as the table behaves."""

    def __init__(
        self,
        task: Task,
        senses: Senses,
        seed: int,
        table: Table,
        patience: EpisodeLimits | None = None,
    ) -> None:
        _check_arm_can_deal(task)
        self._task, self._table = task, table
        self.mirror = symbolic_world(task, senses, seed, patience)  # the seen scene, with markers
        self.deal_next = True  # if False, the next episode starts from what lies on the table

    @property
    def percept(self) -> np.ndarray:
        return self.mirror.percept

    def reset(self) -> None:
        seen = self._look_until_playable()
        solved = holds(self.mirror.goal, to_cells(seen, self._task.height))
        if self.deal_next or solved:
            seen = self._deal_with_arm(seen)
        self.deal_next = True
        place(self.mirror.state, seen)
        begin_episode(self.mirror.state, self.percept)

    def step(self, action: int) -> Outcome:
        state, goal, percept = self.mirror
        column = column_to_move_at(state, action)
        if column == NO_MOVE:
            return take_step(state, goal, action, NO_MOVE, percept)
        before = self.mirror.scene
        move = move_at(before, column - 1)
        self._table.move(move, resetting=False)
        seen = self._table.look()
        if seen == after(before, move):
            return take_step(state, goal, action, column, percept)
        if seen == before:  # a miss is a failed action that cost an arm move all the same
            state.arm_moves += 1
            reward, ending, _ = take_step(state, goal, action, NO_MOVE, percept)
            return reward, ending, True
        self.deal_next = False
        return 0.0, INTERRUPTED, True

    def _look_until_playable(self) -> Scene:
        while request := what_to_mend(seen := self._table.look(), self._task):
            self._table.ask_for_help(request)
        return seen

    def _deal_with_arm(self, seen: Scene) -> Scene:
        target, slots = self._draw_start(seen)
        mishaps = 0
        while seen != target:
            expected = self._move_one_cube(seen, slots) if slots else None
            seen = self._look_until_playable()
            if seen != expected:
                mishaps += 1
                if mishaps >= MAX_MISHAPS:
                    self._table.ask_for_help(f"Lay the cubes out like this, bottom first: {target}")
                    seen = self._look_until_playable()
                slots = plan_rearrangement(seen, target, self._task.height).slots or []
        return seen

    def _draw_start(self, seen: Scene) -> tuple[Scene, list[int]]:
        for _ in range(MAX_DEALS):
            deal(self.mirror.state, self.mirror.goal)
            slots = plan_rearrangement(seen, self.mirror.scene, self._task.height).slots
            if slots is not None or self._task.start:
                return self.mirror.scene, slots or []
        raise DeixisError(f"the table is too crowded for the arm to deal a start from {seen}")

    def _move_one_cube(self, scene: Scene, slots: list[int]) -> Scene:
        """Carry out the plan as far as its next put. Returns the scene that should leave."""
        while True:
            move = move_at(scene, slots.pop(0))
            self._table.move(move, resetting=True)
            scene = after(scene, move)
            if move.verb == "put":
                return scene


def check_fit(task: Task, layout: Layout) -> None:
    tallest = min(task.height, len(task.first_scene.cubes))
    _check_arm_can_deal(task)
    if task.slots > layout.slots:
        raise InputError(f"task {task.name}: slots: {task.slots}; the mat has {layout.slots}")
    if tallest > layout.height:
        raise InputError(
            f"task {task.name}: height: {task.height}; the arm stacks at most {layout.height} cubes"
            f" of {layout.cube_mm:g} mm"
        )


def _check_arm_can_deal(task: Task) -> None:
    if task.pile:
        raise InputError(f"task {task.name}: an arm cannot deal a pile, whose colours change")


def what_to_mend(seen: Scene, task: Task) -> str | None:
    """What a person must do before the task can be played on this scene, if anything."""
    wanted, present = Counter(task.first_scene.cubes), Counter(seen.cubes)
    requests = [f"add {count} {colour}" for colour, count in (wanted - present).items()]
    requests += [f"take away {count} {colour}" for colour, count in (present - wanted).items()]
    if requests:
        return f"The task needs other cubes: {' and '.join(requests)}."
    if max(seen.heights) > task.height:
        return f"Move a cube off the tallest stack: the task allows {task.height}."
    return None
