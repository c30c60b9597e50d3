"""DNGO: Bayesian linear regression on a network's last hidden layer (Snoek et al., 2015)."""

import math

import numpy as np

from hpobench.methods.gaussian_process import MOST_POINTS
from hpobench.methods.transfer import sampling
from hpobench.methods.transfer.adam import Adam
from hpobench.methods.transfer.scores import Scores
from hpobench.methods.transfer.surrogate import Refits, Surrogate, mixture
from hpobench.methods.transfer.tanh_network import UNITS, TanhNetwork

_RATE, _BATCH, _KEPT_SAMPLES = 0.01, 10, 20
# Of the log precisions of the weights and of the noise: their means, and their deviations. It is narrow
# because the features were fitted to the same results, so the evidence alone would find no noise at all.
_PRIOR = np.array([0.0, 3.0]), np.array([0.5, 0.5])
# A fit that goes on from the last one's weights gets this share of the epochs.
_WARM_SHARE = 0.2


class Dngo(Surrogate):
    def __init__(
        self, columns: int, epochs: int, chain: int, refit_growth: float, random: np.random.Generator
    ) -> None:
        self._network, self._refits = TanhNetwork(columns, random), Refits(refit_growth)
        self._epochs, self._chain, self._random = epochs, chain, random
        self._log_precisions = np.empty((0, 2))

    def fit(self, seen: Scores) -> None:
        if self._refits.due(len(seen)):
            is_warm = len(self._log_precisions)
            self._train(seen.at_most(MOST_POINTS), math.ceil(self._epochs * (_WARM_SHARE if is_warm else 1)))
            self.condition(seen)
            start = self._log_precisions[-1] if is_warm else _PRIOR[0]
            self._log_precisions = sampling.slice_samples(
                self.log_evidence, _PRIOR, start, self._chain // 2, self._chain, _KEPT_SAMPLES, self._random
            )
        self.condition(seen)

    def condition(self, known: Scores) -> None:
        """In the eigenvectors of the features' Gram matrix, where every sample's posterior is diagonal."""
        features = self._features(known.points)
        eigenvalues, self._basis = np.linalg.eigh(features.T @ features)
        self._eigenvalues, self._projected = eigenvalues.clip(0), known.values @ features @ self._basis
        self._count, self._square = len(known), known.values @ known.values

    def log_evidence(self, log_precisions: np.ndarray) -> float:
        """Up to a constant."""
        log_prior, log_noise = log_precisions.tolist()
        noise = math.exp(log_noise)
        precisions = noise * self._eigenvalues + math.exp(log_prior)
        misfit = noise * (self._square - noise * self._projected @ (self._projected / precisions))
        return (UNITS * log_prior + self._count * log_noise - misfit - np.log(precisions).sum()) / 2

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        prior, noise = np.exp(self._log_precisions).T[..., None]
        variances, features = 1 / (noise * self._eigenvalues + prior), self._features(points) @ self._basis
        return mixture(
            noise * variances * self._projected @ features.T, variances @ features.T**2 + 1 / noise
        )

    def _features(self, points: np.ndarray) -> np.ndarray:
        return self._network.activations(self._network.inputs(points))[-2].astype(float)

    def _train(self, seen: Scores, epochs: int) -> None:
        inputs, values = self._network.inputs(seen.points), seen.values.astype(np.float32)
        optimiser = Adam(self._network.weights)
        for _ in range(epochs):
            for batch in np.array_split(self._random.permutation(len(seen)), math.ceil(len(seen) / _BATCH)):
                wanted = values[batch]
                gradient = self._network.gradient(inputs[batch], lambda got: (got - wanted) / len(got))  # noqa: B023
                optimiser.descend(gradient, _RATE)
