"""The tree-structured Parzen estimator (Bergstra et al., 2011)."""

from typing import Annotated, Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import TPESampler
from pydantic import Field, PositiveInt

from hpobench.core.dimension import Dimension
from hpobench.core.plugins import checked
from hpobench.core.space import Params
from hpobench.methods.context import Context
from hpobench.methods.optuna_search import OptunaSearcher


class Tpe(OptunaSearcher):
    """Optuna's TPESampler with its own defaults: multivariate, and keeping away from pending points."""

    @checked
    def __init__(
        self, context: Context, random_trials: PositiveInt, candidates: Annotated[int, Field(ge=1, le=10_000)]
    ) -> None:
        self._candidates = candidates
        space = context.space
        distributions = {name: _distribution(space.dimensions[name]) for name in space.axes}
        super().__init__(context, distributions, random_trials)

    def new_sampler(self, seed: int) -> TPESampler:
        return TPESampler(n_startup_trials=0, n_ei_candidates=self._candidates, seed=seed)

    def sample(self, trial: optuna.Trial) -> Params:
        # As in Optuna: what every trial has is sampled jointly, and conditional hyperparameters one by one.
        values = dict(trial.relative_params)
        while True:
            params = self.space.clip(values)
            name = next((n for n in self.distributions if n in params and n not in values), None)
            if name is None:
                return params
            values[name] = self.study.sampler.sample_independent(
                self.study, self.stored(trial), name, self.distributions[name]
            )

    def encode(self, params: Params) -> dict[str, Any]:
        dimensions = self.space.dimensions
        return {name: dimensions[name].clip(params[name]) for name in self.distributions if name in params}


def _distribution(dimension: Dimension) -> BaseDistribution:
    if dimension.type == "choice":
        return CategoricalDistribution(dimension.values)
    if dimension.type == "int":
        return IntDistribution(int(dimension.low), int(dimension.high), dimension.log)
    return FloatDistribution(dimension.low, dimension.high, dimension.log)
