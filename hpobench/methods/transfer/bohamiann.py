"""BOHAMIANN: a Bayesian network, sampled by scale-adapted SGHMC (Springenberg et al., 2016)."""

import math

import numpy as np

from hpobench.methods.transfer.conditioning import Conditioned
from hpobench.methods.transfer.scores import Scores
from hpobench.methods.transfer.surrogate import Refits, Surrogate, mixture
from hpobench.methods.transfer.tanh_network import TanhNetwork

_BATCH, _FRICTION = 20, 0.05
# The mean and deviation of the prior on the log of the noise's variance.
_LOG_NOISE, _LOG_NOISE_SPREAD = math.log(0.01), 1.5
# At 1 the units stay nearly linear, and the network smooths over a cliff in the loss.
_HIDDEN_SPREAD = 3
# A chain that goes on from the last one's end gets this share of the burn-in.
_WARM_SHARE = 0.2


class Bohamiann(Surrogate):
    def __init__(
        self,
        columns: int,
        step_size: float,
        burn_in: int,
        samples: int,
        spacing: int,
        refit_growth: float,
        random: np.random.Generator,
    ) -> None:
        self._network, self._refits, self._random = TanhNetwork(columns, random), Refits(refit_growth), random
        self._step_size, self._burn_in, self._count, self._spacing = step_size, burn_in, samples, spacing
        of_weights = self._network.prior_precisions(_HIDDEN_SPREAD)
        self._precisions = np.append(of_weights, np.float32(_LOG_NOISE_SPREAD**-2))
        # Each has the weights, and then the log of the noise's variance.
        self._samples: list[np.ndarray] = []

    def fit(self, seen: Scores) -> None:
        if self._refits.due(len(seen)):
            self._sample(seen)
            self._sampled_on = len(seen)
        self.condition(seen)

    def condition(self, known: Scores) -> None:
        """Points that the chain hasn't seen update the samples' mean and covariance, as if Gaussian."""
        later = slice(self._sampled_on, None)
        self._later = Scores(known.points[later], known.values[later])

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inputs, each = self._network.inputs(np.vstack([points, self._later.points])), []
        for sample in self._samples:
            self._network.weights[:] = sample[:-1]
            each.append(self._network.activations(inputs)[-1])
        asked, later = np.split(np.array(each, float), [len(points)], axis=1)
        noises = np.exp([sample[-1:] for sample in self._samples], dtype=float)
        mean, deviation = mixture(asked, noises)
        asked, offsets = ((part - part.mean(axis=0)) / math.sqrt(len(part)) for part in (asked, later))
        given = Conditioned(offsets.T @ offsets, noises.mean(), self._later.values - later.mean(axis=0))
        shift, explained = given.update(offsets.T @ asked)
        return mean + shift, np.sqrt(deviation**2 - np.square(explained).sum(axis=0))

    def _sample(self, seen: Scores) -> None:
        is_warm, step, random = bool(self._samples), self._step_size, self._random
        state = (
            self._samples[-1].copy() if is_warm else np.append(self._network.weights, np.float32(_LOG_NOISE))
        )
        burn_in = math.ceil(self._burn_in * (_WARM_SHARE if is_warm else 1))
        inputs, values = self._network.inputs(seen.points), seen.values.astype(np.float32)
        velocity, square, self._samples = np.zeros_like(state), np.zeros_like(state), []
        for number in range(burn_in + self._count * self._spacing):
            batch = random.permutation(len(seen))[:_BATCH] if len(seen) > _BATCH else slice(None)
            gradient = self._gradient(state, inputs[batch], values[batch], len(seen))
            if number < burn_in:
                square += (gradient**2 - square) / min(number + 1, 50)
                # No weight is freer than under its prior, however small its gradient happens to be.
                rates = step / np.sqrt(np.maximum(square, self._precisions))
                jolts = np.sqrt(np.maximum(2 * _FRICTION * rates - step**2, 1e-16))
            velocity *= 1 - _FRICTION
            velocity += jolts * _unit_noise(len(state), random) - rates * gradient
            state += velocity
            if number >= burn_in and (number + 1 - burn_in) % self._spacing == 0:
                self._samples.append(state.copy())

    def _gradient(self, state: np.ndarray, inputs: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
        """Of the negative log posterior, with the batch standing for all `count` results."""
        self._network.weights[:] = state[:-1]
        log_noise, gradient = min(max(float(state[-1]), -9.0), 3.0), state * self._precisions

        def slope(predictions: np.ndarray) -> np.ndarray:
            errors, precision = predictions - values, math.exp(-log_noise)
            gradient[-1] = count * (1 - precision * (errors @ errors) / len(errors)) / 2
            return errors * (precision * count / len(errors))

        gradient[:-1] += self._network.gradient(inputs, slope)
        gradient[-1] += (state[-1] - _LOG_NOISE) * self._precisions[-1]
        return gradient


def _unit_noise(count: int, random: np.random.Generator) -> np.ndarray:
    """Uniform, which is quicker to draw than normal. The momentum sums enough of it to make it normal."""
    return (random.random(count, np.float32) - 0.5) * math.sqrt(12)
