"""Recorded runs as tidy CSV tables."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from deixis_ros.bags.sessions import Session, checked_percepts
from deixis_ros.files import replacing
from deixis_ros.messages.topics import RESET
from deixis_ros.world.base import ENDINGS

Row = dict[str, Any]


def export(sessions: list[Session], table: str, path: Path) -> int:
    """Write the `steps` or the `moves` of some runs. Returns the number of rows."""
    rows_of = {"steps": _steps, "moves": _moves}[table]
    # Runs with different views have different columns.
    columns = {name: None for part in sessions for name in next(rows_of(part), ())}
    count = 0
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        writer = csv.DictWriter(text, list(columns or _ORIGIN))
        writer.writeheader()
        for session in sessions:
            for row in rows_of(session):
                writer.writerow(row)
                count += 1
        text.detach()
    return count


_ORIGIN = ("bag", "run", "task", "learner", "view", "pupil", "starting_policy", "seed")


def _origin(session: Session) -> Row:
    """`learner` is whoever chose the actions."""
    run = session.description
    values = (
        *(str(session.path), session.info.id, run.task, run.agent, session.senses.view),
        *(run.learner if run.explorer else None, run.starting_policy, run.seed),
    )
    return dict(zip(_ORIGIN, map(_as_text, values), strict=True))


def _steps(session: Session) -> Iterator[Row]:
    """One row a transition: the percept, the action, the reward and the next percept."""
    origin, senses = _origin(session), session.senses
    actions, features = senses.action_names, senses.feature_names
    checked_percepts(session)
    for before, step in pairwise(session.steps):
        if step.action != RESET and step.id == before.id + 1:
            yield {
                **origin,
                "episode": step.episode,
                "frozen": step.frozen,
                "action": actions[step.action],
                "arm_moved": step.arm_moved,
                "reward": step.reward,
                "ending": ENDINGS[step.ending],
                **_named(features, before.percept),
                **_named((f"next_{name}" for name in features), step.percept),
            }


def _moves(session: Session) -> Iterator[Row]:
    """One row for each change of the table that the camera checked."""
    origin = _origin(session)
    for outcome in session.outcomes:
        yield {
            **origin,
            "resetting": outcome.resetting,
            "before": str(outcome.before),
            "slots": " ".join(map(str, outcome.slots)),
            "after": str(outcome.after),
        }


def _named(names: Iterable[str], values: Iterable[int]) -> Row:
    return dict(zip(names, values, strict=True))


def _as_text(value: object) -> object:
    """A spreadsheet would take a name such as `=1+1` for a formula."""
    is_risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_risky else value
