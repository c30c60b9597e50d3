"""Q-learning against epsilon-greedy and random search. No agent is judged on a family that it trained on."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold

from experiments.meta import q_learning
from experiments.meta.bandits import PULLS, Bandits, Policy, at_random, epsilon_greedy, play
from experiments.meta.pools import Pool, compared, mean_ranks
from hpobench.backends.threads import limited_threads
from hpobench.core.seeds import stream

METHODS = ("Q-learning", "epsilon-greedy", "random search")
FOLDS = 5
REPEATS = 100
_TRIAL_REPEATS = 20
RANKED_AT = (10, 30, PULLS)


def folds_of(pools: Sequence[Pool]) -> Iterator[tuple[list[Pool], list[Pool]]]:
    families = [pool.family for pool in pools]
    for known, held in GroupKFold(FOLDS, shuffle=True, random_state=0).split(families, groups=families):
        yield [pools[index] for index in known], [pools[index] for index in held]


def _better_greedy(known: Sequence[Pool]) -> Policy:
    """Epsilon-greedy may or may not try every arm first. It too gets to learn from the agent's datasets."""

    def merit(policy: Policy) -> float:
        searches = [pool for pool in known for _ in range(_TRIAL_REPEATS)]
        leaders = play(policy, Bandits(searches, stream(0, "greedy")))[-1].reshape(len(known), -1)
        return float(np.mean([p.validation_standing[at] for p, at in zip(known, leaders, strict=True)]))

    return max((functools.partial(epsilon_greedy, untried=mean) for mean in (np.inf, -np.inf)), key=merit)


def run(pools: Sequence[Pool]) -> dict[str, Any]:
    judged, ranks, on_test, on_validation = [], [], [], []
    with limited_threads(1):
        for fold, (known, held) in enumerate(folds_of(pools)):
            policies = q_learning.train(known, seed=fold).choose, _better_greedy(known), at_random
            for pool in held:
                leaders = np.array(
                    [play(policy, Bandits([pool] * REPEATS, stream(0, pool.name))) for policy in policies]
                )
                judged.append(pool)
                ranks.append([mean_ranks(pool.scores[leaders[:, pulls - 1]]) for pulls in RANKED_AT])
                on_test.append(pool.standing[leaders].mean(axis=2))
                on_validation.append(pool.validation_standing[leaders].mean(axis=2))
    by_pulls, families = np.array(ranks).swapaxes(0, 1), [pool.family for pool in judged]
    last = by_pulls[-1]
    return {
        "repeats": REPEATS,
        "folds": FOLDS,
        "datasets": len(judged),
        "methods": {str(n): compared(METHODS, r, families) for n, r in zip(RANKED_AT, by_pulls, strict=True)},
        "random_is_best": int((last[:, -1] > last[:, :-1].max(axis=1)).sum()),
        "standing": {
            rows: dict(zip(METHODS, np.mean(curves, axis=0).tolist(), strict=True))
            for rows, curves in (("validation", on_validation), ("test", on_test))
        },
    }
