"""What the loop asks of a model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np
from scipy import special

from hpobench.methods.transfer.scores import Scores

# Takes the name of the work, the steps done and the steps in all.
Show = Callable[[str, int, int], None]
Value = TypeVar("Value")


class Surrogate(ABC):
    """Predicts the values of `Scores`. Constructors are cheap, since every run is built once to check it."""

    # Whether it knows anything before the first result.
    informed = False

    def prepare(self, show: Show) -> None:  # noqa: B027
        """Learn from the history, before the clock starts."""

    @abstractmethod
    def fit(self, seen: Scores) -> None:
        """Learn the model's parameters from real results, and condition on them."""

    @abstractmethod
    def condition(self, known: Scores) -> None:
        """Predict from these, which include guesses, with the parameters as they are."""

    @abstractmethod
    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Means and standard deviations."""

    def worth(self, points: np.ndarray, best: float) -> np.ndarray:
        return expected_improvement(*self.predict(points), best)


def expected_improvement(mean: np.ndarray, deviation: np.ndarray, best: float) -> np.ndarray:
    deviation = np.maximum(deviation, 1e-9, dtype=float)
    z = (mean - best) / deviation
    return deviation * (z * special.ndtr(z) + np.exp(-z * z / 2) / math.sqrt(2 * math.pi))


def mixture(means: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of equally likely predictions, which are the rows."""
    return means.mean(axis=0), np.sqrt(means.var(axis=0) + variances.mean(axis=0))


class LargestRemembered(Generic[Value]):
    """A function of points that keeps its answer for the largest array so far: the run's fixed candidates."""

    def __init__(self, function: Callable[[np.ndarray], Value]) -> None:
        self._function = function
        self._kept: tuple[np.ndarray, Value] | None = None

    def __call__(self, points: np.ndarray) -> Value:
        if self._kept and self._kept[0] is points:
            return self._kept[1]
        value = self._function(points)
        if not self._kept or len(points) >= len(self._kept[0]):
            self._kept = points, value
        return value


class Refits:
    """Says when the data have grown enough to be worth fitting a model's parameters again."""

    def __init__(self, growth: float) -> None:
        self._growth, self._last = growth, 0

    def due(self, count: int) -> bool:
        if due := count > self._last and count >= self._last * self._growth:
            self._last = count
        return due
