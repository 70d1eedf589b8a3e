"""The built-in tasks, and loading a task by name or from a file."""

import itertools
import math
from collections import Counter
from pathlib import Path
from typing import Any

from deixis_ros.errors import InputError
from deixis_ros.files import check_settings, read_yaml
from deixis_ros.world.planning.goal_planning import plan_or_refute
from deixis_ros.world.predicates import Condition, in_words
from deixis_ros.world.scene import COLOURS
from deixis_ros.world.senses import senses_for
from deixis_ros.world.start_sampling import sample_start
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task

_LIFT_GREEN = {"holding": "green"}
_FOUR_CUBES = {"red": 1, "green": 1, "blue": 2}

BUILT_IN: dict[str, dict[str, Any]] = {
    "lift-green": {"cubes": _FOUR_CUBES, "goal": _LIFT_GREEN},
    "red-on-blue": {"cubes": {"red": 1, "green": 2, "blue": 1}, "goal": {"stack": ["blue", "red"]}},
    "tower": {"cubes": _FOUR_CUBES, "goal": {"stack": ["blue", "green", "red"]}},
    "flatten": {"cubes": _FOUR_CUBES, "goal": {"flat": True}},
    "sort": {"cubes": {"red": 2, "green": 2, "blue": 1}, "goal": {"sorted": True}},
    "blocks1": {"start": [[], ["green", "red"], []], "goal": _LIFT_GREEN},
    "blocks2": {"start": [["blue"], ["green", "red"], []], "goal": _LIFT_GREEN},
    "pile": {
        "slots": 5,
        "pile": 4,
        "goal": _LIFT_GREEN,
        "rewards": {"goal": 1, "step": 0, "failure": 0},
    },
}

CHECK_EFFORT = 30_000  # scenes


def load_task(name_or_path: str | Path) -> Task:
    """A built-in task, or a task file whose goal has been found to be within reach."""
    name, path = str(name_or_path).strip().lower(), Path(name_or_path).expanduser()
    if name in BUILT_IN:
        return Task.model_validate({"name": name, **BUILT_IN[name]})
    if not path.exists():
        raise InputError(f"no task {str(path)!r}; give a file or one of {', '.join(BUILT_IN)}")
    fields = read_yaml(path)
    named = {"name": path.stem, **fields} if isinstance(fields, dict) else fields
    task = check_settings(named, Task, source=str(path))
    if problem := why_unplayable(task):
        raise InputError(f"{path}: {problem}")
    return task


def why_unplayable(task: Task) -> str | None:
    """Why the goal cannot be learned on this table with these cubes, if there is a reason."""
    formula = task.goal.formula()
    for condition in itertools.chain(*formula):
        if unknown := _unknown_name(condition, task):
            return f"goal: {unknown}"
    shortages = [[lack for c in each if (lack := _shortage(c, task))] for each in formula]
    if all(shortages):
        return f"goal: impossible, since {shortages[0][0]}"
    return _why_unsolvable(task)


def _unknown_name(condition: Condition, task: Task) -> str | None:
    """A misspelt colour or a wrong slot would silently never match."""
    for colour in condition.colours:
        if colour not in (*COLOURS, *task.palette.names):
            allowed = ", ".join(task.domain.terms)
            return f"the task has no {colour!r} cube; allowed: {allowed}"
    if condition.predicate in ("at", "exactly") and condition.arguments[0] >= task.slots:
        return f"there is no slot {condition.arguments[0]}; they count from 0 to {task.slots - 1}"
    return None


def _shortage(condition: Condition, task: Task) -> str | None:
    owned = Counter(task.domain.cubes)
    if condition.negated or task.pile:
        return None
    for colour, count in Counter(condition.colours).items():
        if count > owned[colour] and condition.predicate != "together":
            has = owned[colour] or f"no {colour} cube"
            return f"it needs {count} {colour}, but the task has {has}"
    return None


def _why_unsolvable(task: Task) -> str | None:
    world = symbolic_world(task, senses_for(task), seed=0)
    cubes = len(task.first_scene.cubes)
    # With three slots and room to empty one, every scene can be reached from every other.
    roomy = task.slots >= 3 and cubes <= (task.slots - 1) * task.height
    for solved_starts in range(1 if roomy or task.start else 50):
        if not sample_start(world.state, world.goal):
            return (
                "goal: it already holds at the start, where the hand is always empty, "
                "so there is nothing to learn"
            )
        plan = plan_or_refute(world.goal, world.cells(world.scene), CHECK_EFFORT, slack=math.inf)
        if plan.slots is not None:
            continue
        if solved_starts or cubes == task.slots * task.height:
            return (
                f"cubes: too many for this table, since {world.scene} cannot be solved; "
                "use at least 3 slots and leave room to empty one"
            )
        return (
            f"goal: impossible{'' if plan.is_shortest else ' as far as a long search can tell'} "
            f"with {task.slots} slots, height {task.height} and these cubes: {world.scene}. "
            f"It asks that {in_words(task.goal.formula())}"
        )
    return None
