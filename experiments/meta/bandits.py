"""Many searches over model families at once. An arm is a family, and a pull draws one of its pipelines."""

from collections.abc import Callable, Sequence

import numpy as np

from experiments.meta.pools import Pool
from hpobench.meta.primitives import CLASSIFIERS, REGRESSORS

PULLS = 100
ARMS = max(len(CLASSIFIERS), len(REGRESSORS))
MODELS = [*CLASSIFIERS, *REGRESSORS]
STATE_WIDTH = 6
_MOST_DEVIATIONS = 3


class Bandits:
    """Search i is on `pools[i]`. A policy sees `open`, `models`, `state()` and `means()`: no test score."""

    def __init__(self, pools: Sequence[Pool], generator: np.random.Generator) -> None:
        self.generator, self._rows = generator, np.arange(len(pools))
        distinct = list(dict.fromkeys(pools))
        which = np.array(list(map(distinct.index, pools)))
        # All pools end to end, each sorted by arm.
        arms = [np.array([MODELS.index(model) % len(CLASSIFIERS) for model in p.models]) for p in distinct]
        self._places = np.concatenate([arm.argsort(kind="stable") for arm in arms])
        self._values = np.concatenate(
            [-pool.errors[arm.argsort(kind="stable"), -1] for pool, arm in zip(distinct, arms, strict=True)]
        )
        sizes = np.array([np.bincount(arm, minlength=ARMS) for arm in arms])
        self._sizes, self._starts = sizes[which], (sizes.cumsum().reshape(sizes.shape) - sizes)[which]
        self._scales = np.array([_reward_scale(pool) for pool in distinct])[which]
        self.open = self._sizes > 0
        first = np.array([0 if pool.classify else len(CLASSIFIERS) for pool in pools])
        self.models = np.minimum(first[:, None] + np.arange(ARMS), len(MODELS) - 1)

        self.pulls = 0
        self._counts, self._sums, self._squares = np.zeros((3, len(pools), ARMS))
        self._best = np.full(len(pools), -np.inf)
        # In its pool, the pipeline with the best validation score so far.
        self.leaders = np.zeros(len(pools), int)

    def pull(self, arms: np.ndarray) -> np.ndarray:
        """Returns the rewards: the gains in the best validation score, and 0 for the first pull."""
        at = self._rows, arms
        drawn = self._starts[at] + self.generator.integers(self._sizes[at])
        values = self._values[drawn]
        self._counts[at] += 1
        self._sums[at] += values
        self._squares[at] += values**2
        gains = np.maximum(values - self._best, 0) if self.pulls else np.zeros(len(values))
        self.leaders = np.where(values > self._best, self._places[drawn], self.leaders)
        self._best = np.maximum(self._best, values)
        self.pulls += 1
        return np.minimum(gains / self._scales, 1)

    def means(self, untried: float) -> np.ndarray:
        return np.where(self._counts > 0, self._sums / np.maximum(self._counts, 1), untried)

    def state(self) -> np.ndarray:
        """Searches by arms by features, standardised by the mean and deviation of all the scores so far."""
        pulled, counts, pulls = self._counts > 0, np.maximum(self._counts, 1), max(self.pulls, 1)
        mean, deviation = _moments(self._sums.sum(axis=1), self._squares.sum(axis=1), pulls)
        mean, deviation = mean[:, None], np.where(deviation > 1e-7 * np.abs(mean), deviation, np.inf)[:, None]
        arm_means, arm_deviations = _moments(self._sums, self._squares, counts)
        best = (self._best[:, None] - mean) / deviation if self.pulls else 0.0
        features = (
            pulled * (arm_means - mean) / deviation,
            arm_deviations / deviation,
            best,
            pulled,
            np.log1p(self._counts),
            self.pulls / PULLS,
        )
        stacked = np.stack(np.broadcast_arrays(*features), axis=-1, dtype=np.float32)
        return stacked.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


Policy = Callable[[Bandits], np.ndarray]


def at_random(bandits: Bandits) -> np.ndarray:
    return (bandits.generator.random(bandits.open.shape) + bandits.open).argmax(axis=1)


def sometimes_at_random(share: float, bandits: Bandits, arms: np.ndarray) -> np.ndarray:
    return np.where(bandits.generator.random(len(arms)) < share, at_random(bandits), arms)


def epsilon_greedy(bandits: Bandits, untried: float = np.inf) -> np.ndarray:
    """`untried` is what it takes an arm's mean to be before its first pull."""
    means = np.where(bandits.open, bandits.means(untried), -np.inf)
    tied = (means == means.max(axis=1, keepdims=True)) & bandits.open
    return sometimes_at_random(0.5, bandits, (bandits.generator.random(tied.shape) + tied).argmax(axis=1))


def play(policy: Policy, bandits: Bandits) -> np.ndarray:
    """Pulls by searches: the leader after each pull."""
    leaders = []
    for _ in range(PULLS):
        bandits.pull(policy(bandits))
        leaders.append(bandits.leaders)
    return np.array(leaders)


def _moments(
    sums: np.ndarray, squares: np.ndarray, counts: np.ndarray | int
) -> tuple[np.ndarray, np.ndarray]:
    means = sums / counts
    return means, np.sqrt(np.maximum(squares / counts - means**2, 0))


def _reward_scale(pool: Pool) -> float:
    """From the median to the best, so that datasets weigh alike. Only training uses rewards."""
    errors = pool.errors[:, -1]
    return float(np.median(errors) - errors.min() or np.ptp(errors) or 1.0)
