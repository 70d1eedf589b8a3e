"""Learning from bags, with neither ROS nor an arm."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from deixis_ros.bags.lessons import is_taught
from deixis_ros.bags.reader import Bag, Warn, bags_among
from deixis_ros.bags.sessions import Session, count_steps, parse_json, read_sessions
from deixis_ros.errors import InputError
from deixis_ros.learners.loop import Budget, new_tally
from deixis_ros.learners.policy import Policy
from deixis_ros.learners.registry import DEFAULT_LEARNER, entry_for, learner_name
from deixis_ros.training.choices import Choices, describe_run, explorer_and_pupil, without_task
from deixis_ros.training.curves import Curve
from deixis_ros.training.loop import share_spent, train
from deixis_ros.training.offline.guide import guide
from deixis_ros.training.offline.replay import replay
from deixis_ros.training.offline.world import Exchange, recorded_moves, recorded_world
from deixis_ros.training.symbolic import Training
from deixis_ros.training.teaching import recorded_lesson_training
from deixis_ros.world.scene import Scene
from deixis_ros.world.senses import check_senses_fit
from deixis_ros.world.state import UNLIMITED
from deixis_ros.world.task import Task

MAX_REHEARSAL_STEPS = 5_000_000  # where a budget counts only episodes or arm moves


class OfflineTraining(NamedTuple):
    """What is to be learned from some recorded runs, and by whom."""

    sessions: Sequence[Session]
    task: Task
    policy: Policy
    pupil: Policy | None  # to be taught in imagination afterwards
    seed: int
    is_replay: bool  # the learner is the one that made the runs, and lives them again
    rehearsal: Budget | None  # for playing among the recorded moves, after following them once
    verdicts: dict[Scene, bool] | None  # a person's, which stand for the task's goal


def bag_training(
    paths: Sequence[Path], choices: Choices, on_warning: Warn, lesson: str | None = None
) -> Training:
    """A taught run's lesson is replayed, unless a task's goal is to be learned from its moves."""
    bags = bags_among(paths, lambda _: None)
    taught = [path for path in bags if is_taught(Bag(path, lambda _: None))]
    if lesson or (taught and not choices.task):
        if len(bags) > 1:
            raise InputError("a lesson is replayed from one bag; give --task to learn from several")
        return recorded_lesson_training(Bag(bags[0], on_warning), lesson, choices)
    totals: dict[str, Any] = {"warnings": [], "sure": False}

    def warn(problem: str) -> None:
        totals["warnings"].append(problem)
        on_warning(problem)

    plan, curve = plan_offline(read_sessions(paths, warn), choices), Curve()
    totals["replayed"] = plan.is_replay
    source = hashlib.sha256(str([part.info.id for part in plan.sessions]).encode()).hexdigest()[:6]
    description = describe_run(
        choices, plan.task, plan.policy, plan.pupil, budget=choices.limits, place="bags"
    ).model_copy(update={"source": source, "seed": plan.seed, "resets": "random"})
    if plan.verdicts is not None:
        description = description.rewarded_by_a_person(plan.sessions[0].description.goal_id)

    def learn_all(on_progress: Callable[[float], None]) -> None:
        totals.update(learn(plan, warn, on_progress, curve))

    return Training(description, plan.policy, plan.pupil, learn_all, curve, lambda: totals)


def plan_offline(sessions: Sequence[Session], choices: Choices) -> OfflineTraining:
    if choices.frozen:
        raise InputError("--frozen: a frozen policy learns nothing from a bag; see `deixis eval`")
    if choices.resets or choices.moves is not None:
        raise InputError("--resets and --moves: no arm moves while it learns from a bag")
    choices = _completed(choices, sessions[0])
    task, policy, pupil = explorer_and_pupil(choices, None if choices.task else _one_task(sessions))
    for session in sessions:
        check_senses_fit(policy.senses, session.task)
    made_them = all(_made_by(session, policy, task, choices) for session in sessions)
    is_replay = made_them and choices.budget is None
    rehearsal, verdicts = _rehearsal(policy, choices), None if choices.task else _verdicts(sessions)
    if verdicts is not None:
        policy, pupil = without_task(policy), pupil and without_task(pupil)
    return OfflineTraining(
        sessions, task, policy, pupil, choices.seed, is_replay, rehearsal, verdicts
    )


def learn(
    plan: OfflineTraining,
    warn: Warn,
    on_progress: Callable[[float], None],
    curve: Curve | None = None,
) -> dict[str, int]:
    """Teach `plan.policy`. Returns the recorded totals it drew on, and the steps rehearsed."""
    sessions, task, policy, _, seed, is_replay, rehearsal, verdicts = plan
    curve = curve or Curve()
    if is_replay:
        for session in sessions:
            replay(policy.learner, session, warn)
        curve.retrace(sessions)
        return {**count_steps(sessions, frozen=False), "rehearsed_steps": 0}
    world, trips = recorded_world(_usable_moves(plan), task, policy.senses, seed, verdicts)
    followed, rehearsed = new_tally(), new_tally()

    def mark(share: float) -> None:
        curve.mark(followed)
        on_progress(share)

    guide(world, trips, policy.learner, policy.senses, followed, mark)
    curve.mark(followed)
    if not followed.solved:
        goal = f"the goal of {task.name}" if verdicts is None else "a scene that was rewarded"
        warn(f"no recorded move reaches {goal}, so its reward cannot be learned")
    if rehearsal and trips:
        train(
            world,
            policy.learner,
            rehearsal,
            lambda t: on_progress(share_spent(rehearsal, t)),
            rehearsed,
        )
    totals = {name: int(followed[name]) for name in ("episodes", "solved", "steps", "arm_moves")}
    return {**totals, "rehearsed_steps": int(rehearsed.steps)}


def _usable_moves(plan: OfflineTraining) -> list[Exchange]:
    sessions, verdicts = plan.sessions, plan.verdicts
    moves = recorded_moves(sessions)
    if verdicts is not None:  # nobody judged the scenes in the midst of a reset
        moves = [move for move in moves if not move.resetting and move.after in verdicts]
    if not moves:
        raise InputError(
            f"{sessions[0].path}: holds no arm move that succeeded, so nothing to learn"
        )
    return moves


def _completed(choices: Choices, session: Session) -> Choices:
    """The bag's own learner gets the bag's view, actions, parameters and seed by default."""
    if choices.imagine or learner_name(choices.learner or DEFAULT_LEARNER) != session.info.learner:
        return choices
    defaults: dict[str, Any] = {"seed": choices.seed or session.info.seed}
    if choices.policy is None:
        parameters = parse_json(session.info.parameters, session.path)
        defaults["parameters"] = {**parameters, **choices.parameters}
        if choices.view is None:
            spec = session.senses.spec
            defaults |= {"view": spec.view, "actions": choices.actions or spec.actions}
    return choices.model_copy(update=defaults)


def _one_task(sessions: Sequence[Session]) -> Task:
    first = sessions[0]
    for other in sessions:
        if not _same(other.task, first.task):
            names = (
                first.task.name,
                other.task.name if other.task.name != first.task.name else "another",
            )
            raise InputError(
                f"the bags are of different tasks: {first.path} of {names[0]}, {other.path} of"
                f" {names[1]}. Give those of one task, or --task to learn one goal from them all."
            )
    return first.task


def _verdicts(sessions: Sequence[Session]) -> dict[Scene, bool] | None:
    judged = [session for session in sessions if session.info.reward == "human"]
    if 0 < len(judged) < len(sessions):
        raise InputError(
            f"a person gave the rewards in {judged[0].path}, and a task's goal in other bags. Give"
            " those of one kind, or --task to learn one goal from them all."
        )
    verdicts: dict[Scene, tuple[bool, Session]] = {}
    for session in judged:
        for scene, wanted in session.verdicts.items():
            was_wanted, other = verdicts.get(scene, (wanted, session))
            if wanted != was_wanted and other.description.goal_id != session.description.goal_id:
                raise InputError(
                    f"people rewarded different goals in {other.path} and {session.path}: they"
                    f" disagree about {scene}. Give the bags of one goal."
                )
            verdicts[scene] = wanted, session
    return {scene: wanted for scene, (wanted, _) in verdicts.items()} if judged else None


def _same(task: Task, other: Task) -> bool:
    """Names do not matter: a class may keep one task under many."""
    return task.model_copy(update={"name": other.name}) == other


def _made_by(session: Session, policy: Policy, task: Task, choices: Choices) -> bool:
    return (
        (session.info.learner, session.senses) == (policy.name, policy.senses)
        and _same(session.task, task)
        and not (choices.task and session.info.reward == "human")
        and session.info.from_policy == (choices.policy is not None)
        and not (session.steps and all(step.frozen for step in session.steps))
    )


def _rehearsal(policy: Policy, choices: Choices) -> Budget | None:
    """A learner whose usual budget is in arm moves gets all it can from following them once."""
    usual = entry_for(policy.name).budget
    if choices.budget is None:
        return usual if usual.steps < UNLIMITED else None
    if choices.steps is not None:
        return choices.budget
    return choices.budget._replace(steps=min(usual.steps, MAX_REHEARSAL_STEPS))
