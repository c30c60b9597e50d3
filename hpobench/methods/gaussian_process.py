"""The model behind `bayesopt`: scikit-learn's Gaussian process, as in bayesian-optimization."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import optimize, special, stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from hpobench.methods.thinning import best_and_spread

LENGTH_SCALE_BOUNDS = (0.1, 10.0)
# The spread of a weak log-normal prior on each length scale. With fewer points than dimensions the
# likelihood alone sends most of them to a bound, from which a warm start doesn't come back.
_LENGTH_SCALE_SPREAD = 1.5
# A loss this many times the size of the best has blown up, even if most trials have one.
HUGE = 1e4
MOST_POINTS = 256
_MOST_POINTS_FOR_KERNEL = 96
_REFIT_GROWTH = 1.15
_MOST_LIKELIHOOD_CALLS = 20


def goodness_of(losses: np.ndarray) -> np.ndarray:
    """Losses on the scale of a standard normal, in reverse order: higher is better.

    The better half keeps its shape, which is what leads to a minimum. The rest keep only their ranks,
    so that a loss of 1e30, or an infinite one, is merely the worst.
    """
    goodness = -special.ndtri((stats.rankdata(losses) - 0.5) / len(losses))
    sane = np.sort(losses[losses <= HUGE * abs(losses.min())])
    pivot = sane[len(sane) // 2]
    better = losses < pivot
    if better.any():
        level, gains = goodness[losses == pivot][0], pivot - losses[better]
        gains /= gains.max()
        goodness[better] = level + gains * np.linalg.norm(goodness[better] - level) / np.linalg.norm(gains)
    return goodness


class GaussianProcess:
    """Predicts `goodness_of` a point's loss."""

    def __init__(self, columns: int) -> None:
        self._usual_scale = math.sqrt(columns) / 4
        matern = Matern(np.full(columns, self._usual_scale), LENGTH_SCALE_BOUNDS, nu=2.5)
        self.kernel = ConstantKernel(1.0, (0.1, 100.0)) * matern + WhiteKernel(0.01, (1e-6, 1.0))
        self._refit_at = 0.0

    def fit(self, points: Sequence[np.ndarray], losses: Sequence[float], pending: np.ndarray) -> None:
        """Each pending point is believed to turn out as predicted, which leaves nothing to learn near it."""
        goodness = goodness_of(np.array(losses))
        best_first = np.argsort(-goodness, kind="stable")

        def at_most(count: int) -> tuple[np.ndarray, np.ndarray]:
            chosen = best_and_spread(best_first, count)
            return np.array([points[index] for index in chosen]), goodness[chosen]

        if len(points) >= self._refit_at:
            self._refit_at = len(points) * _REFIT_GROWTH
            self._fit_kernel(*at_most(_MOST_POINTS_FOR_KERNEL))
        known, targets = at_most(MOST_POINTS)
        self._regressor = GaussianProcessRegressor(
            self.kernel.k1, alpha=self.kernel.k2.noise_level, optimizer=None
        ).fit(known, targets)
        if len(pending):
            targets = np.append(targets, self._regressor.predict(pending))
            self._regressor.fit(np.vstack([known, pending]), targets)
        self.best = targets.max()

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Predicted variances smaller than 0")
            mean, deviation = self._regressor.predict(points, return_std=True)
        return mean, np.maximum(deviation, 1e-9)

    def _fit_kernel(self, points: np.ndarray, targets: np.ndarray) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            regressor = GaussianProcessRegressor(self.kernel, optimizer=self._most_probable)
            self.kernel = regressor.fit(points, targets).kernel_

    def _most_probable(
        self, misfit: Callable[..., Any], start: np.ndarray, bounds: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """Over the logarithms of the amplitude, the length scales and the noise, in that order."""

        def with_prior(theta: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = misfit(theta)
            offsets = (theta[1:-1] - math.log(self._usual_scale)) / _LENGTH_SCALE_SPREAD
            gradient[1:-1] += offsets / _LENGTH_SCALE_SPREAD
            return value + offsets @ offsets / 2, gradient

        options = {"maxfun": _MOST_LIKELIHOOD_CALLS, "ftol": 1e-4}
        found = optimize.minimize(with_prior, start, jac=True, bounds=bounds, options=options)
        return found.x, found.fun
