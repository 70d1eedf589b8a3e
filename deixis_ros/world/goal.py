"""A goal as a task file states it, and as a formula of conditions."""

import itertools
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from deixis_ros.files import Settings
from deixis_ros.world.cells import MAX_HEIGHT, MAX_SLOTS
from deixis_ros.world.palette import colour_name
from deixis_ros.world.predicates import Condition, Formula, compile_formula, in_words

MAX_ALTERNATIVES = 64


def _colour_or(*words: str) -> Callable[[object], str]:
    def term(typed: object) -> str:
        word = typed.strip().lower() if isinstance(typed, str) else None
        return word if word in words else colour_name(typed)

    return term


_cube, _cube_or_nothing = _colour_or("any"), _colour_or("any", "nothing")


def _check_run(run: tuple[str, ...]) -> tuple[str, ...]:
    if "table" in run[1:] or "nothing" in run[:-1]:
        raise ValueError("it goes from bottom to top: `table` can only be first, `nothing` last")
    return run


def _slot_contents(typed: object) -> str | tuple[str, ...]:
    """One cube that is somewhere in the stack, or a list that is the whole stack."""
    if not isinstance(typed, list | tuple):
        return () if (term := _cube_or_nothing(typed)) == "nothing" else term
    if len(typed) > MAX_HEIGHT:
        raise ValueError(f"a stack holds at most {MAX_HEIGHT} cubes")
    return tuple(map(_cube, typed))


Cube = Annotated[str, BeforeValidator(_cube)]
Pair = Annotated[tuple[Cube, ...], Field(min_length=2, max_length=2)]
Run = Annotated[
    tuple[Annotated[str, BeforeValidator(_colour_or("any", "table", "nothing"))], ...],
    Field(min_length=2, max_length=MAX_HEIGHT + 2),
    AfterValidator(_check_run),
]
Slot = Annotated[int, Field(ge=0, lt=MAX_SLOTS)]


class Goal(Settings):
    """Exactly one of the fields is given."""

    holding: Annotated[str, BeforeValidator(_cube_or_nothing)] | None = None
    stack: Run | None = None
    at: dict[Slot, Annotated[Any, PlainValidator(_slot_contents)]] | None = Field(
        None, min_length=1
    )
    above: Pair | None = None
    left_of: Pair | None = None
    next_to: Pair | None = None
    together: Cube | None = None
    tallest: int | None = Field(None, ge=1, le=MAX_HEIGHT)
    flat: bool | None = None
    sorted: bool | None = None
    all: tuple["Goal", ...] | None = Field(None, min_length=1, max_length=16)
    any: tuple["Goal", ...] | None = Field(None, min_length=1, max_length=16)
    not_: "Goal | None" = Field(None, alias="not")

    @model_validator(mode="after")
    def _is_one_goal(self) -> "Goal":
        if sum(value is not None for _, value in self) != 1:
            raise ValueError("give exactly one goal; `all: [GOAL, GOAL]` or `any:` joins several")
        if False in (self.flat, self.sorted):
            raise ValueError("flat and sorted can only be true; `not: GOAL` asks for the opposite")
        return self

    @staticmethod
    def of(formula: Formula) -> "Goal":
        alternatives = [_joined("all", list(map(_fields, conditions))) for conditions in formula]
        return Goal.model_validate(_joined("any", alternatives))

    def formula(self, negated: bool = False) -> Formula:
        """In disjunctive normal form. Raises ValueError if that has too many alternatives."""
        if self.not_:
            return self.not_.formula(not negated)
        if goals := self.all or self.any:
            parts = [goal.formula(negated) for goal in goals]
        else:
            parts = [((Condition(*each, negated),),) for each in self._predicates()]
        is_conjunction = (self.any is None) != negated
        return _all_of(parts) if is_conjunction else _checked(list(itertools.chain(*parts)))

    def compiled(self, colours: Sequence[str]) -> np.ndarray:
        """What `holds` and the planner take, for cells in these colours' codes."""
        return compile_formula(self.formula(), colours)

    def in_words(self) -> str:
        return in_words(self.formula())

    def _predicates(self) -> list[tuple[str, tuple[Any, ...]]]:
        if self.at:
            return [
                ("at", (slot, cubes)) if isinstance(cubes, str) else ("exactly", (slot, *cubes))
                for slot, cubes in self.at.items()
            ]
        name, value = next((name, value) for name, value in self if value is not None)
        return [(name, () if value is True else value if isinstance(value, tuple) else (value,))]


def _all_of(parts: list[Formula]) -> Formula:
    formula: Formula = ((),)
    for part in parts:
        formula = _checked([first + second for first in formula for second in part])
    return formula


def _checked(alternatives: list[tuple[Condition, ...]]) -> Formula:
    """Without repeated conditions or alternatives, in the order in which they were written."""
    distinct = {frozenset(each): tuple(dict.fromkeys(each)) for each in alternatives}
    if len(distinct) > MAX_ALTERNATIVES:
        raise ValueError(f"the goal has more than the {MAX_ALTERNATIVES} alternatives allowed")
    return tuple(distinct.values())


def _fields(condition: Condition) -> dict[str, Any]:
    name, arguments, negated = condition
    if negated:
        return {"not": _fields(condition.opposite())}
    if name in ("at", "exactly"):
        return {"at": {arguments[0]: arguments[1] if name == "at" else arguments[1:]}}
    return {name: arguments[0] if len(arguments) == 1 else arguments or True}


def _joined(key: str, goals: list[dict[str, Any]]) -> dict[str, Any]:
    return goals[0] if len(goals) == 1 else {key: goals}
