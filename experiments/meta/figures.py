"""The figures of the meta-dataset's studies, from their stored outcomes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from hpobench.analysis.figures.style import BLACK, BLUE, GREY, ORANGE, VERMILION, WIDTH, Style, name_rows

Outcome = Mapping[str, Any]

TOP_FEATURES = 5
_LINES = Style(BLUE, "-", "s"), Style(ORANGE, "-.", "^"), Style(BLACK, "--", "o")
_BY_SIGN = {1: (BLUE, "o"), 0: (GREY, "s"), -1: (VERMILION, "X")}


def prediction(outcome: Outcome) -> Figure:
    figure, left, right = _two_panels()
    signs = {name: 1 if wins else -1 for name, wins in outcome["wins"].items()}
    _map(left, outcome["map"], signs, {1: "XGBoost beats the average", -1: "it doesn't"})
    names, values = zip(*list(outcome["importances"].items())[:TOP_FEATURES], strict=True)
    right.barh(range(len(values)), values, height=0.6, color=BLUE)
    name_rows(right, names)
    right.set(title="The meta-features that tell most", xlabel="Share of the forest's impurity decrease")
    return figure


def halving(outcome: Outcome) -> Figure:
    figure, left, right = _two_panels()
    signs = {name: int(np.sign(lead)) for name, lead in outcome["leads"].items()}
    _map(left, outcome["map"], signs, {1: "halving beats random search", 0: "tie", -1: "it loses"})
    _curves(right, outcome["budgets"], outcome["standing"], "test")
    right.set(title=f"After each round, over {len(signs)} datasets", xlabel="Halving's budget, in full fits")
    return figure


def exploration(outcome: Outcome) -> Figure:
    figure, *panels = _two_panels()
    for axes, (rows, curves) in zip(panels, outcome["standing"].items(), strict=True):
        pulls = range(1, len(next(iter(curves.values()))) + 1)
        _curves(axes, pulls, curves, rows)
        axes.set(
            xscale="log", title=f"On the {rows} rows, over {outcome['datasets']} datasets", xlabel="Pulls"
        )
        axes.set_xticks([1, 3, 10, 30, 100], ["1", "3", "10", "30", "100"])
        axes.minorticks_off()
    return figure


def _two_panels() -> tuple[Figure, Axes, Axes]:
    figure = Figure((WIDTH, 3.9))
    return figure, *figure.subplots(1, 2)


def _map(
    axes: Axes, points: Mapping[str, list[float]], signs: Mapping[str, int], labels: dict[int, str]
) -> None:
    for sign, label in labels.items():
        if found := [point for name, point in points.items() if signs.get(name) == sign]:
            colour, marker = _BY_SIGN[sign]
            axes.scatter(*np.transpose(found), 26, colour, marker=marker, label=f"{label} ({len(found)})")
    axes.set(title="Classification datasets: t-SNE of their meta-features", xticks=[], yticks=[])
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, handlelength=1, columnspacing=1)


def _curves(axes: Axes, budgets: Sequence[float], curves: Mapping[str, list[float]], rows: str) -> None:
    marked = np.unique(np.geomspace(1, len(budgets), 12).round().astype(int) - 1).tolist()
    for (method, curve), style in zip(curves.items(), _LINES, strict=True):
        axes.plot(budgets, curve, label=method, markevery=marked, **style.line())
    axes.set_ylabel(f"Pipelines that the choice beats on the {rows} rows")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(True)
    axes.legend(loc="lower right")
