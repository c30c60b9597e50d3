"""The one loop of Bayesian optimisation behind TNP and all its baselines."""

import math

import numpy as np

from hpobench.core.space import Params
from hpobench.methods.context import Context, FixedPoint
from hpobench.methods.learning import LearningSearcher
from hpobench.methods.transfer.candidates import Candidates
from hpobench.methods.transfer.design import LearnedDesign
from hpobench.methods.transfer.scores import Scores
from hpobench.methods.transfer.surrogate import Show, Surrogate

_MOST_PENDING = 32


class Loop(LearningSearcher):
    """The initial points, and then the untried candidate that the surrogate values most.

    With no design, the initial points are the shared prior's. A pending trial is believed to turn out as
    predicted, but no better than the best so far.
    """

    def __init__(
        self,
        context: Context,
        surrogate: Surrogate,
        design: LearnedDesign | None,
        initial_points: int,
        candidates: int,
        random_every: int | None = None,
    ) -> None:
        super().__init__(context)
        self.surrogate = surrogate
        self._design, self._initial_points, self._random_every = design, initial_points, random_every
        self._candidate_count = candidates
        self._candidates: Candidates | None = None
        self._first: list[Params] = []
        self._units: list[np.ndarray] = []
        self._losses: list[float] = []
        self._fitted_on = 0

    def prepare(self, show: Show = lambda *_: None) -> None:
        if self._candidates or not self.space.axes:
            return
        self.surrogate.prepare(show)
        self._candidates = Candidates(self.context, self._candidate_count)
        if self._design:
            self._first = list(
                map(self.space.from_unit, self._design.points(self._candidates, self._initial_points))
            )

    def on_trial_placed(self, trial_id: str, params: Params) -> None:
        super().on_trial_placed(trial_id, params)
        if self._candidates:
            self._candidates.close(params)

    def learn(self, trial_id: str, params: Params, score: float) -> None:
        self._units.append(self.space.to_unit(params))
        self._losses.append(score)

    def propose(self, trial_id: str) -> Params | None:
        self.prepare()
        started = len(self._losses) + len(self.pending)
        if started < len(self._first) and not self.was_tried(self._first[started]):
            return FixedPoint(self._first[started])
        picks = started - self._initial_points + 1
        is_random_turn = picks <= 0 or (self._random_every and picks % self._random_every == 0)
        if is_random_turn or not self._candidates or not self._has_guidance():
            return None
        seen = self._update_surrogate()
        best = seen.values.max()
        ranked = self._candidates.ranked(
            lambda points: self.surrogate.worth(points, best), self._units[seen.values.argmax()]
        )
        return next((params for params in ranked if not self.was_tried(params)), None)

    def _has_guidance(self) -> bool:
        """Results that are all alike can't contradict a history, which could hold the search on a plateau."""
        if not math.isfinite(self.best_score):
            return False
        return self.best_score < max(self._losses) or (self.surrogate.informed and len(self._losses) == 1)

    def _update_surrogate(self) -> Scores:
        seen = Scores.of(self.space.embed(np.array(self._units)), np.array(self._losses))
        if len(seen) > self._fitted_on:
            self._fitted_on = len(seen)
            self.surrogate.fit(seen)
        else:
            self.surrogate.condition(seen)
        if self.pending:
            units = [self.space.to_unit(params) for params in list(self.pending.values())[-_MOST_PENDING:]]
            points = self.space.embed(np.array(units))
            guesses = np.minimum(self.surrogate.predict(points)[0], seen.values.max())
            self.surrogate.condition(seen.plus(points, guesses))
        return seen
