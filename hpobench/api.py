"""The Python interface. Keys are those of the command line: `budget={"time_s": 30}` is `budget.time_s=30`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hpobench.core.collector import collector_paused
from hpobench.core.errors import InputError, RunError
from hpobench.core.run_folder import claim_run_folder
from hpobench.core.schema import PLOT_FILE

if TYPE_CHECKING:
    import pandas as pd

    from hpobench.analysis.report import Report
    from hpobench.core.stored import StoredRun
    from hpobench.runs.execute import Watcher
    from hpobench.runs.plan import Plan

__all__ = ["InputError", "RunError", "load_runs", "load_traces", "report", "run", "study", "train"]

PathLike = str | os.PathLike[str]


def run(
    overrides: Mapping[str, Any] | None = None, /, *, config_dir: PathLike | None = None, **keys: Any
) -> "StoredRun":
    """`hpobench run`. Dotted keys go in the first argument, or as `**{"budget.time_s": 30}`."""
    return _single("run", {**(overrides or {}), **keys}, config_dir)


def train(
    overrides: Mapping[str, Any] | None = None, /, *, config_dir: PathLike | None = None, **keys: Any
) -> "StoredRun":
    """`hpobench train`."""
    return _single("train", {**(overrides or {}), **keys}, config_dir)


def study(
    file: PathLike, out: PathLike | None = None, config_dir: PathLike | None = None
) -> list["StoredRun"]:
    """`hpobench study`. Raises RunError once the other runs are done, if any failed."""
    from hpobench.runs.study import run_study
    from hpobench.runs.study_file import read_study

    definition = read_study(Path(file), {"out": out} if out else {}, _folders(config_dir))
    run_study(definition)
    return load_runs(definition.out)


def report(*folders: PathLike, out: PathLike | None = None, baseline: str | None = None) -> "Report":
    """`hpobench report`. The result has the `page`'s path and the `verdict`'s text."""
    with collector_paused():
        from hpobench.analysis.report import make_report

    paths = [Path(folder).expanduser() for folder in folders]
    return make_report(paths, Path(out).expanduser() if out else None, baseline)


def load_runs(folder: PathLike) -> list["StoredRun"]:
    """Every run at or under the folder, finished or not."""
    from hpobench.core.stored import find_runs

    return find_runs(Path(folder).expanduser())


def load_traces(folder: PathLike) -> "pd.DataFrame":
    """A run or a study as one long table: the trace's columns, `seed`, and each key that varies."""
    from hpobench.analysis.traces import long_table

    return long_table(load_runs(folder))


def execute_and_plot(plan: "Plan", out: Path, watcher: "Watcher | None" = None) -> "StoredRun":
    from hpobench.runs.execute import execute

    with claim_run_folder(out) as folder:
        try:
            execute(plan, folder, watcher)
        except KeyboardInterrupt:
            _plot(out)
            raise
        return _plot(out)


def _single(command: str, keys: Mapping[str, Any], config_dir: PathLike | None) -> "StoredRun":
    with collector_paused():
        from hpobench.runs.config import flatten
        from hpobench.runs.single import planned

    with planned(command, flatten(keys), _folders(config_dir)) as (plan, out):
        return execute_and_plot(plan, out)


@collector_paused()
def _plot(out: Path) -> "StoredRun":
    from hpobench.analysis.trace_plot import draw_trace
    from hpobench.core.stored import StoredRun

    stored = StoredRun.in_folder(out)
    if stored.best:
        draw_trace(stored, out / PLOT_FILE)
    return stored


def _folders(config_dir: PathLike | None) -> Sequence[Path]:
    return [Path(config_dir).expanduser()] if config_dir else []
