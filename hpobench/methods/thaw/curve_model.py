"""One Gaussian process over configuration and log step.

BoTorch and scikit-learn take tens of milliseconds for what this must do in one, at every rung of
every trial, and a replay mustn't import torch.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.linalg import lapack

# Where the fit starts and what it is drawn to. Each weight has a log-normal prior with a spread of 1.
_SCALE = 0.43
_SHARED_WEIGHTS = (0.4, 0.3, 0.1, 0.1)
_OWN_WEIGHTS = (0.1, 0.1, 0.2, 0.03)
_RISE = 0.5
_MOST_LIKELIHOOD_CALLS = 10


class Places(NamedTuple):
    """Configurations, a row each."""

    # As `Space.embed` gives them.
    points: np.ndarray
    # The score that earlier tasks lead us to expect, and features on which the score may depend linearly.
    expected: np.ndarray
    features: np.ndarray
    # Rows with the same number are one trial. A configuration that hasn't run has -1.
    trials: np.ndarray

    def take(self, rows: np.ndarray) -> "Places":
        return Places(*(column[rows] for column in self))

    def plus(self, other: "Places") -> "Places":
        return Places(*map(np.concatenate, zip(self, other, strict=True)))


def closeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The rational quadratic kernel, between points that are already divided by their length scales."""
    result = first @ (-2 * second.T)
    result += 1 + np.einsum("ij,ij->i", first, first)[:, None]
    result += np.einsum("ij,ij->i", second, second)
    return np.reciprocal(result, out=result)


class CurveModel:
    """A curve is the sum of three: a trend, a part shared with nearby configurations, and its own part.

    Each has a covariance between rungs. Those of the last two are weighted sums of a few shapes.
    """

    def __init__(self, columns: int, rungs: np.ndarray) -> None:
        age = np.log(rungs / rungs[0]) / math.log(rungs[-1] / rungs[0]) if len(rungs) > 1 else np.ones(1)
        level, slope = np.ones((len(age), len(age))), np.outer(age, age)
        bend, head_start = np.exp(-2 * np.subtract.outer(age, age) ** 2), np.exp(-3 * np.add.outer(age, age))
        drift, noise = np.minimum.outer(age, age), np.eye(len(age))
        self._shapes = np.array([[level, bend, head_start, slope], [level, bend, drift, noise]])
        self._age = age
        self.trend = level + 0.5 * slope + 0.1 * bend
        scales = np.full(columns, _SCALE * math.sqrt(columns))
        self._usual = np.log(np.r_[scales, _SHARED_WEIGHTS, _OWN_WEIGHTS])
        self._set(np.zeros(len(self._usual)))

    def prior_means(self, places: Places) -> np.ndarray:
        """A column for each rung. Earlier tasks say how trainings end, and less about how they begin."""
        return _RISE * self._age + np.outer(places.expected, (1 + self._age) / 2)

    def fit(self, places: Places, rungs: np.ndarray, scores: np.ndarray) -> None:
        """A few steps toward the most probable settings, from the last ones."""
        pairs, same = np.ix_(rungs, rungs), np.equal.outer(places.trials, places.trials)
        at_rung = np.eye(len(self.trend))[rungs]
        trend = places.features @ places.features.T * self.trend[pairs]
        residuals = scores - self.prior_means(places)[np.arange(len(rungs)), rungs]

        def misfit(offsets: np.ndarray) -> tuple[float, np.ndarray]:
            self._set(offsets)
            scaled, shared = places.points / self.scales, self.shared[pairs]
            near = closeness(scaled, scaled)
            whiten = _whitener(near * shared + same * self.own[pairs] + trend)
            inverse = whiten.T @ whiten
            weights = inverse @ residuals
            # The log likelihood changes by half of this, times the change of the covariance.
            pull = np.outer(weights, weights) - inverse
            apart = 2 * pull * shared * near * near
            by_scale = apart.sum(axis=1) @ scaled**2 - np.einsum("ij,ij->j", apart @ scaled, scaled)
            by_rungs = np.array([at_rung.T @ (pull * near) @ at_rung, at_rung.T @ (pull * same) @ at_rung])
            by_weight = self._weights * np.einsum("pkij,pij->pk", self._shapes, by_rungs) / 2
            value = (residuals @ weights + offsets @ offsets) / 2 - np.log(whiten.diagonal()).sum()
            return value, offsets - np.r_[by_scale, by_weight.ravel()]

        options = {"maxfun": _MOST_LIKELIHOOD_CALLS, "ftol": 1e-3}
        bounds = optimize.Bounds(-3, 3)
        self._set(optimize.minimize(misfit, self._offsets, jac=True, bounds=bounds, options=options).x)

    def _set(self, offsets: np.ndarray) -> None:
        self._offsets, values = offsets, np.exp(self._usual + offsets)
        self.scales, weights = np.split(values, [-len(_SHARED_WEIGHTS + _OWN_WEIGHTS)])
        self._weights = weights.reshape(2, -1)
        self.shared, self.own = np.einsum("pk,pkij->pij", self._weights, self._shapes)


class Belief:
    """The model, given scores at rungs. Rows past the last score are results still on their way: they
    move no mean, but leave less to learn near them."""

    def __init__(self, model: CurveModel, places: Places, rungs: np.ndarray, scores: np.ndarray) -> None:
        self._model, self._places, self._scaled = model, places, places.points / model.scales
        # For each part of a curve: a row for each rung, and a column for each result.
        self._with_results = [part[:, rungs] for part in (model.shared, model.own, model.trend)]
        self._whiten = _whitener(self._covariances(self._links(places), rungs))
        known = len(scores)
        residuals = scores - model.prior_means(places)[np.arange(known), rungs[:known]]
        self._weights = self._whiten[:known, :known] @ residuals @ self._whiten[:known]

    def means(self, places: Places) -> tuple[np.ndarray, np.ndarray]:
        """Each rung's expected score, and a cheap guess at the spread that the configuration adds."""
        links, means = self._links(places), self._model.prior_means(places)
        for link, part in zip(links, self._with_results, strict=True):
            means += link @ (part * self._weights).T
        unknown = np.maximum(1 - links[0].max(axis=1) ** 2, 0)
        return means, np.sqrt(self._model.shared[-1, -1] * unknown + self._model.own[-1, -1])

    def spreads(
        self, places: Places, soon: np.ndarray, late: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The variances at each place's rungs `soon` and `late`, and the covariance between them."""
        model, links, size = self._model, self._links(places), (places.features**2).sum(axis=1)
        first, second = ((rung, self._covariances(links, rung) @ self._whiten.T) for rung in (soon, late))

        def between(one: tuple[np.ndarray, np.ndarray], other: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
            rungs = one[0], other[0]
            before = model.shared[rungs] + model.own[rungs] + size * model.trend[rungs]
            return before - np.einsum("ij,ij->i", one[1], other[1])

        return between(first, first), between(second, second), between(first, second)

    def _links(self, places: Places) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return (
            closeness(places.points / self._model.scales, self._scaled),
            np.equal.outer(places.trials, self._places.trials),
            places.features @ self._places.features.T,
        )

    def _covariances(self, links: tuple[np.ndarray, ...], rungs: np.ndarray) -> np.ndarray:
        shared, own, trend = (
            link * part[rungs] for link, part in zip(links, self._with_results, strict=True)
        )
        return shared + own + trend


def _whitener(covariance: np.ndarray) -> np.ndarray:
    """The inverse of its Cholesky factor. The noise has a floor, so it is always positive definite."""
    return lapack.dtrtri(lapack.dpotrf(covariance, lower=1)[0], lower=1)[0]
