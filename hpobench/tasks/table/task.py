"""One task of a table, replayed."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from hpobench.core.budget import Budget
from hpobench.core.errors import InputError
from hpobench.core.plugins import checked
from hpobench.core.prior import Prior
from hpobench.core.space import Params
from hpobench.core.task import Evaluation, Learner, Task
from hpobench.tasks.table.prior import RowIndex, TablePrior
from hpobench.tasks.table.reported import Reported
from hpobench.tasks.table.store import open_table

DEFAULT_TRAININGS = 20


class TableTask(Task):
    replays = True

    @checked
    def __init__(self, path: str, name: str | None, params: Params) -> None:
        if params:
            raise InputError(
                f"params.{next(iter(params))} can't be held on a table, whose rows are fixed. Leave it out."
            )
        table = open_table(path)
        entry = table.entry(name)
        self.name, self.space = entry.name, table.space
        self.diverged_above = math.inf if entry.diverged_above is None else entry.diverged_above
        self.curves = table.curves(entry.name)
        self.data_sha256 = self.curves.sha256()
        self._reported: dict[tuple[int, int | None], Reported] = {}

    def __getstate__(self) -> dict[str, Any]:
        # Quicker to work out again than to send to a worker.
        return {key: value for key, value in vars(self).items() if key != "_index"} | {"_reported": {}}

    def start(self, params: Params, seed: int, budget: Budget) -> Learner:
        return _Replay(*self._under(budget).results(self._index.find(params)))

    def budget_defaults(self) -> dict[str, Any]:
        longest = max(int(self.curves.steps.max()), 1)
        return {"max_steps": longest, "eval_every": None, "trainings": DEFAULT_TRAININGS}

    def count_evaluations(self, budget: Budget) -> int:
        return self._under(budget).most_evaluations

    def full_training_s(self, budget: Budget) -> float:
        if not (seconds := self._under(budget).full_training_s):
            raise InputError(f"Every cost in {self.name} is 0. Set budget.time_s=null and budget.max_trials.")
        return seconds

    def checkpoint_s(self, params: Params) -> float:
        return 0.0

    def prior(self, seed: int, budget: Budget) -> Prior:
        return TablePrior(self._index, self._under(budget), seed)

    @cached_property
    def _index(self) -> RowIndex:
        return RowIndex(self.curves)

    def _under(self, budget: Budget) -> Reported:
        key = budget.max_steps, budget.eval_every
        if key not in self._reported:
            self._reported[key] = Reported(self.curves, *key, self.diverged_above)
        return self._reported[key]


class _Replay:
    def __init__(self, steps: np.ndarray, losses: np.ndarray, costs_s: np.ndarray) -> None:
        self._steps, self._losses, self._costs_s = steps.tolist(), losses.tolist(), costs_s.tolist()
        self._done = 0

    def advance(self) -> Evaluation:
        at = self._done
        self._done = at + 1
        return Evaluation(self._steps[at], self._losses[at], at + 1 == len(self._steps), self._costs_s[at])

    def state_dict(self) -> int:
        return self._done

    def load_state_dict(self, state: int) -> None:
        self._done = state
