"""What a task file may say, and its goal in the language of patterns."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field, field_validator, model_validator

from deixis_ros.errors import one_of
from deixis_ros.files import Settings
from deixis_ros.world.cells import BLOCK_NAMES, MAX_CUBES, MAX_HEIGHT, MAX_SLOTS
from deixis_ros.world.palette import STANDARD, Palette, in_order
from deixis_ros.world.patterns import ANY_CUBE, OTHER_CUBE, Clause, Condition, Pattern, pack
from deixis_ros.world.scene import COLOURS, Scene

MAX_CLAUSES = 64

Colour = Annotated[str, BeforeValidator(lambda name: one_of(name, COLOURS, "colour"))]
Stack = Annotated[tuple[Colour, ...], BeforeValidator(lambda cubes: () if cubes is None else cubes)]
Count = Annotated[int, Field(ge=0, le=MAX_CUBES)]
Reward = Annotated[float, Field(ge=-1e6, le=1e6)]

EMPTY_HAND = Condition(Pattern((ANY_CUBE,), in_hand=True), present=False)
NO_STACK = Condition(Pattern((ANY_CUBE, ANY_CUBE)), present=False)
NO_MIXED_STACK = Condition(Pattern((ANY_CUBE, OTHER_CUBE)), present=False)


class Goal(Settings):
    """Exactly one of the fields is given."""

    holding: Colour | None = None
    stack: tuple[Colour, ...] | None = Field(None, min_length=2, max_length=MAX_HEIGHT)
    flat: bool | None = None
    sorted: bool | None = None
    all: tuple["Goal", ...] | None = Field(None, min_length=1, max_length=16)
    not_: "Goal | None" = Field(None, alias="not")

    @model_validator(mode="after")
    def _is_one_goal(self) -> "Goal":
        if sum(value is not None for _, value in self) != 1:
            raise ValueError(
                "give exactly one of holding, stack, flat, sorted, all and not; "
                "`all: [GOAL, GOAL]` joins goals"
            )
        if False in (self.flat, self.sorted):
            raise ValueError("flat and sorted can only be true; `not: GOAL` asks for the opposite")
        self.clauses()
        return self

    def compiled(self, colours: Sequence[str]) -> np.ndarray:
        return pack(self.clauses())

    def clauses(self) -> list[Clause]:
        """The goal holds when any one of these does."""
        if self.holding:
            return [(Condition(Pattern(_terms(self.holding), in_hand=True)),)]
        if self.stack:
            return [(Condition(Pattern(_terms(*self.stack))),)]
        if self.all:
            return _all_of([goal.clauses() for goal in self.all])
        if self.not_:
            return _all_of([_opposites(clause) for clause in self.not_.clauses()])
        return [(EMPTY_HAND, NO_STACK if self.flat else NO_MIXED_STACK)]


class Rewards(Settings):
    goal: Reward = 5.0
    step: Reward = -0.1
    failure: Reward = -0.2


class Setup(Settings):
    """A table, what is dealt onto it, and how large the rewards are."""

    name: str = Field("task", max_length=255)
    slots: int = Field(4, ge=1, le=MAX_SLOTS)
    height: int = Field(4, ge=1, le=MAX_HEIGHT)
    cubes: dict[Colour, Count] | None = None
    start: tuple[Stack, ...] | None = None
    pile: Annotated[int, Field(ge=1, lt=MAX_SLOTS)] | None = None
    rewards: Rewards = Rewards()

    @model_validator(mode="before")
    @classmethod
    def _count_the_slots(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and isinstance(fields.get("start"), list | tuple):
            return {"slots": len(fields["start"]), **fields}
        return fields

    @field_validator("cubes")
    @classmethod
    def _in_a_fixed_order(cls, cubes: dict[str, int] | None) -> dict[str, int] | None:
        """The same cubes are the same task, in whatever order they were typed."""
        return cubes and {colour: cubes[colour] for colour in in_order(cubes) if cubes[colour]}

    @model_validator(mode="after")
    def _fits_the_table(self) -> "Setup":
        if [self.cubes, self.start, self.pile].count(None) != 2:
            raise ValueError("give exactly one of cubes, start and pile")
        if self.start is not None and len(self.start) != self.slots:
            raise ValueError(f"start: has {len(self.start)} stacks, but slots is {self.slots}")
        if self.start and max(map(len, self.start)) > self.height:
            raise ValueError(f"start: a stack is taller than the height, {self.height}")
        if self.pile and (self.pile > self.height or self.pile >= self.slots):
            raise ValueError("pile: must be at most the height and less than the slots")
        room = min(self.slots * self.height, MAX_CUBES)
        if not 1 <= (count := len(self.first_scene.cubes)) <= room:
            raise ValueError(
                f"cubes: {count} are too {'many' if count else 'few'}; 1 to {room} fit"
            )
        return self

    @property
    def palette(self) -> Palette:
        return STANDARD

    @property
    def first_scene(self) -> Scene:
        """The fixed start, or else the task's cubes side by side before they are dealt."""
        if self.start is not None:
            return Scene(self.start)
        counts = {"green": 1, "red": self.pile - 1} if self.pile else self.cubes
        cubes = list(Counter(counts).elements())
        return Scene(tuple(tuple(cubes[slot :: self.slots]) for slot in range(self.slots)))


class Task(Setup):
    """A set-up, and what earns its reward."""

    goal: Goal

    def as_fields(self) -> dict[str, Any]:
        """The plain values of a task file."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


def _terms(*colours: str) -> tuple[int, ...]:
    return tuple(1 << BLOCK_NAMES.index(colour) for colour in colours)


def _opposites(clause: Clause) -> list[Clause]:
    return [(Condition(pattern, not present),) for pattern, present in clause]


def _all_of(conditions: list[list[Clause]]) -> list[Clause]:
    clauses: list[Clause] = [()]
    for condition in conditions:
        pairs = itertools.product(clauses, condition)
        clauses = sorted({tuple(sorted({*first, *second})) for first, second in pairs})
        if len(clauses) > MAX_CLAUSES:
            raise ValueError(f"the goal has more than the {MAX_CLAUSES} alternatives allowed")
    return clauses
