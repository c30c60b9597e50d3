"""BOHB (Falkner et al., 2018): Hyperband, with new trials picked by hpbandster's density model."""

import math
import warnings
from collections import defaultdict, deque
from types import SimpleNamespace
from typing import Annotated, Any

import ConfigSpace
import numpy as np
from hpbandster.optimizers.config_generators.bohb import BOHB
from pydantic import Field, PositiveFloat
from ray.tune.experiment import Trial
from ray.tune.search import Searcher
from scipy import special, stats
from scipy.spatial.distance import cdist

from hpobench.core.plugins import checked
from hpobench.core.seeds import stream
from hpobench.core.space import Params
from hpobench.methods.context import DIVERGED, EVALUATION, LOSS, Context
from hpobench.methods.hyperband import Hyperband
from hpobench.methods.random_search import RandomSearcher

MOST_POINTS = 1000
# hpbandster's floor on both densities.
_LEAST_LOG_DENSITY = math.log(1e-32)


class BohbSearcher(RandomSearcher):
    """hpbandster's model of the good and the bad points at the highest rung that has enough of both.

    Repairs: random picks come from the shared prior; an error in the model ends the run, where the
    library draws at random in silence; a diverged trial is never among the good ones; and a choice's
    kernel stays a probability, where the library's turns negative or divides by zero. For speed, the
    model is fitted only when asked, to a rung's latest points, and candidates are scored as one batch.
    """

    @checked
    def __init__(
        self,
        context: Context,
        bandwidth_factor: PositiveFloat,
        num_samples: Annotated[int, Field(ge=1, le=10_000)],
        random_fraction: Annotated[float, Field(ge=0, le=1)],
        top_n_percent: Annotated[int, Field(ge=1, le=99)],
    ) -> None:
        super().__init__(context)
        self._space = space = context.space
        self._generator = stream(context.seed, "bohb")
        self.model = _Densities(
            [len(space.dimensions[name].values) for name in space.axes],
            self._generator,
            top_n_percent=top_n_percent,
            num_samples=num_samples,
            random_fraction=random_fraction,
            bandwidth_factor=bandwidth_factor,
        )
        self.observed: dict[int, deque[tuple[np.ndarray, float]]] = defaultdict(
            lambda: deque(maxlen=MOST_POINTS)
        )
        self._changed_rungs: set[int] = set()

    def observe(self, params: Params, rung: int, loss: float) -> None:
        units = self._space.to_unit(params)
        choices = self.model.vartypes
        vector = np.where(choices, np.floor(units * choices), units.clip(0, 1))
        vector[[name not in params for name in self._space.axes]] = np.nan
        self.observed[rung].append((vector, loss))
        self._changed_rungs.add(rung)

    def suggest(self, trial_id: str) -> Params | str | None:  # type: ignore[override]
        if not self._space.axes or self._generator.random() < self.model.random_fraction:
            return self.context.draw()
        for rung in sorted(self._changed_rungs, reverse=True):
            if rung >= self.model.largest_budget_with_model():
                self.model.fit(rung, self.observed[rung])
        self._changed_rungs.clear()
        if not self.model.kde_models:
            return self.context.draw()
        vector, choices = self.model.pick(), self.model.vartypes
        return self._space.from_unit(np.where(choices, (vector + 0.5) / np.maximum(choices, 1), vector))


class BohbScheduler(Hyperband):
    """Tells the searcher each trial's loss at each rung, the last one included.

    A trial that ends between rungs counts at the one that it was heading for.
    """

    def __init__(
        self, context: Context, searcher: Searcher, grace_period: int, reduction_factor: float
    ) -> None:
        super().__init__(context, grace_period=grace_period, reduction_factor=reduction_factor)
        if not isinstance(searcher, BohbSearcher):
            raise ValueError("it works only with BohbSearcher. For another searcher, use Hyperband")
        self._searcher = searcher
        self._judged_at: dict[Trial, int] = {}

    def on_trial_result(self, tune_controller: Any, trial: Trial, result: dict[str, Any]) -> str:
        if result[EVALUATION] >= self._trial_info[trial][0].rung:
            self._report(trial, result[LOSS])
            self._judged_at[trial] = result[EVALUATION]
        return super().on_trial_result(tune_controller, trial, result)

    def on_trial_complete(self, tune_controller: Any, trial: Trial, result: dict[str, Any]) -> None:
        if self._judged_at.get(trial) != result[EVALUATION]:
            self._report(trial, math.inf if result[DIVERGED] else result[LOSS])
        super().on_trial_complete(tune_controller, trial, result)

    def on_trial_error(self, tune_controller: Any, trial: Trial) -> None:
        self._report(trial, math.inf)
        super().on_trial_error(tune_controller, trial)

    def on_trial_remove(self, tune_controller: Any, trial: Trial) -> None:
        self._judged_at.pop(trial, None)
        super().on_trial_remove(tune_controller, trial)

    def _report(self, trial: Trial, loss: float) -> None:
        self._searcher.observe(trial.config, self._trial_info[trial][0].rung, loss)


class _Densities(BOHB):
    """A vector has a unit value for each numeric axis, an index for each choice, and NaN where inactive."""

    def __init__(self, choices: list[int], generator: np.random.Generator, **settings: Any) -> None:
        # ConfigSpace sorts by name, so the names are the axes' numbers.
        axes = {f"{axis:03}": list(range(count)) or (0.0, 1.0) for axis, count in enumerate(choices)}
        super().__init__(_ConfigurationSpace(axes), **settings)
        self._generator = generator

    def fit(self, rung: int, observed: deque[tuple[np.ndarray, float]]) -> None:
        vectors, losses = map(list, zip(*observed, strict=True))
        good = max(self.min_points_in_model, self.top_n_percent * len(losses) // 100)
        if np.isfinite(losses).sum() < good:
            return
        # The library fits only on receiving a result, which must be a complete configuration.
        newest = self.impute_conditional_data(np.array(vectors))[-1]
        config = dict(ConfigSpace.Configuration(self.configspace, vector=newest))
        self.configs[rung], self.losses[rung] = vectors[:-1], losses[:-1]
        arguments = {"budget": rung, "config": config}
        with warnings.catch_warnings():
            # statsmodels warns about seeding a generator that this kind of bandwidth never uses.
            warnings.simplefilter("ignore", FutureWarning)
            self.new_result(SimpleNamespace(kwargs=arguments, result={"loss": losses[-1]}, exception=None))

    def impute_conditional_data(self, array: np.ndarray) -> np.ndarray:
        """Inactive values are drawn from the active ones. The library's loop skips the first column."""
        array = array.copy()
        for axis in np.flatnonzero(np.isnan(array).any(axis=0)):
            column, choices = array[:, axis], self.vartypes[axis]
            missing = np.isnan(column)
            if missing.all():
                units = self._generator.random(len(column))
                column[:] = np.floor(units * choices) if choices else units
            else:
                column[missing] = self._generator.choice(column[~missing], missing.sum())
        return array

    def pick(self) -> np.ndarray:
        """`get_config`'s rule: of `num_samples` points near good ones, that with the best density ratio."""
        models, random = self.kde_models[self.largest_budget_with_model()], self._generator
        good = models["good"]
        centres = good.data[random.integers(len(good.data), size=self.num_samples)]
        width = self.bw_factor * good.bw
        numeric = self.vartypes == 0
        candidates = np.where(
            random.random(centres.shape) < good.bw,
            np.floor(random.random(centres.shape) * self.vartypes),
            centres,
        )
        lowest, highest = stats.norm.cdf([-centres / width, (1 - centres) / width])
        moved = centres + width * special.ndtri(random.uniform(lowest, highest))
        candidates[:, numeric] = moved[:, numeric].clip(0, 1)
        ratios = self.log_density(good, candidates) - self.log_density(models["bad"], candidates)
        return candidates[ratios.argmax()]

    def log_density(self, kde: Any, points: np.ndarray) -> np.ndarray:
        numeric = self.vartypes == 0
        widths = kde.bw[numeric]
        logs = -cdist(points[:, numeric] / widths, kde.data[:, numeric] / widths, "sqeuclidean") / 2
        logs -= np.log(widths * math.sqrt(2 * math.pi)).sum()
        for axis in np.flatnonzero(~numeric):
            others = self.vartypes[axis] - 1
            spread = min(kde.bw[axis], others / (others + 1))
            same = points[:, axis, None] == kde.data[:, axis]
            logs += np.where(same, math.log(1 - spread), math.log(spread / others))
        return np.maximum(special.logsumexp(logs, axis=1) - math.log(len(kde.data)), _LEAST_LOG_DENSITY)


class _ConfigurationSpace(ConfigSpace.ConfigurationSpace):
    def __init__(self, axes: dict[str, Any]) -> None:
        super().__init__(space=axes)

    def get_hyperparameters(self) -> list[Any]:
        """Without the deprecation warning that hpbandster would set off."""
        return list(self.values())
