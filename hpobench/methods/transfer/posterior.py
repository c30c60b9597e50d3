"""A Gaussian process whose parameters are known."""

import numpy as np

from hpobench.methods.transfer.conditioning import Conditioned
from hpobench.methods.transfer.kernel_fit import Kernel
from hpobench.methods.transfer.scores import Scores


class Posterior:
    """It predicts as BoTorch's model does, without the overhead, which ensembles and MCMC would multiply."""

    def __init__(self, kernel: Kernel, known: Scores) -> None:
        self.kernel, self.known = kernel, known
        self.given = Conditioned(kernel(known.points, known.points), kernel.noise, known.values - kernel.mean)

    def mean(self, points: np.ndarray) -> np.ndarray:
        weights = self.given.whitened @ self.given.whitener
        return self.kernel.mean + weights @ self.kernel(self.known.points, points)

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Means and variances."""
        shift, explained = self.given.update(self.kernel(self.known.points, points))
        return self.kernel.mean + shift, np.maximum(1 - np.square(explained).sum(axis=0), 0)

    def sample(self, points: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
        shift, explained = self.given.update(self.kernel(self.known.points, points))
        covariance = self.kernel(points, points) - explained.T @ explained + 1e-8 * np.eye(len(points))
        draws = random.standard_normal((count, len(points))) @ np.linalg.cholesky(covariance).T
        return self.kernel.mean + shift + draws

    def leave_one_out(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance at each known point, given the others."""
        precision = np.square(self.given.whitener).sum(axis=0)
        mean = self.known.values - self.given.whitened @ self.given.whitener / precision
        return mean, np.maximum(1 / precision - self.kernel.noise, 0)
