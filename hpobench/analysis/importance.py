"""Which hyperparameters mattered in one run."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hpobench.core.schema import LINEAGE_COLUMNS, TRIAL_COLUMNS
from hpobench.core.stored import StoredRun

FEWEST_TRIALS = 12
_MOST_TRIALS = 1000
# Trials are compared at one step, or a pruned trial would look worse just for having trained less.
_SHARE_REACHING_THE_STEP = 0.75


class Importance(NamedTuple):
    # By hyperparameter, largest first: how far the held-out R² falls when its values are shuffled.
    drops: pd.Series
    r_squared: float
    step: int
    # A row for each trial: its hyperparameters, and its best loss up to `step` (infinite if it had diverged).
    params: pd.DataFrame
    losses: pd.Series


def importance(run: StoredRun) -> Importance | None:
    """Permutation importance for a random forest of the losses' ranks. None with too little to go on."""
    params, losses, step = _comparable_trials(run)
    if len(losses) < FEWEST_TRIALS or params.columns.empty or losses.nunique() < 2:
        return None
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.model_selection import KFold

    features = np.column_stack([pd.factorize(params[name], sort=True)[0] for name in params])
    ranks = losses.rank(pct=True).to_numpy()
    generator, repeats = np.random.default_rng(0), 5
    # The first row is for the hyperparameters as they were, and each further one for one of them shuffled.
    errors = np.zeros(1 + features.shape[1])
    for train, test in KFold(4, shuffle=True, random_state=0).split(features):
        forest = RandomForestRegressor(40, min_samples_leaf=2, random_state=0).fit(
            features[train], ranks[train]
        )
        variants = np.tile(features[test], (len(errors), repeats, 1))
        for column in range(features.shape[1]):
            variants[1 + column, :, column] = generator.choice(features[:, column], variants.shape[1])
        predicted = forest.predict(variants.reshape(-1, features.shape[1])).reshape(len(errors), repeats, -1)
        errors += ((predicted - ranks[test]) ** 2).mean(axis=1).sum(axis=1)
    scores = 1 - errors / (len(ranks) * ranks.var())
    drops = pd.Series(scores[0] - scores[1:], params.columns).sort_values(ascending=False, kind="stable")
    return Importance(drops, scores[0], step, params, losses)


def _comparable_trials(run: StoredRun) -> tuple[pd.DataFrame, pd.Series, int]:
    trace, trials, lineage = run.trace, run.trials.set_index("trial"), run.lineage
    params = trials.drop(columns=list(TRIAL_COLUMNS[1:]))
    if len(lineage):
        # Only what a trial did under its first hyperparameters, and with its own weights.
        born = lineage["parent"].isna()
        params = lineage[born].set_index("trial").drop(columns=list(LINEAGE_COLUMNS), errors="ignore")
        changed_s = lineage[~born].groupby("trial")["wallclock_s"].min()
        trace = trace[~(trace["wallclock_s"] > trace["trial"].map(changed_s))]
    reached = trace.groupby("trial")["step"].max()
    diverged = trials["status"].reindex(reached.index) == "diverged"
    step = int(np.quantile(reached[~diverged], 1 - _SHARE_REACHING_THE_STEP, method="lower"))
    losses = trace[trace["step"] <= step].groupby("trial")["val_loss"].min().reindex(reached.index)
    losses = losses.mask(diverged & (reached <= step), np.inf)[diverged | (reached >= step)].dropna()
    losses = losses.iloc[:: len(losses) // _MOST_TRIALS + 1]
    params = params.loc[losses.index]
    return params.loc[:, params.nunique(dropna=False) > 1], losses, step
