"""Results on earlier tasks, which a method may learn from before its first trial."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from hpobench.core.seeds import stream


@dataclass(frozen=True, eq=False)
class PastTask:
    name: str
    # Distinct rows in the unit cube of the run's own space, as `Space.to_unit` gives them.
    points: np.ndarray
    # Each point's best loss; infinity if it diverged or failed. Finite ones can be huge.
    losses: np.ndarray
    # Numeric meta-features, as far as they are known.
    features: Mapping[str, float] = field(default_factory=dict)

    def sha256(self) -> str:
        """Of the results alone."""
        digest = hashlib.sha256(repr(self.points.shape).encode())
        for array in (self.points, self.losses):
            digest.update(array.astype("<f8").tobytes())
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class History:
    """At least one past task, and never the run's own task or one of its family."""

    tasks: tuple[PastTask, ...]
    # The meta-features of the run's own task.
    target_features: Mapping[str, float] = field(default_factory=dict)

    def sha256(self) -> str:
        content = [[[t.name, t.sha256(), t.features] for t in self.tasks], self.target_features]
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()

    def drawn(self, seed: int, tasks: int | None, points: int | None) -> "History":
        """At most this many tasks, and points of each.

        Each task's lot depends on the seed and its own name alone. So a smaller draw is part of a larger
        one, and most tasks of a table get the same history, which lets them share what is learned from it.
        """
        by_lot = sorted(self.tasks, key=lambda task: stream(seed, f"history task {task.name}").random())
        return dataclasses.replace(self, tasks=tuple(_thinned(t, seed, points) for t in by_lot[:tasks]))


def _thinned(task: PastTask, seed: int, points: int | None) -> PastTask:
    if points is None or points >= len(task.losses):
        return task
    kept = np.sort(stream(seed, f"history points {task.name}").permutation(len(task.losses))[:points])
    return dataclasses.replace(task, points=task.points[kept], losses=task.losses[kept])
