"""Kolmogorov-Smirnov tests of a leaf's fringe: does any distinction tell its samples apart?

Each fringe node is compared with its parent, the whole leaf, by the asymptotic formula: samples
are full of ties, which an exact test mishandles. One pass in order of value serves every node.
"""

import math
from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import compiled
from deixis_ros.learners.tree import Tree, branch, can_split

LEAST_IN_CHILD, LEAST_IN_PARENT = 20, 40
LOG_THRESHOLD = math.log(1e-3)
RESOLUTION = 1e-3
NO_SPLIT = -1
ANY_ACTION = -1

# A sample is one integer, its rounded value above its instance's number, so it sorts cheaply.
MAX_INSTANCES = 2**22
LARGEST_ROUNDED = 2.0**40


class Fringe(NamedTuple):
    """Scratch arrays, shared by all leaves."""

    samples: np.ndarray
    log_p: np.ndarray  # the least that the tests of each entry have given
    first_node: np.ndarray  # where the fringe nodes of each entry begin in the next three
    totals: np.ndarray
    so_far: np.ndarray
    distances: np.ndarray


def new_fringe(tree: Tree, most_samples: int) -> Fringe:
    first_node = np.append(0, tree.sizes.cumsum())
    counts = np.zeros((3, first_node[-1]))
    return Fringe(np.zeros(most_samples, np.int64), np.zeros(len(tree.sizes)), first_node, *counts)


@compiled
def as_sample(value: float, instance: int) -> int:
    rounded = max(-LARGEST_ROUNDED, min(value / RESOLUTION + 0.5, LARGEST_ROUNDED))
    return math.floor(rounded) * MAX_INSTANCES + int(instance)


@compiled
def compare(
    tree: Tree,
    fringe: Fringe,
    count: int,
    instances: tuple[np.ndarray, np.ndarray],
    entries: tuple[int, int],
) -> None:
    """Test the first `count` samples, pooled and by action, for a range of entries.

    `instances` are the histories and the actions that the samples refer to.
    """
    samples = fringe.samples[:count]
    _sort(samples)
    for action in range(ANY_ACTION, tree.values.shape[1]):
        in_parent = _measure_distances(tree, fringe, samples, instances, entries, action)
        for entry in range(entries[0], entries[1] if in_parent >= LEAST_IN_PARENT else 0):
            for node in range(fringe.first_node[entry], fringe.first_node[entry + 1]):
                in_child = fringe.totals[node]
                if in_child >= LEAST_IN_CHILD:
                    distance = fringe.distances[node] / (in_child * in_parent)
                    weight = in_child * in_parent / (in_child + in_parent)
                    log_p = math.log(2) - 2 * distance**2 * weight
                    fringe.log_p[entry] = min(fringe.log_p[entry], log_p)


@compiled
def take_verdict(tree: Tree, fringe: Fringe, leaf: int) -> int:
    """The most significant entry that the tree has room for, or NO_SPLIT. Forgets the tests."""
    best, least = NO_SPLIT, LOG_THRESHOLD
    for entry in range(len(fringe.log_p)):
        if fringe.log_p[entry] < least and can_split(tree, leaf, entry):
            best, least = entry, fringe.log_p[entry]
        fringe.log_p[entry] = 0.0
    return best


@compiled
def could_split(tree: Tree, leaf: int) -> bool:
    """False once the tree is full, when tests would be wasted."""
    for entry in range(len(tree.sizes)):
        if can_split(tree, leaf, entry):
            return True
    return False


@compiled
def _measure_distances(
    tree: Tree,
    fringe: Fringe,
    samples: np.ndarray,
    instances: tuple[np.ndarray, np.ndarray],
    entries: tuple[int, int],
    action: int,
) -> int:
    """Each node's greatest gap to its parent's distribution, times both their sizes."""
    histories, actions = instances
    nodes = slice(fringe.first_node[entries[0]], fringe.first_node[entries[1]])
    totals, so_far, distances = fringe.totals[nodes], fringe.so_far[nodes], fringe.distances[nodes]
    for node in range(len(totals)):
        totals[node] = so_far[node] = distances[node] = 0.0
    in_parent = 0
    for sample in samples:
        if action == ANY_ACTION or actions[sample % MAX_INSTANCES] == action:
            _count(tree, fringe, histories[sample % MAX_INSTANCES], entries, fringe.totals)
            in_parent += 1
    passed, last_value = 0, 0
    for sample in samples[: len(samples) if in_parent >= LEAST_IN_PARENT else 0]:
        if action == ANY_ACTION or actions[sample % MAX_INSTANCES] == action:
            if sample // MAX_INSTANCES != last_value:  # never look between tied samples
                for node in range(len(totals)):
                    gap = abs(so_far[node] * in_parent - totals[node] * passed)
                    distances[node] = max(distances[node], gap)
            _count(tree, fringe, histories[sample % MAX_INSTANCES], entries, fringe.so_far)
            passed, last_value = passed + 1, sample // MAX_INSTANCES
    return in_parent


@compiled
def _count(
    tree: Tree, fringe: Fringe, history: np.ndarray, entries: tuple[int, int], counts: np.ndarray
) -> None:
    for entry in range(entries[0], entries[1]):
        counts[fringe.first_node[entry] + branch(tree, history, entry)] += 1


@compiled
def _sort(numbers: np.ndarray) -> None:
    """Shell's sort: numpy's own would need memory, which the compiled loop cannot ask for."""
    gap = len(numbers)
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for end in range(gap, len(numbers)):
            number, place = numbers[end], end
            while place >= gap and numbers[place - gap] > number:
                numbers[place] = numbers[place - gap]
                place -= gap
            numbers[place] = number
