"""Choosing an action from its values."""

import math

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


@compiled
def softmax(values: np.ndarray, temperature: float, chances: np.ndarray) -> None:
    """Fill the start of `chances` with the Boltzmann distribution."""
    best, total = highest(values), 0.0
    for index in range(len(values)):
        chances[index] = math.exp((values[index] - best) / temperature)
        total += chances[index]
    for index in range(len(values)):
        chances[index] /= total


@compiled
def softmax_choice(
    values: np.ndarray, temperature: float, scratch: np.ndarray, rng: np.ndarray
) -> int:
    softmax(values, temperature, scratch)
    index, left = 0, uniform(rng) - scratch[0]
    while left >= 0 and index < len(values) - 1:
        index += 1
        left -= scratch[index]
    return index
