"""One task's rows in memory: a configuration and its learning curve each."""

import hashlib
import itertools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hpobench.core.space import Params, Space


class Row(NamedTuple):
    # Its place in the recording's design.
    trial: int
    params: Params
    steps: list[int]
    losses: list[float]
    # Cumulative. None where nothing was timed.
    costs_s: list[float] | None
    # Why the curve ends early, if an exception ended it.
    error: str | None = None


@dataclass(frozen=True, eq=False)
class Curves:
    space: Space
    trials: np.ndarray
    # Rows by hyperparameters. A choice is its position in `values`, and an inactive one is NaN.
    settings: np.ndarray
    # Row i's results are at bounds[i]:bounds[i + 1] in the next three, by rising step.
    bounds: np.ndarray
    steps: np.ndarray
    losses: np.ndarray
    costs_s: np.ndarray | None
    errors: dict[int, str]

    @classmethod
    def from_rows(cls, space: Space, rows: Sequence[Row]) -> "Curves":
        def joined(lists: Sequence[Sequence[float]], dtype: type) -> np.ndarray:
            return np.fromiter(itertools.chain.from_iterable(lists), dtype)

        costs = [row.costs_s for row in rows if row.costs_s is not None]
        return cls(
            space,
            np.array([row.trial for row in rows], np.int64),
            np.array([_settings_of(space, row.params) for row in rows], np.float64),
            np.cumsum([0, *(len(row.steps) for row in rows)]),
            joined([row.steps for row in rows], np.int64),
            joined([row.losses for row in rows], np.float64),
            joined(costs, np.float64) if costs else None,
            {index: row.error for index, row in enumerate(rows) if row.error},
        )

    def __len__(self) -> int:
        return len(self.settings)

    def params(self, index: int) -> Params:
        return params_of(self.space, self.settings[index].tolist())

    def row(self, index: int) -> Row:
        span = slice(*self.bounds[index : index + 2])
        return Row(
            int(self.trials[index]),
            self.params(index),
            self.steps[span].tolist(),
            self.losses[span].tolist(),
            None if self.costs_s is None else self.costs_s[span].tolist(),
            self.errors.get(index),
        )

    def rows(self) -> list[Row]:
        return [self.row(index) for index in range(len(self))]

    def sha256(self) -> str:
        digest = hashlib.sha256(json.dumps(self.space.to_dict()).encode())
        for array in (self.settings, self.bounds, self.steps, self.losses, self.costs_s):
            if array is not None:
                # NaN has many bit patterns.
                digest.update(np.where(np.isnan(array), np.nan, array).astype("<f8").tobytes())
        return digest.hexdigest()


def params_of(space: Space, settings: Sequence[float]) -> Params:
    return {
        name: d.values[int(value)] if d.values else int(value) if d.type == "int" else value
        for (name, d), value in zip(space.dimensions.items(), settings, strict=True)
        if not math.isnan(value)
    }


def _settings_of(space: Space, params: Params) -> list[float]:
    return [
        math.nan if name not in params else d.values.index(params[name]) if d.values else params[name]
        for name, d in space.dimensions.items()
    ]
