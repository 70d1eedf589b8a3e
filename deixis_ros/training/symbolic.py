"""Training in the symbolic world, as `deixis train` and each run of a sweep do it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from deixis_ros.description import RunDescription
from deixis_ros.learners.policy import Policy
from deixis_ros.learners.registry import entry_for
from deixis_ros.training.choices import Choices, describe_run, explorer_and_pupil
from deixis_ros.training.curves import Curve
from deixis_ros.training.loop import limits_of
from deixis_ros.world.state import limits_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task


class Training(NamedTuple):
    """A run that has been checked, and has not begun."""

    description: RunDescription
    policy: Policy
    pupil: Policy | None  # to be taught in imagination afterwards
    learn: Callable[[Callable[[float], None]], None]  # reports the share done, 0 to 1
    curve: Curve  # `learn` fills these two
    totals: dict[str, Any]  # those that the curve lacks


def symbolic_training(choices: Choices, default_task: Task | None = None) -> Training:
    task, policy, pupil = explorer_and_pupil(choices, default_task)
    budget, curve = choices.budget or entry_for(policy.name).budget, Curve()
    world = symbolic_world(task, policy.senses, choices.seed, limits_for(task, choices.frozen))
    agent = policy.learner.frozen(choices.seed) if choices.frozen else policy.learner

    def learn(on_progress: Callable[[float], None]) -> None:
        curve.train(world, agent, budget, on_progress)

    description = describe_run(choices, task, policy, pupil, budget=limits_of(budget))
    return Training(description, policy, pupil, learn, curve, {})
