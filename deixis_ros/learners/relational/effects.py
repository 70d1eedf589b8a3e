"""What the arm's actions do, learned by counting, with the focused stack as the only name.

The learner is not told which action does what, or when. It supposes only that an action either
changes nothing or passes one cube between the hand and the top of the focused stack.
"""

from typing import NamedTuple

import numpy as np

from deixis_ros.world.cells import MAX_HEIGHT, after, move_at
from deixis_ros.world.scene import Scene

NO_CHANGE, CUBE_PASSES = range(2)
FAILURES_TO_GIVE_UP = 4  # an impossible move costs no arm time, so be sure that it is no mishap


class Attempt(NamedTuple):
    arm_action: int  # counted among the arm's actions alone
    hand_full: int
    covered: int  # whether something lies on the focused block
    height: int  # of the focused stack


def predicted(scene: Scene, slot: int, change: int) -> Scene:
    return after(scene, move_at(scene, slot)) if change == CUBE_PASSES else scene


class Effects:
    def __init__(self, arm_actions: int) -> None:
        shape = arm_actions, 2, 2, MAX_HEIGHT + 1, 2  # [attempt, change]
        self.counts = np.zeros(shape, np.int64)
        self.tallest = 1  # the tallest stack ever seen

    def see(self, scene: Scene) -> None:
        self.tallest = max(self.tallest, *scene.heights)
        if max(scene.heights) > self.height_limit:
            self.forget_limits()

    def learn(self, attempt: Attempt, change: int) -> None:
        self.counts[(*attempt, change)] += 1

    def best_attempt(self, hand_full: bool, height: int) -> Attempt:
        """How to pass a cube at a stack: an untried way first, since a failure is free."""
        ways = [
            Attempt(action, int(hand_full), covered, height)
            for action in range(len(self.counts))
            for covered in range(2 if height else 1)
        ]
        # Other heights at which no way has worked say nothing about the ways.
        counts = self.counts[:, int(hand_full)]
        heights = counts[..., CUBE_PASSES].sum(axis=(0, 1)) > 0
        heights[height] = True
        totals = counts[:, :, heights].sum(axis=2).tolist()

        def success_rate(way: Attempt) -> tuple[float, int]:
            failed, passed = totals[way.arm_action][way.covered]
            return (passed + 1) / (passed + failed + 1), -passed

        return max(ways, key=success_rate)

    def possible(self) -> np.ndarray:
        """[hand is full, stack height]: whether a cube may still pass there.

        Only the failures of ways that work elsewhere count. Until one has worked, every way must
        have failed: the very first put may be aimed at a full stack.
        """
        failed, passed = np.moveaxis(self.counts, -1, 0)
        proven = passed.sum(axis=-1, keepdims=True) > 0
        failures = np.where(
            proven.any(axis=(0, 2)), (failed * proven).sum(axis=(0, 2)), failed.min(axis=(0, 2))
        )
        return failures < FAILURES_TO_GIVE_UP * (1 + passed.sum(axis=(0, 2)))

    @property
    def height_limit(self) -> int:
        """The lowest stack that takes no further cube."""
        refused = np.flatnonzero(~self.possible()[1, 1:])
        return int(refused[0]) + 1 if len(refused) else MAX_HEIGHT

    def forget_limits(self) -> None:
        """Forget the failures at heights that were given up on: the table may have changed."""
        hand_full, height = np.nonzero(~self.possible())
        self.counts[:, hand_full, :, height, NO_CHANGE] = 0

    def expected(self) -> np.ndarray:
        """[attempt]: whether a cube should pass. An untried way is taken to be like its twin."""
        counts = self.counts.sum(axis=3)
        counts = np.where(counts.any(axis=-1, keepdims=True), counts, counts[:, :, ::-1])
        works = counts[..., CUBE_PASSES] > 0
        return works[..., np.newaxis] & self.possible()[:, np.newaxis]
