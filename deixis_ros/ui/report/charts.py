"""The learning curves of groups of runs, as pictures that hold no text of a user's."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from deixis_ros.experiments.plots import COLOURS, draw_band, new_figure
from deixis_ros.ui.report.runs import RunRecord

POINTS, WINDOWS = 400, 25
Z_95 = 1.96
LOG_RATIO = 20  # of the longest curve to the shortest, beyond which a linear axis would hide it
# One for each of COLOURS, in line widths, so that curves stay apart in a grey print.
DASHES = (), (5, 2), (1, 1.5), (5, 1.5, 1, 1.5), (9, 2), (3, 3), (5, 1.5, 1, 1.5, 1, 1.5)
UNITS = {"moves": "moves, resets included", "arm_moves": "arm moves, resets left out"}

Groups = Sequence[Sequence[RunRecord]]
Samples = tuple[np.ndarray, np.ndarray]  # x, and y[run, point]


def draw_solved(groups: Groups) -> Figure:
    """Each group's mean in its band, as far as all its runs go."""
    unit = _unit(groups)
    curves = [_solved(runs, unit) for runs in groups]
    figure, panel = _draw(curves, UNITS[unit], "episodes solved so far")
    _scale(panel, "y", [values for _, values in curves])
    return figure


def draw_reward(groups: Groups) -> Figure:
    curves = [_reward_per_step(runs) for runs in groups]
    return _draw(curves, "steps, glances included", "reward per step")[0]


def draw_goals_learned(groups: Groups) -> Figure:
    """With Wilson's 95% interval. Several seeds on one goal count as one sample."""
    unit = _unit(groups)
    curves = [_goals_learned(runs, unit) for runs in groups]
    means = [(moves, goals.mean(axis=0, keepdims=True)) for moves, goals in curves]
    figure, panel = _draw(means, UNITS[unit], "goals learned")
    for (moves, goals), colour in zip(curves, COLOURS, strict=False):
        band = wilson_interval(goals.mean(axis=0), len(goals))
        panel.fill_between(moves, *band, color=colour, alpha=0.15, lw=0)
    panel.set_ylim(0, 1.03)
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def wilson_interval(share: np.ndarray, samples: int) -> tuple[np.ndarray, np.ndarray]:
    """Unlike Student's, it stays within 0 and 1, and has a width where all samples agree."""
    prior = Z_95**2 / samples
    margin = np.sqrt(prior * share * (1 - share) + prior**2 / 4)
    return (share + prior / 2 - margin) / (1 + prior), (share + prior / 2 + margin) / (1 + prior)


def as_svg(figure: Figure) -> bytes:
    figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    return svg.getvalue()


def line_sample(number: int) -> bytes:
    """The nth curve's entry in a legend: a picture, since printers leave backgrounds out."""
    dashes = " ".join(str(2.5 * length) for length in DASHES[number]) or "none"
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="36" height="10"><path d="M0 5H36"'
        f' stroke="{COLOURS[number]}" stroke-width="2.5" stroke-dasharray="{dashes}"/></svg>'
    ).encode()


def _unit(groups: Groups) -> str:
    is_counted = all(run.total("moves") is not None for runs in groups for run in runs)
    return "moves" if is_counted else "arm_moves"


def _draw(curves: Sequence[Samples], x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure, (panel,) = new_figure(1, 1)
    figure.set_size_inches(5.0, 3.2)
    for (x, values), dashes in zip(curves, DASHES, strict=False):
        draw_band(panel, x, values, "")
        panel.lines[-1].set(marker="o", markersize=4, markevery=[-1] * bool(len(x)), dashes=dashes)
    panel.set(xlabel=x_label, ylabel=y_label)
    _scale(panel, "x", [x for x, _ in curves])
    return figure, panel


def _scale(panel: Axes, name: str, curves: Sequence[np.ndarray]) -> None:
    """An axis from 0, logarithmic if need be."""
    ends = [end for curve in curves if (end := curve.max(initial=0))] or [1]
    axis, margin = getattr(panel, f"{name}axis"), 1.05
    if max(ends) > LOG_RATIO * min(ends):
        getattr(panel, f"set_{name}scale")("symlog", linthresh=1, linscale=0.3)
        axis.set_label_text(f"{axis.get_label_text()} (log scale)")
        margin = 1.5
    else:
        axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(EngFormatter(sep=""))
    panel.set(**{f"{name}lim": (0, margin * max(ends))})


def _up_to(end: float) -> np.ndarray:
    return np.unique(np.geomspace(1, end + 1, POINTS).round() - 1)


def _solved(runs: Sequence[RunRecord], unit: str) -> Samples:
    moves = _up_to(min(run.column(unit)[-1] for run in runs))
    # Before a curve's first mark there is no record, and a log axis would magnify the guess.
    marked = max(next(iter(run.column(unit)[run.column(unit) > 0]), 0) for run in runs)
    moves = moves[moves >= min(marked, moves[-1])]
    return moves, np.array([np.interp(moves, r.column(unit), r.column("solved")) for r in runs])


def _goals_learned(runs: Sequence[RunRecord], unit: str) -> Samples:
    moves = _up_to(max(run.column(unit)[-1] for run in runs))
    by_goal: dict[str, list[np.ndarray]] = {}
    for run in runs:
        needed = getattr(run.summary, f"{unit}_to_learn")
        learned = moves >= (np.inf if needed is None else needed)
        by_goal.setdefault(run.summary.task, []).append(learned)
    return moves, np.array([np.mean(seeds, axis=0) for seeds in by_goal.values()])


def _reward_per_step(runs: Sequence[RunRecord]) -> Samples:
    """Over windows that hold two episodes or so, lest the curve show only where each one ended."""
    episodes, steps = (min(run.column(name)[-1] for run in runs) for name in ("episodes", "steps"))
    edges = np.unique(np.linspace(0, steps, int(np.clip(episodes // 2, 4, WINDOWS)) + 1))
    totals = [np.interp(edges, run.column("steps"), run.column("reward")) for run in runs]
    return (edges[:-1] + edges[1:]) / 2, np.diff(totals) / np.diff(edges)
