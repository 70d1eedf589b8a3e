"""Means over seeds, with their 95% confidence intervals by Student's t."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit


class Estimate(NamedTuple):
    """The true mean probably lies within `margin` of `mean`. Both are numbers, or both arrays."""

    mean: Any
    margin: Any = 0.0


def mean_of(runs: np.ndarray) -> Estimate:
    """Over the first axis. A lone run has no margin."""
    if len(runs) == 1:
        return Estimate(runs.mean(axis=0))
    return Estimate(runs.mean(axis=0), _margin(runs.var(axis=0, ddof=1) / len(runs), len(runs) - 1))


def difference(first: np.ndarray, second: np.ndarray) -> Estimate:
    """Of the means of two independent samples, by Welch's method."""
    sizes = np.array([len(first), len(second)])
    variances = np.array([first.var(ddof=1), second.var(ddof=1)]) / sizes
    total = variances.sum()
    freedom = total**2 / (variances**2 / (sizes - 1)).sum() if total else 1
    return Estimate(first.mean() - second.mean(), _margin(total, freedom))


def _margin(variance: Any, freedom: float) -> Any:
    return stdtrit(freedom, 0.975) * np.sqrt(variance)
