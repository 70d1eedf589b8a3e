"""The task's slots on a rig, as a physical world and its resets use them."""

from collections import Counter
from typing import Protocol

from deixis_ros.errors import InputError
from deixis_ros.world.layout import Layout
from deixis_ros.world.scene import Move, Scene
from deixis_ros.world.task import Task


class Table(Protocol):
    """Every call blocks until it is done."""

    def look(self) -> Scene:
        """The scene in a frame taken after the arm has settled."""

    def move(self, move: Move, resetting: bool) -> None:
        """Try a pick or a put. Only the next look tells how it went."""

    def ask_for_help(self, request: str) -> None:
        """Tell a person what to do, and return when it is worth looking again."""


def check_fit(task: Task, layout: Layout) -> None:
    """Refuse a task that an arm cannot play on this mat."""
    if task.pile:
        raise InputError(f"task {task.name}: an arm cannot lay out a pile, whose colours change")
    if task.slots > layout.slots:
        raise InputError(f"task {task.name}: slots: {task.slots}; the mat has {layout.slots}")
    if min(task.height, len(task.first_scene.cubes)) > layout.height:
        raise InputError(
            f"task {task.name}: height: {task.height}; the arm stacks at most {layout.height} cubes"
            f" of {layout.cube_mm:g} mm"
        )


def look_until_playable(table: Table, task: Task) -> Scene:
    while request := _needed_help(seen := table.look(), task):
        table.ask_for_help(request)
    return seen


def _needed_help(seen: Scene, task: Task) -> str | None:
    wanted, present = Counter(task.first_scene.cubes), Counter(seen.cubes)
    requests = [f"add {count} {colour}" for colour, count in (wanted - present).items()]
    requests += [f"take away {count} {colour}" for colour, count in (present - wanted).items()]
    if requests:
        return f"The task needs other cubes: {' and '.join(requests)}."
    if max(seen.heights) > task.height:
        return f"Move a cube off the tallest stack: the task allows {task.height}."
    return None
