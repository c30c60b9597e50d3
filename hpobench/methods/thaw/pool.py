"""The untried configurations that are worth a look."""

import numpy as np

from hpobench.core.seeds import stream
from hpobench.methods.context import Context
from hpobench.methods.cube import Snapper

_FRESH = 256
_KEPT = 128
_NEARBY = 128
_PARENTS = 8
_STEPS = (0.1, 0.05, 0.015)


class CandidatePool:
    """Fresh draws, the best of the last decision, and steps from those.

    So the pool climbs from one decision to the next, and no decision needs a search of its own.
    """

    def __init__(self, context: Context, use_rows: bool) -> None:
        self._remaining = context.prior.remaining if use_rows else lambda: None
        self._random, self._snap = stream(context.seed, "thaw"), Snapper(context.space)
        self._kept = np.empty((0, len(context.space.axes)))

    def draw(self, leaders: np.ndarray) -> np.ndarray:
        """Unit points, perhaps with repeats. `leaders` are points that have done well."""
        random, rows = self._random, self._remaining()
        if rows is not None:
            return np.vstack([self._kept, rows[random.permutation(len(rows))[: _FRESH + _NEARBY]]])
        fresh = random.random((_FRESH, self._kept.shape[1]))
        parents = np.vstack([self._kept[:_PARENTS], leaders, fresh[:1]])
        nearby = parents[random.integers(len(parents), size=_NEARBY)]
        nearby += random.choice(_STEPS, (_NEARBY, 1)) * random.standard_t(2, nearby.shape)
        return np.vstack([self._kept, self._snap(np.vstack([fresh, nearby.clip(0, 1)]))])

    def keep(self, best_first: np.ndarray) -> None:
        self._kept = best_first[:_KEPT]

    def remove(self, unit: np.ndarray) -> None:
        self._kept = self._kept[~np.isclose(self._kept, unit).all(axis=1)]
