"""Bayesian optimisation with a Gaussian process (Snoek et al., 2012)."""

import math
from typing import Annotated, Literal

import numpy as np
from bayes_opt.acquisition import ExpectedImprovement, ProbabilityOfImprovement, UpperConfidenceBound
from pydantic import BeforeValidator, NonNegativeFloat, PositiveInt

from hpobench.core.plugins import checked
from hpobench.core.seeds import stream
from hpobench.core.space import Params
from hpobench.methods.context import Context
from hpobench.methods.cube import Snapper
from hpobench.methods.gaussian_process import GaussianProcess
from hpobench.methods.learning import LearningSearcher

Kind = Annotated[Literal["ucb", "ei", "poi"], BeforeValidator(lambda kind: str(kind).lower())]

_UNIFORM_CANDIDATES = 384
_LOCAL_CANDIDATES = 128
_LOCAL_STEPS = (0.3, 0.2, 0.1, 0.04, 0.015)
_PARENTS = 6
_MOST_PENDING = 64


class BayesOpt(LearningSearcher):
    """bayesian-optimization's acquisition functions on its kind of model, in the unit cube.

    Repairs: a bounded length scale for each dimension and a noise term, where the library's single scale
    collapses; poor losses count only by their ranks; pending points are taken into account; no point is
    repeated. For speed, the kernel is refitted from its last values as the data grow, the model holds a
    bounded number of points, and the acquisition is maximised in batches, not by finite differences.
    """

    @checked
    def __init__(
        self,
        context: Context,
        kind: Kind,
        kappa: NonNegativeFloat,
        xi: NonNegativeFloat,
        random_trials: PositiveInt,
    ) -> None:
        super().__init__(context)
        improvement = ExpectedImprovement if kind == "ei" else ProbabilityOfImprovement
        self._acquisition = UpperConfidenceBound(kappa) if kind == "ucb" else improvement(xi)
        self._random_trials = random_trials
        self._generator = stream(context.seed, "bayesopt")
        self._snap = Snapper(self.space)
        self._points: list[np.ndarray] = []
        self._losses: list[float] = []
        self._best_point = np.zeros(len(self.space.axes))
        self.model = GaussianProcess(self._embedded([]).shape[1])

    def learn(self, trial_id: str, params: Params, score: float) -> None:
        self._points.append(self._embedded([params])[0])
        self._losses.append(score)
        if score == self.best_score:
            self._best_point = self.space.to_unit(params)

    def propose(self, trial_id: str) -> Params | None:
        starting = len(self._losses) + len(self.pending) < self._random_trials
        has_ranking = math.isfinite(self.best_score) and self.best_score < max(self._losses)
        if starting or not has_ranking or not self.space.axes:
            return None
        pending = self._embedded(list(self.pending.values())[-_MOST_PENDING:])
        self.model.fit(self._points, self._losses, pending)
        self._acquisition.y_max = self.model.best  # type: ignore[union-attr]
        ranked = map(self.space.from_unit, self._most_promising())
        return next((params for params in ranked if not self.was_tried(params)), None)

    def _most_promising(self) -> np.ndarray:
        """Distinct candidates, best first: uniform ones, then ever smaller steps from the best so far."""
        random, axes = self._generator, len(self.space.axes)
        points = self._snap(random.random((_UNIFORM_CANDIDATES, axes)))
        values = self._worth(points)
        for step in _LOCAL_STEPS:
            parents = np.vstack([points[np.argsort(-values, kind="stable")[:_PARENTS]], self._best_point])
            nearby = parents[random.integers(len(parents), size=_LOCAL_CANDIDATES)]
            # Heavy tails move a few axes far and leave the rest, which suits a model that ignores some.
            nearby = self._snap((nearby + step / 2 * random.standard_t(2, nearby.shape)).clip(0, 1))
            points, values = np.vstack([points, nearby]), np.append(values, self._worth(nearby))
        return points[np.unique(-values, return_index=True)[1]]

    def _worth(self, points: np.ndarray) -> np.ndarray:
        return self._acquisition.base_acq(*self.model.predict(self.space.embed(points)))

    def _embedded(self, trials: list[Params]) -> np.ndarray:
        points = np.reshape([self.space.to_unit(p) for p in trials], (len(trials), len(self.space.axes)))
        return self.space.embed(points)
