"""trace.png: one run's trials and its best loss so far, against time."""

from pathlib import Path

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from hpobench.analysis.figures.style import ORANGE, STATUS_COLOURS, drawing, time_label
from hpobench.core.files import replacing
from hpobench.core.stored import StoredRun

_MOST_TRIALS_DRAWN = 3000


@drawing()
def draw_trace(run: StoredRun, path: Path) -> None:
    trace, record, best = run.trace, run.record, run.record["best"]
    config = record["config"]
    figure = Figure(figsize=(8, 4.8))
    axes = figure.subplots()

    finite = trace[np.isfinite(trace["val_loss"])]
    status_of = run.trials.set_index("trial")["status"]
    # An even sample, since many thousands of curves take long to draw and show nothing more.
    drawn = finite[finite["trial"] % (len(status_of) // _MOST_TRIALS_DRAWN + 1) == 0]
    for status, colour in STATUS_COLOURS.items():
        rows = drawn[drawn["trial"].map(status_of) == status].sort_values("trial", kind="stable")
        points = rows[["wallclock_s", "val_loss"]].to_numpy()
        curves = np.split(points, np.flatnonzero(np.diff(rows["trial"])) + 1) if len(rows) else []
        if count := int((status_of == status).sum()):
            axes.add_collection(LineCollection(curves, colors=colour, linewidths=0.9, alpha=0.8))
            ends = np.array([curve[-1] for curve in curves]).reshape(-1, 2)
            axes.plot(*ends.T, ".", color=colour, markersize=4, label=f"{status} ({count})")

    times, lowest = trace["wallclock_s"].to_list(), trace["best_val_loss"].to_list()
    end_s = max(record["elapsed_s"], times[-1])
    axes.step([*times, end_s], [*lowest, lowest[-1]], where="post", color="black", label="best so far")
    won = trace[(trace["trial"] == best["trial"]) & (trace["val_loss"] == best["val_loss"])].iloc[0]
    label = f"winner: {best['val_loss']:.4g}"
    axes.plot(
        won["wallclock_s"], won["val_loss"], "*", color=ORANGE, markersize=13, label=label, clip_on=False
    )

    axes.set_ylim(*_loss_range(finite["val_loss"].to_numpy()))
    axes.set_xlim(0, end_s or 1)
    axes.set_xlabel(time_label(record["clock"]))
    axes.set_ylabel("Validation loss")
    what = config["method"]["name"] if "method" in config else "One training"
    space = f", {config['space_name']} space" if config["space_name"] != "own" else ""
    title = f"{what} on {config['task_name']}{space}, seed {config['seed']}"
    axes.set_title(title + ("" if run.complete else " (incomplete)"))
    figure.legend(loc="outside right upper")
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=130)


def _loss_range(losses: np.ndarray) -> tuple[float, float]:
    """Blown-up losses run off the top, so that they don't flatten the rest."""
    lowest, upper_quartile = losses.min(), np.quantile(losses, 0.75)
    highest = (
        min(losses.max(), upper_quartile + 4 * (upper_quartile - lowest))
        if len(losses) > 50
        else losses.max()
    )
    margin = 0.04 * (highest - lowest or abs(lowest) or 1)
    return lowest - margin, highest + margin
