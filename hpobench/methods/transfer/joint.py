"""One Gaussian process over the past tasks and the target: MTGP and EFFICIENT.

Both condition on the history once. What that leaves is a process over the target alone, so a pick costs no
factorisation of the whole.
"""

import functools
import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import optimize
from scipy.spatial.distance import cdist

from hpobench.methods.gaussian_process import MOST_POINTS
from hpobench.methods.transfer import kernel_fit
from hpobench.methods.transfer.conditioning import Conditioned
from hpobench.methods.transfer.gp import fitted_to
from hpobench.methods.transfer.kernel_fit import Kernel
from hpobench.methods.transfer.scores import Scores, standard_features
from hpobench.methods.transfer.surrogate import LargestRemembered, Refits, Show, Surrogate

_MOST_PAST_POINTS = 1000
_MOST_POINTS_FOR_KERNEL = 500
_MOST_TASKS_AT_FULL_RANK = 10


class _Joint(Surrogate):
    informed = True
    _noise: float
    _offset = 0.0

    @abstractmethod
    def _from_past(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`Conditioned.update` of the target at these points, by the history."""

    @abstractmethod
    def _within(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The target's own covariance, before any data."""

    def condition(self, known: Scores) -> None:
        self._known = known = known.at_most(MOST_POINTS)
        mean, self._explained = self._from_past(known.points)
        covariance = self._within(known.points, known.points) - self._explained.T @ self._explained
        self._given = Conditioned(covariance, self._noise, known.values - mean - self._offset)

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, explained = self._from_past(points)
        cross = self._within(self._known.points, points) - self._explained.T @ explained
        shift, further = self._given.update(cross)
        variance = self._within(points[:1], points[:1])[0] - _squares(explained) - _squares(further)
        return self._offset + mean + shift, np.sqrt(np.maximum(variance, 1e-6))


class Mtgp(_Joint):
    """Swersky, Snoek and Adams (2013). The tasks' covariance is F F' + diag(v), with F and v positive.

    The kernel and the past tasks' rows of F are fitted to the history, and the target's row to its results.
    """

    def __init__(self, past: Sequence[Scores], refit_growth: float) -> None:
        self._past, self._refits = tuple(past), Refits(refit_growth)

    def prepare(self, show: Show) -> None:
        self._kernel, factor, variances = _task_kernel(self._past)
        past, tasks = _stacked(self._past, _MOST_PAST_POINTS)
        between = (factor @ factor.T + np.diag(variances))[np.ix_(tasks, tasks)]
        covariance = between * self._kernel(past.points, past.points)
        self._history = Conditioned(covariance, self._kernel.noise, past.values - self._kernel.mean)
        self._rows = factor[tasks]
        self._near_past = LargestRemembered(lambda points: self._kernel(past.points, points))
        # The target starts as a typical past task: its row, its log variance, its log noise, and an offset.
        logs = np.log([variances.mean() + 0.05, self._kernel.noise])
        self._usual = np.concatenate([factor.mean(axis=0), logs, [0.0]])
        self._spread = np.concatenate(
            [factor.std(axis=0) + 0.5 / math.sqrt(factor.shape[1]), [1.0, 1.0, 1.0]]
        )
        self._adopt(self._usual)

    def fit(self, seen: Scores) -> None:
        if self._refits.due(len(seen)):
            self._fit_target(seen.at_most(64))
        self.condition(seen)

    def _fit_target(self, seen: Scores) -> None:
        near, own = self._near_past(seen.points), self._kernel(seen.points, seen.points)
        by_factor = np.array([self._history.update(column[:, None] * near)[1] for column in self._rows.T])
        means = self._history.whitened @ by_factor
        products = np.tensordot(by_factor, by_factor, (1, 1)).transpose(1, 3, 0, 2).copy()

        def misfit(parameters: np.ndarray) -> float:
            self._adopt(parameters)
            covariance = self._amplitude * own - products @ self.row @ self.row
            given = Conditioned(covariance, self._noise, seen.values - self.row @ means - self._offset)
            return np.square((parameters - self._usual) / self._spread).sum() / 2 - given.log_evidence

        bounds = [(0, 10)] * len(self.row) + [(-9, 3), (-9, 3), (-10, 10)]
        options = {"ftol": 1e-4, "maxiter": 20}
        self._adopt(optimize.minimize(misfit, self._parameters, bounds=bounds, options=options).x)

    def _adopt(self, parameters: np.ndarray) -> None:
        self._parameters, self.row = parameters.copy(), parameters[:-3].copy()
        variance, self._noise = np.exp(parameters[-3:-1])
        self._amplitude, self._offset = self.row @ self.row + variance, parameters[-1]

    def _from_past(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._history.update((self._rows @ self.row)[:, None] * self._near_past(points))

    def _within(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self._amplitude * self._kernel(first, second)


class Efficient(_Joint):
    """Yogatama and Mann (2014): a squared exponential within a task, and a cone across neighbouring tasks."""

    def __init__(
        self, past: Sequence[Scores], features: Mapping[str, float], neighbours: int, cross_weight: float
    ) -> None:
        self.neighbours, self._cross_weight = list(past), cross_weight
        if (rows := standard_features(past, features)) is not None:
            nearest = np.argsort(np.linalg.norm(rows[:-1] - rows[-1], axis=1), kind="stable")
            self.neighbours = [past[place] for place in sorted(nearest[:neighbours])]

    def prepare(self, show: Show) -> None:
        fitted = [fitted_to(task, math.inf).kernel for task in self.neighbours]
        scales = np.median([kernel.length_scales for kernel in fitted], axis=0)
        self._noise = float(np.median([kernel.noise for kernel in fitted]))
        self._kernel = Kernel(scales, self._noise, smoothness=math.inf)
        past, tasks = _stacked(self.neighbours, _MOST_PAST_POINTS)
        same = tasks[:, None] == tasks
        covariance = np.where(
            same, self._within(past.points, past.points), self._across(past.points, past.points)
        )
        history = Conditioned(covariance, self._noise, past.values)
        self._updates = LargestRemembered(lambda points: history.update(self._across(past.points, points)))

    def fit(self, seen: Scores) -> None:
        self.condition(seen)

    def _from_past(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._updates(points)

    def _across(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self._cross_weight * (1 - cdist(first, second) / math.sqrt(first.shape[1]))

    def _within(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self._across(first, second) + (1 - self._cross_weight) * self._kernel(first, second)


@functools.lru_cache(maxsize=64)
def _task_kernel(past: tuple[Scores, ...]) -> tuple[Kernel, np.ndarray, np.ndarray]:
    rank = len(past) if len(past) <= _MOST_TASKS_AT_FULL_RANK else 2
    return kernel_fit.most_probable_task_kernel(*_stacked(past, _MOST_POINTS_FOR_KERNEL), rank)


def _stacked(past: Sequence[Scores], most: int) -> tuple[Scores, np.ndarray]:
    """An equal share of each task, and the task of each point."""
    kept = [task.at_most(most // len(past)) for task in past]
    together = Scores(
        np.vstack([task.points for task in kept]), np.concatenate([task.values for task in kept])
    )
    return together, np.repeat(np.arange(len(kept)), list(map(len, kept)))


def _squares(matrix: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", matrix, matrix)
