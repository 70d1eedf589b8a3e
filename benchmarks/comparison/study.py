"""The comparison's table and picture, from the folder of its sweep."""

import csv
import math
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binomtest, bootstrap

from deixis_ros.experiments.plots import new_figure, save_figure
from deixis_ros.learners.relational.lesson import MAX_QUESTIONS
from deixis_ros.training.sweep.results import TABLE, TEST_CURVE

OURS = {"moves": "dyna-rules", "questions": "dyna-rules, taught"}
# By the learner's class: its name, and how many times fewer ours should take.
RIVALS = {
    "RandomExploration": ("random exploration", 2),
    "dyna-rules": ("random resets", 2),
    "DecisionTree": ("decision tree", 2),
    "RMax": ("R-max", 10),
    "MaskablePPO": ("MaskablePPO", 50),
    "RandomQuestions": ("random questions", 2),
}


class Method(NamedTuple):
    name: str
    unit: str
    budget: int
    target: int | None


class Run(NamedTuple):
    """Each is infinite if the budget ran out first."""

    learned: float  # from here on it passed every test
    first_passed: float


Results = dict[Method, list[Run]]


def read_results(folder: Path) -> Results:
    results: Results = defaultdict(list)
    for row in _rows(folder / TABLE):
        method = _method_of(row)
        if method.unit == "questions":
            # A teacher cannot know that the guess is right, so all count until it is sure.
            is_learned = row["sure"] == row["test_learned"] == "True"
            results[method].append(Run(*[int(row["questions"]) if is_learned else math.inf] * 2))
        else:
            unit = "moves" if row["budget_moves"] else "arm_moves"
            tests = _rows(folder / row["run"] / TEST_CURVE)
            passed = [float(test[unit]) for test in tests if test["test_learned"] == "True"]
            learned = float(row[f"{unit}_to_learn"] or math.inf)
            results[method].append(Run(learned, min(passed, default=math.inf)))
    return results


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def _method_of(row: dict[str, str]) -> Method:
    unit = "questions" if row["teacher"] else "moves"
    budget = int(row["budget_moves"] or row.get("budget_arm_moves") or MAX_QUESTIONS)
    if row["learner"] == "dyna-rules" and row["resets"] == "none":
        return Method(OURS[unit], unit, budget, None)
    name, target = RIVALS[row["learner"].rpartition(":")[2]]
    return Method(name, unit, budget, target)


def summarise(results: Results) -> list[dict[str, Any]]:
    """A run that did not learn counts as its budget, so a baseline's figures are lower bounds.

    The target is judged by the ratio of the medians.
    """
    capped = {method.name: np.minimum(runs, method.budget) for method, runs in results.items()}
    rows = []
    for method, runs in results.items():
        theirs, ours = capped[method.name], capped[OURS[method.unit]]
        medians = np.median(theirs, axis=0)
        ratio, ratio_at_first_pass = (medians / np.median(ours, axis=0)).tolist()
        rows.append(
            {
                "method": method.name,
                "unit": method.unit,
                "learned": float(np.mean([run.learned < math.inf for run in runs])),
                "median": float(medians[0]),
                "mean": float(theirs[:, 0].mean()),
                "ratio": ratio,
                "its_95%_interval": _interval(theirs[:, 0], ours[:, 0]),
                "ratio_of_means": float(theirs[:, 0].mean() / ours[:, 0].mean()),
                "ratio_at_first_pass": ratio_at_first_pass,
                "target": method.target,
                "met": None if method.target is None else ratio >= method.target,
            }
        )
    return rows


def _interval(theirs: np.ndarray, ours: np.ndarray) -> str:
    """Of the ratio of the medians, by resampling the goals."""
    low, high = bootstrap(
        (theirs, ours),
        lambda first, second, axis: np.median(first, axis) / np.median(second, axis),
        paired=True,
        method="percentile",
        random_state=np.random.default_rng(0),
    ).confidence_interval
    return f"{low:.1f} to {high:.1f}"


def draw(results: Results, path: Path) -> None:
    """The share of goals learned against moves, in Wilson's 95% bands."""
    figure, [panel] = new_figure(1, 1)
    figure.set_size_inches(8, 4.2)
    for (name, unit, budget, _), runs in results.items():
        if unit == "moves":
            moves = np.geomspace(2, budget, round(2 * math.log2(budget)) - 1).round()
            counts = [sum(run.learned <= each for run in runs) for each in moves.tolist()]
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
