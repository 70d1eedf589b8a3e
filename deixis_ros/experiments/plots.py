"""Curves with confidence bands. Nothing here needs a display."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from deixis_ros.experiments.confidence import mean_of
from deixis_ros.files import replacing

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#000000")
PANEL_INCHES = 4.4, 3.1


def new_figure(rows: int, columns: int) -> tuple[Figure, list[Axes]]:
    """A figure and its panels, row by row."""
    size = columns * PANEL_INCHES[0], rows * PANEL_INCHES[1] + 0.5
    figure = Figure(figsize=size, dpi=90, layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    for panel in panels:
        panel.set_prop_cycle(color=COLOURS)
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.25)
    return figure, panels


def draw_band(panel: Axes, x: np.ndarray, runs: np.ndarray, label: str) -> None:
    """The mean of `runs[run, point]`, in its 95% confidence band."""
    mean, margin = mean_of(runs)
    [line] = panel.plot(x, mean, label=label, linewidth=1.6)
    panel.fill_between(x, mean - margin, mean + margin, color=line.get_color(), alpha=0.18, lw=0)


def save_figure(figure: Figure, path: Path) -> None:
    """With the first panel's legend below. The path's suffix chooses the format."""
    lines, labels = figure.axes[0].get_legend_handles_labels()
    columns = min(len(labels), max(1, round(figure.get_figwidth() / 2.2)))
    figure.legend(lines, labels, loc="outside lower center", ncols=columns, frameon=False)
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:])
