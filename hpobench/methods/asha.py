"""Asynchronous successive halving (Li et al., 2020), in Ray Tune's stopping form."""

import bisect
from collections import Counter
from typing import Annotated, Any

from pydantic import Field, PositiveInt
from ray.tune.experiment import Trial
from ray.tune.schedulers import ASHAScheduler
from ray.tune.schedulers.async_hyperband import _Bracket

from hpobench.core.plugins import checked
from hpobench.methods.context import EVALUATION, LOSS, Context
from hpobench.methods.fifo import Fifo


class Asha(Fifo, ASHAScheduler):
    """Ray's ASHA with one bracket. At each rung a trial stops unless it is in the best 1/reduction_factor.

    Repairs, none of which changes a decision: each rung is kept sorted, where Ray takes a percentile of
    all its losses for every result; no bracket is drawn from NumPy's global generator; and passing a rung
    is counted as a promotion.
    """

    @checked
    def __init__(
        self, context: Context, grace_period: PositiveInt, reduction_factor: Annotated[float, Field(gt=1)]
    ) -> None:
        context.check_grace_period(grace_period)
        last = context.max_evaluations
        ASHAScheduler.__init__(self, EVALUATION, LOSS, "min", last, grace_period, reduction_factor)
        self._counts = context.counts
        self._brackets = [_SortedBracket(grace_period, last, reduction_factor, context.counts)]

    def on_trial_add(self, tune_controller: Any, trial: Trial) -> None:
        self._trial_info[trial.trial_id] = self._brackets[0]

    def on_trial_complete(self, tune_controller: Any, trial: Trial, result: dict[str, Any]) -> None:
        # Ray records the last result here, which is how a diverged trial takes its place in a rung.
        promoted = self._counts["promoted"]
        super().on_trial_complete(tune_controller, trial, result)
        self._counts["promoted"] = promoted


class _Rung(dict[str, float]):
    def __init__(self) -> None:
        self.ascending: list[float] = []

    def __setitem__(self, trial_id: str, reward: float) -> None:
        super().__setitem__(trial_id, reward)
        bisect.insort(self.ascending, reward)


class _SortedBracket(_Bracket):
    def __init__(self, first: int, last: int, reduction_factor: float, counts: Counter[str]) -> None:
        super().__init__(first, last, reduction_factor, s=0)
        self._rungs = [(milestone, _Rung()) for milestone, _ in self._rungs]
        self.counts = counts
        self._at_rung = False

    def cutoff(self, recorded: _Rung) -> float | None:
        self._at_rung = True
        if not recorded:
            return None
        rewards = recorded.ascending
        below, fraction = divmod((len(rewards) - 1) * (1 - 1 / self.rf), 1)
        lower = rewards[int(below)]
        return lower + fraction * (rewards[int(below) + 1] - lower) if fraction else lower

    def on_result(self, trial: Trial, cur_iter: int, cur_rew: float | None) -> str:
        self._at_rung = False
        action = super().on_result(trial, cur_iter, cur_rew)
        if self._at_rung and action == Asha.CONTINUE:
            self.counts["promoted"] += 1
        return action
