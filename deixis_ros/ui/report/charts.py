"""The learning curves of groups of runs, as a picture that holds no text of a user's."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from deixis_ros.experiments.plots import draw_band, new_figure
from deixis_ros.ui.report.runs import RunRecord

POINTS, WINDOWS = 400, 25
LOG_RATIO = 20  # of the longest curve to the shortest, beyond which a linear axis would hide it


def draw_curves(groups: Sequence[Sequence[RunRecord]]) -> Figure:
    """Each group's mean in its band, in the order of `plots.COLOURS`, as far as all its runs go."""
    figure, (solved, reward) = new_figure(1, 2)
    figure.set_size_inches(10.5, 3.2)
    counts = [_solved(runs) for runs in groups]
    rewards = [_reward_per_step(runs) for runs in groups]
    for panel, curves in ((solved, counts), (reward, rewards)):
        for x, values in curves:
            draw_band(panel, x, values, "")
            panel.lines[-1].set(marker="o", markersize=4, markevery=[-1] if len(x) else None)
    solved.set(xlabel="arm moves", ylabel="episodes solved so far")
    reward.set(xlabel="steps, glances included", ylabel="reward per step")
    _scale(solved, "x", [x for x, _ in counts])
    _scale(solved, "y", [values for _, values in counts])
    _scale(reward, "x", [x for x, _ in rewards])
    return figure


def as_svg(figure: Figure) -> bytes:
    figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    return svg.getvalue()


def _scale(panel: Axes, name: str, curves: Sequence[np.ndarray]) -> None:
    """An axis from 0, logarithmic if need be."""
    ends = [end for curve in curves if (end := curve.max(initial=0))] or [1]
    axis = getattr(panel, f"{name}axis")
    if max(ends) > LOG_RATIO * min(ends):
        getattr(panel, f"set_{name}scale")("symlog", linthresh=1, linscale=0.3)
        axis.set_label_text(f"{axis.get_label_text()} (log scale)")
    else:
        axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(EngFormatter(sep=""))
    panel.set(**{f"{name}lim": (0, 1.1 * max(ends))})


def _solved(runs: Sequence[RunRecord]) -> tuple[np.ndarray, np.ndarray]:
    reach = min(run.column("arm_moves")[-1] for run in runs)
    moves = np.unique(np.geomspace(1, reach + 1, POINTS).round() - 1)
    totals = [np.interp(moves, run.column("arm_moves"), run.column("solved")) for run in runs]
    return moves, np.array(totals)


def _reward_per_step(runs: Sequence[RunRecord]) -> tuple[np.ndarray, np.ndarray]:
    """Over windows that hold two episodes or so, lest the curve show only where each one ended."""
    episodes, steps = (min(run.column(name)[-1] for run in runs) for name in ("episodes", "steps"))
    edges = np.unique(np.linspace(0, steps, int(np.clip(episodes // 2, 4, WINDOWS)) + 1))
    totals = [np.interp(edges, run.column("steps"), run.column("reward")) for run in runs]
    return (edges[:-1] + edges[1:]) / 2, np.diff(totals) / np.diff(edges)
