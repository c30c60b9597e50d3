"""How much sooner one method reaches the loss that another ends with."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hpobench.analysis.comparison import Comparison, TaskRuns

RESAMPLES = 2000
# A bootstrap of fewer observations gives an interval that is far too narrow.
FEWEST_FOR_INTERVAL = 3


class SpeedUp(NamedTuple):
    ratio: float
    # The 95% percentile bootstrap interval, or NaN.
    low: float
    high: float
    # The mean of what the runs spent to reach the target, as a share of the budget.
    share_of_budget: float
    missed: int
    runs: int

    def __str__(self) -> str:
        interval = "" if np.isnan(self.low) else f" (95% interval {self.low:.2f} to {self.high:.2f})"
        return f"{self.ratio:.2f}x{interval}"


def target(task: TaskRuns, baseline: str) -> float:
    return float(np.median(task.finals(baseline)))


def spent_to_target(task: TaskRuns, method: str, targets: float | np.ndarray) -> np.ndarray:
    """For each seed, and for each target if there are several. A miss costs the whole budget."""
    return np.minimum([task.curve(run).spent_to_reach(targets) for run in task.runs[method]], task.budget)


def speed_ups(comparison: Comparison, baseline: str) -> dict[str, SpeedUp]:
    """The baseline's mean time to its own median final loss over each method's; a geometric mean of tasks.

    Each resample draws the seeds again, and so has its own target. If tasks are the unit, it draws them too.
    """
    tasks, methods = comparison.tasks, comparison.methods
    task_counts = np.ones((1 + RESAMPLES, len(tasks)), np.int32)
    if comparison.unit == "task":
        task_counts[1:] = np.random.default_rng(0).multinomial(
            len(tasks), np.full(len(tasks), 1 / len(tasks)), RESAMPLES
        )
    log_ratios = np.zeros((len(methods), 1 + RESAMPLES))
    shares = np.zeros(len(methods))
    for task, counts in zip(tasks, task_counts.T, strict=True):
        medians = np.median(task.finals(baseline)[_draws(task.seeds(baseline))], axis=1)
        targets, which = np.unique(medians, return_inverse=True)
        means = np.array(
            [
                spent_to_target(task, m, targets)[_draws(task.seeds(m)), which[:, None]].mean(1)
                for m in methods
            ]
        )
        # A trace rounds its times to microseconds, so a result can seem to come at no cost.
        logs = np.log(np.maximum(means, 1e-6))
        log_ratios += counts * (logs[methods.index(baseline)] - logs) / len(tasks)
        shares += means[:, 0] / task.budget / len(tasks)

    targets_of_tasks = [target(task, baseline) for task in tasks]
    results = {}
    for method, ratios, share in zip(methods, np.exp(log_ratios), shares, strict=True):
        seeds = min(len(comparison.common_seeds(label)) for label in (method, baseline))
        enough = (seeds or len(tasks)) >= FEWEST_FOR_INTERVAL
        low, high = np.quantile(ratios[1:], [0.025, 0.975]) if enough and method != baseline else [np.nan] * 2
        missed = np.concatenate(
            [t.finals(method) > at for t, at in zip(tasks, targets_of_tasks, strict=True)]
        )
        results[method] = SpeedUp(ratios[0], low, high, share, int(missed.sum()), len(missed))
    return results


@lru_cache(maxsize=64)
def _draws(seeds: tuple[int, ...]) -> np.ndarray:
    """Positions among the seeds: first as they are, then a row for each resample.

    Equal seeds get equal draws, which keeps them paired across methods and tasks.
    """
    drawn = np.random.default_rng([len(seeds), *seeds]).integers(len(seeds), size=(RESAMPLES, len(seeds)))
    return np.vstack([np.arange(len(seeds)), drawn])
