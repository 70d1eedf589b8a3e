"""The cues by which a cube is told from other things of its colour, and what each is worth.

The weights are a logistic regression on simulated rooms, with each sign fixed beforehand by what
the cue means. `python -m benchmarks seeing --refit` fits them again.
"""

from enum import IntEnum

import numpy as np


class Cue(IntEnum):
    """Edges and differences are `colours.contrast`; tints are `colours.tint`."""

    COLOURED = 0  # the sides pass for a cube colour
    FAINTER_EDGE = 1  # of the two upright ones
    CLEARER_EDGE = 2
    LOW_EDGE = 3  # the fainter one, low down
    FOOT = 4  # the lower edge
    CROSSED = 5  # an edge runs across the sides
    UNEVEN = 6  # their upper part differs from the lower
    TINT_BESIDE = 7
    OFF_HUE = 8  # from the learned colour
    OFF_SATURATION = 9
    OFF_BRIGHTNESS = 10
    SHIFTED = 11  # from the cube below, in widths
    UNLIKE_BELOW = 12  # on a cube of the same colour
    LID_BELOW = 13  # on another colour, whose lid still shows
    NEW_TINT = 14  # against the background
    NEW_LOW_TINT = 15
    NEW_SHADE = 16
    LID_COLOURED = 17  # from here on, cues count for the top cube only
    RIM = 18  # the lid's far edge
    RIM_SHIFTED = 19
    LID_LIT = 20  # its brightness over that of the sides
    LID_TINTED = 21  # unlike the sides
    TINT_BEYOND = 22
    NEW_LID = 23


# A cue is worth nothing at `even`, and its whole weight, in log-odds, at `spread` above or below.
WEIGHTS = {  # even, spread, weight in a stack, weight in the hand
    Cue.COLOURED: (0.6, 0.3, 1.2, 2.0),
    Cue.FAINTER_EDGE: (0.15, 0.12, 1.0, 0.6),
    Cue.CLEARER_EDGE: (0.25, 0.2, 0.5, 0.1),
    Cue.LOW_EDGE: (0.2, 0.15, 0.6, 0.5),
    Cue.FOOT: (0.2, 0.17, 2.6, 4.2),
    Cue.CROSSED: (0.2, 0.15, -0.9, -4.4),
    Cue.UNEVEN: (0.15, 0.12, -1.4, -0.1),
    Cue.TINT_BESIDE: (0.12, 0.1, 1.2, 0.3),
    Cue.OFF_HUE: (0.12, 0.08, -1.1, -2.8),
    Cue.OFF_SATURATION: (0.12, 0.08, -1.5, -2.3),
    Cue.OFF_BRIGHTNESS: (0.4, 0.3, -0.7, -0.1),
    Cue.SHIFTED: (0.3, 0.25, -2.9, -1.2),
    Cue.UNLIKE_BELOW: (0.15, 0.12, -0.9, -0.5),
    Cue.LID_BELOW: (0.5, 0.4, -1.7, -0.5),
    Cue.NEW_TINT: (0.1, 0.08, 1.4, 2.9),
    Cue.NEW_LOW_TINT: (0.1, 0.08, 0.1, 1.7),
    Cue.NEW_SHADE: (0.15, 0.12, 1.8, 0.4),
    Cue.LID_COLOURED: (0.5, 0.3, 1.4, 0.8),
    Cue.RIM: (0.2, 0.17, 3.0, 6.1),
    Cue.RIM_SHIFTED: (0.18, 0.15, -2.1, -1.5),
    Cue.LID_LIT: (1.05, 0.15, 2.2, 3.3),
    Cue.LID_TINTED: (0.12, 0.1, -0.1, -1.4),
    Cue.TINT_BEYOND: (0.12, 0.1, 1.8, 0.1),
    Cue.NEW_LID: (0.2, 0.17, 0.4, 0.2),
}
PRIORS = {"any cube": (-2.8, -6.8), "each cube": (-6.9, -6.8)}

_EVEN, _SPREAD = np.array([WEIGHTS[cue][:2] for cue in Cue]).T
IN_A_STACK, IN_THE_HAND = np.array([*(WEIGHTS[cue][2:] for cue in Cue), *PRIORS.values()]).T


def evidence(cues: np.ndarray) -> np.ndarray:
    """What the weights multiply, if a column ends at each level: (..., levels, weights)."""
    terms = np.ones((*cues.shape[:-1], len(IN_A_STACK)))
    terms[..., : len(Cue)] = np.where(np.isnan(cues), 0.0, ((cues - _EVEN) / _SPREAD).clip(-1, 1))
    for summed in (slice(Cue.LID_COLOURED), slice(-1, None)):
        terms[..., summed] = terms[..., summed].cumsum(axis=-2)
    return terms


def weigh(cues: np.ndarray, hand: int) -> np.ndarray:
    """The log-odds that each column ends at each level, against its being empty."""
    terms = evidence(cues)
    in_the_hand = np.arange(len(cues))[:, None] == hand
    return np.where(in_the_hand, terms @ IN_THE_HAND, terms @ IN_A_STACK)
