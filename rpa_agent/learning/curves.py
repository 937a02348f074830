"""The return and loss curves of a comparison."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rpa_agent.hexmap.picture import save_figure
from rpa_agent.learning.comparison import Trials, path_return
from rpa_agent.learning.train import Learned

Curve = list[tuple[int, float]]


def draw_returns(comparison: Sequence[Trials], files: Sequence[Path]) -> None:
    figure = Figure(figsize=(11, 4), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    _plot(left, comparison, lambda run: [(c.episodes, path_return(c.length)) for c in run.checks])
    _plot(right, comparison, lambda run: [(c.env_steps, path_return(c.length)) for c in run.checks])
    for axes, unit in ((left, "episodes"), (right, "environment steps")):
        best = path_return(comparison[0].shortest)
        axes.axhline(best, color="black", linewidth=0.8, linestyle=":", label="shortest path")
        axes.set_xlabel(unit)
    left.set_ylabel("return of the greedy policy")
    _finish(figure, right, comparison, files)


def draw_losses(comparison: Sequence[Trials], files: Sequence[Path]) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    _plot(axes, comparison, lambda run: run.losses)
    axes.set(xlabel="episodes", ylabel="value loss (Huber)", yscale="log")
    _finish(figure, axes, comparison, files)


def _plot(axes: Axes, comparison: Sequence[Trials], curve_of: Callable[[Learned], Curve]) -> None:
    """The mean over the seeds, shaded from lowest to highest. A run that ended keeps its value."""
    for n, trials in enumerate(comparison):
        curves = [np.array(curve).T for run in trials.runs if (curve := curve_of(run))]
        if not curves:
            continue
        grid = np.geomspace(
            max(1, min(x[0] for x, _ in curves)), max(1, *(x[-1] for x, _ in curves)), 150
        )
        values = np.array([np.r_[np.nan, y][np.searchsorted(x, grid + 1e-6)] for x, y in curves])
        low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        axes.plot(grid, np.nanmean(values, axis=0), color=f"C{n}", label=trials.name)
        axes.fill_between(grid, low, high, fc=f"C{n}", alpha=0.12)
    axes.set_xscale("log")
    axes.grid(alpha=0.25)


def _finish(
    figure: Figure, axes: Axes, comparison: Sequence[Trials], files: Sequence[Path]
) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper", frameon=False)
    figure.suptitle(f"Mean and range of {len(comparison[0].runs)} seeds", size=11)
    save_figure(figure, files)
