"""Where a table's trials come from: its rows, each at most once."""

import math
import statistics
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from hpobench.core.prior import Prior
from hpobench.core.space import Params
from hpobench.tasks.table.curves import Curves, params_of
from hpobench.tasks.table.reported import Reported

# Of the typical distance between two rows. A proposal that moves further keeps little of what was meant.
FAR_SHARE = 1 / 3


class RowIndex:
    """From rows to params and back. A task's runs share one."""

    def __init__(self, curves: Curves) -> None:
        self.space = curves.space
        self.params = [params_of(self.space, settings) for settings in curves.settings.tolist()]
        self._rows = {self._key(params): row for row, params in enumerate(self.params)}

    def find(self, params: Params) -> int:
        return self._rows[self._key(params)]

    @cached_property
    def units(self) -> np.ndarray:
        return np.array([self.space.to_unit(params) for params in self.params])

    @cached_property
    def points(self) -> np.ndarray:
        return self.space.embed(self.units)

    def _key(self, params: Params) -> tuple[Any, ...]:
        return tuple(map(params.get, self.space.dimensions))


class TablePrior(Prior):
    """A draw is uniform over the unseen rows, and a proposal becomes the nearest of them."""

    def __init__(self, index: RowIndex, reported: Reported, seed: int) -> None:
        super().__init__(index.space, seed)
        self._index, self._reported = index, reported
        # Draws follow this order under every method, and it settles ties between equally near rows.
        self._order = self.generator.permutation(reported.rows)
        self._seen = np.zeros(len(self._order), bool)
        self._next = 0
        # Each row handed out, with how far its proposal moved. A draw has None.
        self._used: dict[int, float | None] = {}

    @property
    def exhausted(self) -> bool:
        return len(self._used) == len(self._order)

    def draw(self) -> Params:
        while self._seen[self._next]:
            self._next += 1
        return self._take(self._next, None)

    def place(self, proposal: Params) -> Params:
        offsets = self._points - self.space.embed(self.space.to_unit(self.space.clip(proposal))[None])
        squares = np.einsum("ij,ij->i", offsets, offsets)
        squares[self._seen] = np.inf
        nearest = int(squares.argmin())
        return self._take(nearest, math.sqrt(squares[nearest]))

    def remaining(self) -> np.ndarray:
        return self._index.units[self._order[~self._seen]]

    def settle(self, started: Iterable[Params]) -> None:
        rows = set(map(self._index.find, started))
        self._used = {row: moved for row, moved in self._used.items() if row in rows}

    def facts(self) -> dict[str, Any]:
        return {
            "table": {
                "best": self._reported.best,
                "worst": self._reported.worst,
                "rows": len(self._order),
                "rows_used": len(self._used),
                "median_distance": self._median_distance(),
            }
        }

    def notes(self) -> list[str]:
        notes = []
        if 2 * len(self._used) > len(self._order):
            notes.append(
                f"This run used {len(self._used):,} of the table's {len(self._order):,} rows, more than "
                "half, so the table limits the result. Lower the budget, or use a table with more rows."
            )
        if moved := self._median_distance():
            apart = math.sqrt(2 * self._points.var(axis=0).sum())
            if moved > FAR_SHARE * apart:
                notes.append(
                    f"Proposals moved a median distance of {moved:.2f} to reach a row, where two rows are "
                    f"typically {apart:.2f} apart. That blunts a method that chooses its own points."
                )
        return notes

    @cached_property
    def _points(self) -> np.ndarray:
        return self._index.points[self._order]

    def _take(self, position: int, moved: float | None) -> Params:
        row = int(self._order[position])
        self._seen[position], self._used[row] = True, moved
        return dict(self._index.params[row])

    def _median_distance(self) -> float | None:
        distances = [moved for moved in self._used.values() if moved is not None]
        return round(statistics.median(distances), 6) if distances else None
