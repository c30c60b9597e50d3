"""BlendSearch (Wang et al., 2021), from FLAML."""

import logging
import math
import warnings
from typing import Any

import optuna

from hpobench.core.extras import require_extra
from hpobench.core.seeds import derived_seed
from hpobench.core.space import Params
from hpobench.methods.context import LOSS, SECONDS, Context
from hpobench.methods.learning import LearningSearcher
from hpobench.methods.method import ray_domain
from hpobench.methods.rivals.blow_ups import worst_sane

# Under Ray's own name for the cost, FLAML would read the real clock, even in a simulation.
_COST = "cost_s"
# It answers None when a thread repeats a point or has converged, and expects to be asked again.
_MOST_ASKS = 20


class Blend(LearningSearcher):
    """FLAML's mix of Optuna's TPE and cost-aware local searches.

    It starts from the shared prior's first draw, since no other method is given a cheap starting point.
    """

    def __init__(self, context: Context) -> None:
        require_extra("rivals", "blendsearch")
        super().__init__(context)
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._library: Any = None
        self._asked: set[str] = set()
        self._seconds: dict[str, float] = {}
        self._scores_told: list[float] = []

    def propose(self, trial_id: str) -> Params | None:
        for _ in range(_MOST_ASKS if self._library else 0):
            if proposal := self._library.suggest(trial_id):
                self._asked.add(trial_id)
                return proposal
        return None

    def on_trial_placed(self, trial_id: str, params: Params) -> None:
        super().on_trial_placed(trial_id, params)
        if self.space.axes and not self._library:
            self._library = self._starting_at(params)
            self.propose(trial_id)

    def on_trial_result(self, trial_id: str, result: dict[str, Any]) -> None:
        super().on_trial_result(trial_id, result)
        self._seconds[trial_id] = result[SECONDS]

    def learn(self, trial_id: str, params: Params, score: float) -> None:
        cost_s = self._seconds.pop(trial_id, 0.0)
        # A thread's priority is its recent gain for each second, which one blow-up would dominate for good.
        self._scores_told.append(score)
        loss = min(score, worst_sane(self._scores_told))
        if trial_id in self._asked:
            result = {LOSS: loss, _COST: cost_s, "config": self._complete(params)}
            known = math.isfinite(loss)
            self._library.on_trial_complete(trial_id, result if known else None, error=not known)

    def _starting_at(self, params: Params) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "flaml.automl is not available")
            from flaml import BlendSearch
        logging.getLogger("flaml").setLevel(logging.ERROR)
        budget = self.context.budget
        return BlendSearch(
            LOSS,
            "min",
            {name: ray_domain(self.space.dimensions[name]) for name in self.space.axes},
            points_to_evaluate=[self._complete(params)],
            seed=derived_seed(self.context.seed, "blendsearch"),
            cost_attr=_COST,
            cost_budget=budget.time_s and budget.time_s * budget.workers,
            num_samples=budget.max_trials,
        )

    def _complete(self, params: Params) -> Params:
        """FLAML is given a flat space, so an inactive hyperparameter needs a value too."""
        return {
            name: params.get(name, self.space.dimensions[name].from_unit(0.5)) for name in self.space.axes
        }
