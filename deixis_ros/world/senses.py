"""What an agent perceives and can do: all that a learner is told about its world."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from pydantic import Field, model_validator

from deixis_ros.errors import InputError, one_of
from deixis_ros.files import Settings
from deixis_ros.world.actions import (
    PUBLISHED_COLOURS,
    ActionSpec,
    deictic_actions,
    propositional_actions,
    scene_actions,
    two_marker_actions,
)
from deixis_ros.world.cells import MAX_CUBES, MAX_HEIGHT, MAX_SLOTS
from deixis_ros.world.palette import MAX_COLOURS, ColourName
from deixis_ros.world.scene import COLOURS
from deixis_ros.world.task import Setup, Task

VIEWS = ("focused", "wide", "propositional", "two-marker", "scene")
FOCUSED, WIDE, PROPOSITIONAL, TWO_MARKER, SCENE = range(5)
ACTION_SETS = {
    "focused": ("original", "reduced", "modified", "options"),
    "wide": ("original", "reduced", "modified", "options"),
    "propositional": ("original", "modified"),
    "two-marker": ("original",),
    "scene": ("original",),
}
NO_YES = ("no", "yes")


class Feature(NamedTuple):
    """One entry of a percept, and the names of its values 0, 1, ..."""

    name: str
    values: tuple[str, ...] = NO_YES


class SensesSpec(Settings):
    """The few plain values that senses are built from: how files and messages name them."""

    view: str
    actions: str
    colours: tuple[ColourName, ...] = Field(COLOURS[:PUBLISHED_COLOURS], max_length=MAX_COLOURS)
    slots: int = Field(0, ge=0, le=MAX_SLOTS)  # these are 0 in a view that fits any number
    cubes: int = Field(0, ge=0, le=MAX_CUBES)
    height: int = Field(0, ge=0, le=MAX_HEIGHT)

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: Any) -> Any:
        """Its colours were red, green and blue, and a flag added yellow."""
        if not (isinstance(fields, dict) and "yellow" in fields):
            return fields
        others = {key: value for key, value in fields.items() if key != "yellow"}
        return {"colours": COLOURS, **others} if fields["yellow"] else others

    @model_validator(mode="after")
    def _is_offered(self) -> "SensesSpec":
        if self.actions not in ACTION_SETS.get(self.view, ()):
            raise ValueError(f"there is no view {self.view!r} with actions {self.actions!r}")
        return self


class Senses(NamedTuple):
    """A percept is an int8 array with one value a feature. An action is an index into `actions`."""

    spec: SensesSpec
    features: tuple[Feature, ...]
    actions: tuple[ActionSpec, ...]

    @property
    def view(self) -> str:
        return self.spec.view

    @property
    def is_deictic(self) -> bool:
        """The other views show the whole scene, and have no use for the focus or the marker."""
        return self.view not in ("propositional", "scene")

    @property
    def colours(self) -> tuple[str, ...]:
        """The names of the colour codes 1, 2, ... Code 0 is the table."""
        return self.spec.colours

    @property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def sizes(self) -> list[int]:
        return [len(feature.values) for feature in self.features]

    @property
    def action_names(self) -> list[str]:
        return [action.name for action in self.actions]

    def describe(self, percept: Iterable[int]) -> str:
        """A percept in words, such as `hand full, focus colour red, focus held`."""
        words = [
            name if values == NO_YES else f"{name} {dict(enumerate(values)).get(value, 'new')}"
            for (name, values), value in zip(self.features, percept, strict=True)
            if name != "awake" and (value or values[0] not in ("no", "nothing"))
        ]
        return ", ".join(words).replace("_", " ")


def senses_for(task: Task, view: str = "focused", action_set: str = "original") -> Senses:
    """Of the task, only its size and its colours show in the senses."""
    view = one_of(view, VIEWS, "view")
    action_set = one_of(action_set, ACTION_SETS[view], f"{view} action set")
    cubes = task.first_scene.cubes
    size = _size_shown(view, task)
    published = COLOURS[:PUBLISHED_COLOURS]
    colours = published if set(cubes) <= set(published) else task.palette.names
    return build_senses(SensesSpec(view=view, actions=action_set, colours=colours, **size))


def _size_shown(view: str, task: Setup) -> dict[str, int]:
    if view == "scene":
        return {"slots": task.slots, "height": task.domain.tallest}
    return {"slots": task.slots, "cubes": len(task.domain.cubes)} if view == "propositional" else {}


def build_senses(spec: SensesSpec) -> Senses:
    colours = ("table", *spec.colours)
    if spec.view == "two-marker":
        features, actions = _two_marker_features(colours), two_marker_actions(spec.colours)
    elif spec.view == "scene":
        features, actions = _scene_features(spec), scene_actions(spec.slots)
    elif spec.view == "propositional":
        blocks = spec.slots + spec.cubes
        features = _propositional_features(colours, blocks, spec.slots)
        actions = propositional_actions(spec.actions, blocks)
    else:
        features = (_focused_features if spec.view == "focused" else _wide_features)(colours)
        actions = deictic_actions(spec.actions, spec.colours)
    return Senses(spec, tuple(features), tuple(actions))


def colours_in_play(senses: Senses, task: Setup) -> tuple[str, ...]:
    """The senses' colours and then the task's others, which a policy perceives as new codes."""
    colours = (
        *senses.colours,
        *(name for name in task.palette.names if name not in senses.colours),
    )
    unfit = not set(task.first_scene.cubes) <= set(colours[:MAX_COLOURS])
    if unfit or (task.pile and colours[:PUBLISHED_COLOURS] != COLOURS[:PUBLISHED_COLOURS]):
        raise InputError(
            f"task {task.name}: its colours do not fit a policy for {', '.join(senses.colours)}"
        )
    return colours[:MAX_COLOURS]


def check_senses_fit(senses: Senses, task: Task) -> None:
    """Deictic senses fit any table. The others name each block or cell, so they fit one size."""
    needed = _size_shown(senses.view, task)
    has = {name: getattr(senses.spec, name) for name in needed}
    if has != needed:
        size = " and ".join(
            f"stacks of {n}" if name == "height" else f"{n} {name}" for name, n in has.items()
        )
        raise InputError(
            f"task {task.name}: this {senses.view} policy fits {size} only; "
            "deictic policies carry over to other tables"
        )


# Each list is in the order in which `percepts.py` fills it.
_COMMON = (Feature("awake"), Feature("hand_full"))


def _focused_features(colours: tuple[str, ...]) -> list[Feature]:
    sides = [Feature(f"marker_{side}") for side in ("above", "below", "left", "right")]
    return [*_COMMON, Feature("focus_colour", colours), Feature("focus_held"), *sides]


def _wide_features(colours: tuple[str, ...]) -> list[Feature]:
    features = list(_COMMON)
    for this, other in (("focus", "marker"), ("marker", "focus")):
        features += [Feature(f"{this}_colour", colours), Feature(f"{this}_held")]
        features += [Feature(f"{other}_below"), Feature(f"{other}_right")]
    return features


def _propositional_features(colours: tuple[str, ...], blocks: int, slots: int) -> list[Feature]:
    features = list(_COMMON)
    for name in range(blocks):
        features.append(Feature(f"block_{name}_colour", colours))
        features.append(Feature(f"block_{name}_on", ("none", *map(str, range(blocks)))))
        features.append(Feature(f"block_{name}_slot", tuple(map(str, range(slots)))))
    return features


def _scene_features(spec: SensesSpec) -> list[Feature]:
    cells = [f"slot_{x}_level_{y}" for x in range(spec.slots) for y in range(spec.height)]
    return [*_COMMON, *(Feature(name, ("nothing", *spec.colours)) for name in ("held", *cells))]


def _two_marker_features(colours: tuple[str, ...]) -> list[Feature]:
    features = [Feature(f"{colour}_in_scene") for colour in colours[1 : 1 + PUBLISHED_COLOURS]]
    features.append(Feature("hand_full"))
    for marker in ("action", "attention"):
        features += [Feature(f"{marker}_colour", colours), Feature(f"{marker}_is_block")]
        features.append(Feature(f"{marker}_blocks_above", ("0", "1", "2", "more")))
        features += [Feature(f"{marker}_on_table"), Feature(f"{marker}_held")]
    return [*features, Feature("aligned_horizontally"), Feature("aligned_vertically")]
