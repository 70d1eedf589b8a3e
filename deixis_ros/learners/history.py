"""The current percept and the last few steps before it, as one array of features."""

from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import compiled
from deixis_ros.world.senses import Feature, Senses


class History(NamedTuple):
    """`entries` is percept, action + 1, percept, ..., newest first, and zeros before the start."""

    entries: np.ndarray
    words: np.ndarray  # the same memory, four entries at a time, to hash and compare quickly


def new_history(senses: Senses, steps_back: int | None) -> History:
    return _zeros(len(entry_features(senses, steps_back)))


def entry_features(senses: Senses, steps_back: int | None) -> list[Feature]:
    """What each entry of a history is. None stands for the view's usual number of steps."""
    if steps_back is None:  # a whole scene needs no memory, nor do options, which ignore the focus
        steps_back = 2 if senses.is_deictic and senses.spec.actions != "options" else 0
    step = [Feature("action", ("none", *senses.action_names)), *senses.features]
    return [
        *senses.features,
        *(
            Feature(f"{name} {lag} back", values)
            for lag in range(1, steps_back + 1)
            for name, values in step
        ),
    ]


def steps_back_of(history: History, senses: Senses) -> int:
    return len(history.entries) // (len(senses.features) + 1)


def blank_like(history: History) -> History:
    return _zeros(len(history.entries))


def _zeros(length: int) -> History:
    words = np.zeros(-(-length // 4), np.uint32)
    return History(words.view(np.int8)[:length], words)


@compiled
def restart(history: History, percept: np.ndarray) -> None:
    for index in range(len(history.entries)):
        history.entries[index] = percept[index] if index < len(percept) else 0


@compiled
def extend(history: History, action: int, percept: np.ndarray) -> None:
    entries, step_size = history.entries, len(percept) + 1
    for index in range(len(entries) - 1, step_size - 1, -1):
        entries[index] = entries[index - step_size]
    for index in range(len(percept)):
        entries[index] = percept[index]
    if len(entries) > len(percept):
        entries[len(percept)] = action + 1


@compiled
def copy_entries(source: np.ndarray, destination: np.ndarray) -> None:
    for index in range(len(source)):
        destination[index] = source[index]
