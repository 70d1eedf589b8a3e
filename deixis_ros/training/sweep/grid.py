"""The runs that a sweep file stands for."""

import inspect
import itertools
import math
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from deixis_ros.errors import InputError, one_of
from deixis_ros.files import check_settings, read_settings
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.registry import (
    DEFAULT_LEARNER,
    check_parameters,
    entry_for,
    factory_of,
    learner_name,
)
from deixis_ros.training.choices import Choices
from deixis_ros.training.sweep.file import MAX_RUNS, Axes, LearnerEntry, SweepFile, TaskEntry
from deixis_ros.training.sweep.job import Job, code_digest
from deixis_ros.world.goal_sampling import random_task
from deixis_ros.world.senses import ACTION_SETS, VIEWS
from deixis_ros.world.task import Setup, Task
from deixis_ros.world.tasks import BUILT_IN, load_task

TEST_POINTS_FOR_MOVES = 12

Note = Callable[[str], None]
Axis = list[dict[str, Any]]  # fields of `Choices`, for each of its values


class SweepGrid(NamedTuple):
    jobs: list[Job]  # in the file's order, each once
    parameters: list[str]  # those that the file sets
    notes: list[str]  # on what was left out


def load_grid(path: Path, trusted: Collection[str] = ()) -> SweepGrid:
    """A user's own learner must be `trusted`, since a file never decides what code runs."""
    file = read_settings(path, SweepFile)
    notes: set[str] = set()
    with _naming(path, "learners"):
        entries = [_completed(entry, file, trusted) for entry in file.learners]
    with _naming(path, "parameters"):
        parameters = _parameters(file, entries)
    with _naming(path, "views and actions"):
        axes = [[_senses(entry, notes.add), *_protocols(entry)] for entry in entries]
    variants = sum(
        math.prod(map(len, [*each, *values.values()]))
        for each, values in zip(axes, parameters, strict=True)
    )
    if (count := sum(t.random or 1 for t in file.tasks) * variants * len(file.seeds)) > MAX_RUNS:
        shown = f"{count:,}" if count < 10**15 else "countless"
        raise InputError(f"{path}: the grid has {shown} runs; allowed: at most {MAX_RUNS:,}")
    with _naming(path):
        chosen = [
            choices
            for entry, each, values in zip(entries, axes, parameters, strict=True)
            for choices in _choices(entry.learner, each, values, notes.add)
        ]
        if not chosen:
            raise InputError(" ".join(["no run is left.", *sorted(notes)]))
    with _naming(path, "tasks"):
        tasks = [pair for entry in file.tasks for pair in _tasks(entry, path.parent)]
    with _naming(path, "test_tasks"):
        test_tasks = tuple(_load(name, path.parent) for name in file.test_tasks or ())
    with _naming(path, "tasks"):
        _refuse_namesakes([*(task for task, _ in tasks), *test_tasks])
    jobs = [
        Job(
            task,
            family,
            choices.model_copy(update={"seed": seed}),
            tuple({each.name: each for each in test_tasks or [task]}.values()),
            file.test_episodes,
            file.test_points or (1 if choices.moves is None else TEST_POINTS_FOR_MOVES),
            file.test_at or (),
            file.keep_policies,
            code_digest(str(choices.learner)),
        )
        for (task, family), choices, seed in itertools.product(tasks, chosen, file.seeds)
    ]
    columns = list(dict.fromkeys(itertools.chain(*parameters)))
    return SweepGrid(list({job.folder: job for job in jobs}.values()), columns, sorted(notes))


@contextmanager
def _naming(*source: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(": ".join(map(str, (*source, error)))) from None


def _completed(entry: LearnerEntry, file: SweepFile, trusted: Collection[str]) -> LearnerEntry:
    """With the file's axes where it has none. Any budget of its own replaces the file's whole."""
    learner = learner_name(entry.learner)
    if ":" in learner and learner not in map(str.strip, trusted):
        raise InputError(f"if you trust the code of {learner}, add --learner {learner}")
    own = entry.model_fields_set | {"parameters"}
    if own & set(Budget._fields):
        own |= set(Budget._fields)
    inherited = {name: getattr(file, name) for name in Axes.model_fields.keys() - own}
    return entry.model_copy(update={**inherited, "learner": learner})


def _parameters(file: SweepFile, entries: list[LearnerEntry]) -> list[dict[str, tuple[Any, ...]]]:
    """For each entry, the values of those parameters that its learner has."""
    names = [list(inspect.signature(factory_of(e.learner)).parameters)[2:] for e in entries]
    shared = _tidied(file.parameters, list(dict.fromkeys(itertools.chain(*names))))
    return [
        {name: shared[name] for name in shared if name in known} | _tidied(entry.parameters, known)
        for entry, known in zip(entries, names, strict=True)
    ]


def _tidied(given: dict[str, Any], known: list[str]) -> dict[str, Any]:
    tidied = {one_of(k.replace("-", "_"), known, "parameter"): v for k, v in given.items()}
    if len(tidied) < len(given):
        raise InputError("a name is given twice, with - and with _")
    return tidied


def _senses(entry: LearnerEntry, note: Note) -> Axis:
    """The pairs of a view and an action set that exist."""
    views = [one_of(view, VIEWS, "view") for view in entry.views or [entry_for(entry.learner).view]]
    known = dict.fromkeys(itertools.chain(*ACTION_SETS.values()))
    action_sets = [one_of(name, known, "action set") for name in entry.actions]
    pairs = []
    for view, actions in dict.fromkeys(itertools.product(views, action_sets)):
        if actions in ACTION_SETS[view]:
            pairs.append({"view": view, "actions": actions})
        else:
            note(f"The {view} view has no {actions} actions, so that pair is left out.")
    if not pairs:
        raise InputError(f"the {view} view allows only {', '.join(ACTION_SETS[view])}")
    return pairs


def _protocols(entry: LearnerEntry) -> list[Axis]:
    names = ("teacher", "imagine", "resets", *Budget._fields)
    return [[{name: value} for value in getattr(entry, name) or [None]] for name in names]


def _choices(
    learner: str, axes: list[Axis], values: dict[str, tuple[Any, ...]], note: Note
) -> Iterator[Choices]:
    combinations = (dict(zip(values, v, strict=True)) for v in itertools.product(*values.values()))
    parameters: Axis = [{"parameters": check_parameters(learner, each)} for each in combinations]
    for parts in itertools.product(axes[0], parameters, *axes[1:]):
        fields = {name: value for part in parts for name, value in part.items()}
        if fields.pop("teacher") == "scripted":
            if not _can_be_taught(learner):
                note(f"Only {DEFAULT_LEARNER} learns from a teacher, so the others are left out.")
                continue
            fields |= {"teacher": "scripted", **dict.fromkeys(("resets", *Budget._fields))}
        fields["imagine"] &= learner != DEFAULT_LEARNER  # it plans in its own model anyway
        yield Choices(learner=learner, **fields)


def _can_be_taught(learner: str) -> bool:
    factory = factory_of(learner)
    return isinstance(factory, type) and issubclass(factory, factory_of(DEFAULT_LEARNER))  # type: ignore[arg-type]


def _tasks(entry: TaskEntry, folder: Path) -> list[tuple[Task, str]]:
    """Each with its family, if it is generated. A longer list begins with the same goals."""
    if entry.task is not None and entry.model_fields_set == {"task"}:
        return [(_load(entry.task, folder), "")]
    if entry.task is not None or entry.random is None:
        raise InputError("give a name, a file, or generated goals such as {random: 20}")
    table = check_settings(entry.model_dump(include={"cubes", "slots", "height"}), Setup, "")
    chosen = entry.model_dump(exclude={"task", "random", "conditions"}, exclude_defaults=True)
    words = [f"{entry.conditions} condition{'s' * (entry.conditions > 1)}"]
    if chosen.pop("cubes", None):
        words.append(" ".join(f"{count} {name}" for name, count in (table.cubes or {}).items()))
    family = f"random goals ({', '.join(words + [f'{k} {v}' for k, v in chosen.items()])})"
    tasks = (
        random_task(
            np.random.default_rng([entry.seed, n]), table.domain, entry.conditions, entry.join
        )
        for n in range(entry.random)
    )
    return [(t.model_copy(update={"name": f"{family} {n}"}), family) for n, t in enumerate(tasks)]


def _load(name: str, folder: Path) -> Task:
    """A task file is looked for beside the sweep file."""
    return load_task(name if name.lower() in BUILT_IN else folder / Path(name).expanduser())


def _refuse_namesakes(tasks: list[Task]) -> None:
    named: dict[str, Task] = {}
    for task in tasks:
        if named.setdefault(task.name, task) != task:
            raise InputError(f"two tasks are called {task.name}; give one another `name:`")
