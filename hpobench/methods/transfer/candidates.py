"""The finite set of points over which an acquisition is maximised."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.stats import qmc

from hpobench.core.errors import RunError
from hpobench.core.seeds import stream
from hpobench.core.space import Params
from hpobench.methods.context import Context
from hpobench.methods.cube import Snapper

# A table with more rows is searched as a space is, and a proposal becomes the nearest row.
_MOST_ROWS = 4096
_LOCAL_STEPS = (0.15, 0.04)
_PARENTS = 4


class Candidates:
    """A table's rows; or Sobol points, and an eighth as many near the best, drawn anew for each pick.

    `points` stays the same for the whole run, so what a model works out from the history is done once.
    """

    def __init__(self, context: Context, count: int) -> None:
        self.space, self.snap = context.space, Snapper(context.space)
        self._random = stream(context.seed, "candidates")
        self._local = max(1, count // 8 // len(_LOCAL_STEPS))
        rows = context.prior.remaining()
        self.are_rows = rows is not None and len(rows) <= _MOST_ROWS
        if rows is not None and self.are_rows:
            self.units = rows
        else:
            sobol = qmc.Sobol(len(self.space.axes), rng=self._random).random_base2((count - 1).bit_length())
            past = context.history.tasks if context.history else ()
            winners = [task.points[task.losses.argmin()] for task in past]
            self.units = np.unique(self.snap(np.vstack([sobol[:count], *winners])), axis=0)
            self._random.shuffle(self.units)
        self.points = self.space.embed(self.units)
        self._open = np.ones(len(self.units), bool)

    def close(self, params: Params) -> None:
        self._open &= (self.units != self.space.to_unit(params)).any(axis=1)

    def ranked(self, worth: Callable[[np.ndarray], np.ndarray], best: np.ndarray) -> Iterator[Params]:
        """The most promising first. `best` is the unit point of the best result so far."""
        units, values = self.units[self._open], worth(self.points)[self._open]
        for step in () if self.are_rows else _LOCAL_STEPS:
            parents = np.vstack([units[np.argsort(-values, kind="stable")[:_PARENTS]], best, best])
            nearby = parents[self._random.integers(len(parents), size=self._local)]
            nearby = self.snap((nearby + step / 2 * self._random.standard_t(2, nearby.shape)).clip(0, 1))
            units, values = np.vstack([units, nearby]), np.append(values, worth(self.space.embed(nearby)))
        if np.isnan(values).any():
            raise RunError("The model's predictions aren't numbers. Try its default settings.")
        return (self.space.from_unit(units[place]) for place in np.argsort(-values, kind="stable"))
