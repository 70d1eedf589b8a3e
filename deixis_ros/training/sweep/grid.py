"""What a sweep file may say, and the runs that it stands for."""

import inspect
import itertools
import math
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from deixis_ros.errors import InputError, one_of
from deixis_ros.files import read_settings
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.registry import (
    DEFAULT_LEARNER,
    check_parameters,
    entry_for,
    factory_of,
    learner_name,
)
from deixis_ros.training.choices import DEFAULT_TASK, Budgeted, Count
from deixis_ros.training.evaluation import DEFAULT_BUDGET
from deixis_ros.training.sweep.job import Job, code_digest
from deixis_ros.world.senses import ACTION_SETS, VIEWS
from deixis_ros.world.task import Task
from deixis_ros.world.tasks import BUILT_IN, load_task

MAX_RUNS = 10_000
MAX_TASKS = 100


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _no_yes_or_no(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a whole number")
    return value


def _as_seeds(value: Any) -> Any:
    if isinstance(value, list):
        return value
    if type(value) is not int or not 1 <= value <= MAX_RUNS:
        raise ValueError(f"expected how many, from 1 to {MAX_RUNS:,}, or a list such as [3, 7]")
    return list(range(value))


Seed = Annotated[Count, BeforeValidator(_no_yes_or_no)]
Names = Annotated[tuple[str, ...], Field(min_length=1), BeforeValidator(_as_list)]
Values = Annotated[tuple[Any, ...], Field(min_length=1), BeforeValidator(_as_list)]


class SweepFile(Budgeted):
    """One value stands for a list of one. Each learner has its own default view and budget."""

    tasks: Annotated[Names, Field(max_length=MAX_TASKS)] = (DEFAULT_TASK,)
    learners: Names = (DEFAULT_LEARNER,)
    views: Names | None = None
    actions: Names = ("original",)
    parameters: dict[str, Values] = Field(default_factory=dict)
    seeds: Annotated[tuple[Seed, ...], Field(min_length=1), BeforeValidator(_as_seeds)] = (0,)
    test_episodes: Count = DEFAULT_BUDGET.episodes


class Grid(NamedTuple):
    jobs: list[Job]  # in the file's order, each once
    parameters: list[str]  # those that the file sets
    notes: list[str]  # on what was left out


def load_grid(path: Path, trusted: Collection[str] = ()) -> Grid:
    """A user's own learner must be `trusted`, since a file never decides what code runs."""
    file = read_settings(path, SweepFile)
    notes: set[str] = set()
    with _naming(path, "learners"):
        learners = [_trust(learner_name(name), trusted) for name in dict.fromkeys(file.learners)]
        names = {
            learner: list(inspect.signature(factory_of(learner)).parameters)[2:]
            for learner in learners
        }
    with _naming(path, "parameters"):
        axes = _parameter_axes(file, names)
    with _naming(path, "views and actions"):
        senses = _senses(file, learners, notes.add)
    variants = sum(len(senses[each]) * math.prod(map(len, axes[each].values())) for each in axes)
    if (count := len(file.tasks) * variants * len(file.seeds)) > MAX_RUNS:
        shown = f"{count:,}" if count < 10**15 else "countless"
        raise InputError(f"{path}: the grid has {shown} runs; allowed: at most {MAX_RUNS:,}")
    with _naming(path, "tasks"):
        tasks = _tasks(file, path.parent)
    with _naming(path):
        settings = {learner: _combinations(learner, axes[learner]) for learner in learners}
    jobs = [
        Job(task, name, view, actions, values, seed, *_terms(file, name))
        for task, name in itertools.product(tasks, learners)
        for (view, actions), values in itertools.product(senses[name], settings[name])
        for seed in file.seeds
    ]
    columns = list(dict.fromkeys(name for each in axes.values() for name in each))
    return Grid(list({job.folder: job for job in jobs}.values()), columns, sorted(notes))


def _terms(file: SweepFile, learner: str) -> tuple[Budget, int, str]:
    """The fields of a `Job` that follow from its learner."""
    return file.budget or entry_for(learner).budget, file.test_episodes, code_digest(learner)


@contextmanager
def _naming(*source: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(": ".join(map(str, (*source, error)))) from None


def _trust(learner: str, trusted: Collection[str]) -> str:
    if ":" in learner and learner not in map(str.strip, trusted):
        raise InputError(f"if you trust the code of {learner}, add --learner {learner}")
    return learner


def _parameter_axes(file: SweepFile, names: dict[str, list[str]]) -> dict[str, dict[str, Values]]:
    """For each learner, the values of those parameters that it has."""
    known = dict.fromkeys(itertools.chain(*names.values()))
    given = {
        one_of(name.replace("-", "_"), known, "parameter"): values
        for name, values in file.parameters.items()
    }
    if len(given) < len(file.parameters):
        raise InputError("a name is given twice, with - and with _")
    return {each: {name: given[name] for name in given if name in names[each]} for each in names}


def _combinations(learner: str, axes: dict[str, Values]) -> list[dict[str, Any]]:
    chosen = (dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values()))
    return [check_parameters(learner, each) for each in chosen]


def _senses(
    file: SweepFile, learners: list[str], note: Callable[[str], None]
) -> dict[str, list[tuple[str, str]]]:
    """For each learner, the pairs of a view and an action set that exist."""
    views = dict.fromkeys(one_of(view, VIEWS, "view") for view in file.views or ())
    known = dict.fromkeys(itertools.chain(*ACTION_SETS.values()))
    action_sets = dict.fromkeys(one_of(name, known, "action set") for name in file.actions)
    pairs: dict[str, list[tuple[str, str]]] = {learner: [] for learner in learners}
    for learner in learners:
        for view, actions in itertools.product(views or [entry_for(learner).view], action_sets):
            if actions in ACTION_SETS[view]:
                pairs[learner].append((view, actions))
            else:
                note(f"The {view} view has no {actions} actions, so that pair is left out.")
        if not pairs[learner]:
            raise InputError(f"the {view} view allows only {', '.join(ACTION_SETS[view])}")
    return pairs


def _tasks(file: SweepFile, folder: Path) -> list[Task]:
    """A task file is looked for beside the sweep file."""
    tasks: dict[str, Task] = {}
    for name in file.tasks:
        task = load_task(name if name.lower() in BUILT_IN else folder / Path(name).expanduser())
        if tasks.setdefault(task.name, task) != task:
            raise InputError(f"two tasks are called {task.name}; give one another `name:`")
    return list(tasks.values())
