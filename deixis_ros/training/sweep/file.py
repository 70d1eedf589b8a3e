"""What a sweep file may say."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from deixis_ros.errors import one_of
from deixis_ros.files import Settings
from deixis_ros.learners.registry import DEFAULT_LEARNER
from deixis_ros.training.choices import DEFAULT_TASK, Count
from deixis_ros.training.curves import POINTS
from deixis_ros.training.evaluation import DEFAULT_BUDGET
from deixis_ros.world.palette import ColourName

MAX_RUNS = 10_000
MAX_TASKS = 100
MAX_GOALS = 1000

T = TypeVar("T")


def _no_yes_or_no(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, not {str(value).lower()}")
    return value


def _as_seeds(value: Any) -> Any:
    if isinstance(value, list):
        return value
    if type(value) is not int or not 1 <= value <= MAX_RUNS:
        raise ValueError(f"expected how many, from 1 to {MAX_RUNS:,}, or a list such as [3, 7]")
    return list(range(value))


def _named(kind: str, *allowed: str) -> BeforeValidator:
    return BeforeValidator(lambda name: one_of(name, allowed, kind))


def _keyed(key: str) -> BeforeValidator:
    """A plain value stands for a mapping with that one key."""
    return BeforeValidator(lambda value: value if isinstance(value, dict) else {key: value})


Whole = Annotated[Count, BeforeValidator(_no_yes_or_no)]
Some = Annotated[
    tuple[T, ...],
    Field(min_length=1),
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
]


class Axes(Settings):
    """One value stands for a list of one. None leaves the choice to each learner."""

    episodes: Some[Whole] | None = None
    steps: Some[Whole] | None = None
    arm_moves: Some[Whole] | None = None
    moves: Some[Whole] | None = None
    views: Some[str] | None = None
    actions: Some[str] = ("original",)
    parameters: dict[str, Some[Any]] = Field(default_factory=dict)
    resets: Some[Annotated[str, _named("resets", "none", "random")]] | None = None
    imagine: Some[StrictBool] = (False,)
    teacher: Some[Annotated[str, _named("teacher", "task", "scripted")]] = ("task",)

    @model_validator(mode="before")
    @classmethod
    def _a_lone_true_is_a_list(cls, fields: Any) -> Any:
        """Or `Settings` would take it for a mistyped number."""
        is_lone = isinstance(fields, dict) and isinstance(fields.get("imagine"), bool)
        return {**fields, "imagine": [fields["imagine"]]} if is_lone else fields


class LearnerEntry(Axes):
    """Its own axes take the place of the file's."""

    learner: str


class TaskEntry(Settings):
    """A task's name or file, or so many `random` goals on one table."""

    task: str | None = None
    random: Annotated[int, Field(ge=1, le=MAX_GOALS)] | None = None
    conditions: int = Field(default=1, ge=1, le=3)
    join: Literal["all", "any"] | None = None
    cubes: dict[ColourName, Whole] = Field(default={"red": 1, "green": 1, "blue": 2})
    slots: int = 4
    height: int = 4
    seed: Whole = 0


class SweepFile(Axes):
    tasks: Annotated[Some[Annotated[TaskEntry, _keyed("task")]], Field(max_length=MAX_TASKS)] = (
        TaskEntry(task=DEFAULT_TASK),
    )
    learners: Some[Annotated[LearnerEntry, _keyed("learner")]] = (
        LearnerEntry(learner=DEFAULT_LEARNER),
    )
    seeds: Annotated[tuple[Whole, ...], Field(min_length=1), BeforeValidator(_as_seeds)] = (0,)
    test_tasks: Annotated[Some[str], Field(max_length=MAX_TASKS)] | None = None
    test_episodes: Whole = DEFAULT_BUDGET.episodes
    test_points: Annotated[int, Field(ge=1, le=POINTS)] | None = None
    test_at: Annotated[Some[Whole], Field(max_length=POINTS)] | None = None
    keep_policies: StrictBool = True

    @model_validator(mode="after")
    def _one_schedule_of_tests(self) -> "SweepFile":
        if self.test_points and self.test_at:
            raise ValueError("give test_points or test_at, not both")
        return self
