"""Leading a learner along recorded moves, whatever its view and whatever it would rather do."""

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from deixis_ros.compiled import Record
from deixis_ros.learners.base import Agent
from deixis_ros.training.offline.world import RecordedWorld, Trip, start_at
from deixis_ros.world.actions import FIND, JOIN, MARKER
from deixis_ros.world.base import GOING_ON, SOLVED
from deixis_ros.world.markers import glance
from deixis_ros.world.rules import NO_MOVE, column_to_move_at
from deixis_ros.world.senses import Senses

OWN_GLANCES = 400  # enough to scan the largest table that an arm has
MAX_SEARCHED = 500


def guide(
    world: RecordedWorld,
    trips: Sequence[Trip],
    learner: Agent,
    senses: Senses,
    tally: Record,
    on_progress: Callable[[float], None],
) -> None:
    """Before each move the learner looks as it likes. Then its markers are led to that move."""
    ending = None

    def take(action: int) -> int:
        reward, ending, arm_moved = world.step(action)
        learner.observe(action, reward, world.percept, ending == SOLVED)
        tally.steps += 1
        tally.arm_moves += arm_moved
        tally.solved += ending == SOLVED
        return ending

    for done, (scene, column) in enumerate(trips):
        on_progress(done / len(trips))
        if ending != GOING_ON or world.here[0] != scene:
            start_at(world, scene)
            learner.start(world.percept)
            tally.episodes += 1
        for _ in range(OWN_GLANCES):
            if column_to_move_at(world.state, action := learner.act()) != NO_MOVE:
                break
            take(action)
        ending = None
        for action in _way_to(world.state, column, senses):
            ending = take(action)


def _way_to(state: Record, column: int, senses: Senses) -> list[int]:
    """The fewest glances that make some action move the arm at `column`, and then that action.

    Empty if the action set cannot get there: two markers reach only the first free slot.
    """
    arm = [number for number, action in enumerate(senses.actions) if action.uses_arm]
    steps = {number: action for number, action in enumerate(senses.actions) if number not in arm}
    steps = {number: action for number, action in steps.items() if action.marker != MARKER}
    if senses.view != "two-marker":  # jumps are not needed, and a learner may lose track in them
        steps = {n: action for n, action in steps.items() if action.verb not in (FIND, JOIN)}
    frontier: deque[tuple[Record, list[int]]] = deque([(state, [])])
    met: set[bytes] = set()
    while frontier and len(met) < MAX_SEARCHED:
        state, way = frontier.popleft()
        for action in arm:
            if column_to_move_at(state, action) == column:
                return [*way, action]
        for number, (_, verb, marker, argument) in steps.items():
            then = np.array([state]).view(np.recarray)[0]
            glance(then, verb, marker, argument)
            # A jump to a colour lands by chance, so trying again is another state.
            if (key := then.markers.tobytes() + then.marker_rng.tobytes()) not in met:
                met.add(key)
                frontier.append((then, [*way, number]))
    return []
