"""The rows of the learning benchmark: what each asks, and how one run of it is measured."""

import functools
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchmarks.learning.trials import (
    PASSING_SCORE,
    Trial,
    has_learned,
    imagined_score,
    on_the_whole_rig,
    taught,
    with_more_cubes,
)
from deixis_ros.errors import DeixisError
from deixis_ros.learners.policy import Policy, new_policy
from deixis_ros.training.loop import is_done
from deixis_ros.training.parallel import in_parallel
from deixis_ros.world.goal_sampling import random_task
from deixis_ros.world.predicates import Domain
from deixis_ros.world.task import Task
from deixis_ros.world.tasks import load_task

FOUR_CUBES = Domain(("blue", "blue", "green", "red"), slots=4, height=4)
SIX_COLOURS = Domain(("blue", "green", "orange", "purple", "red", "yellow"), slots=6, height=6)
DRAWN = {
    "one condition": (FOUR_CUBES, 1),
    "two conditions": (FOUR_CUBES, 2),
    "three conditions": (FOUR_CUBES, 3),
    "six colours": (SIX_COLOURS, 1),
}
BUILT_IN = ("lift-green", "red-on-blue", "flatten", "tower", "sort")
TOWERS = [{"stack": ["red", "green", "blue"]}, {"stack": ["blue", "green", "red"]}]
FIVE = ["red", "green", "blue", "yellow", "orange"]
RARE = (
    Task.model_validate({"cubes": dict.fromkeys(FIVE[:3], 2), "goal": {"all": TOWERS}}),
    Task.model_validate({"height": 5, "cubes": dict.fromkeys(FIVE, 1), "goal": {"stack": FIVE}}),
)
Figures = dict[str, float]


def task_of(goals: str, seed: int) -> Task:
    if goals in DRAWN:
        return random_task(np.random.default_rng(seed), *DRAWN[goals])
    if goals == "built-in":
        return load_task(BUILT_IN[seed % len(BUILT_IN)])
    return RARE[seed % len(RARE)] if goals == "rare" else load_task(goals)


def within(goals: str, moves: int, mishaps: bool, seed: int) -> Figures:
    task = task_of(goals, seed)
    policy = Trial(task, seed, mishaps=mishaps).train(moves)
    return {"learned": has_learned(policy, task, seed)}


def until_sure(goals: str, seed: int) -> Figures:
    trial = Trial(task := task_of(goals, seed), seed)
    policy: Any = trial.train()
    learned = has_learned(policy, task, seed)
    figures = {"moves": trial.moves, "wrong": policy.learner.sure and not learned}
    if goals == "built-in":
        larger = [with_more_cubes(task), on_the_whole_rig(task)]
        figures["carried over"] = all(has_learned(policy, e, seed, 20) for e in larger if e)
    return figures


def after_a_change(before: str, goals: str, seed: int) -> Figures:
    old = Trial(task_of(before, seed + 10**6), seed).train()
    task, checkpoints = task_of(goals, seed), range(1, 101)
    changed = Trial(task, seed, _reloaded(old)).moves_to_learn(checkpoints)
    fresh = Trial(task, seed).moves_to_learn(checkpoints)
    return {"more moves": min(changed, checkpoints.stop) - min(fresh, checkpoints.stop)}


def _reloaded(policy: Policy) -> Policy:
    loaded = new_policy(policy.name, policy.senses, seed=0)
    loaded.learner.recall(policy.learner.knowledge())
    return loaded


def thinking(colours: int, cubes: int, size: int, seed: int) -> Figures:
    """The longest choice of a move until it is sure, scanning included."""
    domain = Domain(tuple(sorted((SIX_COLOURS.cubes[:colours] * cubes)[:cubes])), size, size)
    trial = Trial(random_task(np.random.default_rng(seed), domain), seed)
    times: list[float] = []
    Trial(load_task("lift-green"), seed).train(20)  # loads the compiled code
    while not is_done(trial.policy.learner):
        began = time.process_time()
        trial.train(len(times) + 1)
        times.append(time.process_time() - began)
    return {"CPU s": max(times), "moves": trial.moves}


def by_teaching(goals: str, questions: int, seed: int) -> Figures:
    policy, lesson, longest_s = taught(task := task_of(goals, seed), seed)
    learned = lesson.questions <= questions and has_learned(policy, task, seed)
    return {"learned": learned, "questions": lesson.questions, "CPU s": longest_s}


def with_a_wrong_answer(seed: int) -> Figures:
    task = task_of("one condition", seed)
    usual = taught(task, seed)[1].questions
    policy, lesson, _ = taught(task, seed, int(np.random.default_rng(seed).integers(usual or 1)))
    return {"learned": has_learned(policy, task, seed), "more questions": lesson.questions - usual}


def imagining(task: str, seed: int) -> Figures:
    return {"learned": imagined_score(task, seed) >= PASSING_SCORE}


class Target(NamedTuple):
    figure: str
    statistic: str
    limit: float | None = None  # the least allowed share of successes; for all else, the most


class Case(NamedTuple):
    run: Callable[[int], Figures]
    targets: Sequence[Target]
    share_of_seeds: float = 1.0  # slow cases take fewer


STATISTICS: dict[str, Callable[..., Any]] = {"share": np.mean, "median": np.median, "most": np.max}
LEARNED = Target("learned", "share", 0.9)
TAUGHT = [LEARNED, Target("questions", "median"), Target("CPU s", "most", 0.5)]
STOPS = [Target("moves", "median", 50), Target("wrong", "share", 0.05)]
CHANGED = [Target("more moves", "median", 15), Target("more moves", "most")]


def _cases() -> Iterator[tuple[str, Case]]:
    def case(
        run: Any, *arguments: Any, targets: Sequence[Target] = (LEARNED,), share: float = 1.0
    ) -> Case:
        return Case(functools.partial(run, *arguments), targets, share)

    budgets = [("one condition", 60, 1.0), ("built-in", 60, 2.0), ("two conditions", 130, 1.0)]
    for goals, moves, share in budgets:
        yield f"{goals}, {moves} moves", case(within, goals, moves, False, share=share)
        yield (
            f"{goals}, mishaps, {2 * moves} moves",
            case(within, goals, 2 * moves, True, share=share / 2),
        )
    yield "six colours, 200 moves", case(within, "six colours", 200, False, share=0.5)
    unjudged = [Target("learned", "share")]
    yield (
        "three conditions, 200 moves",
        case(within, "three conditions", 200, False, targets=unjudged, share=0.5),
    )
    yield "one condition, no budget", case(until_sure, "one condition", targets=STOPS)
    carried = [*STOPS, Target("carried over", "share", 0.9)]
    yield "built-in, no budget", case(until_sure, "built-in", targets=carried, share=0.25)
    for before, goals, share in [("one condition",) * 2 + (0.5,), ("tower", "red-on-blue", 0.25)]:
        yield (
            f"{before}, then {goals}",
            case(after_a_change, before, goals, targets=CHANGED, share=share),
        )
    for colours, cubes, size, limit_s in [(6, 18, 6, 0.2), (4, 64, 12, 1.0)]:
        quick = [Target("CPU s", "most", limit_s), Target("moves", "median")]
        yield (
            f"a move, {cubes} cubes",
            case(thinking, colours, cubes, size, targets=quick, share=0.1),
        )
    for goals, limit, share in [
        ("one condition", 12, 1.0),
        ("two conditions", 20, 1.0),
        ("rare", 25, 0.25),
    ]:
        yield (
            f"taught: {goals}, {limit} questions",
            case(by_teaching, goals, limit, targets=TAUGHT, share=share),
        )
    costs = [LEARNED, Target("more questions", "median", 6), Target("more questions", "most")]
    yield "taught: one wrong answer", case(with_a_wrong_answer, targets=costs)
    for task in ("blocks1", "blocks2"):
        yield f"sarsa --imagine, {task}", case(imagining, task, share=0.1)


CASES = dict(_cases())


def run_case(job: tuple[str, int]) -> Figures:
    name, seed = job
    return CASES[name].run(seed)


def measure_learning(
    names: Sequence[str], seeds: range, cores: int | None, on_progress: Callable[[float], None]
) -> list[dict[str, Any]]:
    """A row for each target of these cases. `met` is None where a figure has no target."""
    counts = {name: max(1, round(len(seeds) * CASES[name].share_of_seeds)) for name in names}
    jobs = [(name, seed) for name in names for seed in range(seeds[0], seeds[0] + counts[name])]
    results = defaultdict(list)
    for done, (job, result, error) in enumerate(in_parallel(run_case, jobs, cores), start=1):
        if error:
            raise DeixisError(f"{job}: {error}")
        results[job[0]].append(result)
        on_progress(done / len(jobs))
    return [_row(name, each, results[name]) for name in names for each in CASES[name].targets]


def _row(name: str, target: Target, runs: list[Figures]) -> dict[str, Any]:
    figure, statistic, limit = target
    value = float(STATISTICS[statistic]([run[figure] for run in runs]))
    at_least = figure in ("learned", "carried over")
    met = None if limit is None else value >= limit if at_least else value <= limit
    label = f"{figure} ({statistic})"
    return {
        "case": name,
        "runs": len(runs),
        "figure": label,
        "value": value,
        "target": limit,
        "met": met,
    }
