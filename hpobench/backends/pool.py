"""The seam between live and simulated runs: a set of workers, and a clock."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from hpobench.backends.checkpoint import Checkpoint
from hpobench.backends.worker import Outcome
from hpobench.core.space import Params


class Pool(ABC):
    """No call waits for a worker, except `wait`."""

    # The numbers of the workers that are ready and have no trial.
    idle: list[int]
    worker_facts: dict[str, Any]
    # Real seconds that this process has spent on the workers' behalf, which are not the method's.
    worked_s = 0.0
    charged_thinking_s = 0.0
    # Whether every worker sees the folder of checkpoints.
    shares_storage = True

    @abstractmethod
    def start_clock(self) -> None: ...

    @abstractmethod
    def now(self) -> float:
        """Seconds since every worker was warm."""

    @abstractmethod
    def assign(self, worker: int, params: Params, checkpoint: Checkpoint | None) -> None: ...

    @abstractmethod
    def train(self, worker: int, keep_below: float, keep_at: Path | None) -> None:
        """Start on the next evaluation of the worker's assignment."""

    @abstractmethod
    def save(self, worker: int, checkpoint: Checkpoint) -> None: ...

    @abstractmethod
    def release(self, worker: int) -> None:
        """Make the worker idle, and drop any outcome that it still owes."""

    @abstractmethod
    def wait(self) -> tuple[int, Outcome, float] | None:
        """The next outcome, with its worker and its time. None if there is none yet, or time has run out."""

    @abstractmethod
    def charge_thinking(self, measured_s: float, suggestions: int) -> None:
        """Put the method's time on the clock, where the clock doesn't see it by itself."""
