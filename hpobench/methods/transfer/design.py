"""A search's first points, learned from the history (Wistuba et al., 2015)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from hpobench.methods.transfer.adam import Adam
from hpobench.methods.transfer.candidates import Candidates

# Of the soft maximum, on scores from 0 to 1.
_SHARPNESS = 100
_RATE = 0.01
_NUDGE = 0.005


@dataclass(frozen=True)
class LearnedDesign:
    """Points such that each past task does well on at least one. The first is the best on average."""

    # From embedded points to a row of predicted scores for each past task.
    past_means: Callable[[np.ndarray], np.ndarray]
    steps: int

    def points(self, candidates: Candidates, count: int) -> np.ndarray:
        """A greedy choice among the candidates and then, unless those are a table's rows, gradient ascent."""
        means = self.past_means(candidates.points)
        lowest, span = means.min(axis=1, keepdims=True), np.ptp(means, axis=1, keepdims=True) + 1e-9
        units = candidates.units[_greedy((means - lowest) / span, count)]
        if candidates.are_rows:
            return units

        def scaled(points: np.ndarray) -> np.ndarray:
            return (self.past_means(candidates.space.embed(points)) - lowest) / span

        return self._ascend(units, scaled, candidates)

    def _ascend(
        self, units: np.ndarray, scaled: Callable[[np.ndarray], np.ndarray], candidates: Candidates
    ) -> np.ndarray:
        """By finite differences, which suit any model. A choice has no slope, and stays as it is."""
        count, axes = units.shape
        optimiser, best, highest = Adam(units), units.copy(), -np.inf
        nudges = _NUDGE * np.eye(axes + 1, axes, -1)
        for _ in range(self.steps):
            valid = candidates.snap(units)
            values = scaled((valid[:, None] + nudges).reshape(-1, axes)).reshape(-1, count, axes + 1)
            here, slopes = values[..., 0], (values[..., 1:] - values[..., :1]) / _NUDGE
            shares = special.softmax(_SHARPNESS * here, axis=1)
            if (height := here.max(axis=1).mean()) > highest:
                best, highest = valid, height
            optimiser.descend(-(shares[..., None] * slopes).mean(axis=0), _RATE)
            units.clip(0, 1, out=units)
        return best


def _greedy(scores: np.ndarray, count: int) -> list[int]:
    """Rows are tasks. Once no candidate improves on any task, the best on average go next."""
    chosen: list[int] = []
    reached, average = np.zeros((len(scores), 1)), scores.mean(axis=0)
    for _ in range(min(count, len(average))):
        worth = np.maximum(scores, reached).mean(axis=0) + 1e-6 * average
        worth[chosen] = -np.inf
        chosen.append(int(worth.argmax()))
        reached = np.maximum(reached, scores[:, chosen[-1:]])
    return chosen
