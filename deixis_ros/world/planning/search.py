"""Search among scenes, one arm move a layer, in bounded time and memory."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import compiled, compiled_with_allocation
from deixis_ros.world.cells import AIR, HAND, can_exchange, exchange, hand_is_full, top

NEVER = 10_000  # the estimate for a goal that cannot be reached
MAX_MOVES = 400

# For each of many scenes, a lower bound on the moves that are left, and a guess to rank them by.
Estimate = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class Plan(NamedTuple):
    """The slots to pick and put at, in turn, or None. No plan is shorter than `at_least`."""

    slots: list[int] | None
    at_least: int

    @property
    def is_shortest(self) -> bool:
        """True as well where it is proven that there is no plan."""
        return self.at_least >= (NEVER if self.slots is None else len(self.slots))


class Frontier:
    """Breadth-first layers of scenes not met before, and the way to each.

    `allowed[hand is full, stack height]` narrows the moves to those that a learner believes in.
    Unless `slots_matter`, scenes that differ only in the order of their stacks count as one.
    """

    def __init__(self, start: np.ndarray, slots_matter: bool, allowed: np.ndarray | None) -> None:
        self.scenes = start[np.newaxis].copy()
        self._slots_matter = slots_matter
        self._allowed = np.ones((2, start.shape[1]), bool) if allowed is None else allowed
        self._met = set(_keys(self.scenes, slots_matter).tolist())
        self._links: list[tuple[np.ndarray, np.ndarray]] = []

    @property
    def depth(self) -> int:
        return len(self._links)

    def advance(self, chosen: np.ndarray) -> np.ndarray:
        """Replace the layer with the chosen scenes' new successors. Returns each one's parent."""
        scenes, parents, slots = _successors(self.scenes, chosen, self._allowed)
        met = self._met
        keys = _keys(scenes, self._slots_matter).tolist()
        new = [row for row, key in enumerate(keys) if key not in met and not met.add(key)]  # type: ignore[func-returns-value]
        self.scenes = scenes[new]
        self._links.append((parents[new], slots[new]))
        return parents[new]

    def way_to(self, depth: int, row: int) -> list[int]:
        """The slots that lead from the start to a scene of the layer at that depth."""
        way = []
        for parents, slots in reversed(self._links[:depth]):
            way.append(int(slots[row]))
            row = parents[row]
        return way[::-1]


def find_plan(
    start: np.ndarray,
    estimate: Estimate,
    effort: int,
    slots_matter: bool = False,
    allowed: np.ndarray | None = None,
) -> Plan:
    """Widen a beam search until its plan is proven shortest or `effort` scenes are spent on a beam.

    Counting scenes instead of seconds gives the same plan on a busy machine.
    """
    best, width = Plan(None, 0), 8
    while not best.is_shortest and effort > 0:
        frontier = Frontier(start, slots_matter, allowed)
        to_beat = MAX_MOVES if best.slots is None else len(best.slots)
        found, spent = _beam_search(frontier, estimate, width, to_beat, effort)
        slots = best.slots if found.slots is None else found.slots
        best = Plan(slots, max(best.at_least, found.at_least))
        effort, width = effort - spent, width * 6
    return best


def _beam_search(
    frontier: Frontier, estimate: Estimate, width: int, to_beat: int, effort: int
) -> tuple[Plan, int]:
    """A plan shorter than `to_beat`, if the beam holds one, and the scenes that it took."""
    spent, least_dropped = 0, math.inf if to_beat == MAX_MOVES else to_beat
    while len(frontier.scenes):
        bounds, guesses = estimate(frontier.scenes)
        spent += len(bounds)
        if bounds.min() == 0:
            slots = frontier.way_to(frontier.depth, int(bounds.argmin()))
            return Plan(slots, int(min(len(slots), least_dropped))), spent
        room = width if spent < effort else 0
        hopeful = np.flatnonzero(frontier.depth + bounds < to_beat)
        chosen = hopeful[np.argsort(guesses[hopeful], kind="stable")[:room]]
        bounds[chosen] = NEVER
        least_dropped = min(least_dropped, frontier.depth + bounds.min())
        frontier.advance(chosen)
    return Plan(None, int(min(least_dropped, NEVER))), spent


@compiled_with_allocation
def _successors(
    scenes: np.ndarray, chosen: np.ndarray, allowed: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    _, columns, levels = scenes.shape
    children = np.empty((len(chosen) * columns, columns, levels), np.int8)
    parents, slots = np.empty(len(children), np.int32), np.empty(len(children), np.int8)
    count = 0
    for parent in chosen:
        cells = scenes[parent]
        for column in range(1, columns):
            is_allowed = allowed[int(hand_is_full(cells)), top(cells, column)]
            if is_allowed and can_exchange(cells, column):
                _copy(cells, children[count])
                exchange(children[count], column)
                parents[count], slots[count] = parent, column - 1
                count += 1
    return children[:count], parents[:count], slots[:count]


@compiled
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for column in range(source.shape[0]):
        for level in range(source.shape[1]):
            target[column, level] = source[column, level]


@compiled_with_allocation
def _keys(scenes: np.ndarray, slots_matter: bool) -> np.ndarray:
    """A 62-bit hash of each scene: the sum of its columns' hashes, which ignores their order."""
    keys = np.zeros(len(scenes), np.int64)
    for row in range(len(scenes)):
        for column in range(scenes.shape[1]):
            code = 1 + column if slots_matter or column == HAND else 0
            for level in range(top(scenes[row], column) + 1):
                code = code * AIR + int(scenes[row, column, level])
            keys[row] += _scrambled(code, 0x21F0AAAD) << 27 ^ _scrambled(code, 0x735A2D97)
    return keys


@compiled
def _scrambled(code: int, odd: int) -> int:
    """32 well-mixed bits, by steps that never overflow."""
    high = code >> 32
    for _ in range(3):
        code = ((code ^ code >> 16) + 1 + high & 0xFFFFFFFF) * odd & 0xFFFFFFFF
    return code ^ code >> 15
