"""Which trial is on which worker, and the bookkeeping of each start, result, save and end."""

import math
from dataclasses import dataclass
from typing import Any

from hpobench.backends.checkpoint import Checkpoint, CheckpointStore, Progress
from hpobench.backends.contenders import Contenders
from hpobench.backends.pool import Pool
from hpobench.backends.worker import Outcome
from hpobench.core.errors import RunError
from hpobench.core.ledger import Ledger, TrialEntry
from hpobench.core.task import Task
from hpobench.methods.context import CLOCK, DIVERGED, DONE, EVALUATION, LOSS, SECONDS, STEP

# If this many trials fail before any succeeds, the fault is in the task, not in the hyperparameters.
FIRST_TRIALS = 10
PENALTY_MARGIN = 0.1


@dataclass(slots=True)
class _Stint:
    """A trial's stay on one worker."""

    worker: int
    entry: TrialEntry
    evaluations: int = 0
    seconds: float = 0.0


class Crew:
    """Controllers decide; the crew carries it out. A trial here is Ray's `Trial` or the simulator's."""

    def __init__(
        self, pool: Pool, task: Task, ledger: Ledger, store: CheckpointStore, contenders: Contenders | None
    ) -> None:
        # Ordered, where Tune's own set would make decisions depend on memory addresses.
        self.live: dict[Any, TrialEntry] = {}
        self.trial_on: dict[int, Any] = {}
        self._stints: dict[Any, _Stint] = {}
        self._pool, self._task, self._ledger, self._store = pool, task, ledger, store
        self._contenders = contenders
        self._lowest, self._highest = math.inf, -math.inf

    def start(self, trial: Any, checkpoint: Checkpoint | None) -> None:
        entry, worker, now = self.live[trial], self._pool.idle[0], self._pool.now()
        stint = self._stints[trial] = _Stint(worker, entry)
        self.trial_on[worker] = trial
        if entry.started_s is None:
            entry.started_s = now
        if checkpoint and checkpoint.progress:
            parent, entry.step, stint.evaluations, stint.seconds, entry.schedule = checkpoint.progress
            changed = trial.config != entry.schedule[-1][1]
            if changed:
                entry.schedule += ((entry.step, dict(trial.config)),)
            if changed or parent != entry.number:
                self._ledger.add_descent(entry, now, parent)
        else:
            entry.step, entry.schedule = 0, ((0, dict(trial.config)),)
        self._pool.assign(worker, trial.config, checkpoint)
        self.train(trial)

    def train(self, trial: Any) -> None:
        stint = self._stints[trial]
        if self._contenders:
            below, checkpoint = self._contenders.offer(stint.entry)
            self._pool.train(stint.worker, below, checkpoint.path)
        else:
            self._pool.train(stint.worker, -math.inf, None)

    def receive(self, trial: Any, outcome: Outcome, now: float) -> dict[str, Any] | None:
        """Enter an outcome in the ledger. Returns the method's view of it, or None for a failure."""
        stint = self._stints[trial]
        entry = stint.entry
        step, loss, last, busy_s, _, error = outcome
        if error:
            self._fail(entry, error)
            return None
        diverged = self._task.has_diverged(loss)
        if diverged or last:
            entry.status = "diverged" if diverged else "finished"
        self._ledger.add_row(entry, now, stint.worker, step, loss, busy_s)
        stint.evaluations += 1
        stint.seconds += busy_s
        if diverged:
            loss = self._penalty()
            if not math.isfinite(loss):
                return None
        else:
            self._lowest, self._highest = min(self._lowest, loss), max(self._highest, loss)
            if self._contenders:
                self._contenders.on_loss(entry, loss)
        return {
            LOSS: loss,
            STEP: step,
            EVALUATION: stint.evaluations,
            SECONDS: stint.seconds,
            CLOCK: now,
            DIVERGED: diverged,
            DONE: diverged or last,
        }

    def save(self, trial: Any) -> Checkpoint:
        if not self._task.resumable:
            raise RunError(
                f"The method pauses or clones trials, which needs state_dict and load_state_dict in "
                f"{self._task.name}. Add them, and put `needs: [checkpoints]` in the method's YAML file."
            )
        stint = self._stints[trial]
        entry, checkpoint = stint.entry, self._store.new()
        checkpoint.progress = Progress(
            entry.number, entry.step, stint.evaluations, stint.seconds, entry.schedule
        )
        self._pool.save(stint.worker, checkpoint)
        return checkpoint

    def running(self) -> dict[int, TrialEntry]:
        return {stint.worker: stint.entry for stint in self._stints.values()}

    def is_running(self, trial: Any) -> bool:
        return trial in self._stints

    def release(self, trial: Any) -> None:
        if stint := self._stints.pop(trial, None):
            del self.trial_on[stint.worker]
            self._pool.release(stint.worker)

    def end(self, trial: Any) -> None:
        self.release(trial)
        if entry := self.live.pop(trial, None):
            if entry.status == "cut":
                entry.status = "pruned"
            if self._contenders:
                self._contenders.on_end(entry)

    def _penalty(self) -> float:
        """Worse than any real loss, on their scale. With no scale yet, the method is told of an error."""
        if self._lowest > self._highest:
            return self._task.diverged_above
        spread = self._highest - self._lowest or abs(self._highest) or 1.0
        return self._highest + PENALTY_MARGIN * spread

    def _fail(self, entry: TrialEntry, reason: str) -> None:
        self._ledger.add_failure(entry, reason)
        first = self._ledger.trials[:FIRST_TRIALS]
        if len(first) == FIRST_TRIALS and all(trial.status == "failed" for trial in first):
            first_reason = self._ledger.failures[0]["reason"]
            raise RunError(f"The first {FIRST_TRIALS} trials all failed. The first error: {first_reason}")
