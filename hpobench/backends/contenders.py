"""Keeping the states that may yet be the winner's, and no others."""

import math

from hpobench.backends.checkpoint import Checkpoint, CheckpointStore
from hpobench.core.ledger import TrialEntry


class Contenders:
    """The leader may still diverge, so a trial is only out once one that has ended well beats it."""

    def __init__(self, store: CheckpointStore) -> None:
        self._store = store
        self._to_beat = math.inf
        self._kept: dict[TrialEntry, Checkpoint] = {}
        self._offered: dict[TrialEntry, tuple[float, Checkpoint]] = {}

    def offer(self, entry: TrialEntry) -> tuple[float, Checkpoint]:
        """The loss under which the trial's next state is wanted, and the place for it."""
        self._offered[entry] = min(entry.best_loss, self._to_beat), self._store.new()
        return self._offered[entry]

    def on_loss(self, entry: TrialEntry, loss: float) -> None:
        below, checkpoint = self._offered.pop(entry)
        if loss < below:
            self._kept[entry] = checkpoint

    def on_end(self, entry: TrialEntry) -> None:
        self._offered.pop(entry, None)
        if entry.status == "diverged":
            self._kept.pop(entry, None)
        else:
            self._to_beat = min(self._to_beat, entry.best_loss)
        self._kept = {other: kept for other, kept in self._kept.items() if other.best_loss <= self._to_beat}

    def state_of(self, entry: TrialEntry) -> Checkpoint | None:
        return self._kept.get(entry)
