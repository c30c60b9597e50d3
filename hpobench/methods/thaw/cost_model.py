"""What an evaluation of an untried configuration will cost."""

import numpy as np

_RIDGE = 0.05


class CostModel:
    """Ridge regression of log seconds, which makes a cost a product of one factor for each hyperparameter."""

    def __init__(self, columns: int) -> None:
        self._products = np.diag(np.r_[1e-9, np.full(columns, _RIDGE)])
        self._sums = np.zeros(1 + columns)
        self._slopes = np.zeros(1 + columns)

    def add(self, point: np.ndarray, seconds: float) -> None:
        row = np.r_[1, point]
        self._products += np.outer(row, row)
        self._sums += row * np.log(seconds)
        self._slopes = np.linalg.solve(self._products, self._sums)

    def seconds(self, points: np.ndarray) -> np.ndarray:
        return np.exp(self._slopes[0] + points @ self._slopes[1:])

    def sizes(self, points: np.ndarray) -> np.ndarray:
        """The log of each cost over that of the middle of the space."""
        return (points - 0.5) @ self._slopes[1:]
