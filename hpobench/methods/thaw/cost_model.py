"""What an evaluation will cost, and how much that should count.

Small models give the first good results soonest. But a larger one seldom shows its worth in a probe, and
at full price the search would climb to it step by step. So it starts frugal, and grows bolder as time goes.
"""

import numpy as np

from hpobench.methods.thaw.curve_model import Places

_RIDGE = 0.05
# Boldness is 0 for the time of this many full trainings of a middling model, and then rises toward 1.
_FRUGAL_TRAININGS = 3
# At full boldness: what is taken off the exponent of a price, the score that a configuration e times as
# costly is expected to add, and how freely results may revise that.
_DISCOUNT = 0.6
_GAIN_OF_SIZE = 0.4
_DOUBT_OF_SIZE = 1.0


class CostModel:
    """Ridge regression of log seconds, which makes a cost a product of one factor for each hyperparameter."""

    def __init__(self, columns: int, evaluations: int) -> None:
        self._products = np.diag(np.r_[1e-9, np.full(columns, _RIDGE)])
        self._sums = np.zeros(1 + columns)
        self._slopes = np.zeros(1 + columns)
        self._evaluations = evaluations
        self._spent_s = self._boldness = 0.0

    def add(self, point: np.ndarray, seconds: float) -> None:
        row = np.r_[1, point]
        self._products += np.outer(row, row)
        self._sums += row * np.log(seconds)
        self._slopes = np.linalg.solve(self._products, self._sums)

    def spend(self, seconds: float) -> None:
        self._spent_s += seconds
        middling_s = self._evaluations * np.exp(self._slopes[0] + self._slopes[1:].sum() / 2)
        self._boldness = max(0.0, 1 - _FRUGAL_TRAININGS * middling_s / self._spent_s)

    def seconds(self, points: np.ndarray) -> np.ndarray:
        return np.exp(self._slopes[0] + points @ self._slopes[1:])

    def prices(self, seconds: np.ndarray) -> np.ndarray:
        return seconds ** (1 - _DISCOUNT * self._boldness)

    def with_trend(self, places: Places) -> Places:
        """So that the score may rise or fall with log cost, even far from any trial."""
        sizes = self._boldness * (places.points - 0.5) @ self._slopes[1:]
        features = np.column_stack([places.features, _DOUBT_OF_SIZE * sizes])
        return places._replace(expected=places.expected + _GAIN_OF_SIZE * sizes, features=features)
