"""A method of your own. From the repository's root:

hpobench run method=examples/own_method/hill_climb.yaml task=pydocs budget=smoke backend=sim
"""

import math
from typing import Any

import numpy as np
from ray.tune.experiment import Trial
from ray.tune.search import Searcher

from hpobench.methods.context import DIVERGED, LOSS, Context
from hpobench.methods.fifo import Fifo


class HillClimb(Searcher):
    """After a few random draws, small random steps from the best point so far."""

    def __init__(self, context: Context, random_trials: int, step: float) -> None:
        if step <= 0:
            raise ValueError("step must be above 0")
        super().__init__(metric=LOSS, mode="min")
        self.context, self.random_trials, self.step = context, random_trials, step
        self.generator = np.random.default_rng(context.seed)
        self.points: dict[str, np.ndarray] = {}
        self.best_point: np.ndarray | None = None
        self.best_loss = math.inf

    def suggest(self, trial_id: str) -> Any:
        if len(self.points) < self.random_trials or self.best_point is None:
            return self.context.draw()
        return self.context.space.from_unit(self.generator.normal(self.best_point, self.step).clip(0, 1))

    def on_trial_placed(self, trial_id: str, params: dict[str, Any]) -> None:
        """The point that really runs may not be the one suggested: on a table, it is the nearest row."""
        self.points[trial_id] = self.context.space.to_unit(params)

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        if result and not result[DIVERGED] and result[LOSS] < self.best_loss:
            self.best_loss, self.best_point = result[LOSS], self.points[trial_id]


class FarBehind(Fifo):
    """Stops a trial whose loss is more than `margin` above the best that any trial had at the same step."""

    def __init__(self, margin: float) -> None:
        super().__init__()
        self.margin = margin
        self.best_at: dict[int, float] = {}

    def on_trial_result(self, tune_controller: Any, trial: Trial, result: dict[str, Any]) -> str:
        step, loss = result["step"], result[LOSS]
        self.best_at[step] = min(self.best_at.get(step, math.inf), loss)
        return self.STOP if loss > self.best_at[step] + self.margin else self.CONTINUE
