"""A world made of a bag: glances are imagined afresh, but the arm only does what it once did."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from deixis_ros.bags.sessions import Session
from deixis_ros.compiled import Record, compiled, compiled_method
from deixis_ros.messages.topics import Outcome as Seen
from deixis_ros.world.base import INTERRUPTED, SOLVED, Outcome
from deixis_ros.world.cells import MAX_SLOTS, after, move_at, pack_scenes
from deixis_ros.world.patterns import holds, pack
from deixis_ros.world.rng import randint
from deixis_ros.world.rules import NO_MOVE, begin_episode, column_to_move_at, take_step
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import Senses
from deixis_ros.world.state import colours_of, limits_for, new_state
from deixis_ros.world.task import Task

NEVER_MADE = -1


class Exchange(NamedTuple):
    """One recorded pick or put."""

    before: Scene
    slot: int
    after: Scene
    height: int  # of the table on which it was made
    resetting: bool


def recorded_moves(sessions: Sequence[Session]) -> list[Exchange]:
    """The moves that the camera saw succeed, the resets' among them, in their order."""
    return [link for part in sessions for seen in part.outcomes for link in _links(seen, part.task)]


def _links(seen: Seen, task: Task) -> Iterator[Exchange]:
    scene, links = seen.before, []
    if len(scene.stacks) != task.slots or max(scene.heights) > task.height:
        return
    for slot in seen.slots:
        if slot not in range(task.slots) or scene.heights[slot] == (
            task.height if scene.held else 0
        ):
            return
        moved = after(scene, move_at(scene, slot))
        links.append(Exchange(scene, slot, moved, task.height, seen.resetting))
        scene = moved
    if scene == seen.after:
        yield from links


class RecordedWorld(NamedTuple):
    """A `World` in which a move that the bag lacks interrupts the episode, and is not learned."""

    state: Record
    goal: np.ndarray
    percept: np.ndarray
    scenes: np.ndarray
    sizes: np.ndarray  # [scene, (slots, height)]
    leads_to: np.ndarray  # [scene, column]: the scene after that move, or NEVER_MADE
    wanted: np.ndarray  # [scene]: it meets the goal, or a person rewarded it
    starts: np.ndarray  # scenes to draw from
    here: np.ndarray  # one entry: the present scene

    @compiled_method
    def reset(self) -> None:
        start_at(self, self.starts[randint(self.state.start_rng, len(self.starts))])

    @compiled_method
    def step(self, action: int) -> Outcome:
        column = column_to_move_at(self.state, action)
        if column != NO_MOVE:
            if self.leads_to[self.here[0], column] == NEVER_MADE:
                return 0.0, INTERRUPTED, False
            self.here[0] = self.leads_to[self.here[0], column]
        outcome = take_step(self.state, self.goal, action, column, self.percept)
        return (self.state.goal_reward, SOLVED, True) if self.wanted[self.here[0]] else outcome


@compiled
def start_at(world: RecordedWorld, scene: int) -> None:
    state, cells = world.state, world.scenes[scene]
    world.here[0], state.slots, state.height = scene, world.sizes[scene, 0], world.sizes[scene, 1]
    for column in range(state.slots + 1):
        for level in range(cells.shape[1]):
            state.cells[column, level] = cells[column, level]
    begin_episode(state, world.percept)


class Trip(NamedTuple):
    """A recorded move in the terms of a `RecordedWorld`."""

    scene: int
    column: int


def recorded_world(
    links: Sequence[Exchange],
    task: Task,
    senses: Senses,
    seed: int,
    verdicts: Mapping[Scene, bool] | None = None,
) -> tuple[RecordedWorld, list[Trip]]:
    """The world with `task`'s goal and rewards, and the moves that start short of that goal.

    A person's `verdicts` stand for the goal.
    """
    numbers: dict[tuple[Scene, int], int] = {}
    for link in links:
        for met in (link.before, link.after):
            numbers.setdefault((met, link.height), len(numbers))
    state = new_state(task, senses, seed, limits_for(task, frozen=False))
    colours = colours_of(state)
    scenes = pack_scenes([scene for scene, _ in numbers], colours)
    goal = task.goal.compiled(colours) if verdicts is None else pack([])
    wanted = np.array(
        [
            (verdicts or {}).get(scene) or holds(goal, cells[: len(scene.stacks) + 1])
            for (scene, _), cells in zip(numbers, scenes, strict=True)
        ]
    )
    sizes = np.array([(len(scene.stacks), height) for scene, height in numbers])
    leads_to = np.full((len(numbers), MAX_SLOTS + 1), NEVER_MADE)
    trips, recorded_starts, was_resetting = [], [], True
    for before, slot, moved, height, resetting in links:
        scene = numbers[before, height]
        if not wanted[scene]:
            leads_to[scene, slot + 1] = numbers[moved, height]
            trips.append(Trip(scene, slot + 1))
            recorded_starts += [scene] if was_resetting and not resetting else []
        was_resetting = resetting
    # Half the episodes start as the recorded ones did, and half anywhere along the way.
    anywhere = np.unique([trip.scene for trip in trips]).astype(np.int64)
    starts = np.concatenate(
        [anywhere, np.resize(np.array(recorded_starts or anywhere), len(anywhere))]
    )
    percept, here = np.zeros(len(senses.features), np.int8), np.zeros(1, np.int64)
    return RecordedWorld(state, goal, percept, scenes, sizes, leads_to, wanted, starts, here), trips
