"""Figures over the course of the budget."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from hpobench.analysis.comparison import Comparison, TaskRuns
from hpobench.analysis.figures import style
from hpobench.analysis.figures.style import Styles
from hpobench.analysis.measures import across_tasks, spread

_MOST_STEPS_DRAWN = 600
_SHARES_DRAWN = 200
_REFERENCE_LINES = [(0, (1, 1.5)), (0, (6, 2)), (0, (6, 2, 1, 2, 1, 2))]
# The first results are far above the rest, and would flatten the part where methods differ.
_SHARE_OFF_THE_TOP = 0.1


def best_so_far_figure(panels: Sequence[tuple[str, TaskRuns]], styles: Styles) -> Figure:
    """A panel for each title and task."""
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(style.WIDTH, 4.2 if len(panels) == 1 else 3.7 if rows == 1 else 2.8 * rows))
    references: dict[str, Line2D] = {}
    for place, (title, task) in enumerate(panels):
        axes = figure.add_subplot(rows, columns, place + 1)
        references |= _draw_task(axes, task, styles)
        axes.set_title(style.short(title))
        if place % columns == 0:
            axes.set_ylabel("Best validation loss so far")
    methods = list(dict.fromkeys(method for _, task in panels for method in task.runs))
    style.add_legend(figure, methods, styles, references)
    return figure


def across_tasks_figure(comparison: Comparison, styles: Styles) -> Figure:
    budget, by_trials = comparison.tasks[0].budget, comparison.axis == "trials"
    shares = np.linspace(0, 1, _SHARES_DRAWN + 1)[1:]
    if by_trials:
        shares = np.unique(np.ceil(np.round(shares * budget, 9))) / budget
    measures = across_tasks(comparison, shares)
    figure = Figure(figsize=(style.WIDTH, 3.2))
    panels = figure.subplots(1, 3)
    titles = "Average rank", "Average distance to the best", "Share of tasks solved"
    for axes, values, title in zip(panels, measures, titles, strict=True):
        for place, method in enumerate(comparison.methods):
            x = shares * budget if by_trials else shares
            _draw_steps(axes, x, values[place], styles[method], (place + 0.5) / len(comparison.methods))
        axes.set(title=title, xlabel="Trials" if by_trials else "Share of the time budget")
        axes.set_xlim(0, budget if by_trials else 1)
        axes.grid(axis="y")
        if by_trials:
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    if (measures.distance > 0).any():
        # A distance of 0 runs off the foot of the axis.
        panels[1].set_yscale("log")
        style.plain_log_ticks(panels[1].yaxis)
    panels[2].set_ylim(bottom=0)
    panels[2].yaxis.set_major_formatter(StrMethodFormatter("{x:.0%}"))
    panels[2].set_ylim(top=max(0.1, panels[2].get_ylim()[1]))
    panels[2].yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    style.add_legend(figure, comparison.methods, styles)
    return figure


def _draw_task(axes: Axes, task: TaskRuns, styles: Styles) -> dict[str, Line2D]:
    in_view = []
    for place, method in enumerate(task.runs):
        spent = _moments(task, method)
        mean, sd = spread(task.losses(method, spent))
        _draw_steps(axes, spent, mean, styles[method], (place + 0.5) / len(task.runs))
        colour = styles[method].color
        axes.fill_between(
            spent,
            mean - sd,
            mean + sd,
            step="post",
            color=colour,
            alpha=min(0.12, 0.5 / len(task.runs)),
            linewidth=0,
        )
        if (known := np.flatnonzero(np.isfinite(mean))).size:
            early = np.searchsorted(spent, _SHARE_OFF_THE_TOP * task.budget, side="right") - 1
            first, last = np.clip(early, known[0], known[-1]), known[-1]
            margin = np.nan_to_num(sd[last])
            in_view += [mean[first], mean[last] - margin, mean[last] + margin]
    lines = {}
    for (label, losses), dashes in zip(task.reference_losses().items(), _REFERENCE_LINES, strict=False):
        lines[label] = axes.axhline(losses.mean(), color="#555555", linestyle=dashes, linewidth=1.2)
        in_view.append(losses.mean())
    if in_view and (span := max(in_view) - min(in_view)):
        axes.set_ylim(min(in_view) - 0.06 * span, max(in_view) + 0.15 * span)
    axes.set_xlim(0, task.budget)
    axes.set_xlabel("Trials" if task.axis == "trials" else style.time_label(next(iter(task)).record["clock"]))
    if task.axis == "trials":
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.grid(axis="y")
    return lines


def _moments(task: TaskRuns, method: str) -> np.ndarray:
    """Wherever the mean changes. If that is too often to see, an even grid, on which it is still exact."""
    runs = task.runs[method]
    end = min(task.end(run) for run in runs)
    changes = np.unique(np.concatenate([[0, end], *(task.curve(run).spent for run in runs)]))
    return (
        changes[changes <= end]
        if len(changes) <= _MOST_STEPS_DRAWN
        else np.linspace(0, end, _MOST_STEPS_DRAWN)
    )


def _draw_steps(axes: Axes, x: np.ndarray, y: np.ndarray, look: style.Style, offset: float) -> None:
    """`offset`, from 0 to 1, staggers the markers of different methods."""
    axes.step(x, y, where="post", **look.line(marker=""))
    marked = x[0] + (np.arange(4) + offset) / 4 * (x[-1] - x[0])
    axes.plot(marked, y[np.searchsorted(x, marked, side="right") - 1], **look.line(linestyle=""))
