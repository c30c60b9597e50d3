"""The part of a task's curves that a budget lets a run see."""

import numpy as np

from hpobench.core.errors import InputError
from hpobench.tasks.table.curves import Curves


class Reported:
    """A curve reports at each multiple of `eval_every` and where it ends, at `max_steps` at the latest."""

    def __init__(self, curves: Curves, max_steps: int, eval_every: int | None, diverged_above: float) -> None:
        owners = np.repeat(np.arange(len(curves)), np.diff(curves.bounds))
        kept = np.flatnonzero(curves.steps <= max_steps)
        if not len(kept):
            raise InputError(
                f"budget.max_steps={max_steps} is before the first result, at step {curves.steps.min()}."
            )
        if eval_every:
            _check_recorded(eval_every, np.unique(curves.steps[kept]))
            kept = kept[(curves.steps[kept] % eval_every == 0) | (np.diff(owners[kept], append=-1) != 0)]
        owners, self._steps, self._losses = owners[kept], curves.steps[kept], curves.losses[kept]
        totals_s = _cumulative_costs(curves)[kept]
        bounds = np.searchsorted(owners, np.arange(len(curves) + 1))
        self._bounds = bounds.tolist()
        # A row whose first result comes after max_steps has nothing to replay.
        self.rows = np.flatnonzero(np.diff(bounds))
        firsts, lasts = bounds[self.rows], bounds[self.rows + 1] - 1
        self.most_evaluations = int((lasts - firsts).max()) + 1
        self._costs_s = np.diff(totals_s, prepend=0.0)
        self._costs_s[firsts] = totals_s[firsts]

        # A trial ends where it diverges, so what the table holds beyond that is out of reach.
        diverges = ~(np.isfinite(self._losses) & (self._losses <= diverged_above))
        so_far = np.cumsum(diverges)
        lost = so_far > np.repeat((so_far - diverges)[firsts], lasts - firsts + 1)
        bests = np.minimum.reduceat(np.where(lost, np.inf, self._losses), firsts)
        bests = bests[np.isfinite(bests)]
        self.best = float(bests.min()) if len(bests) else None
        self.worst = float(bests.max()) if len(bests) else None
        whole = lasts[~lost[lasts]]
        self.full_training_s = float(totals_s[whole if len(whole) else lasts].mean())

    def results(self, row: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Steps, losses, and the seconds from each result to the next."""
        span = slice(self._bounds[row], self._bounds[row + 1])
        return self._steps[span], self._losses[span], self._costs_s[span]


def _cumulative_costs(curves: Curves) -> np.ndarray:
    if curves.costs_s is not None:
        return curves.costs_s
    # A step costs a second, and so does step 0 where a table counts from there.
    return curves.steps + float(curves.steps.min() == 0)


def _check_recorded(eval_every: int, steps: np.ndarray) -> None:
    if np.count_nonzero((steps % eval_every == 0) & (steps > 0)) < steps[-1] // eval_every:
        shown = ", ".join(map(str, steps[:4])) + (", ..." if len(steps) > 4 else "")
        raise InputError(
            f"budget.eval_every={eval_every} asks for steps that the table lacks: it has {shown}. "
            "Use a multiple of its interval, or leave the setting out."
        )
