"""Resets: policies that choose an episode's start, and laying that start out with the arm."""

import random
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from deixis_ros.errors import DeixisError
from deixis_ros.executive.reward import RewardSource
from deixis_ros.executive.table import Table, look_until_playable
from deixis_ros.world.cells import after, move_at, to_cells
from deixis_ros.world.planning.goal_planning import plan_to_meet
from deixis_ros.world.planning.reset_planning import plan_rearrangement
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import senses_for
from deixis_ros.world.start_sampling import MAX_SAMPLES, lay_out
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task

MAX_PLANS = 50  # on a crowded table the arm cannot lay out every start
MAX_FAILURES = 5  # in one reset, before a person is asked
SOLUTION_MOVES = (3, 4, 5)  # that the first, second and later nearby starts take at least
BEAM_DEPTH, BEAM_WIDTH, PLANNING_EFFORT = 12, 30, 2000


class NoStartError(DeixisError):
    """The arm can lay out no scene from which the goal is still to be reached."""


class Reset(NamedTuple):
    start: Scene
    slots: list[int]  # an empty hand picks at each, a full one puts; none if there is no plan


class ResetPolicy(Protocol):
    @property
    def varies(self) -> bool:
        """Whether asking again can give another start."""

    def plan(self, seen: Scene, reward: RewardSource) -> Reset:
        """The next start, and the way to it from the scene on the table."""


class NoReset:
    """Carry on from the scene on the table, even if it meets the goal."""

    varies = False

    def plan(self, seen: Scene, reward: RewardSource) -> Reset:
        return Reset(seen, [])


class RandomReset:
    """The task's fixed start, or the random starts that the symbolic world has for this seed."""

    def __init__(self, task: Task, seed: int) -> None:
        self._task, self.varies = task, task.start is None
        self._sampler = symbolic_world(task, senses_for(task), seed)

    def plan(self, seen: Scene, reward: RewardSource) -> Reset:
        for _ in range(MAX_PLANS):
            start = self._sample(reward)
            slots = plan_rearrangement(seen, start, self._task.height).slots
            if slots is not None or not self.varies:
                return Reset(start, slots or [])
        raise NoStartError(f"the table is too crowded for the arm to lay out a start from {seen}")

    def _sample(self, reward: RewardSource) -> Scene:
        for _ in range(MAX_SAMPLES):
            lay_out(self._sampler.state)
            if not reward.is_known_goal(start := self._sampler.scene):
                return start
        raise NoStartError("every start meets the goal already")


class NearbyReset:
    """A new start that takes several moves to solve, and few to lay out: for a demonstration.

    `visited` holds the scenes that the agent has met.
    """

    varies = True

    def __init__(self, task: Task, seed: int, visited: set[Scene]) -> None:
        self._task, self._visited, self._starts = task, visited, set[Scene]()
        self._goal, self._rng = task.goal.compiled(task.palette.names), random.Random(seed)
        self._fallback = RandomReset(task, seed)

    def plan(self, seen: Scene, reward: RewardSource) -> Reset:
        wanted = SOLUTION_MOVES[min(len(self._starts), len(SOLUTION_MOVES) - 1)]
        best, most = None, 0
        for moves, reset in self._search(seen):
            is_new = reset.start not in self._visited and reset.start not in self._starts
            if is_new and not reset.start.held and moves > most:
                best, most = reset, moves
                if moves >= wanted:
                    break
        best = best or self._fallback.plan(seen, reward)
        self._starts.add(best.start)
        return best

    def _search(self, seen: Scene) -> Iterator[tuple[int, Reset]]:
        """Beam search away from the goal. Yields the nearest first, with the moves to solve it."""
        beam, met = [Reset(seen, [])], {seen}
        for _ in range(BEAM_DEPTH):
            self._rng.shuffle(beam)
            scored = [(self._moves_to_solve(reset.start), reset) for reset in beam]
            scored.sort(key=lambda pair: -pair[0])
            yield from scored
            beam = []
            for _, (scene, slots) in scored[:BEAM_WIDTH]:
                for slot, height in enumerate(scene.heights):
                    is_legal = height < self._task.height if scene.held else height > 0
                    if is_legal and (moved := after(scene, move_at(scene, slot))) not in met:
                        met.add(moved)
                        beam.append(Reset(moved, [*slots, slot]))

    def _moves_to_solve(self, scene: Scene) -> int:
        cells = to_cells(scene, self._task.height, self._task.palette.names)
        return len(plan_to_meet(self._goal, cells, PLANNING_EFFORT).slots or ())


def carry_out_reset(table: Table, task: Task, seen: Scene, reset: Reset) -> None:
    """Look after each put, and plan again whenever the scene is not the expected one."""
    slots, failures = list(reset.slots), 0
    while seen != reset.start:
        expected = _move_one_cube(table, seen, slots) if slots else None
        seen = look_until_playable(table, task)
        if seen != expected:
            failures += 1
            if failures >= MAX_FAILURES:
                table.ask_for_help(f"Lay the cubes out like this, bottom first: {reset.start}")
                seen = look_until_playable(table, task)
            slots = plan_rearrangement(seen, reset.start, task.height).slots or []


def _move_one_cube(table: Table, scene: Scene, slots: list[int]) -> Scene:
    """Take the plan as far as its next put. Returns the scene that should result."""
    while True:
        move = move_at(scene, slots.pop(0))
        table.move(move, resetting=True)
        scene = after(scene, move)
        if move.verb == "put":
            return scene
