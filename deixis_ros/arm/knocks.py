"""Change detection for the aim: a likelihood-ratio test for a knock before any recent move.

A knock along the reach shows in no single measurement, because a cube is put down as it was taken.
It shows only as a millimetre or two in several of them.
"""

import copy
from collections import deque
from collections.abc import Callable

from deixis_ros.arm.aim_filter import AimFilter

MOVES = 8  # how far back a knock is looked for
KNOCKED = 1.5  # the log-likelihood ratio at which it is believed


class KnockDetector:
    """Runs a rival filter beside `aim` for each such knock, and hands `aim` the one that wins."""

    def __init__(self, aim: AimFilter) -> None:
        self._aim = aim
        self._rivals: deque[AimFilter] = deque(maxlen=MOVES)

    def allow_for_a_knock(self) -> None:
        """Call before the measurements of each pick or put."""
        rival = copy.copy(self._aim)
        rival.mean, rival.covariance = rival.mean.copy(), rival.covariance.copy()
        rival.doubt()
        self._rivals.append(rival)

    def update(self, step: Callable[[AimFilter], bool | None]) -> bool:
        """Apply a step to every filter. False if it surprises `aim`, and no knock explains it."""
        aim = self._aim
        fitted = step(aim) is not False
        rivals = [rival for rival in self._rivals if step(rival) is not False]
        best = max(rivals, key=lambda rival: rival.log_likelihood, default=None)
        if best is None or (fitted and best.log_likelihood < aim.log_likelihood + KNOCKED):
            return fitted
        aim.mean, aim.covariance = best.mean, best.covariance
        self._rivals.clear()
        return True

    def doubt(self) -> None:
        """`aim` itself allows for a knock from now on."""
        self._aim.doubt()
        self._rivals.clear()
