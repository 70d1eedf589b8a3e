"""Which percepts of a small task stand for world states that differ in what matters.

Whitehead, Sutton and Ballard (1990) call a percept consistent if all its world states share one
optimal value and one optimal action. A world state here is a scene with the markers' places.
"""

from typing import NamedTuple

import numpy as np

from deixis_ros.learners.dynamic_programming import value_iteration
from deixis_ros.world.actions import FOCUS, MARKER, UNDER_HAND
from deixis_ros.world.cells import HAND
from deixis_ros.world.exact import restore, write_out
from deixis_ros.world.senses import Senses
from deixis_ros.world.symbolic import SymbolicWorld, symbolic_world
from deixis_ros.world.task import Task

TOLERANCE = 1e-7  # as a share of the largest value


class AliasedState(NamedTuple):
    state: str
    value: float
    optimal_actions: list[str]


class AliasedPercept(NamedTuple):
    percept: list[int]
    seen: str
    states: int
    lowest_value: float
    highest_value: float
    shared_actions: list[str]  # optimal in every one of its states
    examples: tuple[AliasedState, AliasedState]


class Aliasing(NamedTuple):
    states: int
    percepts: int
    consistent: int
    aliased: list[AliasedPercept]  # those with no shared action first, then by spread of value


def find_aliasing(task: Task, senses: Senses, gamma: float = 0.9) -> Aliasing:
    mdp, keys = write_out(task, senses)
    q, world = value_iteration(mdp, gamma), symbolic_world(task, senses, seed=0)
    values, tolerance = q.max(axis=1), TOLERANCE * np.abs(q).max()
    optimal, names = q >= values[:, None] - tolerance, np.array(senses.action_names)

    def example(state: int) -> AliasedState:
        restore(world.state, keys[state])
        return AliasedState(_in_words(world, senses), values[state], names[optimal[state]].tolist())

    groups, aliased = _states_by_percept(mdp.percepts), []
    for states in (each for each in groups if len(each) > 1):
        shared, percept = optimal[states].all(axis=0), mdp.percepts[states[0]].tolist()
        lowest, highest = values[states].min(), values[states].max()
        if highest - lowest > tolerance or not shared.any():
            first, second = states[_most_unlike(values[states], optimal[states])]
            facts = len(states), lowest, highest, names[shared].tolist()
            seen = senses.describe(percept)
            aliased.append(AliasedPercept(percept, seen, *facts, (example(first), example(second))))
    aliased.sort(
        key=lambda each: (bool(each.shared_actions), each.lowest_value - each.highest_value)
    )
    return Aliasing(len(q), len(groups), len(groups) - len(aliased), aliased)


def say_aliasing(found: Aliasing, most: int) -> str:
    conflicting = sum(not each.shared_actions for each in found.aliased)
    lines = [
        f"{found.states:,} world states give {found.percepts:,} percepts: "
        f"{found.consistent:,} consistent, {len(found.aliased) - conflicting:,} with one best "
        f"action but several values, and {conflicting:,} with no one best action."
    ]
    for each in found.aliased[:most]:
        lines += ["", f"{each.seen}: {each.states:,} states"]
        lines[-1] += f", worth {each.lowest_value:.2f} to {each.highest_value:.2f}"
        lines += [
            f"  {state}: {' or '.join(actions)} ({value:.2f})"
            for state, value, actions in each.examples
        ]
    if len(found.aliased) > most:
        lines += ["", f"... and {len(found.aliased) - most:,} more; --json lists them all."]
    return "\n".join(lines)


def _states_by_percept(percepts: np.ndarray) -> list[np.ndarray]:
    order = np.lexsort(percepts.T)
    changes = np.flatnonzero(np.diff(percepts[order], axis=0).any(axis=1))
    return np.split(order, changes + 1)


def _most_unlike(values: np.ndarray, optimal: np.ndarray) -> list[int]:
    """The best state, and the worst of those that need other actions, if any do."""
    best = int(values.argmax())
    agrees = (optimal & optimal[best]).any(axis=1)
    agrees_fully = (optimal == optimal[best]).all(axis=1)
    return [best, int(np.lexsort((agrees_fully, values, agrees))[0])]


def _in_words(world: SymbolicWorld, senses: Senses) -> str:
    """Slots count from 0, and level 0 is the table."""
    shown = {"focus": FOCUS, "marker": MARKER}
    if senses.view == "two-marker":
        shown = {"action marker": FOCUS, "attention": MARKER}
    parts = [str(world.scene)]
    for name, marker in shown.items() if senses.is_deictic else ():
        column, level = world.state.markers[marker]
        parts.append(f"{name} held" if column == HAND else f"{name} at {column - 1}:{level}")
    if senses.view == "propositional" or world.scene.held:
        parts.append(f"hand over {world.state.markers[UNDER_HAND, 0] - 1}")
    return ", ".join(parts)
