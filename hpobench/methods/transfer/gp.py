"""A Gaussian process with a Matern 5/2 kernel, as a surrogate."""

import functools
from collections.abc import Sequence
from typing import Literal

import numpy as np

from hpobench.methods.gaussian_process import MOST_POINTS
from hpobench.methods.transfer import kernel_fit, sampling
from hpobench.methods.transfer.kernel_fit import Kernel
from hpobench.methods.transfer.posterior import Posterior
from hpobench.methods.transfer.scores import Scores
from hpobench.methods.transfer.surrogate import Refits, Show, Surrogate, expected_improvement, mixture

_MOST_POINTS_FOR_KERNEL = 128
_KEPT_SAMPLES = 10


class Gp(Surrogate):
    """One kernel for `map`, and several for `mcmc`, over which EI is averaged."""

    def __init__(
        self,
        columns: int,
        inference: Literal["map", "mcmc"],
        refit_growth: float,
        random: np.random.Generator,
    ) -> None:
        self._columns, self._inference, self._random = columns, inference, random
        self._refits = Refits(refit_growth)
        self._kernels: list[Kernel] = []

    def prepare(self, show: Show) -> None:
        # BoTorch's first fit in a process takes half a second, in imports.
        fitted_to(Scores(np.array([[0.0], [0.5], [1.0]]), np.array([1.0, 0.0, -1.0])))

    def fit(self, seen: Scores) -> None:
        if self._refits.due(len(seen)):
            start = self._kernels[-1] if self._kernels else kernel_fit.usual_kernel(self._columns)
            thinned = seen.at_most(_MOST_POINTS_FOR_KERNEL)
            if self._inference == "map":
                self._kernels = [kernel_fit.most_probable_kernel(thinned, start)]
            else:
                self._kernels = self._sampled(thinned, start)
        self.condition(seen)

    def condition(self, known: Scores) -> None:
        self.posteriors = [Posterior(kernel, known.at_most(MOST_POINTS)) for kernel in self._kernels]

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return mixture(*self._each(points))

    def worth(self, points: np.ndarray, best: float) -> np.ndarray:
        means, variances = self._each(points)
        return expected_improvement(means, np.sqrt(variances), best).mean(axis=0)

    def _each(self, points: np.ndarray) -> np.ndarray:
        return np.stack([posterior.predict(points) for posterior in self.posteriors], axis=1)

    def _sampled(self, seen: Scores, start: Kernel) -> list[Kernel]:
        def kernel(logs: np.ndarray) -> Kernel:
            scales, noise = np.exp(logs[:-1]), np.exp(logs[-1])
            return Kernel(np.maximum(scales, kernel_fit.SHORTEST_SCALE), max(noise, kernel_fit.LEAST_NOISE))

        samples = sampling.slice_samples(
            lambda logs: Posterior(kernel(logs), seen).given.log_evidence,
            kernel_fit.log_priors(self._columns),
            np.log(np.append(start.length_scales, start.noise)),
            *(sampling.BURN_IN, sampling.CHAIN, _KEPT_SAMPLES, self._random),
        )
        return list(map(kernel, samples))


@functools.lru_cache(maxsize=4096)
def _kernel_of(task: Scores, smoothness: float) -> Kernel:
    start = kernel_fit.usual_kernel(task.points.shape[1], smoothness)
    return kernel_fit.most_probable_kernel(task.at_most(_MOST_POINTS_FOR_KERNEL), start)


def fitted_to(task: Scores, smoothness: float = 2.5) -> Posterior:
    """A past task's own process. A study's runs share the fit."""
    task = task.at_most(MOST_POINTS)
    return Posterior(_kernel_of(task, smoothness), task)


class PastProcesses:
    """One Gaussian process for each past task."""

    def __init__(self, past: Sequence[Scores]) -> None:
        self._past = past

    @functools.cached_property
    def posteriors(self) -> list[Posterior]:
        return list(map(fitted_to, self._past))

    def means(self, points: np.ndarray) -> np.ndarray:
        return np.array([posterior.mean(points) for posterior in self.posteriors])
