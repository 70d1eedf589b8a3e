"""How few arm moves a task takes to learn: each learner against the same budgets and tests."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import mean
from typing import Any, Literal, NamedTuple

from benchmarks.learning.noise import NoisyWorld
from deixis_ros.errors import DeixisError
from deixis_ros.learners.loop import Budget
from deixis_ros.learners.policy import Policy, new_policy
from deixis_ros.learners.registry import entry_for
from deixis_ros.training.choices import Choices, explorer_and_pupil
from deixis_ros.training.evaluation import TEST_SEEDS_FROM, Evaluation, evaluate, score
from deixis_ros.training.imagining import teach_in_imagination
from deixis_ros.training.loop import train
from deixis_ros.training.parallel import in_parallel
from deixis_ros.world.base import World
from deixis_ros.world.senses import senses_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.task import Task
from deixis_ros.world.tasks import load_task

FAILING, MISREADING = 0.05, 0.01
SOLVED_SHARE, MOVES_OVER_OPTIMUM, PASSING_SCORE = 0.95, 1.1, 0.9
IMAGINING_MOVES = 25
PASSING_SEEDS = 0.9
OTHERS = ("q", "sarsa", "dyna", "lion")


class Target(NamedTuple):
    task: Task
    arm_moves: int


def _joined(name: str, *goals: dict[str, Any]) -> Target:
    cubes = {"red": 1, "green": 1, "blue": 2}
    return Target(Task.model_validate({"name": name, "cubes": cubes, "goal": {"all": goals}}), 200)


def targets() -> Iterator[Target]:
    budgets = {"lift-green": 25, "red-on-blue": 40, "flatten": 40, "tower": 120, "sort": 120}
    yield from (Target(load_task(name), budget) for name, budget in budgets.items())
    yield _joined("red-on-blue, holding green", {"stack": ["blue", "red"]}, {"holding": "green"})
    yield _joined(
        "red-on-blue, green-on-blue", {"stack": ["blue", "red"]}, {"stack": ["blue", "green"]}
    )


def with_more_cubes(task: Task) -> Task:
    """One more of each colour, on five slots, or on as many as `flat` needs."""
    cubes = {colour: count + 1 for colour, count in (task.cubes or {}).items()}
    return task.model_copy(
        update={"cubes": cubes, "slots": sum(cubes.values()) if task.goal.flat else 5}
    )


def on_the_whole_rig(task: Task) -> Task | None:
    """18 cubes on 6 x 6, where the goal allows it."""
    whole = {"cubes": {"red": 6, "green": 6, "blue": 6}, "slots": 6, "height": 6}
    return None if task.goal.flat else task.model_copy(update=whole)


def trained(learner: str, task: Task, arm_moves: int, seed: int, mishaps: bool = False) -> Policy:
    senses = senses_for(task, entry_for(learner).view)
    policy, ideal = new_policy(learner, senses, seed), symbolic_world(task, senses, seed)
    world: World = NoisyWorld(ideal, FAILING, MISREADING, seed) if mishaps else ideal
    train(world, policy.learner, Budget(arm_moves=arm_moves, steps=1000 * arm_moves))
    return policy


def examined(policy: Policy, task: Task, seed: int, episodes: int = 100) -> Evaluation:
    budget = Budget(episodes=episodes)
    return evaluate(policy.learner, policy.senses, task, TEST_SEEDS_FROM + seed, budget)


def passes(found: Evaluation) -> bool:
    return (
        found.solved >= SOLVED_SHARE * found.episodes
        and found.arm_moves <= MOVES_OVER_OPTIMUM * found.optimal_moves
    )


def imagined_score(task_name: str, seed: int, arm_moves: int = IMAGINING_MOVES) -> float:
    choices = Choices(task=task_name, learner="sarsa", seed=seed, imagine=True)
    task, explorer, pupil = explorer_and_pupil(choices)
    assert pupil is not None
    world = symbolic_world(task, explorer.senses, seed)
    tally = train(world, explorer.learner, Budget(arm_moves=arm_moves))
    if not tally.solved:
        return 0.0
    taught = teach_in_imagination(explorer, pupil, seed)
    return score(taught.learner, taught.senses, task, TEST_SEEDS_FROM + seed)


class Trial(NamedTuple):
    """One row of the table of results."""

    learner: str
    task: str
    arm_moves: int
    test: Literal["more cubes", "after mishaps", "18 cubes", "imagined"]


def trials() -> Iterator[Trial]:
    for task, budget in targets():
        yield Trial("dyna-rules", task.name, budget, "more cubes")
        yield Trial("dyna-rules", task.name, 2 * budget, "after mishaps")
        if on_the_whole_rig(task):
            yield Trial("dyna-rules", task.name, budget, "18 cubes")
        yield from (Trial(learner, task.name, budget, "more cubes") for learner in OTHERS)
    yield from (
        Trial("sarsa", name, IMAGINING_MOVES, "imagined") for name in ("blocks1", "blocks2")
    )


def run_trial(job: tuple[Trial, int]) -> Evaluation | float:
    trial, seed = job
    if trial.test == "imagined":
        return imagined_score(trial.task, seed)
    task = next(target.task for target in targets() if target.task.name == trial.task)
    policy = trained(trial.learner, task, trial.arm_moves, seed, trial.test == "after mishaps")
    larger = on_the_whole_rig(task) if trial.test == "18 cubes" else None
    return examined(policy, larger or with_more_cubes(task), seed)


def measure_learning(seeds: range, on_progress: Callable[[float], None]) -> list[dict[str, Any]]:
    """A row for each trial. `met` is None for the learners that are there for comparison."""
    jobs = [(trial, seed) for trial in trials() for seed in seeds]
    results = defaultdict(list)
    for done, (job, result, error) in enumerate(in_parallel(run_trial, jobs), start=1):
        if error:
            raise DeixisError(f"{job}: {error}")
        results[job[0]].append(result)
        on_progress(done / len(jobs))
    return [_row(trial, results[trial]) for trial in trials()]


def _row(trial: Trial, results: list[Any]) -> dict[str, Any]:
    if trial.test == "imagined":
        passed = sum(each >= PASSING_SCORE for each in results)
        figures = {"score": mean(results)}
    else:
        passed, total = (
            sum(map(passes, results)),
            Evaluation._make(map(sum, zip(*results, strict=True))),
        )
        figures = {"solved": total.solved / total.episodes}
        if total.solved:
            figures["moves_over_optimum"] = total.arm_moves / total.optimal_moves
    judged = trial.learner == "dyna-rules" or trial.test == "imagined"
    met = passed >= PASSING_SEEDS * len(results) if judged else None
    return {**trial._asdict(), "seeds_passed": passed, **figures, "met": met}
