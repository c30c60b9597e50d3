"""Successive halving against random search, as in the supplement's listing, many times over."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from experiments.meta.dataset_map import map_of
from experiments.meta.pools import Pool, compared, mean_ranks
from hpobench.core.seeds import stream
from hpobench.meta.stored import ROUNDS

METHODS = ("successive halving", "doubled random search", "random search")
DRAWS = 128
REPEATS = 1000
# In full fits, by the end of each round: round i trains half as many pipelines as the last, on i tenths.
BUDGETS = np.cumsum([(DRAWS >> done) * (done + 1) for done in range(DRAWS.bit_length() - 1)]) / ROUNDS


def halve(errors: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """From repeats by draws: the leader after each round. The last is the survivor."""
    leaders = []
    while drawn.shape[1] > 1:
        order = errors[drawn, len(leaders)].argsort(axis=1, kind="stable")
        drawn = np.take_along_axis(drawn, order[:, : drawn.shape[1] // 2], axis=1)
        leaders.append(drawn[:, 0])
    return np.array(leaders)


def search_at_random(errors: np.ndarray, drawn: np.ndarray, budgets: np.ndarray) -> np.ndarray:
    """The best on the validation rows, of as many full fits as each budget buys."""
    repeats = np.arange(len(drawn))
    return np.array([drawn[repeats, errors[drawn[:, : round(fits)], -1].argmin(axis=1)] for fits in budgets])


def choices(pool: Pool) -> np.ndarray:
    """Methods by rounds by repeats. Within a repeat, all three start from the same draws."""
    drawn = stream(0, pool.name).integers(len(pool.scores), size=(REPEATS, DRAWS))
    at_random = (search_at_random(pool.errors, drawn, factor * BUDGETS) for factor in (2, 1))
    return np.array([halve(pool.errors, drawn), *at_random])


def run(pools: Sequence[Pool]) -> dict[str, Any]:
    ranks, curves, leads = [], [], {}
    for pool in pools:
        chosen = choices(pool)
        scores = pool.scores[chosen[:, -1]]
        ranks.append(mean_ranks(scores))
        curves.append(pool.standing[chosen].mean(axis=2))
        leads[pool.name] = float(np.mean(np.sign(scores[0] - scores[-1])))
    return {
        "repeats": REPEATS,
        "methods": compared(METHODS, np.array(ranks), [pool.family for pool in pools]),
        "budgets": BUDGETS.tolist(),
        "standing": dict(zip(METHODS, np.mean(curves, axis=0).tolist(), strict=True)),
        # The share of repeats that halving wins against random search, less the share that it loses.
        "leads": leads,
        "rows": {pool.name: int(pool.features["NumberOfInstances"]) for pool in pools},
        "map": map_of(pools),
    }
