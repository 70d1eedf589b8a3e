"""Many worlds in arrays, stepped by one compiled call. The rules are each world's own."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import is_jitted

from deixis_ros.compiled import compiled, compiled_in_place, compiled_method
from deixis_ros.world.base import CUT_SHORT, GOING_ON, SOLVED, Outcome
from deixis_ros.world.finite import FiniteWorld
from deixis_ros.world.symbolic import SymbolicWorld

NOBODY = -1


class Tables(NamedTuple):
    """Blocks worlds of one task."""

    goal: np.ndarray
    states: np.ndarray
    percepts: np.ndarray

    @staticmethod
    def of(worlds: Sequence[SymbolicWorld]) -> "Tables":
        states = _stack(worlds, "state").view(np.recarray)  # uncompiled code needs its attributes
        return Tables(worlds[0].goal, states, _stack(worlds, "percept"))

    @compiled_method
    def reset(self, n: int) -> None:
        SymbolicWorld(self.states[n], self.goal, self.percepts[n]).reset()

    @compiled_method
    def step(self, n: int, action: int) -> Outcome:
        return SymbolicWorld(self.states[n], self.goal, self.percepts[n]).step(action)


class FiniteWorlds(NamedTuple):
    """Finite worlds of one decision process."""

    process: tuple[Any, ...]  # the fields of a world that never change
    rngs: np.ndarray
    states: np.ndarray
    percepts: np.ndarray

    @staticmethod
    def of(worlds: Sequence[FiniteWorld]) -> "FiniteWorlds":
        changing = [_stack(worlds, name) for name in ("rng", "state", "percept")]
        return FiniteWorlds(worlds[0][: -len(changing)], *changing)

    @compiled_method
    def reset(self, n: int) -> None:
        _nth(self, n).reset()

    @compiled_method
    def step(self, n: int, action: int) -> Outcome:
        return _nth(self, n).step(action)


@compiled_in_place
def _nth(many: FiniteWorlds, n: int) -> FiniteWorld:
    changing = (many.rngs[n], many.states[n], many.percepts[n])
    return FiniteWorld(*(many.process + changing))


Many = Tables | FiniteWorlds


def _stack(worlds: Sequence[Any], field: str) -> np.ndarray:
    return np.array([getattr(world, field) for world in worlds])


@compiled
def reset_all(many: Many) -> None:
    for n in range(len(many.percepts)):
        many.reset(n)


@compiled
def step_first(many: Many, percept: np.ndarray, action: int) -> Outcome:
    outcome = many.step(0, action)
    _copy_percepts(many, percept)
    return outcome


@compiled
def _copy_percepts(many: Many, percepts: np.ndarray) -> None:
    for index in range(percepts.size):
        percepts.flat[index] = many.percepts.flat[index]


class Clocks(NamedTuple):
    """The steps that each world's episode has left, and those that a new one is given."""

    left: np.ndarray
    given: int


class Queues(NamedTuple):
    """The worlds that take each action, as linked lists. NOBODY ends one."""

    first: np.ndarray  # [action]
    behind: np.ndarray  # [world]


@compiled
def step_all(
    many: Many,
    clocks: Clocks,
    queues: Queues,
    actions: np.ndarray,
    percepts: np.ndarray,
    rewards: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    arm_moved: np.ndarray,
) -> bool:
    """Step each world, or reset one that has no steps left. False if an action is out of range.

    Going action by action is a third faster than world by world: the processor can guess branches.
    """
    if not _queue_up(queues, actions):
        return False
    for action in range(len(queues.first)):
        n = queues.first[action]
        while n != NOBODY:
            rewards[n], ending, arm_moved[n] = _step_or_reset(many, clocks, n, action)
            terminated[n] = ending == SOLVED
            truncated[n] = ending == CUT_SHORT or clocks.left[n] == 0
            if ending != GOING_ON:
                clocks.left[n] = 0
            n = queues.behind[n]
    _copy_percepts(many, percepts)
    return True


@compiled
def _queue_up(queues: Queues, actions: np.ndarray) -> bool:
    for action in range(len(queues.first)):
        queues.first[action] = NOBODY
    for n in range(len(actions)):
        if not 0 <= actions[n] < len(queues.first):
            return False
        queues.behind[n], queues.first[actions[n]] = queues.first[actions[n]], n
    return True


@compiled
def _step_or_reset(many: Many, clocks: Clocks, n: int, action: int) -> Outcome:
    if clocks.left[n]:
        clocks.left[n] -= 1
        return many.step(n, action)
    many.reset(n)
    clocks.left[n] = clocks.given
    return 0.0, GOING_ON, False


class Bound(functools.partial):
    """A compiled function with its first arguments given, called without numba's type check.

    That check takes far longer than a step. Later arguments must have the types of `like`.
    """

    _recipe: tuple[Any, ...]

    @classmethod
    def to(cls, function: Any, given: tuple[Any, ...], like: tuple[Any, ...]) -> Callable[..., Any]:
        types = tuple(map(numba.typeof, (*given, *like)))
        bound = cls(function.compile(types) if is_jitted(function) else function, *given)
        bound._recipe = function, given, like
        return bound

    def __reduce__(self) -> tuple[Any, ...]:
        """A copied or pickled environment binds its own arrays."""
        return Bound.to, self._recipe
