"""The network of DNGO and BOHAMIANN: three tanh layers of 50 units and a linear output."""

import itertools
import math
from collections.abc import Callable

import numpy as np

UNITS = 50


class TanhNetwork:
    """With its gradient written out, since at batches of 10 or 20 autograd takes several times as long."""

    def __init__(self, columns: int, random: np.random.Generator) -> None:
        self._shapes = list(itertools.pairwise((columns, UNITS, UNITS, UNITS, 1)))
        self.weights = np.zeros(sum((inputs + 1) * outputs for inputs, outputs in self._shapes), np.float32)
        self._gradient = np.zeros_like(self.weights)
        self._layers, self._slopes = self._as_layers(self.weights), self._as_layers(self._gradient)
        for matrix, _ in self._layers:
            matrix[:] = random.standard_normal(matrix.shape) / math.sqrt(len(matrix))

    def prior_precisions(self, hidden_spread: float) -> np.ndarray:
        """Weights vary as at the start, and biases by 1; in hidden layers, `hidden_spread` times as much."""
        precisions = np.ones_like(self.weights)
        for matrix, _ in self._as_layers(precisions):
            matrix[:] = len(matrix)
        precisions[: -(UNITS + 1)] /= hidden_spread**2
        return precisions

    @staticmethod
    def inputs(points: np.ndarray) -> np.ndarray:
        """Standardised as if uniform, so that the scale doesn't shift under weights that are kept."""
        return ((points - 0.5) * math.sqrt(12)).astype(np.float32)

    def activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        """The inputs, each hidden layer's outputs, and the prediction."""
        layers = [inputs]
        for matrix, bias in self._layers[:-1]:
            layers.append(np.tanh(layers[-1] @ matrix + bias))
        matrix, bias = self._layers[-1]
        return [*layers, (layers[-1] @ matrix + bias)[:, 0]]

    def gradient(self, inputs: np.ndarray, slope: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Of a loss whose derivative by the predictions is `slope(predictions)`. The array is reused."""
        *layers, predictions = self.activations(inputs)
        back = slope(predictions)[:, None]
        for place in reversed(range(len(layers))):
            of_matrix, of_bias = self._slopes[place]
            np.matmul(layers[place].T, back, out=of_matrix)
            back.sum(axis=0, out=of_bias)
            if place:
                back = back @ self._layers[place][0].T * (1 - layers[place] ** 2)
        return self._gradient

    def _as_layers(self, flat: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        ends = np.cumsum([(inputs + 1) * outputs for inputs, outputs in self._shapes])
        blocks = (
            part.reshape(-1, shape[1])
            for part, shape in zip(np.split(flat, ends[:-1]), self._shapes, strict=True)
        )
        return [(block[:-1], block[-1]) for block in blocks]
