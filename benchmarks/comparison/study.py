"""Moves, all counted, until a goal drawn at random is learned; and questions, when it is taught."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binomtest

from benchmarks.learning.targets import task_of
from benchmarks.learning.trials import Examination, Trial, new_lesson
from deixis_ros.errors import DeixisError
from deixis_ros.experiments.plots import new_figure, save_figure
from deixis_ros.learners.policy import Policy
from deixis_ros.learners.registry import factory_of
from deixis_ros.learners.relational.lesson import MAX_QUESTIONS
from deixis_ros.learners.relational.scenes import random_scenes
from deixis_ros.training.parallel import in_parallel
from deixis_ros.world.cells import to_scene
from deixis_ros.world.patterns import holds
from deixis_ros.world.senses import senses_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task

GOALS = ("one condition", "two conditions")  # in turn
BASELINES = "benchmarks.comparison.baselines"
TESTS_A_DOUBLING = 4


def checkpoints(budget: int) -> list[int]:
    steps = np.arange(TESTS_A_DOUBLING * math.log2(budget)) / TESTS_A_DOUBLING
    return sorted({*np.exp2(steps).round().astype(int).tolist(), budget})


def by_moving(learner: str, resets: str = "none") -> Callable[[Task, int, int], float]:
    def run(task: Task, seed: int, budget: int) -> float:
        senses = senses_for(task)
        policy = Policy(learner, {}, senses, factory_of(learner)(senses, seed))
        return Trial(task, seed, policy, resets=resets).moves_to_learn(checkpoints(budget))

    return run


def by_ppo(task: Task, seed: int, budget: int) -> float:
    from benchmarks.comparison.ppo import moves_to_learn  # needs the `peers` group

    return moves_to_learn(task, seed, checkpoints(budget))


def by_asking(at_random: bool) -> Callable[[Task, int, int], float]:
    """A teacher cannot know that the guess is right, so every question counts until it is sure."""

    def run(task: Task, seed: int, budget: int) -> float:
        policy, lesson = new_lesson(task, seed)
        world = symbolic_world(task, policy.senses, seed)
        drawn = random_scenes(world.cells(task.first_scene), budget, np.random.default_rng(seed))
        for cells in drawn:
            if (scene := lesson.question()) is None:
                break
            scene = to_scene(cells, policy.senses.colours) if at_random else scene
            lesson.answer(scene, holds(world.goal, world.cells(scene)))
        is_learned = lesson.sure and Examination(task, seed).is_passed(policy)
        return lesson.questions if is_learned else math.inf

    return run


class Method(NamedTuple):
    run: Callable[[Task, int, int], float]
    budget: int
    target: float | None = None  # how many times fewer ours should take
    unit: str = "moves"


OURS = {"moves": "dyna-rules", "questions": "dyna-rules, taught"}
METHODS = {
    OURS["moves"]: Method(by_moving("dyna-rules"), 512),
    "random exploration": Method(by_moving(f"{BASELINES}:RandomExploration"), 1024, 2),
    "random resets": Method(by_moving("dyna-rules", "random"), 1024, 2),
    "decision tree": Method(by_moving(f"{BASELINES}:DecisionTree"), 1024, 2),
    "R-max": Method(by_moving(f"{BASELINES}:RMax"), 1448, 10),
    "MaskablePPO": Method(by_ppo, 4096, 50),
    OURS["questions"]: Method(by_asking(False), MAX_QUESTIONS, unit="questions"),
    "random questions": Method(by_asking(True), MAX_QUESTIONS, 2, "questions"),
}


def run_method(job: tuple[str, int]) -> float:
    name, seed = job
    return METHODS[name].run(task_of(GOALS[seed % len(GOALS)], seed), seed, METHODS[name].budget)


def measure(
    names: Sequence[str], seeds: range, cores: int | None, on_progress: Callable[[float], None]
) -> dict[str, list[float]]:
    """For each method and seed: how long learning took, or infinity if the budget ran out."""
    jobs, found = [(name, seed) for name in names for seed in seeds], {}
    for job, result, error in in_parallel(run_method, jobs, cores):
        if error:
            raise DeixisError(f"{job}: {error}")
        found[job] = float(result)
        on_progress(len(found) / len(jobs))
    return {name: [found[name, seed] for seed in seeds] for name in names}


def summarise(results: dict[str, list[float]]) -> list[dict[str, Any]]:
    """A run that did not learn counts as its budget, so a baseline's figures are lower bounds.

    The target is judged by the ratio of the medians.
    """
    capped = {name: np.minimum(runs, METHODS[name].budget) for name, runs in results.items()}
    rows = []
    for name, runs in capped.items():
        _, _, target, unit = METHODS[name]
        ratio = np.median(runs) / np.median(capped[OURS[unit]])
        rows.append(
            {
                "method": name,
                "unit": unit,
                "learned": float(np.isfinite(results[name]).mean()),
                "median": float(np.median(runs)),
                "mean": float(runs.mean()),
                "ratio": float(ratio),
                "ratio_of_means": float(runs.mean() / capped[OURS[unit]].mean()),
                "target": target,
                "met": None if target is None else bool(ratio >= target),
            }
        )
    return rows


def draw(results: dict[str, list[float]], path: Path) -> None:
    """The share of goals learned against moves, in Wilson's 95% bands."""
    figure, [panel] = new_figure(1, 1)
    figure.set_size_inches(8, 4.2)
    for name, runs in results.items():
        if METHODS[name].unit == "moves":
            moves = checkpoints(METHODS[name].budget)
            counts = [sum(run <= each for run in runs) for each in moves]
            bands = [binomtest(count, len(runs)).proportion_ci(method="wilson") for count in counts]
            width = 2.6 if name == OURS["moves"] else 1.4
            [line] = panel.plot(moves, np.divide(counts, len(runs)), label=name, linewidth=width)
            panel.fill_between(
                moves, *np.transpose(bands), color=line.get_color(), alpha=0.12, lw=0
            )
    panel.set(xscale="log", xlabel="moves, resets included", ylabel="goals learned", ylim=(0, 1.01))
    panel.set_title(f"{len(runs)} random goals of one or two conditions, four cubes (simulated)")
    panel.xaxis.set_major_formatter("{x:,.0f}")
    panel.yaxis.set_major_formatter("{x:.0%}")
    save_figure(figure, path)
