"""Grid search."""

import bisect
import itertools
import math
from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from ray.tune.search import Searcher

from hpobench.core.plugins import checked
from hpobench.core.seeds import stream
from hpobench.core.space import Params, Space
from hpobench.methods.context import Context, FixedPoint
from hpobench.methods.random_search import RandomSearcher

MOST_POINTS = 10**12
# Combinations of the hyperparameters that others are conditional on. These alone are listed in memory.
MOST_BRANCHES = 10_000
_COARSEST = 3


class GridSearcher(RandomSearcher):
    """Each point of a grid once, in an order shuffled by the seed, so that any first part is a fair sample.

    With `points` unset, a finished grid is followed by the new points of one twice as fine.
    """

    @checked
    def __init__(self, context: Context, points: Annotated[int, Field(ge=2, le=10_000)] | None) -> None:
        super().__init__(context)
        grid = _Grid(context.space, points or _COARSEST)
        if grid.size > MOST_POINTS:
            raise ValueError(
                f"the grid has more than {MOST_POINTS:,} points, which is the limit. Lower method.points, "
                "hold some hyperparameters with params.NAME=VALUE, or use method=random"
            )
        self._unvisited = self._visit(grid, refines=points is None)

    def suggest(self, trial_id: str) -> Params | str | None:  # type: ignore[override]
        return next(self._unvisited, Searcher.FINISHED)

    def _visit(self, grid: "_Grid", refines: bool) -> Iterator[FixedPoint]:
        generator, visited = stream(self.context.seed, "grid"), set()
        while True:
            for params in map(grid.point, _shuffled_range(grid.size, generator)):
                if (key := tuple(params.items())) not in visited:
                    visited.add(key)
                    yield FixedPoint(params)
            if not refines or (finer := _Grid(self.context.space, 2 * grid.points - 1)).size == grid.size:
                return
            grid = finer


class _Grid:
    """Numbered points, none of them stored. An inactive hyperparameter adds no points."""

    def __init__(self, space: Space, points: int) -> None:
        self.points = points
        self._space = space
        self._levels: dict[str, list[Any]] = {
            name: list(
                dimension.values
                or dict.fromkeys(map(dimension.from_unit, np.linspace(0, 1, points).tolist()))
            )
            for name, dimension in space.dimensions.items()
        }
        conditions = [pair for dimension in space.dimensions.values() for pair in dimension.when.items()]
        for parent, allowed in conditions:
            reachable = filter(space.dimensions[parent].contains, allowed)
            self._levels[parent] = list(dict.fromkeys([*self._levels[parent], *reachable]))
        self._parents = list(dict.fromkeys(parent for parent, _ in conditions))
        self._branches = list(itertools.islice(self._branches_under({}), MOST_BRANCHES + 1))
        if len(self._branches) > MOST_BRANCHES:
            raise ValueError(
                f"the space's conditions make more than {MOST_BRANCHES:,} branches, which is the limit "
                "for a grid. Hold some hyperparameters with params.NAME=VALUE, or use method=random"
            )
        sizes = (math.prod(len(self._levels[name]) for name in free) for _, free in self._branches)
        self._starts = [0, *itertools.accumulate(sizes)]
        self.size = self._starts[-1]

    def point(self, number: int) -> Params:
        branch = bisect.bisect_right(self._starts, number) - 1
        fixed, free = self._branches[branch]
        params, number = dict(fixed), number - self._starts[branch]
        for name in free:
            number, level = divmod(number, len(self._levels[name]))
            params[name] = self._levels[name][level]
        return self._space.clip(params)

    def _branches_under(self, fixed: Params) -> Iterator[tuple[Params, list[str]]]:
        """Each way to set the remaining parents, with the other hyperparameters that are then active."""
        free = [name for name in self._levels if name not in fixed and self._space.is_active(name, fixed)]
        parent = next((name for name in self._parents if name in free), None)
        if parent is None:
            yield fixed, free
            return
        for value in self._levels[parent]:
            yield from self._branches_under(fixed | {parent: value})


def _shuffled_range(size: int, generator: np.random.Generator) -> Iterator[int]:
    """Fisher and Yates's shuffle, storing only the entries that it has swapped."""
    swapped: dict[int, int] = {}
    for place in range(size):
        other = int(generator.integers(place, size))
        yield swapped.get(other, other)
        swapped[other] = swapped.pop(place, place)
