"""Points of the unit cube, for searchers that move through it as if it were continuous."""

import numpy as np

from hpobench.core.space import INACTIVE_UNIT, Params, Space

# An int with more values than this is as good as continuous.
_MOST_LEVELS = 1000


def moved_to(space: Space, point: np.ndarray, params: Params) -> np.ndarray:
    """`point`, changed only on the axes where `params` says something else.

    Moving every int to the middle of its cell, or every inactive axis to one value, would take away
    the spread that a swarm or a covariance lives on.
    """
    moved = point.copy()
    for axis, name in enumerate(space.axes):
        dimension = space.dimensions[name]
        if name in params and dimension.from_unit(point[axis]) != params[name]:
            moved[axis] = dimension.to_unit(params[name])
    return moved.clip(0, 1)


class Snapper:
    """`space.to_unit(space.from_unit(point))` for many points at once, but for `multiple_of`."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._levels: dict[int, np.ndarray] = {}
        for axis, name in enumerate(space.axes):
            dimension = space.dimensions[name]
            if dimension.type == "int" and dimension.high - dimension.low < _MOST_LEVELS:
                whole_numbers = range(int(dimension.low), int(dimension.high) + 1)
                self._levels[axis] = np.array([dimension.to_unit(value) for value in whole_numbers])
            elif dimension.type == "choice":
                self._levels[axis] = np.array([dimension.to_unit(value) for value in dimension.values])

    def __call__(self, points: np.ndarray) -> np.ndarray:
        points = points.copy()
        for axis, levels in self._levels.items():
            points[:, axis] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, points[:, axis])]
        active = [self._is_active(name, points) for name in self._space.axes]
        return np.where(np.transpose(active), points, INACTIVE_UNIT)

    def _is_active(self, name: str, points: np.ndarray) -> np.ndarray:
        active = np.ones(len(points), dtype=bool)
        for parent, allowed in self._space.dimensions[name].when.items():
            above = self._space.dimensions[parent]
            active &= self._is_active(parent, points)
            if above.varies:
                units = points[:, self._space.axes.index(parent)]
                active &= np.isin(units, [above.to_unit(value) for value in allowed])
            else:
                active &= above.extremes[0] in allowed
        return active
