"""What the searchers that learn from finished trials have in common."""

import math
from abc import ABC, abstractmethod
from typing import Any

from ray.tune.search import Searcher

from hpobench.core.space import Params
from hpobench.methods.context import DIVERGED, LOSS, Context


class LearningSearcher(Searcher, ABC):
    """Gives each trial one score: the lowest loss that it reported, which is also what a run is judged by.

    A trial that a scheduler stopped keeps the score that it had reached. One that diverged or failed
    scores infinity, so that no real loss, however large or late, ranks below it.
    """

    def __init__(self, context: Context) -> None:
        super().__init__(metric=LOSS, mode="min")
        self.context = context
        self.space = context.space
        self.pending: dict[str, Params] = {}
        self.best_score = math.inf
        self._scores: dict[str, float] = {}
        self._tried: set[frozenset[tuple[str, Any]]] = set()

    @abstractmethod
    def propose(self, trial_id: str) -> Params | None:
        """None asks for a draw from the shared prior."""

    @abstractmethod
    def learn(self, trial_id: str, params: Params, score: float) -> None: ...

    def was_tried(self, params: Params) -> bool:
        return frozenset(params.items()) in self._tried

    def suggest(self, trial_id: str) -> Params | str | None:  # type: ignore[override]
        proposal = self.propose(trial_id)
        return self.context.draw() if proposal is None else proposal

    def on_trial_placed(self, trial_id: str, params: Params) -> None:
        self.pending[trial_id] = params
        self._scores[trial_id] = math.inf
        self._tried.add(frozenset(params.items()))

    def on_trial_result(self, trial_id: str, result: dict[str, Any]) -> None:
        self._scores[trial_id] = math.inf if result[DIVERGED] else min(self._scores[trial_id], result[LOSS])

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        if result:
            self.on_trial_result(trial_id, result)
        score = self._scores.pop(trial_id)
        score = math.inf if error else score
        self.best_score = min(self.best_score, score)
        self.learn(trial_id, self.pending.pop(trial_id), score)
