"""Training one row of a table, in whichever process is given it."""

import itertools
import math
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from hpobench.backends.hardware import describe_machine, library_versions
from hpobench.backends.threads import limited_threads
from hpobench.backends.worker import Assignment, Worker
from hpobench.core.budget import Budget
from hpobench.core.space import Params
from hpobench.core.task import Task
from hpobench.tasks.table.curves import Row

Timing = Literal["cpu", "wall", "none"]


@dataclass(frozen=True)
class RowTrainer:
    task: Task
    seed: int
    budget: Budget
    # For a task with no cost model.
    timing: Timing = "cpu"

    def __call__(self, numbered: tuple[int, Params]) -> tuple[Row, dict[str, Any]]:
        """The row, and a description of the machine that trained it."""
        self.task.warm_up()
        with limited_threads(1):
            row = self._train(*numbered)
        return row, {**self.task.facts(), "hardware": describe_machine(), "versions": library_versions()}

    def _train(self, trial: int, params: Params) -> Row:
        worker = Worker(self.task, self.seed, self.budget)
        clock: Callable[[], float] = time.perf_counter if self.timing == "wall" else _cpu_s
        steps: list[int] = []
        losses, costs_s = [], []
        while True:
            began = clock()
            outcome = worker.advance(None if steps else Assignment(params))
            if outcome.modelled_s is not None:
                costs_s.append(outcome.modelled_s)
            else:
                costs_s.append(clock() - began if self.task.measures_cost else 0.0)
            failed_at = self.budget.next_evaluation(steps[-1] if steps else 0)
            steps.append(failed_at if outcome.error else outcome.step)
            losses.append(math.nan if math.isnan(outcome.loss) else outcome.loss)
            if outcome.last or self.task.has_diverged(outcome.loss):
                totals_s = None if self.timing == "none" else cumulative(costs_s)
                return Row(trial, params, steps, losses, totals_s, outcome.error)


def cumulative(costs_s: list[float]) -> list[float]:
    """To the microsecond, as in a trace."""
    return [round(total, 6) for total in itertools.accumulate(costs_s)]


def _cpu_s() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
