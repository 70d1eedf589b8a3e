"""What a bag says happened: its runs, with their steps and their arm moves."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from deixis_ros.bags.reader import Bag, Channel, Warn, bags_among
from deixis_ros.description import RunDescription
from deixis_ros.errors import InputError
from deixis_ros.files import check_settings
from deixis_ros.messages.codec import Topic
from deixis_ros.messages.topics import (
    BAG_FORMAT,
    OUTCOME,
    QUESTION,
    RESET,
    RUN,
    STATUS,
    STEP,
    Outcome,
    Question,
    RunInfo,
    Status,
    Step,
)
from deixis_ros.world.base import ENDINGS, GOING_ON, SOLVED
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import Senses, SensesSpec, build_senses
from deixis_ros.world.task import Task

# What a step adds to each of a run's totals. A refused reset has an ending, but is no episode.
COUNTED: dict[str, Callable[[Step], bool]] = {
    "steps": lambda step: step.action != RESET,
    "arm_moves": lambda step: step.arm_moved,
    "episodes": lambda step: step.action != RESET and step.ending != GOING_ON,
    "solved": lambda step: step.action != RESET and step.ending == SOLVED,
}


@dataclass
class Session:
    """From one start of the graph to its end. A resumed run has several."""

    path: Path
    info: RunInfo
    task: Task
    senses: Senses  # of the learner that acted
    description: RunDescription
    steps: list[Step] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    first_status: Status = field(default_factory=Status)  # a resumed run's has the earlier totals
    status: Status | None = None  # the last one
    verdicts: dict[Scene, bool] = field(default_factory=dict)  # a person's last word on each

    def add(self, value: Step | Outcome | Status | Question) -> None:
        if isinstance(value, Step):
            if self.status and not self.status.moves:  # release 0.1 had no total of all moves
                value = replace(value, extra_moves=total_moves(self.status, 0))
            self.steps.append(value)
        elif isinstance(value, Outcome):
            self.outcomes.append(value)
        elif isinstance(value, Status):
            if self.status is None:
                self.first_status = value
            self.status = value
        elif value.answer:
            self.verdicts[value.scene] = value.answer == "yes"


def total_moves(status: Status, arm_moves: int) -> int:
    """Every pick and put. A bag of release 0.1 has only the parts of that sum."""
    return status.moves or arm_moves + status.reset_moves + status.mending_moves


def decoded(
    bag: Bag, topics: Sequence[Topic[Any]], found: Counter[Channel] | None = None
) -> Iterator[tuple[str, Any]]:
    """The namespace and value of each message on some topics. `found` counts those on any."""
    return ((namespace, value) for namespace, _, value in decoded_with_topic(bag, topics, found))


def decoded_with_topic(
    bag: Bag, topics: Sequence[Topic[Any]], found: Counter[Channel] | None = None
) -> Iterator[tuple[str, Topic[Any], Any]]:
    @cache
    def match(channel: Channel) -> tuple[str, Topic[Any]] | None:
        for topic in topics:
            ending = f"/{topic.name.lstrip('/')}"
            if channel.ros_type == topic.ros_type and channel.topic.endswith(ending):
                return channel.topic.removesuffix(ending), topic
        return None

    found = Counter() if found is None else found
    unreadable: list[str] = []
    for channel, _, data in bag.messages():
        found[channel] += 1
        if matched := match(channel):
            try:
                yield *matched, matched[1].decode(data)
            except InputError as error:
                unreadable.append(str(error))
    if unreadable:
        bag.warn(f"{bag.path}: {len(unreadable)} messages are left out; first, {unreadable[0]}")


def read_sessions(paths: Iterable[Path], warn: Warn) -> list[Session]:
    """The runs in some bags. One that is there twice counts once, with the more steps."""
    sessions: dict[int, Session] = {}
    for path in bags_among(paths, warn):
        found: Counter[Channel] = Counter()
        parts = sessions_in(Bag(path, warn), found)
        if not any(part.steps or part.outcomes for part in parts):
            raise InputError(
                f"{path}: holds no steps of a deixis_ros run. {_found_and_missing(found)}"
            )
        for session in parts:
            if twin := sessions.get(session.info.id):
                _merge(twin, session, warn)
            else:
                sessions[session.info.id] = session
    return list(sessions.values())


def _merge(session: Session, twin: Session, warn: Warn) -> None:
    warn(f"{twin.path} holds the same run as {session.path}, which is counted once")
    if len(twin.steps) > len(session.steps):
        session.steps, session.outcomes, session.verdicts = twin.steps, twin.outcomes, twin.verdicts


def sessions_in(bag: Bag, found: Counter[Channel] | None = None) -> list[Session]:
    """The runs in one bag, if any. `found` counts the messages on every topic."""
    sessions: dict[int, Session] = {}
    current: dict[str, Session] = {}
    early: dict[str, list[Any]] = {}  # `ros2 bag record` may hear of a run after its first steps
    for namespace, value in decoded(bag, (STEP, OUTCOME, STATUS, QUESTION, RUN), found):
        if isinstance(value, RunInfo):
            current[namespace] = sessions.setdefault(value.id, _begin(bag.path, value))
            for earlier in early.pop(namespace, []):
                current[namespace].add(earlier)
        elif namespace in current:
            current[namespace].add(value)
        else:
            early.setdefault(namespace, []).append(value)
    return list(sessions.values())


def _found_and_missing(found: Counter[Channel]) -> str:
    shown = [f"{count} on {topic} ({kind})" for (topic, kind), count in found.most_common(8)]
    more = f" and {len(found) - len(shown)} more topics" if len(found) > len(shown) else ""
    names = {topic.rpartition("/")[2] for topic, _ in found}
    missing = [
        f"/deixis/{name}" for name in (RUN.name, STEP.name, OUTCOME.name) if name not in names
    ]
    listed, lacking = ", ".join(shown) or "none", ", ".join(missing) or "readable ones"
    return f"Messages found: {listed}{more}. Missing: {lacking}."


def _begin(path: Path, info: RunInfo) -> Session:
    if info.format > BAG_FORMAT:
        raise InputError(
            f"{path}: bag format {info.format}, from deixis_ros {info.version}; this release reads"
            f" formats up to {BAG_FORMAT}, so upgrade it"
        )
    task = check_settings(parse_json(info.task, path), Task, f"{path}: task")
    spec = check_settings(parse_json(info.senses, path), SensesSpec, f"{path}: senses")
    return Session(path, info, task, build_senses(spec), _description(path, info, task, spec))


def _description(path: Path, info: RunInfo, task: Task, spec: SensesSpec) -> RunDescription:
    if info.description:
        return check_settings(parse_json(info.description, path), RunDescription, str(path))
    description = RunDescription(  # as far as a bag of release 0.1 tells
        task=task.name,
        task_fields=task.as_fields(),
        learner=info.learner,
        view=spec.view,
        actions=spec.actions,
        parameters=parse_json(info.parameters, path),
        actor="outside" if info.outside_agent else "learner",
        starting_policy=f"a policy ({info.id})" if info.from_policy else "",
        place="simulated" if info.simulated else "real",
        seed=info.seed,
    )
    is_human = info.reward == "human"
    return description.rewarded_by_a_person(str(path.resolve())) if is_human else description


def parse_json(text: str, path: Path) -> dict[str, Any]:
    """One of the JSON objects in a `RunInfo`."""
    with suppress(ValueError, RecursionError):
        if isinstance(fields := json.loads(text), dict):
            return fields
    raise InputError(f"{path}: the description of the run is damaged")


def count_steps(sessions: Iterable[Session], frozen: bool | None = None) -> dict[str, int]:
    """The totals of a training loop, over the frozen steps, the learning ones, or all."""
    steps = [step for part in sessions for step in part.steps if frozen in (None, step.frozen)]
    return {name: sum(map(counts, steps)) for name, counts in COUNTED.items()}


def moves_in(session: Session) -> int:
    """Every pick and put of this part of a run."""
    arm_moves, last = count_steps([session])["arm_moves"], session.status or Status()
    return total_moves(last, arm_moves) - total_moves(session.first_status, 0)


def checked_percepts(session: Session) -> np.ndarray:
    """Compiled learners trust what they are given, and a bag may come from anywhere."""
    features, actions = len(session.senses.features), range(RESET, len(session.senses.actions))
    for step in session.steps:
        if (
            len(step.percept) != features
            or step.action not in actions
            or step.ending not in range(len(ENDINGS))
        ):
            raise InputError(f"{session.path}: step {step.id} does not fit the run's view")
    percepts = np.array([step.percept for step in session.steps]).reshape(-1, features)
    rewards = [step.reward for step in session.steps]
    # A colour that the senses lack shows as one value more.
    if np.any((percepts < 0) | (percepts > session.senses.sizes)) or not np.isfinite(rewards).all():
        raise InputError(f"{session.path}: a percept or a reward is out of range")
    return percepts.astype(np.int8)
