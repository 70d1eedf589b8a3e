"""The pictures of `deixis paper`, each with the experiments that it shows."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from deixis_ros.experiments.paper.claims import Experiment
from deixis_ros.experiments.paper.learning import AGENTS, NDP, TASKS
from deixis_ros.experiments.paper.peers import LEARNERS, PEERS
from deixis_ros.experiments.paper.protocol import ARM_MOVES, SCORE, STEPS
from deixis_ros.experiments.paper.wandering import DISTRACTORS, TIMES
from deixis_ros.experiments.paper.whitehead import PILE_TRIALS, PILES
from deixis_ros.experiments.plots import draw_band, new_figure

Results = Mapping[Experiment, np.ndarray]

SMOOTHED_TESTS = 20


class PaperFigure(NamedTuple):
    name: str
    experiments: Sequence[Experiment]
    draw: Callable[[Results], Figure]


def _draw_peers(results: Results) -> Figure:
    figure, panels = new_figure(2, 2)
    axes = [
        (task, *axis) for task in TASKS for axis in ((STEPS, "steps"), (ARM_MOVES, "arm moves"))
    ]
    for panel, (task, column, unit) in zip(panels, axes, strict=True):
        for name in LEARNERS:
            curves = results[PEERS[task, name]]
            spent = np.median(curves[..., column], axis=0)
            draw_band(panel, spent[spent > 0], curves[:, spent > 0, SCORE], name)
        panel.set(title=task, xlabel=unit, ylabel="score", xscale="log", ylim=(0, 1.05))
    return figure


def _draw_ndp(results: Results) -> Figure:
    figure, panels = new_figure(1, 2)
    for panel, task in zip(panels, TASKS, strict=True):
        for agent in AGENTS:
            curves = results[NDP[task, agent]]
            curves = curves.reshape(len(curves), -1, SMOOTHED_TESTS, curves.shape[-1]).mean(axis=2)
            draw_band(panel, curves[0, :, STEPS] / 1000, curves[..., SCORE], agent)
        panel.set(title=f"NDP on {task}", xlabel="thousands of steps", ylabel="score")
        panel.set(ylim=(0, 1.05))
    return figure


def _draw_times(results: Results) -> Figure:
    figure, [panel] = new_figure(1, 1)
    for name, experiment in TIMES.items():
        draw_band(panel, DISTRACTORS, results[experiment], name)
    panel.set(title="Time-to-goal of a random agent", xlabel="distractors", ylabel="steps")
    panel.set(yscale="log", xticks=DISTRACTORS)
    return figure


def _draw_piles(results: Results) -> Figure:
    figure, [panel] = new_figure(1, 1)
    for name, experiment in PILES.items():
        draw_band(panel, PILE_TRIALS, results[experiment][..., 0], name)
    panel.set(title="Piles of four blocks", xlabel="trials", ylabel="share solved, frozen")
    panel.set(xscale="log", ylim=(0, 1.05))
    return figure


PICTURES = [
    PaperFigure("peers", list(PEERS.values()), _draw_peers),
    PaperFigure("ndp", list(NDP.values()), _draw_ndp),
    PaperFigure("time-to-goal", list(TIMES.values()), _draw_times),
    PaperFigure("piles", list(PILES.values()), _draw_piles),
]
