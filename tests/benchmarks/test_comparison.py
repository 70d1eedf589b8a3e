import math

import pytest
from PIL import Image

from benchmarks.comparison import study
from benchmarks.comparison.command import SWEEP
from benchmarks.learning.trials import Examination, Trial, has_learned
from deixis_ros.files import read_yaml, write_yaml
from deixis_ros.training.parallel import Finished
from deixis_ros.training.sweep.grid import load_grid
from deixis_ros.training.sweep.job import run_job
from deixis_ros.training.sweep.results import Sweep
from deixis_ros.world.task import Task

SEED = 500
FIELDS = {
    "slots": 3,
    "cubes": {"red": 1, "green": 1, "blue": 1},
    "goal": {"stack": ["blue", "red"]},
}
TASK = Task(**FIELDS)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """The comparison's own sweep file, on one small task and without PyTorch."""
    folder, file = tmp_path_factory.mktemp("comparison"), read_yaml(SWEEP)
    entries = [{"learner": each} if isinstance(each, str) else each for each in file["learners"]]
    entries = [{**each, "moves": 150} for each in entries if "PPO" not in each["learner"]]
    changes = {"tasks": "task.yaml", "learners": entries, "test_at": [2, 40], "test_episodes": 10}
    write_yaml(folder / "task.yaml", FIELDS)
    write_yaml(folder / "sweep.yaml", {**file, **changes})
    grid = load_grid(folder / "sweep.yaml", [each["learner"] for each in entries])
    jobs = (Finished(job, run_job(job)) for job in grid.jobs)
    Sweep(grid, folder / "out").collect(jobs, lambda _: None)
    return {method.name: run for method, [run] in study.read_results(folder / "out").items()}


def test_every_method_learns_a_small_task(results):
    assert results["dyna-rules"] == (40, 40)
    for name in ("random exploration", "random resets", "decision tree", "R-max"):
        assert 40 <= results[name].learned <= 150


def test_random_questions_teach_less_than_chosen_ones(results):
    assert results["dyna-rules, taught"].learned <= 12 < results["random questions"].learned


def test_following_the_plans_gives_the_verdict_of_a_frozen_test():
    trial, examination, verdicts = Trial(TASK, SEED), Examination(TASK, SEED), []
    for moves in (2, 10, 40):
        policy = trial.train(moves)
        verdicts.append(examination.is_passed(policy))
        assert verdicts[-1] == has_learned(policy, TASK, SEED)
    assert (verdicts[0], verdicts[-1]) == (False, True)


def test_a_run_that_never_learned_counts_as_its_budget(tmp_path):
    ours = study.Method("dyna-rules", "moves", 256, None)
    tree = study.Method("decision tree", "moves", 1024, 2)
    results = {
        ours: [study.Run(moves, 10) for moves in (10, 20, 30)],
        tree: [study.Run(moves, 12) for moves in (30, 38, math.inf)],
    }
    _, row = study.summarise(results)
    assert (row["median"], row["mean"], row["ratio"], row["met"]) == (38, 364, 1.9, False)
    assert row["ratio_at_first_pass"] == 1.2
    assert row["its_95%_interval"] == "1.9 to 34.1"
    study.draw(results, tmp_path / "plot.png")
    assert len(Image.open(tmp_path / "plot.png").getcolors(10**6)) > 100
