"""Successive halving (Jamieson and Talwalkar, 2016) and Hyperband (Li et al., 2018)."""

import itertools
import math
from collections import deque
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field, PositiveInt
from ray.tune.experiment import Trial
from ray.tune.schedulers import HyperBandScheduler
from ray.tune.schedulers.hyperband import _Bracket

from hpobench.core.plugins import checked
from hpobench.methods.context import EVALUATION, LOSS, Context

ReductionFactor = Annotated[float, Field(ge=2)]


class Hyperband(HyperBandScheduler):
    """Ray's Hyperband. Trials pause at each rung, and the best 1/reduction_factor of a bracket go on.

    Repairs: a bracket is halved only when all its trials have come, or no more will, where Ray halves
    whichever are there; a trial that ends early neither reopens its bracket nor leaves it waiting; rungs
    are counted back from the last evaluation, which survivors therefore reach; the widest bracket comes
    first, as in the paper, and is never skipped; and finished brackets are forgotten.

    Brackets fill one at a time. The next one gets only the workers that the earlier ones can't use.
    """

    @checked
    def __init__(
        self, context: Context, grace_period: PositiveInt, reduction_factor: ReductionFactor
    ) -> None:
        context.check_grace_period(grace_period)
        last = context.max_evaluations
        super().__init__(EVALUATION, LOSS, "min", last, reduction_factor)
        # Rounded, as Ray does. The paper's floor would give 25 evaluations no rung before the third.
        halvings = round(math.log(last / grace_period, reduction_factor))
        rungs = (round(last / reduction_factor**power) for power in range(halvings + 1))
        self._rungs = sorted({max(rung, grace_period) for rung in rungs})
        self._shapes = self._bracket_shapes()
        self._counts = context.counts
        self._brackets: list[_SeatedBracket] = []
        self._promoted: deque[Trial] = deque()

    def _bracket_shapes(self) -> Iterator[tuple[int, list[int]]]:
        """Each bracket's number of trials, and its rungs."""
        for first in itertools.cycle(range(len(self._rungs))):
            rungs = self._rungs[first:]
            yield math.ceil(len(self._rungs) * self._eta ** (len(rungs) - 1) / len(rungs)), rungs

    def admits_trial(self) -> bool:
        """Survivors go first, so a trial suggested now would only miss their results."""
        return not self._promoted and not any(bracket.awaits_halving() for bracket in self._brackets)

    def on_trial_add(self, tune_controller: Any, trial: Trial) -> None:
        if not self._brackets or self._brackets[-1].filled():
            self._brackets.append(_SeatedBracket(*next(self._shapes), self._eta))
        self._brackets[-1].add_trial(trial)
        self._trial_info[trial] = self._brackets[-1], None

    def on_trial_remove(self, tune_controller: Any, trial: Trial) -> None:
        bracket, _ = self._trial_info.pop(trial)
        bracket.cleanup_trial(trial)
        if bracket.is_empty() and bracket.filled() and bracket in self._brackets:
            self._brackets.remove(bracket)

    def choose_trial_to_run(self, tune_controller: Any) -> Trial | None:
        """None leaves the worker to the pending trial, if there is one."""
        if self._brackets and tune_controller.search_alg.is_finished():
            self._brackets[-1].close()
        for bracket in list(self._brackets):
            if bracket.awaits_halving():
                self._process_bracket(tune_controller, bracket)
        return self._promoted.popleft() if self._promoted else None

    def _process_bracket(self, tune_controller: Any, bracket: Any) -> str:
        rung = bracket.rung
        action = super()._process_bracket(tune_controller, bracket)
        if bracket.rung > rung:
            self._counts["promoted"] += len(bracket.survivors)
            self._promoted.extend(trial for trial in bracket.survivors if trial.status == Trial.PAUSED)
        return action


class SuccessiveHalving(Hyperband):
    """Hyperband's widest bracket, again and again."""

    @checked
    def __init__(
        self,
        context: Context,
        grace_period: PositiveInt,
        reduction_factor: ReductionFactor,
        bracket_size: Annotated[int, Field(ge=2)] | None,
    ) -> None:
        self._bracket_size = bracket_size
        super().__init__(context, grace_period, reduction_factor)

    def _bracket_shapes(self) -> Iterator[tuple[int, list[int]]]:
        size, rungs = next(super()._bracket_shapes())
        return itertools.repeat((self._bracket_size or size, rungs))


class _SeatedBracket(_Bracket):
    """Counts the trials that it has ever had, where Ray's counts those still alive."""

    def __init__(self, size: int, rungs: list[int], reduction_factor: float) -> None:
        super().__init__(EVALUATION, size, rungs[0], rungs[-1], reduction_factor, s=len(rungs) - 1)
        self._rungs = rungs
        self.survivors: list[Trial] = []

    @property
    def rung(self) -> int:
        return self._cumul_r

    def filled(self) -> bool:
        return len(self._all_trials) == self._n0

    def close(self) -> None:
        if not self.filled():
            self._n = self._n0 = len(self._all_trials)

    def is_empty(self) -> bool:
        return not self._live_trials

    def cur_iter_done(self) -> bool:
        return self.filled() and super().cur_iter_done()

    def awaits_halving(self) -> bool:
        return not self.is_empty() and self.cur_iter_done()

    def successive_halving(self, metric: str, metric_op: float) -> tuple[list[Trial], list[Trial]]:
        good, bad = super().successive_halving(metric, metric_op)
        self._r = self._cumul_r = self._rungs[-1 - self._halves]
        self.survivors = good[::-1]
        return good, bad
