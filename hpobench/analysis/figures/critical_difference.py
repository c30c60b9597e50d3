"""The critical-difference diagram of Demšar (2006), with the report's own tests behind its bars."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hpobench.analysis.figures import style
from hpobench.analysis.figures.style import Styles
from hpobench.analysis.significance import Tests, critical_difference

_BAR_GAP = 0.45


def critical_difference_figure(tests: Mapping[str, Tests], styles: Styles) -> Figure:
    """A diagram for each title. Each needs a row of scores that all methods share."""
    figure = Figure()
    grid = figure.add_gridspec(len(tests), 1)
    depths = [_draw(figure.add_subplot(grid[i]), *entry, styles) for i, entry in enumerate(tests.items())]
    grid.set_height_ratios(depths)
    figure.set_size_inches(style.WIDTH, sum(0.7 + 0.2 * depth for depth in depths))
    return figure


def _draw(axes: Axes, title: str, tests: Tests, styles: Styles) -> float:
    """Returns its depth, in lines of text."""
    ranks = tests.average_ranks()
    count, cliques = len(ranks), tests.cliques(list(ranks.index))
    first_label = 1 + _BAR_GAP * len(cliques)
    margin = 0.03 * count
    for place, (method, rank) in enumerate(ranks.items()):
        left = place < count / 2
        depth, edge = first_label + min(place, count - 1 - place), 1 - margin if left else count + margin
        look = styles[str(method)]
        axes.plot([rank, rank, edge], [0, depth, depth], color=look.color, linewidth=1.1, clip_on=False)
        axes.plot(rank, 0, color=look.color, marker=look.marker, markersize=6, clip_on=False, zorder=4)
        text = f" {style.short(str(method))} ({rank:.2f}) "
        axes.text(edge, depth, text, ha="right" if left else "left", va="center")
    for level, (first, last) in enumerate(cliques):
        ends = [ranks.iloc[first], ranks.iloc[last]]
        axes.plot(ends, [0.6 + _BAR_GAP * level] * 2, color="#333333", linewidth=3.5, solid_capstyle="round")

    foot = first_label + (count + 1) // 2 + 0.1
    gap = critical_difference(count, len(tests.scores.dropna()))
    if gap <= count - 1:
        axes.plot([1, 1 + gap], [foot, foot], color=style.GREY, marker="|")
    note = f"critical difference {gap:.2f}" + ("" if gap <= count - 1 else ", wider than the scale")
    axes.text(1, foot + 0.3, note, va="top", color="#555555", fontsize=8)

    axes.set(xlim=(1 - margin, count + margin), ylim=(foot + 1, 0), yticks=[], title=title)
    axes.xaxis.set_major_locator(MaxNLocator(min(count, 14), integer=True))
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=(1, count))
    return foot + 1
