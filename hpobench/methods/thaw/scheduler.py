"""Freeze-thaw search (after Swersky et al., 2014): the searcher and scheduler that carry out its policy."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, PositiveInt, StrictBool
from ray.tune.experiment import Trial
from ray.tune.schedulers import FIFOScheduler

from hpobench.core.plugins import checked
from hpobench.core.space import Params
from hpobench.methods.context import CLOCK, DIVERGED, EVALUATION, LOSS, SECONDS, Context
from hpobench.methods.random_search import RandomSearcher
from hpobench.methods.thaw.curves import Course
from hpobench.methods.thaw.forks import Forking
from hpobench.methods.thaw.policy import Choice, Policy

Share = Annotated[float, Field(gt=0, le=1)]


class ThawSearcher(RandomSearcher):
    """New and paused trials compete, so the scheduler chooses among both. This passes its picks on."""

    proposal: Params | None = None

    def suggest(self, trial_id: str) -> Params | str | None:  # type: ignore[override]
        return self.proposal or super().suggest(trial_id)


class Thaw(FIFOScheduler):
    @checked
    def __init__(
        self,
        context: Context,
        searcher: ThawSearcher,
        random_trials: PositiveInt,
        probe_share: Share,
        most_paused: PositiveInt,
        keep_leader: StrictBool,
        weigh_cost: StrictBool,
        use_rows: StrictBool,
        fork_factor: Share | None,
        learning_rates: list[str],
    ) -> None:
        super().__init__()
        self._context, self._searcher, self._most_paused = context, searcher, most_paused
        self._policy = Policy(context, random_trials, probe_share, keep_leader, weigh_cost, use_rows)
        self._forking = Forking(context, fork_factor, learning_rates)
        self._left_s = context.budget.time_s or math.inf
        self._courses: dict[Trial, Course] = {}
        self._running: dict[Course, Trial] = {}
        self._paused: dict[Course, Trial] = {}
        # The evaluation at which each running fork ends; and the params, state and end of the next fork.
        self._forks: dict[Trial, int] = {}
        self._next_fork: tuple[Params, Any, int] | None = None
        # What the worker that has just come free will do.
        self._choice: Choice | None = None

    def admits_trial(self) -> bool:
        """Only for a free worker: a point that is chosen ahead would miss the latest results."""
        if len(self._running) + len(self._forks) >= self._context.budget.workers:
            return False
        if self._next_fork and not self._choice:
            self._searcher.proposal = self._next_fork[0]
            return True
        self._choice = self._choice or self._choose(may_start=True)
        assert self._choice
        self._searcher.proposal = self._choice.params
        return not self._choice.resume

    def on_trial_add(self, tune_controller: Any, trial: Trial) -> None:
        if self._next_fork and not self._choice:
            _, state, self._forks[trial] = self._next_fork
            tune_controller.start_from(trial, state)
            self._next_fork = None
            return
        course = self._courses[trial] = self._policy.begin(trial.config)
        self._running[course], self._choice = trial, None

    def choose_trial_to_run(self, tune_controller: Any) -> Trial | None:
        """None leaves the worker to the new trial, if there is one."""
        if any(trial.status == Trial.PENDING for trial in (*self._running.values(), *self._forks)):
            return None
        choice, self._choice = self._choice or self._choose(may_start=False), None
        if choice and choice.resume:
            trial = self._running[choice.resume] = self._paused.pop(choice.resume)
            self._context.counts["promoted"] += 1
            return trial
        if not self._running:
            self._prune(tune_controller, list(self._paused))
        return None

    def on_trial_result(self, tune_controller: Any, trial: Trial, result: dict[str, Any]) -> str:
        if trial in self._forks:
            return self.STOP if result[EVALUATION] >= self._forks[trial] else self.CONTINUE
        course, curves = self._observe(trial, result), self._policy.curves
        may_start = not tune_controller.search_alg.is_finished()
        leads = may_start and course.best <= curves.best
        if leads and (params := self._forking.params_at(result[EVALUATION], trial.config)):
            end = result[EVALUATION] + self._forking.evaluations
            self._next_fork = params, tune_controller.snapshot(trial), end
        if result[EVALUATION] < curves.rungs[course.level]:
            return self.CONTINUE

        self._policy.pass_rung(course, course.best)
        self._paused[course] = self._running.pop(course)
        choice = self._choose(may_start)
        if choice and choice.resume is course:
            self._running[course] = self._paused.pop(course)
            self._context.counts["promoted"] += 1
            return self.CONTINUE
        # A fork that is waiting takes this worker.
        self._choice = None if self._next_fork and may_start else choice
        hopeless = choice.ranking[self._most_paused :] if choice else ()
        self._prune(tune_controller, [other for other in hopeless if other is not course])
        return self.STOP if course in hopeless else self.PAUSE

    def on_trial_complete(self, tune_controller: Any, trial: Trial, result: dict[str, Any]) -> None:
        if self._courses.get(trial) in self._running:
            course = self._observe(trial, result)
            self._policy.pass_rung(course, math.inf if result[DIVERGED] else course.best)
        self.on_trial_remove(tune_controller, trial)

    def on_trial_error(self, tune_controller: Any, trial: Trial) -> None:
        if trial in self._courses:
            self._policy.pass_rung(self._courses[trial], math.inf)
        self.on_trial_remove(tune_controller, trial)

    def on_trial_remove(self, tune_controller: Any, trial: Trial) -> None:
        self._forks.pop(trial, None)
        if course := self._courses.pop(trial, None):
            self._running.pop(course, None)
            self._paused.pop(course, None)

    def _observe(self, trial: Trial, result: dict[str, Any]) -> Course:
        self._left_s = (self._context.budget.time_s or math.inf) - result[CLOCK]
        course, loss = self._courses[trial], math.inf if result[DIVERGED] else result[LOSS]
        self._policy.curves.observe(course, loss, result[SECONDS] / result[EVALUATION])
        return course

    def _choose(self, may_start: bool) -> Choice | None:
        return self._policy.choose(list(self._paused), self._running, may_start, self._left_s)

    def _prune(self, tune_controller: Any, courses: Sequence[Course]) -> None:
        for course in courses:
            tune_controller.stop_trial(self._paused[course])
