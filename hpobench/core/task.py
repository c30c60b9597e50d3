"""What a backend needs from the thing being tuned. A task knows nothing of methods."""

import math
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from hpobench.core.budget import Budget
from hpobench.core.errors import InputError
from hpobench.core.prior import Prior
from hpobench.core.space import Params, Space


class Evaluation(NamedTuple):
    step: int
    loss: float
    last: bool
    # What the virtual clock charges. None means the time that it was measured to take.
    modelled_s: float | None = None


class Learner(Protocol):
    """One trial's model in training."""

    def advance(self) -> Evaluation:
        """Train up to the budget's next evaluation."""

    def state_dict(self) -> Any:
        """All that training needs to go on, and no hyperparameter: a clone keeps its own."""

    def load_state_dict(self, state: Any) -> None: ...


class Task(ABC):
    """Picklable, with its data inside, so that a worker needs no file. Many runs may share one object."""

    name: str
    space: Space
    data_sha256: str
    # A loss above this, like a non-finite one, ends the trial as diverged.
    diverged_above: float = math.inf
    # Whether curves are looked up, not trained: such a task runs on the virtual clock and can't mutate.
    replays: bool = False
    resumable: bool = True
    # Whether the virtual clock depends on measured times, which other work on the machine would distort.
    measures_cost: bool = False
    # Whether `appraise` needs the winner's state even if the user doesn't keep it.
    appraises: bool = False

    @abstractmethod
    def start(self, params: Params, seed: int, budget: Budget) -> Learner: ...

    @abstractmethod
    def budget_defaults(self) -> dict[str, Any]:
        """What `auto` means for max_steps, eval_every, and either time_s or trainings."""

    def has_diverged(self, loss: float) -> bool:
        return not (math.isfinite(loss) and loss <= self.diverged_above)

    def count_evaluations(self, budget: Budget) -> int:
        """How many evaluations a full training has."""
        return math.ceil(budget.max_steps / (budget.eval_every or 1))

    def full_training_s(self, budget: Budget) -> float:
        """The mean cost of training one configuration to the end."""
        raise InputError(f"The cost of {self.name} isn't known in advance. Set budget.time_s, not trainings.")

    def checkpoint_s(self, params: Params) -> float | None:
        """What the virtual clock charges to save or restore. None means the measured time."""
        return None

    def prior(self, seed: int, budget: Budget) -> Prior:
        """On a table, the budget decides which results are in reach."""
        return Prior(self.space, seed)

    def warm_up(self) -> None:  # noqa: B027
        """Pay for imports and first calls, before the clock starts."""

    def facts(self) -> dict[str, Any]:
        """Entries for run.json. Called in a process where `warm_up` has run."""
        return {}

    def appraise(self, params: Params, seed: int, state: Any) -> dict[str, Any]:
        """More to say about the winner, under `best` in run.json."""
        return {}

    def save_weights(self, params: Params, seed: int, state: Any, path: Path) -> None:
        raise NotImplementedError
