"""One worker: trains one trial at a time. The same class serves as a Ray actor and in the simulator."""

import math
import traceback
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from hpobench.backends.checkpoint import read_state, write_state
from hpobench.core.budget import Budget
from hpobench.core.errors import RunError
from hpobench.core.space import Params
from hpobench.core.task import Learner, Task


class Assignment(NamedTuple):
    params: Params
    resumes: bool = False
    path: Path | None = None
    state: Any = None


class Outcome(NamedTuple):
    step: int = 0
    loss: float = math.nan
    last: bool = True
    busy_s: float = 0.0
    modelled_s: float | None = None
    error: str | None = None


class Worker:
    def __init__(self, task: Task, seed: int, budget: Budget) -> None:
        self._task, self._seed, self._budget = task, seed, budget
        self._learner: Learner | None = None

    def advance(
        self, assignment: Assignment | None, keep_below: float = -math.inf, keep_at: Path | None = None
    ) -> Outcome:
        """Train to the next evaluation, of a new assignment or of the current one.

        A loss under `keep_below` may turn out to be the run's best, so the state is saved at `keep_at`.
        """
        began = perf_counter()
        try:
            if assignment:
                self._take(assignment)
                began = perf_counter()
            assert self._learner
            step, loss, last, modelled_s = self._learner.advance()
        except (Exception, SystemExit) as error:
            self._learner = None
            return Outcome(busy_s=perf_counter() - began, error=describe(error))
        busy_s = perf_counter() - began
        if keep_at and loss < keep_below:
            self.save(keep_at)
        return Outcome(step, loss, last, busy_s, modelled_s)

    def save(self, path: Path | None) -> Any:
        """Write the state at `path`, or return it if there is none."""
        assert self._learner
        try:
            state = self._learner.state_dict()
            return write_state(state, path) if path else state
        except Exception as error:
            raise RunError(f"Saving a trial's state failed: {describe(error)}") from error

    def _take(self, assignment: Assignment) -> None:
        # First, so that two models never hold memory at once.
        self._learner = None
        self._learner = self._task.start(dict(assignment.params), self._seed, self._budget)
        if assignment.resumes:
            self._learner.load_state_dict(
                read_state(assignment.path) if assignment.path else assignment.state
            )


def describe(error: BaseException) -> str:
    """One line, with the place where it was raised."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({Path(place.filename).name}, line {place.lineno})"
