"""A meta-dataset as arrays, and the measures that its studies share."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from hpobench.meta import NisekoContext, NisekoDataset

_RESAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Pool:
    """A dataset's usable pipelines: the supplement's `ds.get_pipelines()`."""

    name: str
    family: str
    classify: bool
    features: dict[str, float]
    models: np.ndarray
    # Pipelines by rounds, on the validation rows.
    errors: np.ndarray
    # On the test rows. No search may look at these.
    scores: np.ndarray

    @classmethod
    def of(cls, dataset: NisekoDataset) -> "Pool":
        pipelines = dataset.get_pipelines()
        return cls(
            dataset.dataset_id,
            dataset.family,
            dataset.task_type == "CLASSIFICATION",
            {name: feature.value for name, feature in dataset.meta_features.items()},
            np.array([pipeline.model for pipeline in pipelines]),
            np.array([[run.error for run in pipeline.pipeline_runs] for pipeline in pipelines]),
            np.array([pipeline.score for pipeline in pipelines]),
        )

    @property
    def standing(self) -> np.ndarray:
        """The share of the pool that each pipeline beats on the test rows, which compares across datasets."""
        return (rankdata(self.scores) - 0.5) / len(self.scores)

    @property
    def validation_standing(self) -> np.ndarray:
        return (rankdata(-self.errors[:, -1]) - 0.5) / len(self.scores)


def read_pools(context: NisekoContext) -> list[Pool]:
    return [pool for pool in map(Pool.of, context.list_datasets()) if len(pool.scores)]


def digest(context: NisekoContext) -> str:
    """Tells whether a study's outcome is of this meta-dataset."""
    scores = [p.score for dataset in context.list_datasets() for p in dataset.get_pipelines(clean=False)]
    return hashlib.sha256(np.array(scores, "<f8").tobytes()).hexdigest()


def mean_ranks(scores: np.ndarray) -> np.ndarray:
    """From methods by repeats. Higher is better, as in the supplement, and ties share their ranks."""
    return rankdata(scores, axis=0).mean(axis=1)


def with_interval(values: Sequence[float] | np.ndarray, families: Sequence[str]) -> list[float]:
    """The mean over datasets, and its 95% interval from resampling whole families."""
    _, family = np.unique(families, return_inverse=True)
    sums, sizes = np.bincount(family, values), np.bincount(family)
    picks = np.random.default_rng(0).integers(len(sizes), size=(_RESAMPLES, len(sizes)))
    means = sums[picks].sum(axis=1) / sizes[picks].sum(axis=1)
    return [float(np.mean(values)), *np.quantile(means, [0.025, 0.975]).tolist()]


def compared(methods: Sequence[str], ranks: np.ndarray, families: Sequence[str]) -> dict[str, dict]:
    """From datasets by methods: each one's mean rank, and its lead over the last method."""
    return {
        method: {
            "rank": with_interval(ranks[:, column], families),
            "lead": with_interval(ranks[:, column] - ranks[:, -1], families),
        }
        for column, method in enumerate(methods)
    }
