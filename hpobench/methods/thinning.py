"""Bounding the points that a model holds."""

import numpy as np


def best_and_spread(best_first: np.ndarray, count: int, best_share: float = 0.25) -> np.ndarray:
    """Up to `count` entries: a share are the very best, and the others are spread evenly over the rest."""
    if len(best_first) <= count:
        return best_first
    top = int(count * best_share)
    return best_first[np.r_[:top, np.linspace(top, len(best_first) - 1, count - top).astype(int)]]
