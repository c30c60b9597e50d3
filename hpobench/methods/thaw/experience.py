"""What earlier tasks say of a configuration."""

import math

import numpy as np

from hpobench.core.history import History
from hpobench.core.space import Space
from hpobench.methods.thaw.curve_model import CurveModel, Places, closeness
from hpobench.methods.thaw.curves import normal_scores
from hpobench.methods.thinning import best_and_spread

_MOST_ANCHORS = 256
_MOST_POINTS_A_TASK = 2048
_MOST_POINTS_FOR_SCALES = 128
_NOISE = 0.02
# How far the mean of the earlier tasks is trusted at first, and how freely the run's own results may
# weigh that mean, and each task, anew. A misleading history ends up with a negative weight.
_TRUST = 1.0
_DOUBT = 0.5
_DOUBT_OF_EACH = 0.7


class Experience:
    """Each earlier task's scores, smoothed by kernel ridge regression on one shared set of anchors."""

    def __init__(self, space: Space, history: History | None) -> None:
        self._space = space
        tasks = [task for task in history.tasks if task.losses.min() < task.losses.max()] if history else []
        self.tasks = len(tasks) if space.axes else 0
        if not self.tasks:
            return
        scored = []
        for task in tasks:
            kept = best_and_spread(np.argsort(task.losses, kind="stable"), _MOST_POINTS_A_TASK)
            scored.append((space.embed(task.points[kept]), normal_scores(task.losses)[kept]))
        points, scores = map(np.concatenate, zip(*scored, strict=True))
        best_first = np.argsort(-scores, kind="stable")
        self._scales = _fit_scales(points, scores, best_and_spread(best_first, _MOST_POINTS_FOR_SCALES))

        distinct = best_first[np.sort(np.unique(points[best_first], axis=0, return_index=True)[1])]
        self._anchors = points[best_and_spread(distinct, _MOST_ANCHORS, 1 / 2)] / self._scales
        smoothness = _NOISE * closeness(self._anchors, self._anchors) + 1e-8 * np.eye(len(self._anchors))
        near = (self._near_anchors(points) for points, _ in scored)
        self._weights = np.transpose(
            [np.linalg.solve(k.T @ k + smoothness, k.T @ y) for k, (_, y) in zip(near, scored, strict=True)]
        )
        self.winners = np.array([task.points[task.losses.argmin()] for task in tasks])

    def scores(self, points: np.ndarray) -> np.ndarray:
        """A column for each earlier task."""
        return self._near_anchors(points) @ self._weights

    def places(self, units: np.ndarray) -> Places:
        points = self._space.embed(units)
        places = _plain(points, np.full(len(points), -1))
        if not self.tasks:
            return places
        scores = self.scores(points)
        mean = scores.mean(axis=1, keepdims=True)
        each = _DOUBT_OF_EACH * (scores - mean) / math.sqrt(self.tasks)
        features = np.hstack([places.features, _DOUBT * mean, each])
        return places._replace(expected=_TRUST * mean[:, 0], features=features)

    def _near_anchors(self, points: np.ndarray) -> np.ndarray:
        return closeness(points / self._scales, self._anchors)


def _plain(points: np.ndarray, trials: np.ndarray) -> Places:
    return Places(points, np.zeros(len(points)), np.ones((len(points), 1)), trials)


def _fit_scales(points: np.ndarray, scores: np.ndarray, sample: np.ndarray) -> np.ndarray:
    model = CurveModel(points.shape[1], np.ones(1))
    for _ in range(3):
        model.fit(_plain(points[sample], sample), np.zeros(len(sample), int), scores[sample])
    return model.scales
