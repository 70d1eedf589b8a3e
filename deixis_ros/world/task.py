"""What a task file may say."""

from collections import Counter
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator, model_validator

from deixis_ros.errors import InputError
from deixis_ros.files import Settings
from deixis_ros.world.cells import MAX_CUBES, MAX_HEIGHT, MAX_SLOTS
from deixis_ros.world.goal import Goal
from deixis_ros.world.palette import MAX_COLOURS, ColourName, Palette, Rgb, in_order, named_rgb
from deixis_ros.world.predicates import Domain
from deixis_ros.world.scene import COLOURS, Scene

Stack = Annotated[
    tuple[ColourName, ...], BeforeValidator(lambda cubes: () if cubes is None else cubes)
]
Count = Annotated[int, Field(ge=0, le=MAX_CUBES)]
Reward = Annotated[float, Field(ge=-1e6, le=1e6)]


class Rewards(Settings):
    goal: Reward = 5.0
    step: Reward = -0.1
    failure: Reward = -0.2


class Setup(Settings):
    """A table, the cubes on it, and how large the rewards are."""

    name: str = Field("task", max_length=255)
    slots: int = Field(4, ge=1, le=MAX_SLOTS)
    height: int = Field(4, ge=1, le=MAX_HEIGHT)
    cubes: dict[ColourName, Count] | None = None
    start: tuple[Stack, ...] | None = None
    pile: Annotated[int, Field(ge=1, lt=MAX_SLOTS)] | None = None
    colours: dict[ColourName, Rgb] | None = None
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
        if (count := len(self.palette.names)) > MAX_COLOURS:
            raise ValueError(f"cubes: {count} colours are too many; allowed: {MAX_COLOURS}")
        return self

    @property
    def palette(self) -> Palette:
        """The standard four, if they include every cube's colour, or else just the cubes'."""
        used = set(self.first_scene.cubes)
        return Palette.of(COLOURS if used <= set(COLOURS) else in_order(used), self.colours)

    def check_colours_are_defined(self) -> None:
        """A simulator needs each colour's RGB. Other worlds need only its name."""
        for name in self.palette.names:
            if name not in (self.colours or {}) and not named_rgb(name):
                raise InputError(
                    f"task {self.name}: {name!r} is no CSS colour, so it cannot be simulated; "
                    f"add `colours: {{{name}: [R, G, B]}}`"
                )

    @property
    def domain(self) -> Domain:
        return Domain(tuple(self.first_scene.cubes), self.slots, self.height)

    @property
    def first_scene(self) -> Scene:
        """The fixed start, or else the task's cubes side by side before a start is sampled."""
        if self.start is not None:
            return Scene(self.start)
        counts = {"green": 1, "red": self.pile - 1} if self.pile else self.cubes
        cubes = list(Counter(counts).elements())
        return Scene(tuple(tuple(cubes[slot :: self.slots]) for slot in range(self.slots)))


class Task(Setup):
    """A set-up, and what earns its reward."""

    goal: Goal

    @field_validator("goal")
    @classmethod
    def _is_within_the_limit(cls, goal: Goal) -> Goal:
        goal.formula()
        return goal

    def as_fields(self) -> dict[str, Any]:
        """The plain values of a task file."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)
