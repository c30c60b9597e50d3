"""What a method is told about its run, and the keys of the results that it receives."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from ray.tune.search import Searcher

from hpobench.core.budget import Budget
from hpobench.core.history import History
from hpobench.core.prior import Prior
from hpobench.core.space import Params, Space

LOSS = "val_loss"
STEP = "step"
# Evaluations so far, from 1. It travels with the weights, and is the unit of every scheduler's settings.
EVALUATION = "training_iteration"
# Busy seconds so far, on the run's clock. It travels with the weights too.
SECONDS = "time_total_s"
# The run's own clock, as in the trace.
CLOCK = "wallclock_s"
# When this is true, LOSS is a finite penalty, a little worse than the worst real loss so far.
DIVERGED = "diverged"
DONE = "done"


class RandomDraw(dict[str, Any]):
    """Params from the shared prior. Suggest them unchanged, and the trial's origin is `random`."""


class FixedPoint(dict[str, Any]):
    """Params chosen without this run's results, as a grid's are. The trial's origin is `prior`."""


@dataclass(frozen=True)
class Context:
    """Given to each searcher and scheduler whose constructor has a parameter named `context`."""

    space: Space
    budget: Budget
    # Evaluations in a full training.
    max_evaluations: int
    seed: int
    prior: Prior
    # Schedulers add to "promoted". The other actions are counted from what the trials really did.
    counts: Counter[str]
    # Only for a method whose YAML has `uses_history`, and then only if the run was given one.
    history: History | None = None

    def draw(self) -> Params | str:
        """A suggestion from the shared prior, or FINISHED if a table has no row left."""
        return Searcher.FINISHED if self.prior.exhausted else RandomDraw(self.prior.draw())

    def check_grace_period(self, grace_period: int) -> None:
        if grace_period > self.max_evaluations:
            raise ValueError(
                f"grace_period is {grace_period} evaluations, but a trial has only {self.max_evaluations}"
            )
