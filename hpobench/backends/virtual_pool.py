"""Workers on a virtual clock. They train for real, one at a time; an event queue says when each is done."""

import heapq
import itertools
import math
from pathlib import Path
from time import perf_counter

from hpobench.backends.alarm import within
from hpobench.backends.checkpoint import Checkpoint
from hpobench.backends.pool import Pool
from hpobench.backends.settings import SimSettings
from hpobench.backends.worker import Assignment, Outcome, Worker
from hpobench.core.budget import Budget
from hpobench.core.space import Params
from hpobench.core.task import Task


class VirtualPool(Pool):
    def __init__(self, task: Task, seed: int, budget: Budget, settings: SimSettings) -> None:
        self.idle = list(range(budget.workers))
        self.worker_facts = task.facts()
        self._task = task
        self._thinking = settings.thinking
        # A table's costs are the whole story. In training, each result also makes a trip to the driver.
        self._turnaround_s = 0.0 if task.replays else settings.turnaround_s
        self._deadline = budget.time_s or math.inf
        self._workers = [Worker(task, seed, budget) for _ in self.idle]
        self._now = 0.0
        self._order = itertools.count()
        self._events: list[tuple[float, int, int, Outcome]] = []
        self._free_at = [0.0] * budget.workers
        self._params: list[Params] = [{}] * budget.workers
        self._assigned: dict[int, Checkpoint | None] = {}

    def start_clock(self) -> None:
        self._now = 0.0

    def now(self) -> float:
        return self._now

    def assign(self, worker: int, params: Params, checkpoint: Checkpoint | None) -> None:
        self.idle.remove(worker)
        self._params[worker] = params
        self._assigned[worker] = checkpoint

    def train(self, worker: int, keep_below: float, keep_at: Path | None) -> None:
        assignment, saved = None, None
        if worker in self._assigned:
            saved, params = self._assigned.pop(worker), self._params[worker]
            assignment = Assignment(params, True, saved.path, saved.content) if saved else Assignment(params)
        began = perf_counter()
        advance = self._workers[worker].advance
        if self._task.measures_cost:
            late = Outcome(modelled_s=math.inf)
            outcome = (
                within(self._deadline - self._now, lambda: advance(assignment, keep_below, keep_at)) or late
            )
        else:
            outcome = advance(assignment, keep_below, keep_at)
        cost_s = perf_counter() - began
        self.worked_s += cost_s
        if outcome.modelled_s is not None:
            outcome = Outcome(outcome.step, outcome.loss, outcome.last, outcome.modelled_s)
            cost_s = outcome.busy_s + (self._task.checkpoint_s(self._params[worker]) or 0.0 if saved else 0.0)
        done_at = self._occupy(worker, cost_s + self._turnaround_s)
        heapq.heappush(self._events, (done_at, next(self._order), worker, outcome))

    def save(self, worker: int, checkpoint: Checkpoint) -> None:
        began = perf_counter()
        checkpoint.content = self._workers[worker].save(checkpoint.path)
        measured_s = perf_counter() - began
        self.worked_s += measured_s
        modelled_s = self._task.checkpoint_s(self._params[worker])
        self._occupy(worker, measured_s if modelled_s is None else modelled_s)

    def release(self, worker: int) -> None:
        self.idle.append(worker)
        if any(event[2] == worker for event in self._events):
            self._events = sorted(event for event in self._events if event[2] != worker)

    def wait(self) -> tuple[int, Outcome, float] | None:
        done_at, _, worker, outcome = heapq.heappop(self._events)
        if done_at > self._now:
            self._now = done_at
        return (worker, outcome, self._now) if self._now <= self._deadline else None

    def charge_thinking(self, measured_s: float, suggestions: int) -> None:
        charged_s = measured_s if isinstance(self._thinking, str) else self._thinking * suggestions
        self.charged_thinking_s += charged_s
        self._now += charged_s

    def _occupy(self, worker: int, seconds: float) -> float:
        self._free_at[worker] = max(self._free_at[worker], self._now) + seconds
        return self._free_at[worker]
