"""A run, checked and with every `auto` settled, before anything starts."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hpobench.backends.settings import BackendSettings
from hpobench.core.budget import Budget
from hpobench.core.history import History
from hpobench.core.ledger import Schedule
from hpobench.core.schema import TASK_LOCATIONS
from hpobench.core.task import Task
from hpobench.methods.spec import MethodSpec

if TYPE_CHECKING:
    from hpobench.methods.method import Method


@dataclass(frozen=True)
class Plan:
    # As run.json records it, but for the seed.
    config: dict[str, Any]
    seed: int
    task: Task
    budget: Budget
    backend: BackendSettings
    keep_weights: bool
    # A search has a method, and a single training a schedule.
    method: MethodSpec | None
    schedule: Schedule = ()
    method_sha256: str = ""
    # All that the history's source offers. The seed draws from it, within the limits in the config.
    history: History | None = None

    @property
    def keeps_best_state(self) -> bool:
        return self.keep_weights or self.task.appraises

    @property
    def feels_load(self) -> bool:
        """Whether other work on the machine would change the run's clock."""
        return getattr(self.backend, "thinking", "measured") == "measured" or self.task.measures_cost

    def build_method(self) -> "Method":
        from hpobench.methods.context import Context
        from hpobench.methods.method import Method

        assert self.method
        evaluations = self.task.count_evaluations(self.budget)
        prior = self.task.prior(self.seed, self.budget)
        limits = self.config.get("history", {})
        history = self.history and self.history.drawn(self.seed, limits.get("tasks"), limits.get("points"))
        context = Context(self.task.space, self.budget, evaluations, self.seed, prior, Counter(), history)
        return Method.build(self.method, context)

    def fingerprint(self) -> str:
        """Equal for two plans if they have the same configuration and data, whatever their seeds."""
        config = self.config | {
            "task": {key: value for key, value in self.config["task"].items() if key not in TASK_LOCATIONS},
            "method": {
                key: value for key, value in self.config.get("method", {}).items() if key != "summary"
            },
            "backend": self.backend.model_dump(exclude={"address", "storage"}),
        }
        if "history" in config:
            config["history"] = {key: value for key, value in config["history"].items() if key != "source"}
        identity = [config, self.task.name, self.task.data_sha256, self.method_sha256]
        return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
