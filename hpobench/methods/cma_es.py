"""The covariance matrix adaptation evolution strategy (Hansen and Ostermeier, 2001)."""

from typing import Annotated, Any

import numpy as np
import optuna
from optuna.distributions import FloatDistribution
from optuna.samplers import CmaEsSampler
from pydantic import Field

from hpobench.core.plugins import checked
from hpobench.core.space import Params
from hpobench.methods.context import Context, FixedPoint
from hpobench.methods.cube import moved_to
from hpobench.methods.optuna_search import OptunaSearcher


class CmaEs(OptunaSearcher):
    """Optuna's CmaEsSampler in the unit cube, so that it also learns the choices and the conditional
    hyperparameters, which Optuna would draw at random."""

    @checked
    def __init__(self, context: Context, population: Annotated[int, Field(ge=4, le=100)] | None) -> None:
        self._population = population
        self._proposed: np.ndarray | None = None
        super().__init__(context, dict.fromkeys(context.space.axes, FloatDistribution(0, 1)), random_trials=1)

    def new_sampler(self, seed: int) -> CmaEsSampler:
        return CmaEsSampler(popsize=self._population, seed=seed)

    def sample(self, trial: optuna.Trial) -> Params:
        self._proposed = np.array([trial.relative_params[name] for name in self.space.axes])
        params = self.space.from_unit(self._proposed)
        # The first generation is spread around the middle of the cube, whatever the results say.
        return params if self.stored(trial).system_attrs["cma:generation"] else FixedPoint(params)

    def encode(self, params: Params) -> dict[str, Any]:
        point = self.space.to_unit(params) if self._proposed is None else self._proposed
        self._proposed = None
        return dict(zip(self.space.axes, moved_to(self.space, point, params).tolist(), strict=True))
