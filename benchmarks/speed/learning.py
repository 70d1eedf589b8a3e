"""The benchmarks that need neither a simulator nor ROS."""

import importlib.util
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from benchmarks.learning.trials import PASSING_SCORE, imagined_score
from benchmarks.speed.plain import ACTIONS, PlainWorld, plain_q_learning
from benchmarks.speed.rows import Row, deixis, least_seconds, tasks
from deixis_ros.files import write_yaml
from deixis_ros.world.planning.reset_planning import EFFORT, plan_rearrangement
from deixis_ros.world.symbolic import first_start
from deixis_ros.world.tasks import load_task

SEED = 7000
SEEDS = range(SEED, SEED + 3)
NO_PEERS = "install the `peers` group"
BUDGETS = (3, 4, 6, 9, 13, 18, 25, 50)


def _peers() -> Any:
    found = importlib.util.find_spec("sb3_contrib")
    return found and importlib.import_module("benchmarks.speed.peers")


def arm_moves(folder: Path) -> Iterator[Row]:
    for task in ("blocks1", "blocks2"):
        ours = statistics.median(_least_budget(task, seed) for seed in SEEDS)
        baseline, note = _best_peer(task)
        yield Row(
            "score 0.9, sarsa --imagine", task, "arm moves", ours, baseline, 100, "less", note
        )


def _best_peer(task: str) -> tuple[float | None, str]:
    """The arm moves of its median seed. A run that never passed ranks behind all that did."""
    if not (peers := _peers()):
        return None, NO_PEERS
    medians = []
    for peer in peers.PEERS:
        runs = [peers.arm_moves_to_pass(peer, task, seed) for seed in SEEDS]
        medians.append(statistics.median_low((not passed, moves) for moves, passed in runs))
    failed, moves = min(medians)
    return moves, "neither peer had passed by then" if failed else ""


def _least_budget(task: str, seed: int) -> float:
    passing = (moves for moves in BUDGETS if imagined_score(task, seed, moves) >= PASSING_SCORE)
    return next(passing, np.inf)


def _steps_a_second(folder: Path, learner: str, task: str, steps: int, **environment: str) -> float:
    line = f"train --learner {learner} --task {task} --steps {steps} --seed {SEED}"
    return steps / deixis(folder, line, **environment)["seconds"]


def tabular(folder: Path) -> Iterator[Row]:
    for name, task in tasks(folder).items():
        plain = 100_000 / least_seconds(partial(plain_q_learning, load_task(task), 100_000))
        ours = _steps_a_second(folder, "q", task, 20_000_000)
        yield Row("deixis train, q", name, "steps/s", ours, plain, 40, "more")


def compiled(folder: Path) -> Iterator[Row]:
    budgets = {"dyna": 500_000, "lion": 2_000_000, "g": 100_000, "u-tree": 20_000}
    budgets |= {"fsc": 2_000_000, "actor-critic-g": 100_000}
    for learner, steps in budgets.items():
        for name, task in tasks(folder).items():
            plain = _steps_a_second(folder, learner, task, 2000, NUMBA_DISABLE_JIT="1")
            ours = _steps_a_second(folder, learner, task, steps)
            yield Row(f"deixis train, {learner}", name, "steps/s", ours, plain, 30, "more")


def ndp(folder: Path) -> Iterator[Row]:
    for name, task in tasks(folder).items():
        ours, peers = _steps_a_second(folder, "ndp", task, 500_000), _peers()
        baseline, note = (peers.dqn_steps_a_second(task), "") if peers else (None, NO_PEERS)
        yield Row("deixis train, ndp", name, "steps/s", ours, baseline, 100, "more", note)


def environments(folder: Path) -> Iterator[Row]:
    actions = np.random.default_rng(SEED).integers(ACTIONS, size=(400, 256))
    for name, task in tasks(folder).items():
        single = gymnasium.make("deixis_ros:Blocks-v0", task=task)
        vector = gymnasium.make_vec("deixis_ros:Blocks-v0", actions.shape[1], task=task)
        plain, one, many = (
            actions.size / least_seconds(play, 10)
            for play in (
                partial(_play, PlainWorld(load_task(task)), actions.ravel().tolist()),
                partial(_play, single, actions.ravel().tolist()),
                partial(_play_many, vector, actions),
            )
        )
        yield Row("Gymnasium step", name, "steps/s", one, plain, 2, "more")
        yield Row("Gymnasium vector of 256", name, "steps/s", many, plain, 50, "more")


def proposals(folder: Path) -> Iterator[Row]:
    """Options and the scene view have no peer, so each is set beside the plain blocks world."""
    for name, task in tasks(folder).items():
        plain = 100_000 / least_seconds(partial(plain_q_learning, load_task(task), 100_000))
        for option, value in [("actions", "options"), ("view", "scene")]:
            ours = _steps_a_second(folder, f"q --{option} {value}", task, 1_000_000)
            yield Row(f"deixis train, q, {value}", name, "steps/s", ours, plain, 2, "more")
            keywords: dict[str, Any] = {"task": task, option: value}
            world: Any = gymnasium.make("deixis_ros:Blocks-v0", **keywords)
            drawn = np.random.default_rng(SEED).integers(2**30, size=50_000)
            ours, plain_steps = (
                len(drawn) / least_seconds(partial(_play, each, (drawn % actions).tolist()), 5)
                for each, actions in [
                    (world, world.action_space.n),
                    (PlainWorld(load_task(task)), ACTIONS),
                ]
            )
            yield Row(f"Gymnasium step, {value}", name, "steps/s", ours, plain_steps, 2, "more")


def goals(folder: Path) -> Iterator[Row]:
    """Whole commands, start-up included. They have no peer."""
    deixis(folder, "train --task tower")  # so that the timed runs compile nothing
    for name, task in tasks(folder, small="tower").items():
        for teacher, what in [
            ("--teacher scripted", "a whole lesson"),
            ("", "until sure"),
        ]:
            run = deixis(folder, f"train --task {task} --seed {SEED} {teacher}")
            note = f"{run.get('questions') or run['moves']} {'questions' if teacher else 'moves'}"
            yield Row(f"deixis train, {what}", name, "s", run["wall_s"], None, 1, "less", note)


def _play(world: Any, actions: list[int]) -> None:
    world.reset()
    for action in actions:
        if True in world.step(action)[2:4]:
            world.reset()


def _play_many(worlds: Any, actions: np.ndarray) -> None:
    worlds.reset()
    for row in actions:
        worlds.step(row)


def resets(folder: Path) -> Iterator[Row]:
    """Against what a search five times as long can prove."""
    for name, typed in tasks(folder, small="sort").items():
        task, ours, least = load_task(typed), 0, 0
        for seed in range(SEED, SEED + 10):
            problem = first_start(task, seed), first_start(task, seed + 100), task.height
            ours += len(plan_rearrangement(*problem).slots or ())
            least += plan_rearrangement(*problem, effort=5 * EFFORT).at_least
        yield Row("reset", name, "moves", ours / 10, least / 10, 1 / 1.1, "less", "a lower bound")


def sweep(folder: Path) -> Iterator[Row]:
    def wall_s(seeds: int, cores: int) -> float:
        grid = {"tasks": "blocks2", "learners": "sarsa", "seeds": seeds, "steps": 4_000_000}
        write_yaml(folder / "grid.yaml", grid)
        return deixis(folder, f"sweep grid.yaml --cores {cores} --out {seeds}-{cores}")["wall_s"]

    wall_s(1, 1)  # so that the timed sweeps compile nothing
    for seeds in (8, 32, 128):
        two_s, one_s = wall_s(seeds, 2), wall_s(seeds, 1)
        yield Row("sweep on two cores", f"{seeds} runs", "s", two_s, one_s, 1.8, "less")
