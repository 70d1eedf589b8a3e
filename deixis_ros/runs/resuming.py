"""Taking a run up again from its bag."""

import dataclasses
import time
from contextlib import suppress
from typing import Any

import numpy as np

from deixis_ros.bags.reader import Bag, Warn
from deixis_ros.bags.sessions import Session, count_steps, sessions_in, total_moves
from deixis_ros.bags.writer import repair
from deixis_ros.errors import InputError
from deixis_ros.executive.table import check_fit
from deixis_ros.files import read_settings
from deixis_ros.learners.policy import Policy, load_policy, save_policy
from deixis_ros.rig import Rig
from deixis_ros.runs.folder import Phase, RunFolder, RunSettings
from deixis_ros.training.choices import Choices, explorer_and_pupil
from deixis_ros.training.offline.replay import replay
from deixis_ros.world.task import Task

ORPHANS_S = 15  # for the nodes of a killed launcher to park the arm and close the bag


def resume(run: RunFolder, choices: Choices, rig: Rig, manner: dict[str, Any], warn: Warn) -> None:
    """Bring the policy and the settings of a run to where it stopped."""
    if run.settings.teaching:
        raise InputError(f"--resume {run.folder}: a lesson is resumed by `deixis teach --resume`")
    task = read_settings(run.task, Task)
    first = choices.model_copy(update={"policy": run.first_policy, "frozen": False})
    if run.pupil.exists():  # a user's class must be named again before its code runs
        load_policy(run.pupil, learner=choices.learner)
    chosen_task, policy, _ = explorer_and_pupil(first, task)
    _refuse_conflicts(run, choices, manner, chosen_task != task, policy)
    check_fit(task, rig.layout)

    sessions = rebuild_policy(run, warn)
    settings = run.settings
    if settings.simulated and (outcomes := [each for part in sessions for each in part.outcomes]):
        run.table.write_text(str(outcomes[-1].after))
    statuses = [session.status for session in sessions if session.status] or [settings.status]
    moves = total_moves(statuses[-1], count_steps(sessions)["arm_moves"])
    learning, testing = _phases_from_here(settings, sessions, choices.limits, moves)
    changes = {"learning": learning, "testing": testing, "resumed": settings.resumed + 1}
    status = dataclasses.replace(statuses[-1], request="", moves=moves)
    run.settings = RunSettings(**{**dict(settings), **manner, **changes, "status": status})


def rebuild_policy(run: RunFolder, warn: Warn) -> list[Session]:
    """Replay the bag, which is newer than the saved policy unless part of it is lost."""
    losses: list[str] = []
    settings, sessions = run.settings, recover_sessions(run, losses.append)
    base = run.checkpoint if settings.checkpoint_ns else run.first_policy
    policy, saved = load_policy(base, settings.seed, settings.learner), _saved_policy(run)
    since = [part for part in sessions if part.info.id > settings.checkpoint_ns and part.steps]
    for session in since:
        replay(policy.learner, session, losses.append)
    if saved and not since and not _same_knowledge(saved, policy):
        losses.append(f"{run.bag}: the recording is missing")
    # What an outside agent did is in the bag alone.
    if losses and saved and not (settings.outside_agent and since):
        warn(f"{losses[0]}. The run goes on from its saved policy.")
        save_policy(policy := saved, run.checkpoint)
        run.settings = settings.model_copy(update={"checkpoint_ns": time.time_ns()})
        run.save()
    elif losses:
        warn(losses[0])
    save_policy(policy, run.policy)
    return sessions


def _saved_policy(run: RunFolder) -> Policy | None:
    """That of the learner that acts: after `--imagine` it lies beside the pupil's."""
    for path in (run.policy, run.model):
        with suppress(InputError):
            return load_policy(path, run.settings.seed, run.settings.learner)
    return None


def _same_knowledge(policy: Policy, other: Policy) -> bool:
    ours, theirs = policy.learner.knowledge(), other.learner.knowledge()
    if (policy.name, policy.senses, ours.keys()) != (other.name, other.senses, theirs.keys()):
        return False
    return all(np.array_equal(ours[name], theirs[name], equal_nan=True) for name in ours)


def _refuse_conflicts(
    run: RunFolder, choices: Choices, manner: dict[str, Any], is_other_task: bool, policy: Policy
) -> None:
    settings = run.settings
    trusted = policy.name if ":" in policy.name else None
    given = load_policy(choices.policy, settings.seed, trusted) if choices.policy else None
    conflicts = {
        "task": is_other_task,
        "seed": choices.seed not in (0, settings.seed),
        "set": policy.parameters != settings.parameters,
        "policy": given and not (settings.from_policy and _same_knowledge(given, policy)),
        "imagine": choices.imagine and not run.pupil.exists(),
        "frozen": choices.frozen and settings.learning.budget is not None,
        "resets": choices.resets not in (None, settings.resets),
        "reward": manner["reward"] != settings.reward,
        "manual": manner["manual"] and not settings.manual,
        "outside-agent": manner["outside_agent"] and not settings.outside_agent,
        "out": choices.out is not None and choices.out.resolve() != run.folder.resolve(),
    }
    for option in filter(conflicts.get, conflicts):
        raise InputError(f"--{option} differs from the run in {run.folder}; leave it out to resume")


def recover_sessions(run: RunFolder, warn: Warn) -> list[Session]:
    """Make the bag whole, which also shows that nothing is recording into it any more."""
    if not any(run.bag.glob("*.mcap")):
        return []
    repair(Bag(run.bag, warn), patience_s=ORPHANS_S)
    return sessions_in(Bag(run.bag, warn))


def _phases_from_here(
    settings: RunSettings, sessions: list[Session], more: dict[str, int], moves: int
) -> tuple[Phase, Phase]:
    """A new budget counts from where the run stopped. Without one, the old one is finished."""
    learning = Phase(budget=settings.learning.budget, done=count_steps(sessions, frozen=False))
    testing = Phase(budget=settings.testing.budget, done=count_steps(sessions, frozen=True))
    if not more:
        return learning, testing
    is_learning = learning.budget is not None
    done = learning.done if is_learning else testing.done
    spent = {**done, "moves": moves}
    extended = Phase(budget={name: spent[name] + count for name, count in more.items()}, done=done)
    return (extended, Phase(done=testing.done)) if is_learning else (learning, extended)
