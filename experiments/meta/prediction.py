"""Can meta-features tell whether XGBoost beats the average classifier on a dataset?"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupKFold

from experiments.meta.dataset_map import feature_matrix, map_of
from experiments.meta.pools import Pool, with_interval

XGBOOST = "XGBClassifier"
FOLDS = 10
SHUFFLES = 5
TREES = 200


def xgboost_wins(pool: Pool) -> bool:
    return bool(pool.scores[pool.models == XGBOOST].mean() > pool.scores[pool.models != XGBOOST].mean())


def cross_validate(
    features: np.ndarray, labels: np.ndarray, families: Sequence[str], shuffles: int = SHUFFLES
) -> np.ndarray:
    """How often each dataset is called right: by the forest, and by the training folds' commoner label."""
    right = np.zeros((2, len(labels)))
    for seed in range(shuffles):
        folds = GroupKFold(min(FOLDS, len(set(families))), shuffle=True, random_state=seed)
        for known, held in folds.split(features, groups=families):
            forest = RandomForestClassifier(TREES, random_state=seed).fit(features[known], labels[known])
            right[0, held] += forest.predict(features[held]) == labels[held]
            right[1, held] += (labels[known].mean() > 0.5) == labels[held]
    return right / shuffles


def run(pools: Sequence[Pool]) -> dict[str, Any]:
    judged = [pool for pool in pools if XGBOOST in pool.models and len(set(pool.models)) > 1]
    features, labels = feature_matrix(judged), np.array(list(map(xgboost_wins, judged)))
    families = [pool.family for pool in judged]
    by_forest, by_majority = cross_validate(features, labels, families)
    # Or always one label, chosen with hindsight: whichever is the hardest to beat.
    naive = max((by_majority, labels * 1.0, ~labels * 1.0), key=np.mean)
    importances = RandomForestClassifier(5 * TREES, random_state=0).fit(features, labels).feature_importances_
    ranked = sorted(zip(judged[0].features, importances.tolist(), strict=True), key=lambda pair: -pair[1])
    return {
        "families": len(set(families)),
        "without_xgboost": [pool.name for pool in pools if pool.classify and pool not in judged],
        "accuracy": with_interval(by_forest, families),
        "naive": with_interval(naive, families),
        "gain": with_interval(by_forest - naive, families),
        "importances": dict(ranked),
        "wins": {pool.name: bool(label) for pool, label in zip(judged, labels, strict=True)},
        "map": map_of(pools),
    }
