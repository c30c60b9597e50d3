"""The ranking-weighted ensemble of Gaussian processes (Feurer, Letham and Bakshy, 2018), and its later form
with the transfer acquisition function (Feurer, Letham, Hutter and Bakshy, 2022)."""

import numpy as np

from hpobench.methods.transfer.gp import Gp, PastProcesses
from hpobench.methods.transfer.scores import Scores
from hpobench.methods.transfer.surrogate import LargestRemembered, Show, Surrogate

_MOST_RANKED = 48
_PRUNING_PERCENTILE = 95


class Rgpe(Surrogate):
    """`weights` has one for each past task, and the target's last."""

    informed = True

    def __init__(self, target: Gp, past: PastProcesses, samples: int, random: np.random.Generator) -> None:
        self._target, self._past, self._samples, self._random = target, past, samples, random
        self._past_predictions = LargestRemembered(
            lambda points: np.stack([model.predict(points) for model in past.posteriors], axis=1)
        )

    def prepare(self, show: Show) -> None:
        self._target.prepare(show)
        self.weights = np.full(len(self._past.posteriors) + 1, 1 / (len(self._past.posteriors) + 1))

    def fit(self, seen: Scores) -> None:
        self._target.fit(seen)
        self._results = len(seen)
        if len(seen) >= 3:
            model = self._target.posteriors[-1]
            ranked = self._random.permutation(len(model.known))[:_MOST_RANKED]
            mean, variance = model.leave_one_out()
            known = Scores(model.known.points[ranked], model.known.values[ranked])
            wins = self._wins(known, mean[ranked], variance[ranked])
            self.weights = wins / wins.sum()
        self.condition(seen)

    def condition(self, known: Scores) -> None:
        self._target.condition(known)

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (means, variances), (mean, deviation) = self._past_predictions(points), self._target.predict(points)
        means, variances = np.vstack([means, mean]), np.vstack([variances, deviation**2])
        return self.weights @ means, np.sqrt(self.weights**2 @ variances)

    def _wins(self, seen: Scores, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """How often each model's sample has the fewest pairs in the wrong order. The target wins ties.

        `mean` and `variance` are the target model's, with each point left out in turn.
        """
        truth, random = _below(seen.values, seen.values), self._random
        draws = (model.sample(seen.points, self._samples, random) for model in self._past.posteriors)
        wrong = np.array([_count(_below(draw, draw) ^ truth) for draw in draws], dtype=float)
        left_out = mean + np.sqrt(variance) * random.standard_normal((self._samples, len(seen)))
        own = _count((_below(left_out, seen.values) ^ truth) & ~np.eye(len(seen), dtype=bool))
        wrong[np.median(wrong, axis=1) >= np.percentile(own, _PRUNING_PERCENTILE)] = np.inf
        return _shared_wins(np.vstack([wrong, own - 0.5]))


class RgpeTaf(Rgpe):
    """Each past task votes for the points that would improve on it, and the target's model gives EI."""

    def __init__(
        self, target: Gp, past: PastProcesses, samples: int, horizon: int, random: np.random.Generator
    ) -> None:
        super().__init__(target, past, samples, random)
        self._horizon = horizon
        self._past_means = LargestRemembered(past.means)

    def condition(self, known: Scores) -> None:
        super().condition(known)
        self._past_bests = self._past.means(known.points).max(axis=1, keepdims=True)

    def worth(self, points: np.ndarray, best: float) -> np.ndarray:
        gains = np.maximum(self._past_means(points) - self._past_bests, 0)
        # The target's model always breaks ties, as when no past task has anything left to gain.
        return self.weights[:-1] @ gains + max(self.weights[-1], 1e-6) * self._target.worth(points, best)

    def _wins(self, seen: Scores, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """From bootstrap samples of the results. A past task is dropped unless it beats the target's model,
        and ever more readily as the run goes on."""
        means, random = self._past.means(seen.points), self._random
        own = _below(mean, seen.values) & ~np.eye(len(seen), dtype=bool)
        errors = np.vstack([_below(means, means), own[None]]) ^ _below(seen.values, seen.values)
        counts = random.multinomial(len(seen), np.full(len(seen), 1 / len(seen)), self._samples).astype(float)
        wrong = (counts @ errors.astype(float) * counts).sum(axis=-1)
        chances = (1 - self._results / self._horizon) * (wrong[:-1] < wrong[-1]).mean(axis=1)
        wrong[:-1][random.random(len(chances)) >= chances] = np.inf
        return _shared_wins(wrong)


def _below(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[..., :, None] < second[..., None, :]


def _count(pairs: np.ndarray) -> np.ndarray:
    return pairs.sum(axis=(-2, -1))


def _shared_wins(wrong: np.ndarray) -> np.ndarray:
    """Rows are models and columns are samples."""
    best = wrong == wrong.min(axis=0)
    return (best / best.sum(axis=0)).sum(axis=1)
