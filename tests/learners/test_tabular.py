"""The tabular updates against values worked by hand, and the sampled figures that they give."""

import numpy as np
import pytest

from deixis_ros.learners.loop import Budget
from deixis_ros.training.loop import train
from deixis_ros.world.senses import senses_for
from deixis_ros.world.symbolic import symbolic_world
from deixis_ros.world.tasks import load_task
from tests.learners.teaching import (
    BLOCKS1,
    BLUE,
    FOCUSED,
    GREEN,
    RED,
    TABLE,
    learner_of,
    teach,
    value,
)

HALVES = {"alpha": 0.5, "gamma": 0.5, "history": 0}
EPISODE = TABLE, (0, 1, RED), (1, 2, GREEN), (2, 8, None)


def along_the_episode(learner):
    return [value(learner, percept, action) for action, percept in enumerate((TABLE, RED, GREEN))]


@pytest.mark.parametrize(
    ("name", "parameters", "episodes", "expected"),
    [
        ("q", {}, 1, [0.5, 1, 4]),
        ("q", {}, 2, [1, 2.5, 6]),
        ("n-step-q", {"n": 2}, 1, [1, 3, 4]),  # the returns are 1 + 1, 2 + 4 and 8
        ("n-step-q", {"n": 2}, 2, [2, 4.5, 6]),  # the first now gains a quarter of 4
        ("n-step-q", {"n": 9}, 1, [2, 3, 4]),
        ("sarsa", {"trace_decay": 0.5}, 1, [1, 2, 4]),  # errors 1, 2, 8; traces 1, 1/4, 1/16
    ],
)
def test_updates(name, parameters, episodes, expected):
    learner = learner_of(name, **HALVES, **parameters)
    for _ in range(episodes):
        teach(learner, *EPISODE)
    assert along_the_episode(learner) == expected


def test_n_step_q_bootstraps_an_episode_that_was_cut_short():
    learner = learner_of("n-step-q", n=9, **HALVES)
    teach(learner, GREEN, (2, 8, None))
    teach(learner, *EPISODE[:3])
    learner.start(BLUE)
    assert along_the_episode(learner) == [1.5, 2, 4]


def test_n_step_q_with_one_step_is_q():
    learners = learner_of("q"), learner_of("n-step-q", n=1)
    for learner in learners:
        train(symbolic_world(BLOCKS1, FOCUSED, 0), learner, Budget(steps=20_000))
    np.testing.assert_array_equal(*(each.knowledge()["values"] for each in learners))


@pytest.mark.parametrize("model", ["last", "sampled"])
def test_dyna_rehearses_one_episode_into_its_exact_returns(model):
    learner = learner_of("dyna", model=model, rehearsals=1000, **HALVES)
    teach(learner, *EPISODE)
    assert along_the_episode(learner) == pytest.approx([4, 6, 8])


@pytest.mark.parametrize(("model", "expected"), [("last", 4), ("sampled", 1)])
def test_only_the_sampled_model_averages_outcomes(model, expected):
    learner = learner_of("dyna", model=model, rehearsals=10_000, alpha=0.002, history=0)
    for reward in (0, 0, 0, 4):
        teach(learner, RED, (0, reward, None))
    assert value(learner, RED, 0) == pytest.approx(expected, abs=0.2)


def test_lion_raises_its_views_and_zeroes_one_that_promised_too_much():
    lion = learner_of("lion", alpha=0.5, alpha_others=0.25)
    glance, pick = map(FOCUSED.action_names.index, ("marker-to-focus", "pick-up"))
    teach(lion, GREEN, (pick, 1, None))
    teach(lion, RED, (glance, 0, GREEN), (pick, 1, None))  # green is the lion, and its error 0.5
    assert [value(lion, view, pick) for view in (GREEN, RED)] == [0.75, 0.125]
    teach(lion, RED, (glance, 0, GREEN), (pick, 0.5, None))  # now the lion's error is -0.25
    assert [value(lion, view, pick) for view in (GREEN, RED)] == [0, 0.0625]


def test_lion_solves_95_percent_of_piles():
    task, solved = load_task("pile"), 0
    senses = senses_for(task, "two-marker")
    for seed in range(5):
        lion = learner_of("lion", senses, seed)
        train(symbolic_world(task, senses, seed), lion, Budget(steps=2_000_000))
        unseen = symbolic_world(task, senses, seed + 1000)
        solved += train(unseen, lion.frozen(seed), Budget(episodes=400)).solved
    assert solved >= 0.95 * 2000
