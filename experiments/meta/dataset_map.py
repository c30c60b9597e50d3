"""Classification datasets by their meta-features: as a matrix, and as a t-SNE map."""

from collections.abc import Sequence

import numpy as np
from sklearn.manifold import TSNE
from sklearn.preprocessing import QuantileTransformer

from experiments.meta.pools import Pool


def feature_matrix(pools: Sequence[Pool]) -> np.ndarray:
    return np.array([list(pool.features.values()) for pool in pools])


def map_of(pools: Sequence[Pool]) -> dict[str, list[float]]:
    """By ranks, since a count of cells and a share can't be put on one scale otherwise."""
    pools = [pool for pool in pools if pool.classify]
    ranks = QuantileTransformer(n_quantiles=len(pools)).fit_transform(feature_matrix(pools))
    perplexity = min(30, (len(pools) - 1) / 3)
    points = TSNE(perplexity=perplexity, random_state=0).fit_transform(np.nan_to_num(ranks, nan=0.5))
    return {pool.name: point.tolist() for pool, point in zip(pools, points, strict=True)}
