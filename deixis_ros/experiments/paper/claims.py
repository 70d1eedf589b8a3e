"""What a claim is made of, and how its verdict follows from measurements."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from deixis_ros.experiments.confidence import Estimate


class Experiment(NamedTuple):
    """`measure(seed, *arguments)` gives an array. Its result is those of all seeds, stacked."""

    measure: Callable[..., np.ndarray]
    arguments: tuple[Any, ...] = ()
    is_exact: bool = False  # nothing is left to chance, so one seed does


class ClaimCheck(NamedTuple):
    """`passed` is None if the confidence interval lies on both sides of a bound."""

    measurement: str
    passed: bool | None


class Claim(NamedTuple):
    """`judge` is given the result of each experiment."""

    name: str
    statement: str
    experiments: Sequence[Experiment]
    judge: Callable[..., list[ClaimCheck]]


def check(
    what: str, found: Estimate, above: float = -math.inf, below: float = math.inf
) -> ClaimCheck:
    """Whether a quantity lies strictly between the bounds that the claim sets for it."""
    low, high = found.mean - found.margin, found.mean + found.margin
    inside, outside = above < low and high < below, high <= above or below <= low
    bounds = {"above": above, "below": below}
    needs = " and ".join(f"{side} {at:.3g}" for side, at in bounds.items() if math.isfinite(at))
    margin = f" ± {_rounded(found.margin, 2)}" if found.margin else ""
    measurement = f"{what}: {_rounded(found.mean, 3)}{margin} (claimed: {needs})"
    return ClaimCheck(measurement, bool(inside) if inside or outside else None)


def verdict(checks: Sequence[ClaimCheck]) -> str:
    outcomes = {each.passed for each in checks}
    if False in outcomes:
        return "partly reproduced" if True in outcomes else "not reproduced"
    return "inconclusive" if None in outcomes else "reproduced"


def _rounded(number: float, digits: int) -> str:
    return f"{float(f'{number:.{digits}g}'):,g}"
