"""One trial in this process, against the wall clock, with no Ray."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter

from hpobench.backends.alarm import within
from hpobench.backends.worker import Assignment, Worker
from hpobench.core.budget import Budget
from hpobench.core.ledger import Ledger, Schedule
from hpobench.core.task import Task


class DirectTraining:
    def __init__(self, task: Task, seed: int, budget: Budget, ledger: Ledger) -> None:
        self._task, self._ledger = task, ledger
        self._worker = Worker(task, seed, budget)
        self._deadline = budget.time_s or math.inf
        self._origin = perf_counter()

    def now(self) -> float:
        return perf_counter() - self._origin

    def run(self, schedule: Schedule, best_state: Path | None, on_tick: Callable[[], None]) -> None:
        """Train under the schedule, and leave the state with the lowest loss at `best_state`."""
        changes = dict(schedule[1:])
        entry = self._ledger.add_trial(schedule[0][1], "prior")
        entry.started_s = 0.0
        assignment: Assignment | None = Assignment(entry.params)
        candidate = best_state and best_state.with_suffix(".candidate")
        while entry.status == "cut":
            advance = partial(self._worker.advance, assignment, entry.best_loss, candidate)
            outcome, now = within(self._deadline - self.now(), advance), self.now()
            if outcome is None or now > self._deadline:
                return
            if outcome.error:
                self._ledger.add_failure(entry, outcome.error)
                return
            if self._task.has_diverged(outcome.loss):
                entry.status = "diverged"
            elif outcome.last:
                entry.status = "finished"
            self._ledger.add_row(entry, now, 0, outcome.step, outcome.loss, outcome.busy_s)
            if candidate and best_state and entry.best_step == outcome.step:
                candidate.replace(best_state)
            assignment = None
            if params := changes.get(outcome.step):
                assignment = Assignment(params, resumes=True, state=self._worker.save(None))
                entry.schedule += ((outcome.step, params),)
                self._ledger.add_descent(entry, now, entry.number)
            on_tick()
