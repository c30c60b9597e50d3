"""Figures of a single run."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from hpobench.analysis.figures import style
from hpobench.analysis.importance import Importance
from hpobench.core import schema
from hpobench.core.files import parse_stored_json
from hpobench.core.stored import StoredRun
from hpobench.core.wording import one_line

# More shapes than this go into a PDF as one picture.
_MOST_VECTOR_SHAPES = 2000
_MOST_NAMES = 15
_SCATTERED = 3


def timeline_figure(run: StoredRun) -> Figure:
    trace, record = run.trace, run.record
    workers = record["config"]["budget"]["workers"]
    figure = Figure(figsize=(style.WIDTH, min(1.3 + 0.35 * workers, 7)))
    axes = figure.subplots()
    statuses = trace["trial"].map(run.trials.set_index("trial")["status"])
    won = trace["trial"] == record["best"]["trial"]
    # Neighbouring trials on a worker are told apart by shade, which leaves white to mean idle.
    turn = trace.groupby("worker")["trial"].transform(lambda trials: (trials != trials.shift()).cumsum())
    legend = []
    for status, colour in (style.STATUS_COLOURS | {"winner": style.ORANGE}).items():
        rows = trace[won if status == "winner" else (statuses == status) & ~won]
        if len(rows):
            end, start = rows["wallclock_s"], rows["wallclock_s"] - rows["busy_s"]
            top, foot = rows["worker"] - 0.38, rows["worker"] + 0.38
            corners = np.array([[start, top], [end, top], [end, foot], [start, foot]]).transpose(2, 0, 1)
            bars = PolyCollection(list(corners), facecolors=colour, linewidths=0, antialiaseds=False)
            bars.set_alpha(1.0 if status == "winner" else np.where(turn[rows.index] % 2, 1.0, 0.65).tolist())
            bars.set_rasterized(len(trace) > _MOST_VECTOR_SHAPES)
            axes.add_collection(bars)
            legend.append(Patch(color=colour, label=status))
    axes.set(xlim=(0, record["elapsed_s"] or 1), ylim=(workers - 0.5, -0.5))
    axes.set(xlabel=style.time_label(record["clock"]), ylabel="Worker")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figure.legend(handles=legend, loc="outside lower center", ncols=len(legend), handlelength=1.2)
    return figure


def importance_figure(found: Importance, space: dict[str, Any]) -> Figure:
    drops = found.drops.iloc[:_MOST_NAMES]
    figure = Figure(figsize=(style.WIDTH, max(2.6, 0.9 + 0.22 * len(drops))))
    bars, *scatters = figure.subplots(1, 1 + min(_SCATTERED, len(drops)))
    bars.barh(range(len(drops)), drops.clip(lower=0), color=style.BLUE)
    style.name_rows(bars, [one_line(name) for name in drops.index])
    bars.set_xlabel("Fall in R² when shuffled")
    # Blown-up and diverged trials are drawn at the top edge.
    ceiling = np.quantile(found.losses[np.isfinite(found.losses)], 0.95)
    for axes, name in zip(scatters, drops.index, strict=False):
        values = _positions(axes.xaxis, found.params[name], space.get(name, {}))
        above = found.losses > ceiling
        axes.plot(values[~above], found.losses[~above], ".", color=style.BLUE, markersize=4, alpha=0.6)
        axes.plot(values[above], np.full(above.sum(), ceiling), "^", color=style.VERMILION, markersize=3.5)
        axes.set_xlabel(style.short(one_line(name)))
        axes.tick_params(labelleft=axes is scatters[0])
        _scale(axes, "x", space.get(name, {}))
    scatters[0].set_ylabel(f"Best loss by step {found.step:,}")
    return figure


def lineage_figure(run: StoredRun) -> Figure:
    trace, lineage, record = run.trace, run.lineage, run.record
    copies = lineage[lineage["parent"].notna() & (lineage["parent"] != lineage["trial"])]
    spans = trace.groupby("trial")["wallclock_s"].max().to_frame("end")
    spans["start"] = lineage.groupby("trial")["wallclock_s"].min()
    best = record["best"]
    won = (trace["trial"] == best["trial"]) & (trace["val_loss"] == best["val_loss"])
    won_s = trace.loc[won, "wallclock_s"].iloc[0]

    figure = Figure(figsize=(style.WIDTH, 3.8))
    whole, close = figure.subplots(1, 2, width_ratios=(1, 2))
    path = ancestry(copies, best["trial"], won_s, spans["start"])
    family = spans[(spans["start"] < won_s) & (spans["end"] > path[0][0])]
    for axes, shown, title in (
        (whole, spans, "All trials"),
        (close, family, "The winner and its contemporaries"),
    ):
        lives = [[(start, trial), (end, trial)] for trial, end, start in shown.itertuples()]
        among = copies[copies["trial"].isin(shown.index)]
        jumps = [
            [(s, parent), (s, trial)] for s, trial, parent in among[["wallclock_s", "trial", "parent"]].values
        ]
        axes.add_collection(LineCollection(lives, colors=style.GREY, linewidths=1))
        axes.add_collection(LineCollection(jumps, colors=style.BLUE, linewidths=0.7))
        axes.plot(
            among["wallclock_s"], among["trial"], "o", color=style.BLUE, markersize=4 if axes is close else 1
        )
        axes.plot(*np.transpose(path), color=style.ORANGE, linewidth=2.5, zorder=1.5)
        axes.plot(won_s, best["trial"], "*", color=style.ORANGE, markersize=12)
        axes.set(title=title, xlabel=style.time_label(record["clock"]))
        axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.invert_yaxis()
    whole.set_ylabel("Trial")
    legend = {
        "a trial's life": Line2D([], [], color=style.GREY),
        "the trial at the dot copies another": Line2D([], [], color=style.BLUE, marker="o", markersize=4),
        "the winner's weights": Line2D([], [], color=style.ORANGE, linewidth=2.5),
    }
    figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=3)
    return figure


def ancestry(copies: pd.DataFrame, trial: int, until_s: float, born_s: pd.Series) -> list[tuple[float, int]]:
    """The times and trials through which the weights that `trial` had at `until_s` came, oldest first."""
    path = [(until_s, trial)]
    for copied_s, child, parent in (
        copies[["wallclock_s", "trial", "parent"]].iloc[::-1].itertuples(index=False)
    ):
        # A copy is made after the result with the same time.
        if child == trial and copied_s < until_s:
            path += [(copied_s, trial), (copied_s, int(parent))]
            trial, until_s = int(parent), copied_s
    return [*path, (born_s[trial], trial)][::-1]


def schedule_figure(run: StoredRun) -> Figure | None:
    """None if the run exported no schedule."""
    if not (content := run.read(schema.SCHEDULE_FILE)):
        return None
    changes = parse_stored_json(content, run.path / schema.SCHEDULE_FILE, schema.SCHEDULE_FORMAT)["schedule"]
    params = pd.DataFrame([change["params"] for change in [*changes, changes[-1]]])
    steps = [change["step"] for change in changes] + [run.record["best"]["step"]]
    changed = [name for name in params if params[name].nunique(dropna=False) > 1]
    names, space = changed[:_MOST_NAMES] or list(params)[:3], run.record["config"]["space"]
    columns = min(len(names), 3)
    rows = math.ceil(len(names) / columns)
    figure = Figure(figsize=(style.WIDTH, 0.4 + 1.5 * rows))
    for place, name in enumerate(names):
        axes = figure.add_subplot(rows, columns, place + 1)
        values = _positions(axes.yaxis, params[name], space.get(name, {}))
        axes.step(steps, values, where="post", color=style.ORANGE)
        axes.set(title=style.short(one_line(name)), xlabel="Step" if place >= len(names) - columns else "")
        _scale(axes, "y", space.get(name, {}))
    return figure


def _positions(axis: Any, values: pd.Series, dimension: dict[str, Any]) -> np.ndarray:
    """Numbers as they are, and choices as places with their names on the axis."""
    if dimension.get("type") != "choice":
        return values.to_numpy(float)
    places, names = pd.factorize(values, sort=True)
    axis.set_ticks(range(len(names)), [one_line(name)[:10] for name in names])
    return np.where(places < 0, np.nan, places)


def _scale(axes: Axes, which: str, dimension: dict[str, Any]) -> None:
    if dimension.get("log"):
        axes.set(**{f"{which}scale": "log"})
        style.plain_log_ticks(axes.xaxis if which == "x" else axes.yaxis, most=4)
