"""Choosing an action from its values."""

import numpy as np

from deixis_ros.compiled import compiled
from deixis_ros.world.rng import randint, uniform


@compiled
def highest(values: np.ndarray) -> float:
    best = values[0]
    for index in range(1, len(values)):
        best = max(best, values[index])
    return best


@compiled
def greedy(values: np.ndarray, rng: np.ndarray) -> int:
    """The index of the highest value, with ties broken at random."""
    best, ties = highest(values), 0
    for index in range(len(values)):
        ties += int(values[index] == best)
    skip = randint(rng, ties) if ties > 1 else 0
    for index in range(len(values)):
        skip -= int(values[index] == best)
        if skip < 0:
            return index
    return 0


@compiled
def epsilon_greedy(values: np.ndarray, epsilon: float, rng: np.ndarray) -> int:
    return randint(rng, len(values)) if uniform(rng) < epsilon else greedy(values, rng)
