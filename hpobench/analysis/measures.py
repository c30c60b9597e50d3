"""Loss over the budget: on one task, and across tasks."""

from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from hpobench.analysis.comparison import Comparison, TaskRuns

THIRDS = np.array([1 / 3, 2 / 3, 1])


class Spread(NamedTuple):
    mean: np.ndarray
    sd: np.ndarray


class AcrossTasks(NamedTuple):
    """Each has a row for each method, and a column for each share of the budget."""

    rank: np.ndarray
    distance: np.ndarray
    solved: np.ndarray


def spread(values: np.ndarray) -> Spread:
    """Over the rows, which are seeds. NaN wherever any seed has no value; the sd of one seed is NaN too."""
    values = np.where(np.isfinite(values), values, np.nan)
    mean = values.mean(axis=0)
    return Spread(mean, values.std(axis=0, ddof=1) if len(values) > 1 else np.full_like(mean, np.nan))


def spent_at(task: TaskRuns, shares: np.ndarray) -> np.ndarray:
    # Rounded, or a third of 30 trials could fall just short of the tenth.
    return np.round(shares * task.budget, 9) if task.axis == "trials" else shares * task.budget


def at_thirds(task: TaskRuns, method: str) -> np.ndarray:
    """A row for each seed. The last column is the final loss, whenever the run's budget ended."""
    return np.column_stack([task.losses(method, spent_at(task, THIRDS[:2])), task.finals(method)])


def thirds(comparison: Comparison, method: str) -> Spread:
    """Losses on one task. On several, distances to the best, with the seeds' sd averaged over the tasks."""
    if len(comparison.tasks) == 1:
        return spread(at_thirds(comparison.tasks[0], method))
    each = [spread(task.distance(at_thirds(task, method))) for task in comparison.tasks]
    return Spread(*np.mean(each, axis=0))


def across_tasks(comparison: Comparison, shares: np.ndarray | None = None) -> AcrossTasks:
    """At these shares of the budget, or else at the end. Each task weighs the same, whatever its seeds.

    Methods are ranked by their mean loss over seeds; ties share a rank. A run has solved its task once it
    has the lowest loss that any run found there.
    """
    total = np.zeros((3, len(comparison.methods), 1 if shares is None else len(shares)))
    for task in comparison.tasks:
        losses = [
            task.finals(method)[:, None] if shares is None else task.losses(method, spent_at(task, shares))
            for method in comparison.methods
        ]
        means = np.array([of_method.mean(axis=0) for of_method in losses])
        total[0] += rankdata(means, axis=0)
        total[1] += [task.distance(of_method).mean(axis=0) for of_method in losses]
        solved = [(of_method <= task.lowest_seen).mean(axis=0) for of_method in losses]
        total[2] += np.where(np.isnan(means), np.nan, solved)
    return AcrossTasks(*total / len(comparison.tasks))
