"""The supply of new trials."""

import math
from collections.abc import Callable
from typing import Any

from ray.tune.search import Searcher

from hpobench.core.errors import RunError
from hpobench.core.ledger import Ledger, TrialEntry
from hpobench.methods.context import FixedPoint, RandomDraw
from hpobench.methods.method import Method


class Feed:
    """Stands where Tune has its SearchAlgorithm: turns the searcher's suggestions into ledger entries.

    Two optional hooks extend Ray's interfaces. A searcher's `on_trial_placed(trial_id, params)` is told the
    point that really runs. A scheduler's `admits_trial()` can hold new trials back.
    """

    metric = None

    def __init__(self, method: Method, ledger: Ledger) -> None:
        self.searcher = method.searcher
        self.suggestions = 0
        self._ledger = ledger
        self._prior = method.context.prior
        self._max_trials = method.context.budget.max_trials or math.inf
        self._proposal_origin = "model" if "model_picks" in method.spec.acts else "prior"
        self._admits_trial: Callable[[], bool] = getattr(method.scheduler, "admits_trial", lambda: True)
        self._on_trial_placed = getattr(method.searcher, "on_trial_placed", lambda *_: None)
        self._searcher_finished = False
        self.on_trial_result = method.searcher.on_trial_result

    def is_finished(self) -> bool:
        return self._searcher_finished or self.suggestions >= self._max_trials or self._prior.exhausted

    def next_entry(self) -> TrialEntry | None:
        if self.is_finished() or not self._admits_trial():
            return None
        trial_id = str(self.suggestions)
        proposal = self.searcher.suggest(trial_id)
        if proposal is None or proposal == Searcher.FINISHED:
            self._searcher_finished = proposal is not None
            return None
        if isinstance(proposal, RandomDraw):
            params, origin = dict(proposal), "random"
        else:
            try:
                params = self._prior.place(proposal)
            except (ValueError, TypeError) as error:
                raise RunError(f"The searcher suggested {proposal}, which doesn't fit the space.") from error
            origin = "prior" if isinstance(proposal, FixedPoint) else self._proposal_origin
        self.suggestions += 1
        self._on_trial_placed(trial_id, dict(params))
        return self._ledger.add_trial(params, origin)

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        self.searcher.on_trial_complete(trial_id, result=result, error=error)
