import math

import pytest
from PIL import Image

from benchmarks.comparison import study
from benchmarks.learning.trials import Examination, Trial, has_learned
from deixis_ros.world.task import Task

SEED = 500
TASK = Task(slots=3, cubes={"red": 1, "green": 1, "blue": 1}, goal={"stack": ["blue", "red"]})


@pytest.mark.parametrize("name", ["random exploration", "random resets", "decision tree", "R-max"])
def test_every_method_learns_a_small_task(name):
    method = study.METHODS[name]
    assert 1 < method.run(TASK, SEED, method.budget) <= 300


def test_random_questions_teach_less_than_chosen_ones():
    chosen, random = (study.by_asking(at_random)(TASK, SEED, 15) for at_random in (False, True))
    assert chosen <= 12 < random


def test_following_the_plans_gives_the_verdict_of_a_frozen_test():
    trial, examination, verdicts = Trial(TASK, SEED), Examination(TASK, SEED), []
    for moves in (2, 10, 40):
        policy = trial.train(moves)
        verdicts.append(examination.is_passed(policy))
        assert verdicts[-1] == has_learned(policy, TASK, SEED)
    assert (verdicts[0], verdicts[-1]) == (False, True)


def test_a_run_that_never_learned_counts_as_its_budget(tmp_path):
    results = {"dyna-rules": [10, 20, 30], "decision tree": [30, 38, math.inf]}
    _, tree = study.summarise(results)
    assert (tree["median"], tree["mean"], tree["ratio"], tree["met"]) == (38, 364, 1.9, False)
    study.draw(results, tmp_path / "plot.png")
    assert len(Image.open(tmp_path / "plot.png").getcolors(10**6)) > 100
