"""Markov chain Monte Carlo for the few parameters of a kernel or a linear model."""

import math
from collections.abc import Callable

import numpy as np

# The paper's.
BURN_IN, CHAIN = 100, 200


def slice_samples(
    log_likelihood: Callable[[np.ndarray], float],
    prior: tuple[np.ndarray, np.ndarray],
    start: np.ndarray,
    burn_in: int,
    length: int,
    kept: int,
    random: np.random.Generator,
) -> np.ndarray:
    """Elliptical slice sampling (Murray et al., 2010), which has no step size to tune.

    `prior` has the means and deviations of independent normals. The last sample is the chain's end.
    """
    centre, spread = prior
    point, height, chain = start, log_likelihood(start), []
    for _ in range(burn_in + length):
        other, level = spread * random.standard_normal(len(start)), height - random.exponential()
        high = angle = random.uniform(0, 2 * math.pi)
        low = high - 2 * math.pi
        while high - low > 1e-9:
            proposal = centre + (point - centre) * math.cos(angle) + other * math.sin(angle)
            if (proposed := log_likelihood(proposal)) > level:
                point, height = proposal, proposed
                break
            low, high = (angle, high) if angle < 0 else (low, angle)
            angle = random.uniform(low, high)
        chain.append(point)
    return np.array(chain[burn_in:])[np.linspace(length - 1, 0, min(kept, length), dtype=int)[::-1]]
