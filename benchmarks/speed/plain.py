"""Baselines in plain Python and OpenCV, written as anyone would write them first."""

import random
from collections import defaultdict
from typing import Any

import cv2
import numpy as np

from deixis_ros.world.task import Task

ACTIONS = 12
MARKER_DETECTOR = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50))
HUES = {"red": ((0, 10), (170, 180)), "green": ((40, 85),), "blue": ((95, 130),)}
JUMPS = ("red", "green", "blue", "table")
HAND = -1, 0


class PlainWorld:
    """The focused view and the original actions, with a goal of `holding` or `stack`."""

    def __init__(self, task: Task) -> None:
        self.task, self.luck = task, random.Random(0)

    def reset(self) -> tuple[Any, ...]:
        self.stacks = [["table", *stack] for stack in self.task.first_scene.stacks]
        self.held: str | None = None
        self.over = 0
        if self.task.cubes:
            cubes = [stack.pop() for stack in self.stacks for _ in stack[1:]]
            for cube in self.luck.sample(cubes, len(cubes)):
                roomy = [stack for stack in self.stacks if len(stack) <= self.task.height]
                self.luck.choice(roomy).append(cube)
        self.focus, self.marker = self.luck.choices(self._cells(), k=2)
        return self._percept()

    def step(self, action: int) -> tuple[tuple[Any, ...], float, bool]:
        worked = self._move_arm(action == 8) if action in (8, 9) else self._glance(action)
        solved = worked and action in (8, 9) and self._is_solved()
        return self._percept(), 5.0 if solved else -0.1 if worked else -0.2, solved

    def _glance(self, action: int) -> bool:
        if action >= 10:
            self.focus = self.marker = self.focus if action == 10 else self.marker
            return True
        if action >= 4:
            cells = [cell for cell in self._cells() if self._colour(cell) == JUMPS[action - 4]]
            self.focus = self.luck.choice(cells or [self.focus])
            return bool(cells)
        slot, level = (self.over, self.task.height + 1) if self.focus == HAND else self.focus
        slot, level = slot + (0, 0, -1, 1)[action], level + (1, -1, 0, 0)[action]
        if not 0 <= slot < len(self.stacks) or level < 0:
            return False
        if action == 0 and level >= len(self.stacks[slot]):
            return False
        self.focus = slot, min(level, len(self.stacks[slot]) - 1)
        return True

    def _move_arm(self, picks: bool) -> bool:
        slot = self.over if self.focus == HAND else self.focus[0]
        stack = self.stacks[slot]
        if picks and not self.held and 0 < self.focus[1] == len(stack) - 1:
            source, target, self.held = self.focus, HAND, stack.pop()
        elif not picks and self.held and len(stack) <= self.task.height:
            stack.append(self.held)
            source, target, self.held = HAND, (slot, len(stack) - 1), None
        else:
            return False
        self.over = slot
        self.focus, self.marker = (
            target if at == source else at for at in (self.focus, self.marker)
        )
        return True

    def _is_solved(self) -> bool:
        goal = self.task.goal
        if goal.stack:
            return any(" ".join(goal.stack) in " ".join(stack) for stack in self.stacks)
        return self.held == goal.holding

    def _cells(self) -> list[tuple[int, int]]:
        cells = [(slot, level) for slot, s in enumerate(self.stacks) for level in range(len(s))]
        return [*cells, HAND] if self.held else cells

    def _colour(self, cell: tuple[int, int]) -> str | None:
        return self.held if cell == HAND else self.stacks[cell[0]][cell[1]]

    def _percept(self) -> tuple[Any, ...]:
        (slot, level), apart = self.focus, HAND in (self.focus, self.marker)
        beside = ((slot, level + 1), (slot, level - 1), (slot - 1, level), (slot + 1, level))
        near = [not apart and self.marker == cell for cell in beside]
        return self.held is not None, self._colour(self.focus), self.focus == HAND, *near


def plain_q_learning(task: Task, steps: int) -> None:
    """With a history of two steps, like our default."""
    world, luck = PlainWorld(task), random.Random(0)
    q: dict[Any, list[float]] = defaultdict(lambda: [0.0] * ACTIONS)
    state: tuple[Any, ...] = (world.reset(),)
    for _ in range(steps):
        values, best = q[state], max(q[state])
        choices = (
            range(ACTIONS)
            if luck.random() < 0.1
            else [a for a, v in enumerate(values) if v == best]
        )
        action = luck.choice(choices)
        percept, reward, solved = world.step(action)
        state = (world.reset(),) if solved else (percept, action, *state[:3])
        values[action] += 0.1 * (reward + (0 if solved else 0.9 * max(q[state])) - values[action])


def markers_and_contours(image: np.ndarray) -> tuple[Any, dict[str, int]]:
    """OpenCV's marker detection with its defaults, which locates the mat, and HSV contours."""
    return MARKER_DETECTOR.detectMarkers(image)[1], coloured_contours(image)


def coloured_contours(image: np.ndarray) -> dict[str, int]:
    """How many blobs of each colour there are. It cannot tell two stacked cubes of one colour."""
    hsv, counts = cv2.cvtColor(image, cv2.COLOR_BGR2HSV), {}
    for colour, ranges in HUES.items():
        masks = [
            cv2.inRange(hsv, np.array((low, 90, 50)), np.array((high, 255, 255)))
            for low, high in ranges
        ]
        mask = cv2.morphologyEx(
            np.bitwise_or.reduce(masks), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)
        )
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        counts[colour] = sum(cv2.contourArea(contour) > 100 for contour in contours)
    return counts


class Glancer:
    """A learner that only ever glances, so that a step's time is the graph's alone."""

    def __init__(self, senses: Any, seed: int) -> None:
        self._action = senses.action_names.index("focus-on-table")

    def start(self, percept: np.ndarray) -> None:
        """It remembers nothing."""

    def act(self) -> int:
        return self._action

    def observe(self, action: int, reward: float, percept: np.ndarray, ended: bool) -> None:
        """It learns nothing."""

    def knowledge(self) -> dict[str, np.ndarray]:
        return {}

    def recall(self, knowledge: Any) -> None:
        """It has nothing to recall."""

    def explain(self, senses: Any) -> str:
        return "I look at the table."
