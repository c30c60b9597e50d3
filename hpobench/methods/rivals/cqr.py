"""Conformal quantile regression (Salinas et al., 2023), from Syne Tune."""

from typing import Any

import sklearn
from pydantic import PositiveInt

from hpobench.core.extras import require_extra
from hpobench.core.plugins import checked
from hpobench.core.seeds import derived_seed
from hpobench.core.space import Params
from hpobench.methods.context import LOSS, Context
from hpobench.methods.learning import LearningSearcher
from hpobench.methods.rivals.blow_ups import worst_sane

_MOST_ASKS = 10


class Cqr(LearningSearcher):
    """The searcher of Syne Tune's ASHACQR, which fits each trial's latest loss, running ones included.

    Its start-up trials come from the shared prior, and it is told the point that really ran. Numbers are
    in the unit interval, which makes no difference to trees.
    """

    @checked
    def __init__(
        self, context: Context, random_trials: PositiveInt, refit_every: PositiveInt, trees: PositiveInt
    ) -> None:
        require_extra("rivals", "cqr_asha")
        from syne_tune.config_space import choice, uniform
        from syne_tune.optimizer.schedulers.searchers.last_value_multi_fidelity_searcher import (
            LastValueMultiFidelitySearcher,
        )

        super().__init__(context)
        self._dimensions = {name: self.space.dimensions[name] for name in self.space.axes}
        self._library = LastValueMultiFidelitySearcher(
            {
                name: choice([str(d.to_unit(value)) for value in d.values]) if d.values else uniform(0, 1)
                for name, d in self._dimensions.items()
            },
            random_seed=derived_seed(context.seed, "cqr"),
            num_init_random_draws=max(random_trials, 5),
            update_frequency=refit_every,
            searcher="cqr",
            searcher_kwargs={"n_estimators": trees},
        )

    def propose(self, trial_id: str) -> Params | None:
        if not self.space.axes or self._library.num_results() < self._library.num_init_random_draws:
            return None
        curves = self._library.trial_results.values()
        cap = worst_sane([curve[-1] for curve in curves])
        for curve in curves:
            curve[-1] = min(curve[-1], cap)
        # Between two fits it draws from the same candidates, and may repeat one.
        for _ in range(_MOST_ASKS):
            # A fit would check the same settings again for each of its 500 trees.
            with sklearn.config_context(skip_parameter_validation=True):
                units = self._library.suggest()
            params = self.space.clip({n: d.from_unit(float(units[n])) for n, d in self._dimensions.items()})
            if not self.was_tried(params):
                return params
        return None

    def on_trial_result(self, trial_id: str, result: dict[str, Any]) -> None:
        super().on_trial_result(trial_id, result)
        self._tell(trial_id, self.pending[trial_id], result[LOSS])

    def learn(self, trial_id: str, params: Params, score: float) -> None:
        # A failure, or a divergence before any real loss, brings no result. Trees need a finite one.
        if int(trial_id) not in self._library.trial_results and self._library.trial_results:
            self._tell(trial_id, params, max(map(max, self._library.trial_results.values())))

    def _tell(self, trial_id: str, params: Params, loss: float) -> None:
        units = zip(self._dimensions.items(), self.space.to_unit(params).tolist(), strict=True)
        # An inactive choice stands at the middle one.
        config = {name: str(d.to_unit(d.from_unit(unit))) if d.values else unit for (name, d), unit in units}
        self._library.on_trial_result(int(trial_id), config, loss)
