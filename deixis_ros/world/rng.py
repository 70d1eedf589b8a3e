"""Seeded random numbers whose whole state is four integers.

A numpy Generator takes longer to pass into compiled code than a step of the world takes to run.
This is Doty-Humphrey's sfc32, masked so that it gives the same numbers compiled or not.
"""

import numpy as np

from deixis_ros.compiled import compiled

LOW_32_BITS = 0xFFFFFFFF


def new_rng(seed: int, purpose: str) -> np.ndarray:
    """One seed gives each purpose a stream of its own."""
    return np.random.SeedSequence([seed, *purpose.encode()]).generate_state(4).astype(np.int64)


@compiled
def uniform(rng: np.ndarray) -> float:
    """A number in [0, 1)."""
    return _draw_32_bits(rng) / 2**32


@compiled
def randint(rng: np.ndarray, count: int) -> int:
    """One of 0, 1, ..., count - 1, for a count below 2**31."""
    return int(_draw_32_bits(rng) * count >> 32)


@compiled
def _draw_32_bits(rng: np.ndarray) -> int:
    a, b, c, counter = rng[0], rng[1], rng[2], rng[3]
    drawn = (a + b + counter) & LOW_32_BITS
    rng[0] = b ^ (b >> 9)
    rng[1] = (c + (c << 3)) & LOW_32_BITS
    rng[2] = (((c << 21) | (c >> 11)) + drawn) & LOW_32_BITS
    rng[3] = (counter + 1) & LOW_32_BITS
    return drawn
