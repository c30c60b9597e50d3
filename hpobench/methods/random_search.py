"""Random search (Bergstra and Bengio, 2012)."""

from typing import Any

from ray.tune.search import Searcher

from hpobench.core.space import Params
from hpobench.methods.context import LOSS, Context


class RandomSearcher(Searcher):
    """Independent draws from the shared prior."""

    def __init__(self, context: Context) -> None:
        super().__init__(metric=LOSS, mode="min")
        self.context = context

    def suggest(self, trial_id: str) -> Params | str | None:  # type: ignore[override]
        return self.context.draw()

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        pass
