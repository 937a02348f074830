"""An evaluation's figures as pictures."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rpa_agent.dispatch.evaluation import Evaluation
from rpa_agent.model.errors import InputError
from rpa_agent.model.files import replacing


def save_plots(
    evaluation: Evaluation, folder: Path, *, title: str, curve: Mapping[int, float] | None = None
) -> list[Path]:
    """`curve` is a training's mean minutes a validation case, by block."""
    figures = {"times.png": _boxes(evaluation), "throughput.png": _distribution(evaluation)}
    if curve:
        figures["training.png"] = _training(curve)
    try:
        for name, figure in figures.items():
            figure.suptitle(title, parse_math=False)
            with replacing(folder / name) as draft:
                figure.savefig(draft, dpi=110)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}.") from None
    return [folder / name for name in figures]


def _boxes(evaluation: Evaluation) -> Figure:
    figure = Figure(figsize=(12, 4), layout="constrained")
    for place, kind in enumerate(evaluation.times[evaluation.subject], 1):
        axes = figure.add_subplot(1, 3, place)
        axes.boxplot(
            [times[kind].ravel() for times in evaluation.times.values()],
            tick_labels=list(evaluation.times),
            orientation="horizontal",
            whis=(5, 95),
            showfliers=False,
            showmeans=True,
        )
        axes.invert_yaxis()
        axes.tick_params(labelleft=place == 1)
        _minutes_axis(axes, kind, evaluation)
    figure.supxlabel("Whiskers: 5th to 95th percentile. Triangle: mean.", fontsize="small")
    return figure


def _distribution(evaluation: Evaluation) -> Figure:
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.add_subplot()
    shares = np.linspace(0, 1, 501)
    for name, times in evaluation.times.items():
        width = 2.5 if name == evaluation.subject else 1.2
        axes.plot(np.quantile(times["throughput"], shares), shares, label=name, linewidth=width)
    _minutes_axis(axes, "throughput", evaluation)
    axes.set_ylabel("Share of cases finished")
    figure.legend(loc="outside right center")
    return figure


def _training(curve: Mapping[int, float]) -> Figure:
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="Block", ylabel="Mean minutes a validation case")
    axes.plot(list(curve), list(curve.values()), marker="o")
    axes.set_ylim(0, 1.05 * max(curve.values()) or 1)
    return figure


def _minutes_axis(axes: Axes, kind: str, evaluation: Evaluation) -> None:
    """Logarithmic, as policies differ a thousandfold, but linear near zero, where waits start."""
    linear = 10.0 ** np.floor(np.log10(evaluation.lower_bound or 1))
    axes.set_xscale("symlog", linthresh=linear)
    axes.set_xlim(left=0)
    axes.set_xlabel(f"{kind.capitalize()} time, minutes")
