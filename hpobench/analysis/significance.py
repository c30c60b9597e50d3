"""Which differences between methods are more than chance."""

import itertools
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from hpobench.analysis.comparison import Comparison, TaskRuns
from hpobench.analysis.speed_up import spent_to_target, target

ALPHA = 0.05

# A method's score on a task, for each of its seeds. Lower is better.
Score = Callable[[TaskRuns, str], np.ndarray]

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
    p_over_seeds: float = math.nan
    p_holm: float = math.nan

    @property
    def winner(self) -> str | None:
        return self.ahead if self.p_holm < ALPHA else None


@dataclass
class Tests:
    """All pairs of methods on one measure.

    They are one family for Holm's correction. With a `control`, the pairs that hold it are a family apart.
    """

    # A column for each method and a row for each seed or task; lower is better.
    scores: pd.DataFrame
    pairs: list[PairTest]
    unit: str = "seed"
    # If the rows of `scores` are tasks that share seeds, the same scores with a row for each seed.
    seed_scores: pd.DataFrame | None = None
    control: str | None = None

    @classmethod
    def on(cls, comparison: Comparison, score: Score, control: str | None = None) -> "Tests":
        by_seed = _by_seed(comparison, score)
        if comparison.unit == "seed":
            return cls.of(by_seed, control=control)
        by_task = {m: [score(task, m).mean() for task in comparison.tasks] for m in comparison.methods}
        return cls.of(pd.DataFrame(by_task), "task", by_seed if by_seed.count().all() else None, control)

    @classmethod
    def of(
        cls,
        scores: pd.DataFrame,
        unit: str = "seed",
        seed_scores: pd.DataFrame | None = None,
        control: str | None = None,
    ) -> "Tests":
        """A seed draws the same points on every task, so tasks alone would take its luck for a difference.

        On lcbench they tell random search from itself half the time. So both tests must find a difference.
        """
        pairs = [_rank_test(scores[a], scores[b]) for a, b in itertools.combinations(scores.columns, 2)]
        if seed_scores is not None:
            pairs = [pair._replace(p_over_seeds=_p_over_seeds(pair, seed_scores)) for pair in pairs]
        corrected = []
        for family in _families(pairs, control):
            p_values = holm([np.fmax(pair.p, pair.p_over_seeds) for pair in family])
            corrected += [pair._replace(p_holm=p) for pair, p in zip(family, p_values, strict=True)]
        return cls(scores, corrected, unit, seed_scores, control)

    @property
    def lacking(self) -> str | None:
        """`seeds` or `tasks`, if there are so few that no outcome would have been significant."""
        if self.seed_scores is not None and (self.seed_scores.count() > 1).sum() < 2:
            return "seeds"
        families = _families(self.pairs, self.control)
        possible = any(pair.lowest_p * len(family) < ALPHA for family in families for pair in family)
        return None if possible else f"{self.unit}s"

    def grouped(self, groups: dict[str, list[str]]) -> "Tests":
        """Tests between groups of methods, each scored by the mean of its members."""

        def merged(scores: pd.DataFrame) -> pd.DataFrame:
            return pd.DataFrame(
                {name: scores[group].mean(axis=1, skipna=False) for name, group in groups.items()}
            )

        seed_scores = None if self.seed_scores is None else merged(self.seed_scores)
        return Tests.of(merged(self.scores), self.unit, seed_scores)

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


def final_loss_score(comparison: Comparison) -> Score:
    """Losses on one task, and distances to the best on several, whose losses have different scales."""
    if len(comparison.tasks) == 1:
        return TaskRuns.finals
    return lambda task, method: task.distance(task.finals(method))


def speed_score(comparison: Comparison) -> Score:
    """The share of the budget spent to reach the baseline's median final loss."""
    targets = {task: target(task, comparison.baseline) for task in comparison.tasks}
    return lambda task, method: spent_to_target(task, method, targets[task]) / task.budget


def holm(p_values: Sequence[float]) -> np.ndarray:
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)


def critical_difference(methods: int, observations: int) -> float:
    """Nemenyi's: the gap in average rank that is significant at ALPHA."""
    q = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / math.sqrt(2)
    return q * math.sqrt(methods * (methods + 1) / (6 * observations))


def _families(pairs: list[PairTest], control: str | None) -> list[list[PairTest]]:
    with_control = [pair for pair in pairs if control in (pair.first, pair.second)]
    others = [pair for pair in pairs if control not in (pair.first, pair.second)]
    return [family for family in (with_control, others) if family]


def _by_seed(comparison: Comparison, score: Score) -> pd.DataFrame:
    """Means over the tasks, for the seeds with which a method ran on all of them."""
    columns = {}
    for method in comparison.methods:
        seeds = comparison.common_seeds(method)
        each = [score(task, method)[np.isin(task.seeds(method), seeds)] for task in comparison.tasks]
        columns[method] = pd.Series(np.mean(each, axis=0), seeds)
    return pd.DataFrame(columns)


def _paired_gaps(first: pd.Series, second: pd.Series) -> np.ndarray | None:
    gaps = (first - second).dropna().to_numpy()
    return gaps if len(gaps) >= _PAIRED_SHARE * max(first.count(), second.count()) else None


def _p_over_seeds(pair: PairTest, seed_scores: pd.DataFrame) -> float:
    """A t-test, since means over many tasks are near normal, and a rank test would need many more seeds."""
    first, second = seed_scores[pair.first], seed_scores[pair.second]
    gaps = _paired_gaps(first, second)
    with warnings.catch_warnings():
        # With one seed, or with no spread and no gap, SciPy warns and gives NaN.
        warnings.simplefilter("ignore")
        if gaps is None:
            result = stats.ttest_ind(first.dropna(), second.dropna(), equal_var=False)
        else:
            result = stats.ttest_1samp(gaps, 0)
    agrees = pair.ahead == (pair.first if result.statistic < 0 else pair.second)
    return float(np.nan_to_num(result.pvalue, nan=1.0)) if agrees else 1.0


def _rank_test(first: pd.Series, second: pd.Series) -> PairTest:
    a, b = first.dropna().to_numpy(), second.dropna().to_numpy()
    if (gaps := _paired_gaps(first, second)) is not None:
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
