"""Losses as the models see them: higher is better, on one scale for every task."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hpobench.core.errors import InputError
from hpobench.core.history import History
from hpobench.core.space import Space
from hpobench.methods.gaussian_process import goodness_of
from hpobench.methods.thinning import best_and_spread

MOST_TASKS = 200


@dataclass(frozen=True, eq=False)
class Scores:
    # Rows as `Space.embed` gives them.
    points: np.ndarray
    values: np.ndarray
    features: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, points: np.ndarray, losses: np.ndarray, features: Mapping[str, float] = {}) -> "Scores":
        """Standardised. Poor losses count only by their ranks, so a blow-up is merely the worst."""
        goodness = goodness_of(losses)
        return cls(points, (goodness - goodness.mean()) / max(goodness.std(), 1e-6), features)

    def __len__(self) -> int:
        return len(self.values)

    def at_most(self, count: int) -> "Scores":
        """The best quarter of `count`, and others spread evenly by rank."""
        if len(self) <= count:
            return self
        kept = np.sort(best_and_spread(np.argsort(-self.values, kind="stable"), count))
        return Scores(self.points[kept], self.values[kept], self.features)

    def plus(self, points: np.ndarray, values: np.ndarray) -> "Scores":
        return Scores(np.vstack([self.points, points]), np.append(self.values, values), self.features)

    @cached_property
    def sha256(self) -> str:
        content = repr(self.points.shape).encode() + self.points.tobytes() + self.values.tobytes()
        return hashlib.sha256(content).hexdigest()

    # By content, so that what was fitted to a past task can be found again by another run.
    def __hash__(self) -> int:
        return hash(self.sha256)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scores) and self.sha256 == other.sha256


def past_scores(history: History | None, space: Space) -> list[Scores]:
    """Without the tasks whose drawn points all scored alike, and in an order that no seed changes."""
    assert history
    if len(history.tasks) > MOST_TASKS:
        raise InputError(
            f"The history has {len(history.tasks):,} tasks, and the limit is {MOST_TASKS}. Set history.tasks."
        )
    past = [
        Scores.of(space.embed(task.points), task.losses, task.features)
        for task in sorted(history.tasks, key=lambda task: task.name)
        if task.losses.min() < task.losses.max()
    ]
    if not past and space.axes:
        raise InputError(
            "The history says nothing: no task in it has two different losses. Raise history.points, or "
            "give longer searches."
        )
    return past


def standard_features(past: Sequence[Scores], target: Mapping[str, float]) -> np.ndarray | None:
    """A row for each past task and a last one for the target, on the past tasks' scale.

    None if the target has no meta-feature that the past tasks have too. A missing value is the mean.
    """
    names = sorted({name for task in past for name in task.features})
    if target.keys().isdisjoint(names):
        return None
    rows = [*(task.features for task in past), target]
    # Counts of rows and columns span decades.
    table = np.arcsinh([[row.get(name, np.nan) for name in names] for row in rows])
    spread = np.nanstd(table[:-1], axis=0)
    return np.nan_to_num((table - np.nanmean(table[:-1], axis=0)) / np.where(spread > 1e-9, spread, np.inf))
