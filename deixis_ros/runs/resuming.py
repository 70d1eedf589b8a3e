"""Taking a run up again from its bag."""

import dataclasses
from typing import Any

import click

from deixis_ros.bags.reader import Bag, Warn
from deixis_ros.bags.sessions import Session, count_steps, sessions_in
from deixis_ros.bags.writer import repair
from deixis_ros.errors import InputError
from deixis_ros.executive.table import check_fit
from deixis_ros.files import read_settings
from deixis_ros.learners.policy import Policy, load_policy, save_policy
from deixis_ros.rig import Rig
from deixis_ros.runs.folder import Phase, RunFolder, RunSettings
from deixis_ros.training.choices import Choices, explorer_and_pupil, without_task
from deixis_ros.training.offline.replay import replay
from deixis_ros.world.task import Task

ORPHANS_S = 15  # for the nodes of a killed launcher to park the arm and close the bag


def resumed(run: RunFolder, choices: Choices, rig: Rig, manner: dict[str, Any]) -> RunFolder:
    """The bag holds all but the last second of a killed run, so the policy is rebuilt from it."""
    settings, task = run.settings, read_settings(run.task, Task)
    first = choices.model_copy(update={"policy": run.first_policy, "frozen": False})
    chosen_task, policy, _ = explorer_and_pupil(first, task)
    _refuse_conflicts(run, choices, manner, chosen_task != task, policy)
    check_fit(task, rig.layout)

    losses: list[str] = []
    sessions = _recover(run, losses.append)
    _, policy, _ = explorer_and_pupil(first.model_copy(update={"seed": settings.seed}), task)
    for session in sessions:
        replay(policy.learner, session, losses.append)
    if losses and run.policy.exists():
        kept = run.policy.rename(run.folder / f"policy_{settings.resumed}.npz")
        click.echo(f"Warning: {losses[0]}. The policy as it was is kept as {kept}.", err=True)
    save_policy(without_task(policy) if settings.reward == "human" else policy, run.policy)
    if settings.simulated and (outcomes := [each for part in sessions for each in part.outcomes]):
        run.table.write_text(str(outcomes[-1].after))

    learning, testing = _phases_from_here(settings, sessions, choices.limits)
    statuses = [session.status for session in sessions if session.status] or [settings.status]
    changes = {"learning": learning, "testing": testing, "resumed": settings.resumed + 1}
    status = dataclasses.replace(statuses[-1], request="")
    return RunFolder(
        run.folder, RunSettings(**{**dict(settings), **manner, **changes, "status": status})
    )


def _refuse_conflicts(
    run: RunFolder, choices: Choices, manner: dict[str, Any], is_other_task: bool, policy: Policy
) -> None:
    settings = run.settings
    conflicts = {
        "task": is_other_task,
        "seed": choices.seed not in (0, settings.seed),
        "set": policy.parameters != settings.parameters,
        "policy": choices.policy is not None and not settings.from_policy,
        "imagine": choices.imagine and not run.pupil.exists(),
        "frozen": choices.frozen and settings.learning.budget is not None,
        "reward": manner["reward"] != settings.reward,
        "manual": manner["manual"] and not settings.manual,
        "outside-agent": manner["outside_agent"] and not settings.outside_agent,
        "out": choices.out is not None and choices.out.resolve() != run.folder.resolve(),
    }
    for option in filter(conflicts.get, conflicts):
        raise InputError(f"--{option} differs from the run in {run.folder}; leave it out to resume")


def _recover(run: RunFolder, warn: Warn) -> list[Session]:
    """Make the bag whole, which also shows that nothing is recording into it any more."""
    if not any(run.bag.glob("*.mcap")):
        if run.settings.resumed or run.summary.exists():
            warn(f"{run.bag}: the recording is missing")
        return []
    repair(Bag(run.bag, warn), patience_s=ORPHANS_S)
    return sessions_in(Bag(run.bag, warn))


def learn_from_the_bag(run: RunFolder) -> None:
    """After an outside agent has acted, the run's own learner catches up."""

    def warn(problem: str) -> None:
        click.echo(f"Warning: {problem}", err=True)

    policy = load_policy(run.first_policy, run.settings.seed, run.settings.learner)
    for session in _recover(run, warn):
        replay(policy.learner, session, warn)
    save_policy(policy, run.policy)


def _phases_from_here(
    settings: RunSettings, sessions: list[Session], more: dict[str, int]
) -> tuple[Phase, Phase]:
    """A new budget counts from where the run stopped. Without one, the old one is finished."""
    learning = Phase(budget=settings.learning.budget, done=count_steps(sessions, frozen=False))
    testing = Phase(budget=settings.testing.budget, done=count_steps(sessions, frozen=True))
    if not more:
        return learning, testing
    extended = learning if learning.budget else testing
    budget = {name: extended.done[name] + count for name, count in more.items()}
    extended = Phase(budget=budget, done=extended.done)
    return (extended, Phase(done=testing.done)) if learning.budget else (learning, extended)
