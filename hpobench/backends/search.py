"""The loop of a search, the same on both backends: fill the idle workers, take a result, repeat."""

import math
from collections.abc import Callable
from time import perf_counter

from ray.tune.experiment import Trial

from hpobench.backends.controllers import LiveController, StandInController
from hpobench.backends.crew import Crew
from hpobench.backends.feed import Feed
from hpobench.backends.pool import Pool
from hpobench.core.errors import RunError
from hpobench.methods.method import Method

TICK_S = 0.25


class Search:
    def __init__(
        self,
        method: Method,
        feed: Feed,
        controller: LiveController | StandInController,
        crew: Crew,
        pool: Pool,
    ) -> None:
        # Time in the searcher and the scheduler, with the controller's small share.
        self.thinking_s = 0.0
        self.suggesting_s = 0.0
        self._scheduler = method.scheduler
        self._feed, self._controller, self._crew, self._pool = feed, controller, crew, pool
        self._deadline = method.context.budget.time_s or math.inf
        # With several workers the next trial is chosen while they train, so that none waits for a model.
        # A single worker keeps the search sequential: each suggestion has seen every earlier result.
        self._looks_ahead = method.context.budget.workers > 1
        self._waiting: Trial | None = None

    def run(self, on_tick: Callable[[], None]) -> None:
        pool, crew = self._pool, self._crew
        next_tick = perf_counter()
        while pool.now() < self._deadline:
            if pool.idle:
                self._fill_idle_workers()
                if pool.idle and not crew.trial_on:
                    self._check_not_stalled()
                    return
            if perf_counter() > next_tick:
                on_tick()
                next_tick = perf_counter() + TICK_S
            self._take_result()
        # On the virtual clock, several results can fall on the deadline itself.
        while crew.trial_on and pool.now() == self._deadline:
            self._take_result()

    def _take_result(self) -> None:
        pool = self._pool
        arrival = pool.wait()
        if arrival is None:
            return
        worker, outcome, now = arrival
        trial = self._crew.trial_on[worker]
        result = self._crew.receive(trial, outcome, now)
        began, worked_s = perf_counter(), pool.worked_s
        if result is None:
            self._controller.fail_trial(trial)
        else:
            self._controller.on_result(trial, result)
        self._charge(perf_counter() - began - (pool.worked_s - worked_s))

    def _fill_idle_workers(self) -> None:
        while self._pool.idle:
            self._keep_one_waiting()
            began = perf_counter()
            trial = self._scheduler.choose_trial_to_run(self._controller) or self._waiting  # type: ignore[arg-type]
            self._charge(perf_counter() - began)
            if trial is None or trial.status not in (Trial.PENDING, Trial.PAUSED):
                break
            self._controller.start_trial(trial)
        if self._looks_ahead:
            self._keep_one_waiting()

    def _keep_one_waiting(self) -> None:
        if self._waiting and self._waiting.status == Trial.PENDING:
            return
        began = perf_counter()
        entry = self._feed.next_entry()
        self._waiting = self._controller.create_trial(entry) if entry else None  # type: ignore[assignment]
        spent_s = perf_counter() - began
        self.suggesting_s += spent_s
        self._charge(spent_s, suggestions=entry is not None)

    def _charge(self, measured_s: float, suggestions: int = 0) -> None:
        self.thinking_s += measured_s
        self._pool.charge_thinking(measured_s, suggestions)

    def _check_not_stalled(self) -> None:
        if not self._feed.is_finished():
            raise RunError(
                "The method stalled: no trial is running, and it neither suggests nor resumes one."
            )
