"""From a fitted cube's features to what is there: nothing, a covered cube, or a top cube.

A few small networks vote, and where they disagree the answer is unsure. Their weights are fitted
on simulated rooms by `python -m benchmarks seeing --refit`.
"""

import functools
import math
from pathlib import Path

import numpy as np

from deixis_ros.compiled import compiled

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


def vote(
    features: np.ndarray, first: np.ndarray, second: np.ndarray, output: np.ndarray
) -> np.ndarray:
    verdict = np.zeros(output.shape[2])
    _vote(features, (first, second, output), np.empty((3, first.shape[2]), np.float32), verdict)
    return verdict


@compiled
def _vote(
    features: np.ndarray, layers: tuple[np.ndarray, ...], units: np.ndarray, verdict: np.ndarray
) -> None:
    networks = len(layers[0])
    for network in range(networks):
        for depth in range(3):
            weights, outputs = layers[depth][network], units[depth]
            inputs, count = units[depth - 1] if depth else features, len(weights) - 1
            for j in range(weights.shape[1]):
                outputs[j] = weights[count, j]
            for i in range(count):
                value = inputs[i]
                if value > 0 or (value and not depth):  # hidden units are rectified
                    for j in range(weights.shape[1]):
                        outputs[j] += value * weights[i, j]
        for kind in range(len(verdict)):
            against = 0.0
            for other in range(len(verdict)):
                against += math.exp(units[2, other] - units[2, kind])
            verdict[kind] += 1 / (against * networks)
    for kind in range(len(verdict)):
        verdict[kind] = math.log(verdict[kind] + LEAST_CHANCE)
