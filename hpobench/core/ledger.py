"""The account of one run: its trials, their losses and who is winning."""

import csv
import io
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TextIO

from hpobench.core.schema import ACTIONS, LINEAGE_COLUMNS, TRACE_HEADER, TRACE_ROW, TRIAL_COLUMNS
from hpobench.core.space import Params

# The hyperparameters that a model has trained under, each with the step from which they held.
Schedule = tuple[tuple[int, Params], ...]

MAX_FAILURES_KEPT = 100


@dataclass(slots=True, eq=False)
class TrialEntry:
    number: int
    origin: str
    first_params: Params
    schedule: Schedule
    # A trial stays `cut` unless something ends it before the run does.
    status: str = "cut"
    started_s: float | None = None
    step: int = 0
    steps_trained: int = 0
    best_loss: float = math.inf
    best_step: int = 0
    best_schedule: Schedule = ()

    @property
    def params(self) -> Params:
        """Those that gave its best loss."""
        return (self.best_schedule or self.schedule)[-1][1]


class Ledger:
    def __init__(self, trace: TextIO, names: Iterable[str]) -> None:
        self.trials: list[TrialEntry] = []
        self.failures: list[dict[str, Any]] = []
        self.counts: Counter[str] = Counter()
        self.rows = 0
        self.busy_s = 0.0
        self._names = list(names)
        self._lineage: list[list[Any]] = []
        self.best_loss = math.inf
        self._best_text = "nan"
        self._write = trace.write
        self._write(TRACE_HEADER)

    def add_trial(self, params: Params, origin: str) -> TrialEntry:
        entry = TrialEntry(len(self.trials), origin, params, ((0, params),))
        self.trials.append(entry)
        return entry

    def add_row(
        self, entry: TrialEntry, now: float, worker: int, step: int, loss: float, busy_s: float
    ) -> None:
        """Mark a diverged trial as such first, so that its loss can't count as a best."""
        improves = loss < entry.best_loss and entry.status != "diverged"
        if improves and loss < self.best_loss:
            self.best_loss, self._best_text = loss, repr(loss)
        # The row goes first, so that an interruption can't leave a winner that the trace lacks.
        self._write(TRACE_ROW % (now, entry.number, worker, step, loss, self._best_text, busy_s))
        if improves:
            entry.best_loss, entry.best_step, entry.best_schedule = loss, step, entry.schedule
        entry.steps_trained += step - entry.step
        entry.step = step
        self.rows += 1
        self.busy_s += busy_s

    def add_failure(self, entry: TrialEntry, reason: str) -> None:
        entry.status = "failed"
        if len(self.failures) < MAX_FAILURES_KEPT:
            self.failures.append({"trial": entry.number, "reason": reason})

    def add_descent(self, entry: TrialEntry, now: float, parent: int) -> None:
        """From here the trial goes on from `parent`'s weights, under the last params of its schedule."""
        self.counts["exploits"] += parent != entry.number
        self._lineage.append(
            [f"{now:.6f}", entry.number, parent, entry.step, *self._cells(entry.schedule[-1][1])]
        )

    def started(self) -> list[TrialEntry]:
        """Without the trial that may still be waiting for its first worker."""
        return [trial for trial in self.trials if trial.started_s is not None]

    def winner(self) -> TrialEntry | None:
        eligible = (t for t in self.trials if t.best_schedule and t.status != "diverged")
        return min(eligible, key=lambda trial: trial.best_loss, default=None)

    def statuses(self) -> dict[str, int]:
        return dict(Counter(trial.status for trial in self.started()))

    def actions(self) -> dict[str, int]:
        counts = self.counts + Counter(
            pruned=sum(trial.status == "pruned" for trial in self.trials),
            model_picks=sum(trial.origin == "model" for trial in self.started()),
        )
        return {action: counts[action] for action in ACTIONS}

    def trials_csv(self) -> str:
        rows = [
            [
                t.number,
                t.status,
                t.origin,
                t.steps_trained,
                t.best_loss if t.best_schedule else "nan",
                *self._cells(t.params),
            ]
            for t in self.started()
        ]
        return self._csv(TRIAL_COLUMNS, rows)

    def lineage_csv(self) -> str | None:
        """Each trial's first params, then each change. None if no trial ever changed course."""
        if not self._lineage:
            return None
        births = [
            [f"{t.started_s:.6f}", t.number, "", 0, *self._cells(t.first_params)] for t in self.started()
        ]
        return self._csv(LINEAGE_COLUMNS, births + self._lineage)

    def _cells(self, params: Params) -> list[Any]:
        return list(map(params.get, self._names))

    def _csv(self, columns: Sequence[str], rows: list[list[Any]]) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([[*columns, *self._names], *rows])
        return text.getvalue()
