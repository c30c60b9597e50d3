"""Which differences between methods are more than chance."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from hpobench.analysis.comparison import Comparison, TaskRuns
from hpobench.analysis.speed_up import spent_to_target, target

ALPHA = 0.05
# A paired test drops the unpaired runs, so it is used only if it keeps this share of them.
_PAIRED_SHARE = 0.75


class PairTest(NamedTuple):
    first: str
    second: str
    test: str
    observations: str
    p: float
    # The lowest p that so many observations could give.
    lowest_p: float
    # The one with the lower scores by the test's own statistic, whether or not by chance.
    ahead: str | None
    p_holm: float = math.nan

    @property
    def winner(self) -> str | None:
        return self.ahead if self.p_holm < ALPHA else None


@dataclass
class Tests:
    """All pairs of methods on one measure, as one family for Holm's correction."""

    # A column for each method and a row for each seed or task; lower is better.
    scores: pd.DataFrame
    pairs: list[PairTest]

    @classmethod
    def of(cls, scores: pd.DataFrame) -> "Tests":
        pairs = [_test(scores[a], scores[b]) for a, b in itertools.combinations(scores.columns, 2)]
        corrected = holm([pair.p for pair in pairs])
        return cls(scores, [pair._replace(p_holm=p) for pair, p in zip(pairs, corrected, strict=True)])

    @property
    def could_tell(self) -> bool:
        """False if there are so few observations that no outcome would have been significant."""
        return any(pair.lowest_p * len(self.pairs) < ALPHA for pair in self.pairs)

    def winner(self, first: str, second: str) -> str | None:
        return next(pair.winner for pair in self.pairs if {pair.first, pair.second} == {first, second})

    def average_ranks(self) -> pd.Series:
        """Best first, over the rows that every method has. Empty if there is none."""
        return self.scores.dropna().rank(axis=1).mean().dropna().sort_values(kind="stable")

    def cliques(self, ordered: Sequence[str]) -> list[tuple[int, int]]:
        """The first and last place of each longest stretch of methods of which no two can be told apart."""
        apart = {frozenset((pair.first, pair.second)) for pair in self.pairs if pair.winner}
        stretches: list[tuple[int, int]] = []
        for first in range(len(ordered)):
            last = first
            while last + 1 < len(ordered) and not any(
                frozenset((member, ordered[last + 1])) in apart for member in ordered[first : last + 1]
            ):
                last += 1
            if last > first and not (stretches and stretches[-1][1] >= last):
                stretches.append((first, last))
        return stretches


def final_loss_scores(comparison: Comparison) -> pd.DataFrame:
    """Losses on one task, and distances to the best on several, whose losses have different scales."""
    if len(comparison.tasks) == 1:
        return _scores(comparison, TaskRuns.finals)
    return _scores(comparison, lambda task, method: task.distance(task.finals(method)))


def speed_scores(comparison: Comparison, baseline: str) -> pd.DataFrame:
    """The share of the budget spent to reach the baseline's median final loss."""
    targets = {task: target(task, baseline) for task in comparison.tasks}
    return _scores(
        comparison, lambda task, method: spent_to_target(task, method, targets[task]) / task.budget
    )


def holm(p_values: Sequence[float]) -> np.ndarray:
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def critical_difference(methods: int, observations: int) -> float:
    """Nemenyi's: the gap in average rank that is significant at ALPHA."""
    q = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / math.sqrt(2)
    return q * math.sqrt(methods * (methods + 1) / (6 * observations))


def _scores(comparison: Comparison, score: Callable[[TaskRuns, str], np.ndarray]) -> pd.DataFrame:
    columns: dict[str, Mapping[int, float]] = {}
    for method in comparison.methods:
        if comparison.unit == "task":
            columns[method] = dict(enumerate(score(task, method).mean() for task in comparison.tasks))
        else:
            seeds = comparison.common_seeds(method)
            each = [score(task, method)[np.isin(task.seeds(method), seeds)] for task in comparison.tasks]
            columns[method] = dict(zip(seeds, np.mean(each, axis=0), strict=True))
    return pd.DataFrame(columns)


def _test(first: pd.Series, second: pd.Series) -> PairTest:
    gaps = (first - second).dropna().to_numpy()
    a, b = first.dropna().to_numpy(), second.dropna().to_numpy()
    if len(gaps) >= _PAIRED_SHARE * max(len(a), len(b)):
        name, observations, lowest_p = "Wilcoxon signed-rank", f"{len(gaps)} paired", 2.0 ** (1 - len(gaps))
        # Means of the same numbers in another order differ in their last bits, and are ties all the same.
        gaps = gaps[np.abs(gaps) > 1e-12 * np.abs(a).max()]
        p = stats.wilcoxon(gaps).pvalue if len(gaps) > 1 else 1.0
        lead = -np.sum(np.sign(gaps) * stats.rankdata(np.abs(gaps)))
    else:
        name, observations = "Mann-Whitney U", f"{len(a)} and {len(b)}"
        lowest_p = 2 / math.comb(len(a) + len(b), len(a))
        result = stats.mannwhitneyu(a, b)
        p, lead = np.nan_to_num(result.pvalue, nan=1.0), len(a) * len(b) / 2 - result.statistic
    names = str(first.name), str(second.name)
    return PairTest(*names, name, observations, float(p), lowest_p, names[int(lead < 0)] if lead else None)
