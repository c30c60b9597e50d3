"""Adam (Kingma and Ba, 2015) on one flat array."""

import math

import numpy as np


class Adam:
    """Changes `values` in place. For models this small, torch's optimiser would be most of the cost."""

    def __init__(self, values: np.ndarray, momentum: float = 0.9, memory: float = 0.999) -> None:
        self._values, self._momentum, self._memory = values, momentum, memory
        self._mean, self._square = np.zeros_like(values), np.zeros_like(values)
        self._steps = 0

    def descend(self, gradient: np.ndarray, rate: float) -> None:
        self._steps += 1
        self._mean += (1 - self._momentum) * (gradient - self._mean)
        self._square += (1 - self._memory) * (gradient * gradient - self._square)
        unbiased = rate * math.sqrt(1 - self._memory**self._steps) / (1 - self._momentum**self._steps)
        self._values -= unbiased * self._mean / (np.sqrt(self._square) + 1e-8)
