"""A run's best loss so far, as the step function that it is."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class BestSoFar(NamedTuple):
    """Only the improvements are kept: `spent` (seconds or trials) rises, and `losses` falls."""

    spent: np.ndarray
    losses: np.ndarray

    @classmethod
    def of(cls, spent: np.ndarray, losses: np.ndarray) -> "BestSoFar":
        lowest = np.minimum.accumulate(np.where(np.isfinite(losses), losses, np.inf))
        improved = lowest < np.concatenate([[np.inf], lowest[:-1]])
        return cls(spent[improved].astype(float), lowest[improved])

    @property
    def final(self) -> float:
        return float(self.losses[-1])

    def until(self, limit: float) -> "BestSoFar":
        within = self.spent <= limit
        return BestSoFar(self.spent[within], self.losses[within])

    def at(self, spent: ArrayLike) -> np.ndarray:
        """Infinite before the first result."""
        return np.concatenate([[np.inf], self.losses])[np.searchsorted(self.spent, spent, side="right")]

    def spent_to_reach(self, targets: ArrayLike) -> np.ndarray:
        """Infinite for a target that the run never reached."""
        return np.concatenate([self.spent, [np.inf]])[np.searchsorted(-self.losses, np.negative(targets))]
