"""Warm Ray actors against the wall clock. One call to an actor serves one evaluation."""

import math
import time
from pathlib import Path
from typing import Any

import ray

from hpobench.backends.actor import Actor
from hpobench.backends.checkpoint import Checkpoint
from hpobench.backends.pool import Pool
from hpobench.backends.settings import RaySettings
from hpobench.backends.worker import Assignment, Outcome
from hpobench.core.budget import Budget
from hpobench.core.errors import RunError
from hpobench.core.space import Params
from hpobench.core.task import Task

# Short enough for a prompt answer to signals, and for the live table.
_POLL_S = 0.2
START_TIMEOUT_S = 300


class LivePool(Pool):
    def __init__(
        self, task: Task, seed: int, budget: Budget, settings: RaySettings, storage: Path, log: Path | None
    ) -> None:
        self.idle = []
        self._actor_class = ray.remote(Actor).options(
            # A private Ray has one logical CPU for each worker, however many threads that then uses.
            num_cpus=settings.threads if settings.address else 1,
            num_gpus=settings.gpus_per_trial,
            scheduling_strategy="SPREAD",
        )
        self._start_arguments = (ray.put(task), seed, budget, settings.threads, Path.home(), log, storage)
        self._deadline = budget.time_s or math.inf
        self._actors: dict[int, Any] = {}
        self._starting: dict[Any, int] = {}
        self._training: dict[Any, int] = {}
        self._assigned: dict[int, tuple[Params, Checkpoint | None]] = {}
        # A checkpoint's file goes with its last reference, so those that a worker may still touch are held.
        self._in_use: dict[int, list[Checkpoint]] = {number: [] for number in range(budget.workers)}
        self._origin = time.perf_counter()

    def __enter__(self) -> "LivePool":
        for number in self._in_use:
            self._spawn(number)
        while self._starting:
            if self.now() > START_TIMEOUT_S:
                raise RunError(f"Only {len(self.idle)} workers started in {START_TIMEOUT_S} s. Is Ray busy?")
            for started in ray.wait(list(self._starting), timeout=_POLL_S)[0]:
                self._admit(started)
        self.idle.sort()
        return self

    def __exit__(self, *_: object) -> None:
        for actor in self._actors.values():
            ray.kill(actor)

    def start_clock(self) -> None:
        self._origin = time.perf_counter()

    def now(self) -> float:
        return time.perf_counter() - self._origin

    def assign(self, worker: int, params: Params, checkpoint: Checkpoint | None) -> None:
        self.idle.remove(worker)
        self._assigned[worker] = params, checkpoint

    def train(self, worker: int, keep_below: float, keep_at: Path | None) -> None:
        assignment, writes = None, []
        if worker in self._assigned:
            params, saved = self._assigned.pop(worker)
            assignment = Assignment(params, True, saved.path) if saved else Assignment(params)
            if saved:
                writes.append(saved.content)
                self._in_use[worker].append(saved)
        self._training[self._actors[worker].advance.remote(assignment, writes, keep_below, keep_at)] = worker

    def save(self, worker: int, checkpoint: Checkpoint) -> None:
        checkpoint.content = self._actors[worker].save.remote(checkpoint.path)
        self._in_use[worker].append(checkpoint)

    def release(self, worker: int) -> None:
        self._training = {call: number for call, number in self._training.items() if number != worker}
        if worker not in self._starting.values():
            self.idle.append(worker)

    def wait(self) -> tuple[int, Outcome, float] | None:
        timeout = max(0.0, min(_POLL_S, self._deadline - self.now()))
        ready, _ = ray.wait([*self._training, *self._starting], timeout=timeout)
        if not ready:
            if not self._training and not self.idle and self.now() > self._last_spawn_s + START_TIMEOUT_S:
                raise RunError("Every worker was lost, and none could be replaced.")
            return None
        if ready[0] in self._starting:
            self._admit(ready[0])
            return None
        worker = self._training.pop(ready[0])
        self._in_use[worker].clear()
        try:
            outcome = ray.get(ready[0])
        except ray.exceptions.RayTaskError as error:
            raise RunError(str(error.cause)) from error
        except ray.exceptions.RayError as error:
            out_of_memory = isinstance(error, ray.exceptions.OutOfMemoryError)
            cause = "the machine ran out of memory" if out_of_memory else "a crash, a kill or a lost node"
            outcome = Outcome(error=f"Its worker died: {cause}.")
            self._spawn(worker)
        now = self.now()
        return (worker, outcome, now) if now <= self._deadline else None

    def charge_thinking(self, measured_s: float, suggestions: int) -> None:
        pass

    def _spawn(self, number: int) -> None:
        self._actors[number] = self._actor_class.remote()
        self._starting[self._actors[number].start.remote(*self._start_arguments)] = number
        self._last_spawn_s = self.now()

    def _admit(self, started: Any) -> None:
        try:
            self.worker_facts, sees_storage = ray.get(started)
        except ray.exceptions.RayError as error:
            raise RunError(f"A worker could not start: {getattr(error, 'cause', error)}") from error
        self.shares_storage &= sees_storage
        self.idle.append(self._starting.pop(started))
