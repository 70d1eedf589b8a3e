"""Plans that make a goal hold."""

import numpy as np

from deixis_ros.world.cells import HAND, can_exchange, exchange, hand_is_full
from deixis_ros.world.patterns import holds, slots_matter
from deixis_ros.world.planning.heuristic import moves_left
from deixis_ros.world.planning.reset_planning import plan_between
from deixis_ros.world.planning.search import NEVER, Plan, find_plan

EFFORT = 100_000  # scenes


def plan_to_meet(
    goal: np.ndarray, start: np.ndarray, effort: int, allowed: np.ndarray | None = None
) -> Plan:
    """By heuristic search alone. `effort` and `allowed` are those of `find_plan`."""
    return find_plan(
        start, lambda scenes: moves_left(goal, scenes), effort, slots_matter(goal), allowed
    )


def plan_or_refute(
    goal: np.ndarray, start: np.ndarray, effort: int = EFFORT, slack: float = 1.25
) -> Plan:
    """Where the search finds no good plan, find a scene that meets the goal and rearrange into it.

    On a large table, only this can prove that there is no such scene. A plan is good if it is at
    most `slack` times the lower bound.
    """
    plan = plan_to_meet(goal, start, effort)
    if plan.is_shortest or (plan.slots and len(plan.slots) <= slack * plan.at_least):
        return plan
    from deixis_ros.world.planning.satisfying import nearest_goal_scene  # scipy loads slowly

    target, is_certain = nearest_goal_scene(goal, start)
    if target is None:
        return Plan(None, NEVER) if is_certain and plan.slots is None else plan
    found = filter(None, (plan.slots, _rearrangement(goal, start, target)))
    return plan._replace(slots=min(found, key=len, default=None))


def _rearrangement(goal: np.ndarray, start: np.ndarray, target: np.ndarray) -> list[int] | None:
    """The way to the target, as far as the first scene that meets the goal."""
    last_pick = []
    if hand_is_full(target):
        room = (column for column in range(HAND + 1, len(target)) if can_exchange(target, column))
        last_pick = [next(room) - 1]
        exchange(target, last_pick[0] + 1)
    slots = plan_between(start, target, EFFORT).slots
    if slots is None:
        return None
    cells, slots = start.copy(), slots + last_pick
    for moves, slot in enumerate(slots, start=1):
        exchange(cells, slot + 1)
        if holds(goal, cells):
            return slots[:moves]
    return None
