"""The built-in tasks, and loading a task by name or from a file."""

from pathlib import Path
from typing import Any

from deixis_ros.errors import InputError
from deixis_ros.files import check_settings, read_yaml
from deixis_ros.world.planning.goal_planning import plan_to_meet
from deixis_ros.world.senses import senses_for
from deixis_ros.world.start_sampling import deal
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

CHECK_EFFORT = 300_000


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
    if problem := _why_unplayable(task):
        raise InputError(f"{path}: {problem}")
    return task


def _why_unplayable(task: Task) -> str | None:
    world = symbolic_world(task, senses_for(task), seed=0)
    cubes = len(task.first_scene.cubes)
    # With three slots and room to empty one, every scene can be reached from every other.
    roomy = task.slots >= 3 and cubes <= (task.slots - 1) * task.height
    for solved_deals in range(1 if roomy or task.start else 50):
        if not deal(world.state, world.goal):
            return "goal: it already holds at the start, so there is nothing to learn"
        plan = plan_to_meet(world.goal, world.cells(world.scene), CHECK_EFFORT)
        if plan.slots is not None:
            continue
        if solved_deals or cubes == task.slots * task.height:
            return (
                f"cubes: too many for this table, since {world.scene} cannot be solved; "
                "use at least 3 slots and leave room to empty one"
            )
        return (
            f"goal: impossible{'' if plan.is_shortest else ' as far as a long search can tell'} "
            f"with {task.slots} slots, height {task.height} and these cubes: {world.scene}"
        )
    return None
