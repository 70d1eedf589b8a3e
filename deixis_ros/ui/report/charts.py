"""The learning curves of groups of runs, as a picture that holds no text of a user's."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import EngFormatter, MaxNLocator

from deixis_ros.experiments.plots import draw_band, new_figure
from deixis_ros.ui.report.runs import RunRecord

POINTS, WINDOWS = 400, 25


def curves_as_svg(groups: Sequence[Sequence[RunRecord]]) -> bytes:
    """Each group's mean in its band, in the order of `plots.COLOURS`, as far as all its runs go."""
    figure, (solved, reward) = new_figure(1, 2)
    figure.set_size_inches(10.5, 3.2)
    for runs in groups:
        draw_band(solved, *_solved(runs), "")
        draw_band(reward, *_reward_per_step(runs), "")
    solved.set(xlabel="arm moves", ylabel="episodes solved so far")
    solved.set_ylim(bottom=0)
    reward.set(xlabel="steps, glances included", ylabel="reward per step")
    for axis in (solved.xaxis, solved.yaxis, reward.xaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(EngFormatter(sep=""))
    figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    return svg.getvalue()


def _solved(runs: Sequence[RunRecord]) -> tuple[np.ndarray, np.ndarray]:
    reach = min(run.column("arm_moves")[-1] for run in runs)
    moves = np.unique(np.linspace(0, reach, POINTS).round())
    totals = [np.interp(moves, run.column("arm_moves"), run.column("solved")) for run in runs]
    return moves, np.array(totals)


def _reward_per_step(runs: Sequence[RunRecord]) -> tuple[np.ndarray, np.ndarray]:
    """Over windows that hold two episodes or so, lest the curve show only where each one ended."""
    episodes, steps = (min(run.column(name)[-1] for run in runs) for name in ("episodes", "steps"))
    edges = np.unique(np.linspace(0, steps, int(np.clip(episodes // 2, 4, WINDOWS)) + 1))
    totals = [np.interp(edges, run.column("steps"), run.column("reward")) for run in runs]
    return (edges[:-1] + edges[1:]) / 2, np.diff(totals) / np.diff(edges)
