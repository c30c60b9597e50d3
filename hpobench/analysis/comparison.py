"""Runs that may be compared: several methods, each with its seeds, on one task or on many."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from hpobench.analysis.best_so_far import BestSoFar
from hpobench.analysis.digest import Digest
from hpobench.core.wording import counted

Axis = Literal["time", "trials"]

# From this many tasks on, a test asks about tasks like these. Below it, only about these very tasks.
TASKS_TO_GENERALISE = 10


@dataclass(eq=False)
class TaskRuns:
    name: str
    axis: Axis
    # By method label, in order of seed.
    runs: dict[str, list[Digest]]
    # Single trainings of the same task, by label.
    references: dict[str, list[Digest]]

    def __iter__(self) -> Iterator[Digest]:
        return (run for runs in self.runs.values() for run in runs)

    @cached_property
    def budget(self) -> float:
        """In seconds or in trials."""
        limits = next(iter(self)).config["budget"]
        if self.axis == "trials":
            return limits["max_trials"]
        return limits["time_s"] or max(max(run.record["elapsed_s"], run.by_time.spent[-1]) for run in self)

    @cached_property
    def lowest_seen(self) -> float:
        return min(run.by_time.final for run in self)

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """The table's own best and worst loss; without a table, those of the best-so-far curves."""
        if table := next(iter(self)).record.get("table"):
            return table["best"], table["worst"]
        return self.lowest_seen, max(self.curve(run).losses[0] for run in self)

    def curve(self, run: Digest) -> BestSoFar:
        return run.by_time if self.axis == "time" else run.by_trials

    def seeds(self, method: str) -> tuple[int, ...]:
        return tuple(run.seed for run in self.runs[method])

    def finals(self, method: str) -> np.ndarray:
        return np.array([self.curve(run).final for run in self.runs[method]])

    def losses(self, method: str, spent: np.ndarray) -> np.ndarray:
        """A row for each seed. Infinite before the run's first result, and NaN past the end of its budget."""
        return np.array(
            [np.where(spent > self.end(run), np.nan, self.curve(run).at(spent)) for run in self.runs[method]]
        )

    def end(self, run: Digest) -> float:
        """A run that used up its trials had no use of the time that was left."""
        if self.axis == "time" and run.spent_all_trials:
            return max(run.record["elapsed_s"], run.by_time.spent[-1])
        return self.budget

    def distance(self, losses: np.ndarray) -> np.ndarray:
        """0 at the best loss, and 1 at the worst or with no result yet."""
        best, worst = self.extremes
        return np.clip((losses - best) / (worst - best or 1), 0, 1)

    def reference_losses(self) -> dict[str, np.ndarray]:
        return {label: np.array([r.by_time.final for r in runs]) for label, runs in self.references.items()}


@dataclass(eq=False)
class Comparison:
    """Every method has at least one run on every task."""

    # The data and the space, and then those with the budget and the clock.
    subject: str
    title: str
    tasks: list[TaskRuns]
    methods: list[str]
    # What speed-ups are measured against.
    baseline: str

    @property
    def axis(self) -> Axis:
        return self.tasks[0].axis

    @property
    def first_run(self) -> Digest:
        return next(iter(self.tasks[0]))

    def runs(self, method: str) -> list[Digest]:
        return [run for task in self.tasks for run in task.runs[method]]

    def common_seeds(self, method: str) -> list[int]:
        """Those with which the method ran on every task."""
        return sorted(set.intersection(*(set(task.seeds(method)) for task in self.tasks)))

    @cached_property
    def unit(self) -> Literal["seed", "task"]:
        """What a rank test takes as one observation."""
        seeds_are_shared = all(map(self.common_seeds, self.methods))
        return "task" if len(self.tasks) >= TASKS_TO_GENERALISE or not seeds_are_shared else "seed"

    @property
    def seeds(self) -> str:
        counts = {len(runs) for task in self.tasks for runs in task.runs.values()}
        return ("" if len(counts) == 1 else f"{min(counts)} to ") + counted(max(counts), "seed")

    @property
    def scale(self) -> str:
        return f"{counted(len(self.methods), 'method')}, {counted(len(self.tasks), 'task')}, {self.seeds}"
