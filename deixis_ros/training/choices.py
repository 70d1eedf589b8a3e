"""What a user chose for a run, and the task, policy and budget that follow from it."""

import hashlib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from deixis_ros.description import RunDescription
from deixis_ros.errors import InputError
from deixis_ros.files import Settings
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.policy import Policy, load_policy, new_policy
from deixis_ros.learners.registry import DEFAULT_LEARNER, entry_for, learner_name
from deixis_ros.world.senses import check_senses_fit, senses_for
from deixis_ros.world.state import UNLIMITED
from deixis_ros.world.task import Task
from deixis_ros.world.tasks import load_task

DEFAULT_TASK = "lift-green"

Count = Annotated[int, Field(ge=0, lt=UNLIMITED)]


class Budgeted(Settings):
    """The limits that a user may set on a run."""

    episodes: Count | None = None
    steps: Count | None = None
    arm_moves: Count | None = None
    moves: Count | None = None

    @property
    def limits(self) -> dict[str, int]:
        """Those that were given."""
        return self.model_dump(include=set(Budget._fields), exclude_none=True)

    @property
    def budget(self) -> Budget | None:
        return Budget(**self.limits) if self.limits else None


class Choices(Budgeted):
    """The options that mean the same everywhere. None leaves one to the policy or a default."""

    task: str | None = None
    learner: str | None = None
    view: str | None = None
    actions: str | None = None
    parameters: dict[str, Any] = Field(default_factory=dict)
    seed: Count = 0
    policy: Path | None = None
    frozen: bool = False
    imagine: bool = False
    resets: Literal["none", "random"] | None = None
    teacher: Literal["scripted"] | None = None
    examples: Path | None = None
    out: Path | None = None


def task_and_policy(choices: Choices, default_task: Task | None = None) -> tuple[Task, Policy]:
    """A saved policy brings its own task, view and actions. Only the task can be changed."""
    task = load_task(choices.task) if choices.task else default_task
    if choices.policy is None:
        if choices.frozen:
            raise InputError("--frozen needs --policy FILE: there is nothing to freeze yet")
        task = task or load_task(DEFAULT_TASK)
        return task, _fresh_policy(choices, task)
    policy = load_policy(choices.policy, choices.seed, choices.learner, choices.parameters)
    for option in ("view", "actions"):
        chosen, saved = getattr(choices, option), getattr(policy.senses.spec, option)
        if chosen and chosen.strip().lower() != saved:
            raise InputError(f"{choices.policy}: this policy fits --{option} {saved}, not {chosen}")
    if (task := task or policy.task) is None:
        raise InputError(
            f"{choices.policy}: names no task, as when a person rewarded it; give --task"
        )
    check_senses_fit(policy.senses, task)
    return task, policy if choices.frozen else policy._replace(task=task)


def explorer_and_pupil(
    choices: Choices, default_task: Task | None = None
) -> tuple[Task, Policy, Policy | None]:
    """Who acts in the world and, with `imagine`, who is taught afterwards in imagination.

    The learner, its view and its parameters are then the pupil's, and a policy file the explorer's.
    """
    if not choices.imagine:
        return (*task_and_policy(choices, default_task), None)
    if choices.frozen or learner_name(choices.learner or DEFAULT_LEARNER) == DEFAULT_LEARNER:
        raise InputError("--imagine needs a --learner to train, other than dyna-rules, not frozen")
    explorer_only: dict[str, Any] = {"learner": DEFAULT_LEARNER, "view": None, "parameters": {}}
    task, explorer = task_and_policy(choices.model_copy(update=explorer_only), default_task)
    pupil_only = {"actions": explorer.senses.spec.actions}
    return task, explorer, _fresh_policy(choices.model_copy(update=pupil_only), task)


def resets_for(choices: Choices, task: Task, policy: Policy) -> Literal["none", "random"]:
    """The published learners and a fixed start keep the papers' protocol unless told otherwise."""
    if choices.frozen and choices.resets == "none":
        raise InputError(
            "--resets none: a frozen policy is tested on fresh scenes; see `deixis do`"
        )
    carries_on = policy.name == DEFAULT_LEARNER and task.start is None and not choices.frozen
    return choices.resets or ("none" if carries_on else "random")


def without_task(policy: Policy) -> Policy:
    """For one that a person rewards: the goal of the table's task says nothing about it."""
    return policy._replace(task=None)


def _fresh_policy(choices: Choices, task: Task) -> Policy:
    name = learner_name(choices.learner or DEFAULT_LEARNER)
    senses = senses_for(task, choices.view or entry_for(name).view, choices.actions or "original")
    return new_policy(name, senses, choices.seed, choices.parameters)._replace(task=task)


def describe_run(
    choices: Choices, task: Task, policy: Policy, pupil: Policy | None, **more: Any
) -> RunDescription:
    """`policy` acts. `more` holds the fields that depend on where it does."""
    kept = pupil or policy
    return RunDescription(
        task=task.name,
        task_fields=task.as_fields(),
        learner=kept.name,
        view=kept.senses.spec.view,
        actions=kept.senses.spec.actions,
        parameters=kept.parameters,
        explorer=policy.name if pupil else None,
        frozen=choices.frozen,
        starting_policy=_policy_label(choices.policy) if choices.policy else "",
        resets=resets_for(choices, task, policy),
        seed=choices.seed,
        **more,
    )


def _policy_label(path: Path) -> str:
    file = (path / "policy.npz" if path.is_dir() else path).resolve()
    name = file.parent.name if file.stem == "policy" else file.stem
    return f"{name} ({hashlib.sha256(file.read_bytes()).hexdigest()[:6]})"
