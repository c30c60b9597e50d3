"""Figures with a row for each method."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hpobench.analysis.comparison import Comparison
from hpobench.analysis.figures import style
from hpobench.analysis.figures.style import Styles
from hpobench.analysis.findings import Findings


def thirds_figure(findings: Findings, styles: Styles) -> Figure:
    figure, panels = _rows(findings.comparison, 3)
    for third, (axes, title) in enumerate(
        zip(panels, ("At one third", "At two thirds", "At the end"), strict=True)
    ):
        for row, (method, (mean, sd)) in enumerate(findings.thirds.items()):
            _draw_interval(
                axes, row, mean[third], mean[third] - sd[third], mean[third] + sd[third], styles[method]
            )
        axes.set(title=title, xlabel=findings.measure.capitalize())
        axes.xaxis.set_major_locator(MaxNLocator(4))
    return figure


def trials_figure(comparison: Comparison, styles: Styles) -> Figure:
    figure, (of_trials, of_steps) = _rows(comparison, 2)
    for row, method in enumerate(comparison.methods):
        runs = comparison.runs(method)
        _draw_box(of_trials, row, np.array([len(run.steps_of_trials) for run in runs]), styles[method])
        steps, counts = np.unique(np.concatenate([run.steps_of_trials for run in runs]), return_counts=True)
        _draw_shares(of_steps, row, steps[steps > 0], counts[steps > 0], styles[method])
    for axes, title in (of_trials, "Trials in a run"), (of_steps, "Steps in a trial"):
        axes.set(title=title, xscale="log")
        axes.margins(x=0.08)
        style.plain_log_ticks(axes.xaxis)
    style.name_rows(of_trials, comparison.methods)
    return figure


def speed_up_figure(findings: Findings, styles: Styles) -> Figure:
    comparison = findings.comparison
    figure, (axes,) = _rows(comparison, 1)
    axes.axvline(1, color=style.GREY, linewidth=1)
    for row, (method, speed_up) in enumerate(findings.speed_ups.items()):
        _draw_interval(axes, row, speed_up.ratio, speed_up.low, speed_up.high, styles[method])
        note = f"{speed_up.ratio:.2f}x, {speed_up.missed:,} of {speed_up.runs:,} missed"
        axes.text(1.02, row, note, transform=axes.get_yaxis_transform(), va="center")
    axes.set(xscale="log", xlabel=f"Speed-up over {style.short(comparison.baseline)}")
    style.plain_log_ticks(axes.xaxis)
    return figure


def _rows(comparison: Comparison, panels: int) -> tuple[Figure, Any]:
    figure = Figure(figsize=(style.WIDTH, 1.0 + 0.3 * len(comparison.methods)))
    all_axes = figure.subplots(1, panels, sharey=True, squeeze=False)[0]
    for axes in all_axes:
        style.name_rows(axes, comparison.methods)
    return figure, all_axes


def _draw_interval(axes: Axes, row: int, value: float, low: float, high: float, look: style.Style) -> None:
    axes.plot([low, high], [row, row], color=look.color, linewidth=1.5)
    axes.plot(value, row, color=look.color, marker=look.marker, markersize=6)


def _draw_box(axes: Axes, row: int, values: np.ndarray, look: style.Style) -> None:
    lowest, lower, median, upper, highest = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
    axes.plot([lower, upper], [row, row], color=look.color, linewidth=9, alpha=0.35, solid_capstyle="butt")
    _draw_interval(axes, row, median, lowest, highest, look)


def _draw_shares(axes: Axes, row: int, steps: np.ndarray, counts: np.ndarray, look: style.Style) -> None:
    """Early stopping leaves most trials at a few rungs, which a box would hide."""
    axes.scatter(
        steps, np.full(len(steps), row), 280 * counts / counts.sum(), look.color, alpha=0.7, linewidths=0.3
    )
