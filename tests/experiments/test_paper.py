"""How verdicts are reached, and the command that reaches them."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

from deixis_ros.cli.main import deixis
from deixis_ros.errors import InputError
from deixis_ros.experiments.confidence import Estimate, difference, mean_of
from deixis_ros.experiments.paper.claims import ClaimCheck, check, verdict
from deixis_ros.experiments.paper.figures import PICTURES
from deixis_ros.experiments.paper.protocol import Schedule
from deixis_ros.experiments.paper.report import CLAIMS, claims_named
from deixis_ros.experiments.paper.wandering import time_to_goal, with_distractors
from deixis_ros.experiments.plots import save_figure


def test_intervals_are_scipy_s():
    first, second = np.array([1.0, 2, 4, 9]), np.array([0.0, 1, 1, 2, 1])
    for (mean, margin), expected in [
        (mean_of(first), stats.ttest_1samp(first, 0)),
        (difference(first, second), stats.ttest_ind(first, second, equal_var=False)),
    ]:
        assert (mean - margin, mean + margin) == pytest.approx(expected.confidence_interval())


@pytest.mark.parametrize(
    ("mean", "margin", "passed"),
    [(0.5, 0.4, True), (0.5, 0.6, None), (1.1, 0.2, None), (1.3, 0.2, False), (0, 0, False)],
)
def test_a_check_needs_its_whole_interval_on_one_side(mean, margin, passed):
    assert check("share", Estimate(mean, margin), above=0, below=1).passed is passed


@pytest.mark.parametrize(
    ("outcomes", "expected"),
    [
        ([True, True], "reproduced"),
        ([True, None], "inconclusive"),
        ([True, False], "partly reproduced"),
        ([None, False], "not reproduced"),
    ],
)
def test_verdicts(outcomes, expected):
    assert verdict([ClaimCheck("", passed) for passed in outcomes]) == expected


@pytest.mark.parametrize(
    ("view", "actions", "reds", "distractors", "published"),
    [
        ("propositional", "original", 1, 4, 434),
        ("propositional", "original", 2, 3, 617),
        ("propositional", "modified", 1, 2, 394),
        ("focused", "original", 1, 2, 2549),
        ("focused", "reduced", 1, 1, 733.5),
        ("focused", "modified", 1, 4, 903),
    ],
)
def test_sampled_time_to_goal(view, actions, reds, distractors, published):
    task = with_distractors(distractors, reds)
    times = [time_to_goal(seed, task, view, actions) for seed in range(8)]
    assert np.mean(times) == pytest.approx(published, rel=0.06)


CLAIM_COUNTS = {"W": 7, "F": 11, "P": 4}
QUICK = ("W1", "W3", "W6", "F3", "F4", "F5", "F11")  # the claims that need no long learning curve


def shortened(argument):
    if not isinstance(argument, Schedule):
        return argument
    return Schedule(tuple(sorted({steps // 40 for steps in argument.steps})), tests=1)


@pytest.fixture(scope="module")
def results():
    """Every experiment on real seeds: three for the quick claims, and two of a short run else."""
    quick = {each for claim in claims_named([*QUICK, "W7"]) for each in claim.experiments}
    found = {}
    for experiment in {each for part in (*CLAIMS, *PICTURES) for each in part.experiments}:
        seeds = 1 if experiment.is_exact else 3 if experiment in quick else 2
        arguments = experiment.arguments
        arguments = arguments if experiment in quick else tuple(map(shortened, arguments))
        found[experiment] = np.array([experiment.measure(n, *arguments) for n in range(seeds)])
    return found


def test_every_claim_is_judged_and_every_picture_drawn(results, tmp_path):
    verdicts = {
        claim.name: verdict(claim.judge(*(results[each] for each in claim.experiments)))
        for claim in CLAIMS
    }
    for name, _, draw in PICTURES:
        save_figure(draw(results), tmp_path / f"{name}.png")

    assert list(verdicts) == [
        f"{k}{n + 1}" for k, count in CLAIM_COUNTS.items() for n in range(count)
    ]
    assert {verdicts[name] for name in QUICK} == {"reproduced"}
    assert len(list(tmp_path.glob("*.png"))) == 4


@pytest.mark.parametrize("name", ["W3", "W7", "F3"])
def test_a_claim_fails_on_contrary_results(results, name):
    [claim] = claims_named([name])
    swapped = [results[each] for each in reversed(claim.experiments)]
    assert False in [each.passed for each in claim.judge(*swapped)]


def test_the_command_writes_its_page_and_overwrites_none(tmp_path):
    arguments = ["paper", "f11", " W1", "--quick", "--json", "--out", str(tmp_path)]
    found = json.loads(CliRunner().invoke(deixis, arguments).output.splitlines()[-1])

    assert [(each["name"], each["verdict"]) for each in found["claims"]] == [
        ("W1", "reproduced"),
        ("F11", "reproduced"),
    ]
    assert "1/8, 1/4, 1/8, 1/8" in (tmp_path / "claims.md").read_text(encoding="utf-8")
    assert isinstance(CliRunner().invoke(deixis, arguments).exception, InputError)
    assert "unknown claim 'F12'" in str(CliRunner().invoke(deixis, ["paper", "F12"]).exception)
