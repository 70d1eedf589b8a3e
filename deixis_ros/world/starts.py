"""Every scene that a task's episodes can start from, one at a time."""

import itertools
from collections import Counter
from collections.abc import Iterator

from deixis_ros.world.scene import Scene
from deixis_ros.world.task import Setup


def every_start(task: Setup) -> Iterator[Scene]:
    """Those that already meet the goal are among them."""
    if task.start is not None:
        yield task.first_scene
        return
    mixes = [Counter(task.cubes)]
    if task.pile:
        mixes = [Counter(green=1, red=n, blue=task.pile - 1 - n) for n in range(task.pile)]
    for heights in _heights(mixes[0].total(), task.slots, task.height):
        if task.pile and 0 in heights[: task.slots - heights.count(0)]:
            continue  # a pile leaves no gap between its stacks
        for order in itertools.chain(*map(_orders, mixes)):
            cubes = iter(order)
            yield Scene(tuple(tuple(itertools.islice(cubes, height)) for height in heights))


def _heights(cubes: int, slots: int, height: int) -> Iterator[tuple[int, ...]]:
    if not slots:
        yield ()
        return
    for first in range(max(0, cubes - (slots - 1) * height), min(cubes, height) + 1):
        yield from ((first, *rest) for rest in _heights(cubes - first, slots - 1, height))


def _orders(cubes: Counter[str]) -> Iterator[tuple[str, ...]]:
    if not cubes.total():
        yield ()
    for first in +cubes:
        yield from ((first, *rest) for rest in _orders(cubes - Counter([first])))
