"""A Gaussian process's parameters, fitted by BoTorch."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
import torch
from botorch.exceptions import InputDataWarning, OptimizationWarning
from botorch.models import SingleTaskGP
from botorch.models.kernels.positive_index import PositiveIndexKernel
from botorch.optim.fit import fit_gpytorch_mll_scipy
from gpytorch import kernels, settings
from gpytorch.constraints import GreaterThan
from gpytorch.likelihoods import GaussianLikelihood
from gpytorch.mlls import ExactMarginalLogLikelihood
from gpytorch.priors import LogNormalPrior
from linear_operator.utils.warnings import NumericalWarning
from sklearn.gaussian_process.kernels import Matern

from hpobench.core.seeds import OwnGlobalRandomness
from hpobench.methods.transfer.scores import Scores

SHORTEST_SCALE, LEAST_NOISE = 0.025, 1e-4
_MOST_ITERATIONS = 40
_LARGEST_LOG = 12.0


@dataclass(frozen=True, eq=False)
class Kernel:
    """Of unit amplitude, as suits standardised scores."""

    length_scales: np.ndarray
    noise: float
    mean: float = 0.0
    # Infinity gives the squared exponential.
    smoothness: float = 2.5

    def __call__(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return Matern(self.length_scales, nu=self.smoothness)(first, second)


def log_priors(columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The modes and spreads of the log length scales and, last, the log noise.

    These are BoTorch's defaults (Hvarfner et al., 2024), which it states by their medians.
    """
    medians = np.append(np.full(columns, math.sqrt(2) + math.log(columns) / 2), -4.0)
    spreads = np.append(np.full(columns, math.sqrt(3)), 1.0)
    return medians - spreads**2, spreads


def usual_kernel(columns: int, smoothness: float = 2.5) -> Kernel:
    modes = np.exp(log_priors(columns)[0])
    return Kernel(modes[:-1], modes[-1], smoothness=smoothness)


def most_probable_kernel(scores: Scores, start: Kernel) -> Kernel:
    return _fit(scores.points, scores.values, start, None)


def most_probable_task_kernel(
    scores: Scores, tasks: np.ndarray, rank: int
) -> tuple[Kernel, np.ndarray, np.ndarray]:
    """With the factor F and the variances v of the tasks' covariance F F' + diag(v)."""
    columns = scores.points.shape[1]
    with OwnGlobalRandomness(0):
        index = PositiveIndexKernel(tasks.max() + 1, rank, unit_scale_for_target=False, active_dims=[columns])
    index = index.double()
    index.covar_factor = index.covar_factor.detach() * 0.8 / math.sqrt(rank)
    index.var = torch.full_like(index.var, 0.3)
    kernel = _fit(np.column_stack([scores.points, tasks]), scores.values, usual_kernel(columns), index)
    return kernel, index.covar_factor.detach().numpy(), index.var.detach().numpy()


def _fit(inputs: np.ndarray, values: np.ndarray, start: Kernel, index: kernels.Kernel | None) -> Kernel:
    columns = len(start.length_scales)
    modes, spreads = log_priors(columns)
    scale_prior, noise_prior = (LogNormalPrior(modes[i] + spreads[i] ** 2, spreads[i]) for i in (0, -1))
    base = (kernels.RBFKernel if math.isinf(start.smoothness) else kernels.MaternKernel)(
        ard_num_dims=columns,
        active_dims=range(columns) if index else None,
        lengthscale_prior=scale_prior,
        lengthscale_constraint=_above(SHORTEST_SCALE),
    )
    likelihood = GaussianLikelihood(noise_prior, _above(LEAST_NOISE))
    x, y = torch.tensor(inputs), torch.tensor(values)[:, None]
    # Without the last, a large fit would use random approximations.
    exact = settings.fast_computations(False, False, False)
    with warnings.catch_warnings(), exact:
        # BoTorch checks for data of unit variance, which thinned data lack, and remarks on a stalled search.
        for remark in OptimizationWarning, NumericalWarning, InputDataWarning:
            warnings.simplefilter("ignore", remark)
        covariance = base * index if index else base
        model = SingleTaskGP(x, y, likelihood=likelihood, covar_module=covariance, outcome_transform=None)
        base.lengthscale = torch.tensor(np.maximum(start.length_scales, 1.1 * SHORTEST_SCALE))
        likelihood.noise = max(start.noise, 1.1 * LEAST_NOISE)
        model.mean_module.constant = start.mean
        evidence = ExactMarginalLogLikelihood(likelihood, model)
        bounds: dict = {name: (-_LARGEST_LOG, _LARGEST_LOG) for name, _ in evidence.named_parameters()}
        fit_gpytorch_mll_scipy(evidence, bounds=bounds, options={"ftol": 1e-4, "maxiter": _MOST_ITERATIONS})
    scales = base.lengthscale.detach().numpy().ravel()
    return Kernel(scales, likelihood.noise.item(), model.mean_module.constant.item(), start.smoothness)


def _above(floor: float) -> GreaterThan:
    # On a log scale the fit takes fewer steps, and doesn't stop early as it can on BoTorch's linear one.
    return GreaterThan(floor, transform=torch.exp, inv_transform=torch.log)
