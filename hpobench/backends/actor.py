"""A worker in a Ray process of its own."""

import os
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import ray

from hpobench.backends.threads import limited_threads
from hpobench.backends.worker import Assignment, Outcome, Worker
from hpobench.core.budget import Budget
from hpobench.core.task import Task


class Actor:
    def start(
        self, task: Task, seed: int, budget: Budget, threads: int, home: Path, log: Path | None, storage: Path
    ) -> tuple[dict[str, Any], bool]:
        """Warm up. Returns the task's facts, and whether this machine sees the run's checkpoints."""
        if home.is_dir():
            # A private Ray starts with a home folder of its own, which a user's code shouldn't inherit.
            os.environ["HOME"] = str(home)
        with suppress(OSError), open(log or os.devnull, "ab") as file:
            os.dup2(file.fileno(), sys.stdout.fileno())
            os.dup2(file.fileno(), sys.stderr.fileno())
        task.warm_up()
        self._for_life = ExitStack()
        self._for_life.enter_context(limited_threads(threads))
        self._worker = Worker(task, seed, budget)
        return task.facts(), storage.is_dir()

    def advance(
        self, assignment: Assignment | None, writes: list[Any], keep_below: float, keep_at: Path | None
    ) -> Outcome:
        """`writes` are the pending saves, perhaps on other workers, that the assignment will read."""
        try:
            if writes:
                ray.get(writes)
        except ray.exceptions.RayError as error:
            # A worker that died just after a save may have lost only its reply.
            if not (assignment and assignment.path and assignment.path.exists()):
                return Outcome(error=f"Its checkpoint was lost: {getattr(error, 'cause', 'its worker died')}")
        return self._worker.advance(assignment, keep_below, keep_at)

    def save(self, path: Path) -> None:
        self._worker.save(path)
