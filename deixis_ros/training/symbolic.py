"""Training in the symbolic world, as `deixis train` and each run of a sweep do it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from deixis_ros.description import RunDescription
from deixis_ros.learners.base import Agent
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.policy import Policy
from deixis_ros.learners.registry import entry_for
from deixis_ros.training.choices import Choices, describe_run, explorer_and_pupil
from deixis_ros.training.curves import Curve
from deixis_ros.training.loop import limits_of, stops_by_itself
from deixis_ros.training.resets import with_resets
from deixis_ros.world.state import limits_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task


class Training(NamedTuple):
    """A run that has been checked, and has not begun."""

    description: RunDescription
    policy: Policy
    pupil: Policy | None  # to be taught in imagination afterwards
    learn: Callable[[Callable[[float], None]], None]  # reports the share done, 0 to 1
    curve: Curve  # `learn` fills it
    totals: Callable[[], dict[str, Any]]  # those so far that the curve lacks


def symbolic_training(choices: Choices, default_task: Task | None = None) -> Training:
    task, policy, pupil = explorer_and_pupil(choices, default_task)
    agent = policy.learner.frozen(choices.seed) if choices.frozen else policy.learner
    budget = choices.budget or (
        Budget() if stops_by_itself(agent) else entry_for(policy.name).budget
    )
    description = describe_run(choices, task, policy, pupil, budget=limits_of(budget))
    table = symbolic_world(task, policy.senses, choices.seed, limits_for(task, choices.frozen))
    world = with_resets(table, task, description.resets, budget)
    curve = Curve(counts_moves=description.resets == "none" or world is not table)

    def learn(on_progress: Callable[[float], None]) -> None:
        curve.train(world, agent, budget, on_progress)

    return Training(description, policy, pupil, learn, curve, lambda: verdict_of(agent))


def verdict_of(agent: Agent) -> dict[str, Any]:
    """Only a learner that weighs its own evidence can be `sure`, or say why it `gave_up`."""
    return {"sure": bool(getattr(agent, "sure", False)), "gave_up": getattr(agent, "gave_up", None)}
