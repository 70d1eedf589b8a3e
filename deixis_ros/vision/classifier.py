"""From a fitted cube's features to what is there: nothing, a covered cube, or a top cube.

A few small networks vote, and where they disagree the answer is unsure. Their weights are fitted
on simulated rooms by `python -m benchmarks seeing --refit`.
"""

import functools
from pathlib import Path

import numpy as np

from deixis_ros.compiled import compiled_with_allocation

NOTHING, COVERED, TOP = range(3)
WEIGHTS = Path(__file__).with_name("weights.npz")
LAYERS = ("first", "second", "output")  # each is (networks, inputs + 1, outputs), the bias last
LEAST_CHANCE = 1e-5


def classify(features: np.ndarray) -> np.ndarray:
    """The log-probabilities of NOTHING, COVERED and TOP."""
    return vote(features, *_weights())


@functools.cache
def _weights() -> list[np.ndarray]:
    with np.load(WEIGHTS, allow_pickle=False) as stored:
        return [stored[name] for name in LAYERS]


@compiled_with_allocation
def vote(
    features: np.ndarray, first: np.ndarray, second: np.ndarray, output: np.ndarray
) -> np.ndarray:
    chances = np.full(output.shape[2], LEAST_CHANCE)
    for network in range(len(first)):
        hidden = _layer(_layer(features, first[network], 0.0), second[network], 0.0)
        odds = np.exp(_layer(hidden, output[network], -np.inf).astype(np.float64))
        for kind in range(len(chances)):
            chances[kind] += odds[kind] / odds.sum() / len(first)
    return np.log(chances)


@compiled_with_allocation
def _layer(inputs: np.ndarray, weights: np.ndarray, floor: float) -> np.ndarray:
    outputs = weights[-1].copy()
    for i in range(len(inputs)):
        value = inputs[i]
        for j in range(len(outputs)):
            outputs[j] += value * weights[i, j]
    for j in range(len(outputs)):
        outputs[j] = max(outputs[j], floor)
    return outputs
