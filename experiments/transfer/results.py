"""The figures and the generated blocks of the transfer studies."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from experiments.page import Page, not_run, study_figure, table
from hpobench.analysis.collection import Collection
from hpobench.analysis.comparison import Comparison, TaskRuns
from hpobench.analysis.figures import style
from hpobench.analysis.measures import across_tasks, spread
from hpobench.analysis.table import Cell
from hpobench.core.wording import counted

STUDIES = sorted(path.stem for path in Path(__file__).parent.glob("*.yaml"))
TABLES = ("logistic", "deepar", "svm")
SWEEPS = {
    "histories": ("history.tasks", "Past tasks"),
    "initial-points": ("method.initial_points", "Initial points"),
}
# TNP after this many trials is held against a Gaussian process after twice as many.
EARLY = 10


def blocks(page: Page) -> dict[str, str]:
    read = {name: _paired(page.study(f"transfer-{name}")) for name in STUDIES}
    found = {name: comparison for name, (comparison, _) in read.items()}
    made = {
        "studies": table(["study", "state"], [[f"transfer-{name}", read[name][1]] for name in STUDIES]),
        "targets": _targets(found),
    }
    for name in (name for name in STUDIES if not name.endswith("-baselines")):
        comparison, baselines = found[name], found.get(f"{name}-baselines")
        if comparison is None:
            made[name] = page.figure(f"transfer-{name}", None) + not_run(f"transfer-{name}")
            continue
        comparison = (baselines and _together([comparison, baselines])) or comparison
        draw = _sweep_figure if name in SWEEPS else study_figure
        figure = page.figure(f"transfer-{name}", partial(draw, f"transfer-{name}", [comparison]))
        measures = (
            _losses(comparison) if len(comparison.tasks) == 1 else _measures(comparison, name in TABLES)
        )
        made[name] = f"{figure}\n{comparison.scale}. {measures}"
    return {f"transfer-{name}": text for name, text in made.items()}


def _paired(collection: Collection) -> tuple[Comparison | None, str]:
    """Of an unfinished study, the tasks and seeds that the most methods have finished."""
    if not collection.comparisons:
        return None, "has not been run"
    widest = max(
        collection.comparisons, key=lambda comparison: (len(comparison.methods), len(comparison.tasks))
    )
    if (comparison := _together([widest])) is None:
        return None, "has no seed that every method has finished"
    state = f"{comparison.scale}, {counted(int(comparison.tasks[0].budget), 'trial')}"
    unfinished = sum(entry.incomplete for entry in collection.left_out)
    return comparison, state + f"; {counted(unfinished, 'run')} unfinished" * bool(unfinished)


def _together(comparisons: Sequence[Comparison]) -> Comparison | None:
    """All their methods, on the tasks and seeds that all have, so that every figure is paired."""
    methods = [method for comparison in comparisons for method in comparison.methods]
    by_task: dict[str, dict] = defaultdict(dict)
    for task in (task for comparison in comparisons for task in comparison.tasks):
        by_task[_key(task)] |= task.runs
    tasks = []
    for task in comparisons[0].tasks:
        runs = by_task[_key(task)]
        if seeds := set.intersection(*({run.seed for run in runs.get(method, ())} for method in methods)):
            paired = {method: [run for run in runs[method] if run.seed in seeds] for method in methods}
            tasks.append(TaskRuns(task.name, task.axis, paired, task.references))
    return dataclasses.replace(comparisons[0], tasks=tasks, methods=methods) if tasks else None


def _key(task: TaskRuns) -> str:
    return next(iter(task)).identity.task


def _distances(tasks: Sequence[TaskRuns], method: str) -> np.ndarray:
    """Times 100, averaged over seeds: a row for each task, and a column for each trial."""
    trials = np.arange(1, tasks[0].budget + 1)
    return np.array([100 * task.distance(task.losses(method, trials)).mean(axis=0) for task in tasks])


def _gap(differences: np.ndarray) -> str:
    """The mean over tasks, with its 95% interval."""
    half = stats.t.ppf(0.975, len(differences) - 1) * stats.sem(differences)
    return f"{differences.mean():+.2g} ± {half:.2g}"


def _targets(found: dict[str, Comparison | None]) -> str:
    rows: list[list[Cell]] = []
    for name in TABLES:
        comparison = found[name]
        if not comparison or len(comparison.tasks) < 2 or {"tnp", "gp", "rgpe_taf"} - {*comparison.methods}:
            continue
        tnp, gp, taf = (_distances(comparison.tasks, method) for method in ("tnp", "gp", "rgpe_taf"))
        early, later, goal = tnp[:, EARLY - 1], gp[:, 2 * EARLY - 1], tnp[:, EARLY - 1].mean()
        reached = np.flatnonzero(gp.mean(axis=0) <= goal)
        factor = f"{(reached[0] + 1) / EARLY:.1f}" if len(reached) else f"over {gp.shape[1] / EARLY:g}"
        against_taf = [_gap(tnp[:, trial] - taf[:, trial]) for trial in (EARLY - 1, -1)]
        rows.append(
            [
                name,
                f"{counted(len(tnp), 'task')}, {comparison.seeds}",
                goal,
                later.mean(),
                _gap(early - later),
                factor,
                *against_taf,
            ]
        )
    if not rows:
        return "The comparison has not been run.\n"
    columns = ["table", "scale", f"tnp at {EARLY}", f"gp at {2 * EARLY}", "difference", "factor"]
    return table([*columns, f"tnp less rgpe_taf at {EARLY}", "and at the end"], rows)


def _measures(comparison: Comparison, with_overhead: bool) -> str:
    budget = int(comparison.tasks[0].budget)
    trials = np.array(sorted({3, EARLY, 2 * EARLY, budget} & {*range(budget + 1)}))
    rank, distance, solved = across_tasks(comparison, trials / budget)
    whole_rank = across_tasks(comparison, np.arange(1, budget + 1) / budget).rank.mean(axis=1)
    rows: list[list[Cell]] = []
    for place, method in enumerate(comparison.methods):
        rows.append(
            [method, *100 * distance[place], rank[place, -1], whole_rank[place], 100 * solved[place, -1]]
        )
        if with_overhead:
            thinking = [run.record["thinking"] for run in comparison.runs(method)]
            rows[-1].append(1e3 * np.median([t["suggesting_s"] / t["suggestions"] for t in thinking]))
    columns = ["method", *(f"distance at {trial}" for trial in trials), f"rank at {budget}", "mean rank"]
    columns += [f"% solved at {budget}", *["ms a trial"] * with_overhead]
    return f"Distances to the best are times 100.\n\n{table(columns, rows)}"


def _losses(comparison: Comparison) -> str:
    (task,) = comparison.tasks
    trials = np.array(sorted({1, 3, EARLY, 2 * EARLY, int(task.budget)} & {*range(int(task.budget) + 1)}))
    rows: list[list[Cell]] = []
    for method in comparison.methods:
        mean, sd = spread(task.losses(method, trials))
        rows.append([method, *mean, sd[-1]])
    columns = ["method", *(f"at {trial}" for trial in trials), "sd at the end"]
    return f"The mean of the best loss, by trials.\n\n{table(columns, rows)}"


def _sweep_figure(name: str, comparisons: list[Comparison]) -> Figure:
    (comparison,), (key, label) = comparisons, SWEEPS[name.removeprefix("transfer-")]
    curves: dict[str, dict[int, np.ndarray]] = defaultdict(dict)
    for method in comparison.methods:
        labels = comparison.runs(method)[0].stored.labels
        curves[labels["method"]][labels[key]] = _distances(comparison.tasks, method).mean(axis=0)
    styles, figure = style.styles_for(curves), Figure(figsize=(style.WIDTH, 3.2))
    for axes, trials in zip(figure.subplots(1, 3), (EARLY // 2, EARLY, 2 * EARLY), strict=True):
        for method, by_value in curves.items():
            heights = [curve[:trials][-1] / 100 for curve in by_value.values()]
            axes.plot(list(map(str, by_value)), heights, **styles[method].line())
        axes.set(title=f"Distance to the best at {trials} trials", xlabel=label, ylim=(0, None))
        axes.grid(axis="y")
    style.add_legend(figure, list(curves), styles)
    figure.suptitle(f"{name}: {comparison.scale}", x=0.01, ha="left")
    return figure
