"""Keeping a run's files up to date: run.json from the start, and the rest as they grow."""

import math
from collections.abc import Callable
from time import perf_counter
from typing import Any

from hpobench.backends.hardware import describe_machine, library_versions
from hpobench.core import schema
from hpobench.core.files import to_json
from hpobench.core.ledger import Ledger, TrialEntry
from hpobench.core.run_folder import RunFolder, RunInMemory
from hpobench.runs.plan import Plan
from hpobench.runs.schedule import schedule_json

_SAVE_EVERY_S = 2.0
# Saving takes longer as trials mount up, and is held to this share of the time.
_SAVING_SHARE = 0.002
_NEVER = {
    "pruned": "pruned a trial",
    "promoted": "promoted a trial",
    "model_picks": "picked a point from its model",
    "exploits": "copied a better trial",
}


class Account:
    def __init__(self, plan: Plan, destination: RunFolder | RunInMemory) -> None:
        self.plan = plan
        self.destination = destination
        self.ledger = Ledger(destination.trace, plan.task.space.dimensions)
        # Whatever the backend, the task and the prior add to run.json.
        self.facts: dict[str, Any] = {"startup_s": None, "precision": None}
        self.best_facts: dict[str, Any] = {}
        self.notes: list[str] = []
        self.clock: Callable[[], float] = lambda: 0.0
        self.running: Callable[[], dict[int, TrialEntry]] = dict
        # What the method is doing before the clock starts, and how far it has come.
        self.preparing: tuple[str, int, int] | None = None
        self._created = perf_counter()
        self._next_save = 0.0

    def start_clock(self, clock: Callable[[], float], facts: dict[str, Any]) -> None:
        self.clock = clock
        self.facts |= facts | {"startup_s": round(perf_counter() - self._created, 3)}

    def stop_clock(self) -> None:
        elapsed_s = self.elapsed_s()
        self.clock = lambda: elapsed_s

    def elapsed_s(self) -> float:
        return min(self.clock(), self.plan.budget.time_s or math.inf)

    def save_if_due(self) -> None:
        began = perf_counter()
        if self.destination.path and began > self._next_save:
            self.save(ended=None)
            self._next_save = began + max(_SAVE_EVERY_S, (perf_counter() - began) / _SAVING_SHARE)

    def save(self, ended: str | None, error: str | None = None) -> None:
        """`ended` is None while the run lasts, then `budget`, `interrupted` or `failed`."""
        write, winner = self.destination.write, self.ledger.winner()
        write(schema.TRIALS_FILE, self.ledger.trials_csv())
        mutates = self.plan.method and "mutation" in self.plan.method.needs
        if lineage := self.ledger.lineage_csv():
            write(schema.LINEAGE_FILE, lineage)
        if winner and (mutates or lineage):
            write(schema.SCHEDULE_FILE, schedule_json(winner.best_schedule))
        write(schema.RUN_FILE, to_json(self._record(ended, error)))

    def _record(self, ended: str | None, error: str | None) -> dict[str, Any]:
        plan, ledger, elapsed_s = self.plan, self.ledger, self.elapsed_s()
        best, actions = None, ledger.actions()
        if winner := ledger.winner():
            best = {"val_loss": winner.best_loss, "params": winner.params, "trial": winner.number}
            best |= {"step": winner.best_step, **self.best_facts}
        never = (
            [action for action in plan.method.acts if not actions[action]] if plan.method and ended else []
        )
        notes = list(self.notes)
        if never and plan.method:
            notes.append(
                f"{plan.method.name} never {' and never '.join(_NEVER[action] for action in never)}, "
                "so this run doesn't show what the method does."
            )
        return {
            "format": schema.RUN_FORMAT,
            "complete": ended == "budget",
            "ended": ended,
            "error": error,
            "clock": "virtual" if plan.backend.name == "sim" else "wall",
            "best": best,
            "elapsed_s": elapsed_s,
            "utilisation": ledger.busy_s / (plan.budget.workers * elapsed_s) if elapsed_s else 0.0,
            "results": ledger.rows,
            "trials": ledger.statuses(),
            "actions": actions,
            "never_acted": never,
            "notes": notes,
            "failures": ledger.failures,
            **self.facts,
            "data_sha256": plan.task.data_sha256,
            "config": plan.config | {"seed": plan.seed},
            "versions": library_versions(),
            "hardware": describe_machine(),
        }
