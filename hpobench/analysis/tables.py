"""The tables of one comparison."""

import math

import numpy as np

from hpobench.analysis.comparison import TaskRuns
from hpobench.analysis.digest import Digest
from hpobench.analysis.findings import Findings
from hpobench.analysis.measures import at_thirds, spread
from hpobench.analysis.significance import ALPHA
from hpobench.analysis.speed_up import FEWEST_FOR_INTERVAL, spent_to_target, target
from hpobench.analysis.table import Cell, Table
from hpobench.core.schema import ACTIONS

_THIRDS = [f"{what} at {share}" for share in ("1/3", "2/3", "end") for what in ("mean", "sd")]


def loss_table(findings: Findings) -> Table:
    comparison = findings.comparison
    rows: list[list[Cell]] = [
        [method, len(comparison.runs(method)), *np.column_stack(thirds).ravel()]
        for method, thirds in findings.thirds.items()
    ]
    caption = f"The mean {findings.measure} and its sample standard deviation over seeds"
    if len(comparison.tasks) > 1:
        caption += ", both averaged over tasks"
    else:
        rows += _reference_rows(comparison.tasks[0])
    caption += ". There is no value where any seed has none."
    return Table("loss", "Each third of the budget", caption, ["method", "runs", *_THIRDS], rows)


def rank_table(findings: Findings) -> Table:
    rows = list(zip(findings.comparison.methods, *findings.at_end, strict=True))
    caption = "At the end of the budget, averaged over tasks."
    return Table("ranks", "Across tasks", caption, ["method", "rank", "distance to the best", "solved"], rows)


def speed_table(findings: Findings) -> Table:
    comparison = findings.comparison
    task, one_task = comparison.tasks[0], len(comparison.tasks) == 1
    unit = "share of budget" if not one_task else "seconds" if task.axis == "time" else "trials"
    rows: list[list[Cell]] = [
        [
            method,
            s.share_of_budget * (task.budget if one_task else 1),
            s.missed,
            s.runs,
            s.ratio,
            s.low,
            s.high,
        ]
        for method, s in findings.speed_ups.items()
    ]
    value = f"{target(task, comparison.baseline):.4g}" if one_task else "on each task"
    caption = (
        f"The target is the median final loss of {comparison.baseline} ({value}). A run that misses it "
        "counts with its whole budget. Intervals are bootstrapped; they need "
        f"{FEWEST_FOR_INTERVAL} seeds, and run narrow with only a few."
    )
    columns = ["method", f"mean {unit} to target", "missed", "runs", "speed-up", "95% low", "95% high"]
    return Table("speed-up", f"Speed-up over {comparison.baseline}", caption, columns, rows)


def pairs_table(findings: Findings) -> Table:
    unit, twice = findings.comparison.unit, findings.final_tests.seed_scores is not None
    measures = {
        "final loss": findings.final_tests,
        f"{findings.comparison.axis} to target": findings.speed_tests,
    }
    rows: list[list[Cell]] = [
        [
            *(measure, pair.first, pair.second, pair.test, pair.observations, pair.p),
            *([pair.p_over_seeds] if twice else []),
            pair.p_holm,
            f"{pair.winner} is better" if pair.winner else "not distinguishable",
        ]
        for measure, tests in measures.items()
        for pair in tests.pairs
    ]
    caption = f"Two-sided tests at {ALPHA:.0%}, with each {unit} as one observation. "
    if twice:
        caption += (
            "A seed can be lucky on every task, so a t-test over seeds must agree; the larger p counts. "
        )
    caption += "Holm's correction is over all pairs for final loss. For the target, it is over the pairs "
    caption += "with the baseline, and over the other pairs apart."
    columns = ["measure", "method", "against", "test", f"{unit}s", "p", *["p over seeds"] * twice]
    return Table("tests", "Every pair of methods", caption, [*columns, "p (Holm)", "result"], rows)


def effort_table(findings: Findings) -> Table:
    rows: list[list[Cell]] = []
    for method in findings.comparison.methods:
        runs = findings.comparison.runs(method)
        rows.append(
            [
                method,
                sum(len(run.steps_of_trials) for run in runs) / len(runs),
                np.concatenate([run.steps_of_trials for run in runs]).mean(),
                np.mean([run.record["utilisation"] for run in runs]),
                *_thinking(runs),
                *(np.mean([run.record.get("actions", {}).get(a, 0) for run in runs]) for a in ACTIONS),
            ]
        )
    columns = ["method", "trials", "steps a trial", "utilisation", "overhead, ms a trial", "charged, s"]
    columns += [action.replace("_", " ") for action in ACTIONS]
    caption = (
        "Means for one run. Overhead is the measured time that the searcher and scheduler took; "
        "charged is how much of it the run's clock counted."
    )
    if findings.comparison.first_run.record.get("table"):
        columns.append("distance moved")
        caption += (
            " Distance moved is the median gap from a proposed point to the table row that replaced it."
        )
        for row, method in zip(rows, findings.comparison.methods, strict=True):
            moved = [run.record["table"].get("median_distance") for run in findings.comparison.runs(method)]
            known = [distance for distance in moved if distance is not None]
            row.append(np.mean(known) if known else math.nan)
    return Table("effort", "Overhead, utilisation and actions", caption, columns, rows)


def task_table(findings: Findings) -> Table:
    comparison = findings.comparison
    rows: list[list[Cell]] = []
    for task in comparison.tasks:
        aim = target(task, comparison.baseline)
        for method, runs in task.runs.items():
            thirds = np.column_stack(spread(at_thirds(task, method))).ravel()
            spent, missed = spent_to_target(task, method, aim).mean(), int((task.finals(method) > aim).sum())
            rows.append([task.name, method, len(runs), *thirds, aim, spent, missed])
        rows += [[task.name, *row, *[math.nan] * 3] for row in _reference_rows(task)]
    unit = "seconds" if comparison.axis == "time" else "trials"
    columns = ["task", "method", "runs", *_THIRDS, "target", f"mean {unit} to target", "missed"]
    return Table("tasks", "Task by task", "Best loss so far, over seeds.", columns, rows)


def _reference_rows(task: TaskRuns) -> list[list[Cell]]:
    """A training has a final loss, but no thirds of the search's budget."""
    return [
        [f"reference: {label}", len(losses), *[math.nan] * 4, *map(float, spread(losses))]
        for label, losses in task.reference_losses().items()
    ]


def _thinking(runs: list[Digest]) -> tuple[float, float]:
    thinking = [run.record.get("thinking", {}) for run in runs]
    trials = sum(len(run.steps_of_trials) for run in runs)
    measured_s, charged_s = (
        sum(t.get(key, math.nan) for t in thinking) for key in ("measured_s", "charged_s")
    )
    return 1000 * measured_s / trials, charged_s / len(runs)
