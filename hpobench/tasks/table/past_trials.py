"""Trials that another tuner ran, on their way to becoming a table."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from hpobench.core.errors import InputError
from hpobench.core.schema import RESERVED_NAMES
from hpobench.core.space import Params, Space
from hpobench.tasks.table.sheet import Sheet


@dataclass
class PastTrial:
    task: str
    # What the other tuner calls it.
    label: str
    params: Params
    steps: list[int]
    losses: list[float]
    costs_s: list[float] | None


@dataclass
class PastTrials:
    source: str
    trials: list[PastTrial]
    # Each hyperparameter's entry in a space file, but for `when`.
    ranges: dict[str, dict[str, Any]]
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.trials:
            raise InputError(f"{self.source} has no trial with a result.")
        for name in sorted(RESERVED_NAMES.intersection(self.ranges)):
            self.notes.append(f"{name} is a column of the results, so that hyperparameter is {_free(name)}.")
        self.ranges = {_free(name): fields for name, fields in sorted(self.ranges.items())}
        for trial in self.trials:
            trial.params = {_free(name): value for name, value in trial.params.items()}

    def space(self) -> Space:
        """With a `when` for each hyperparameter that only some of the trials have."""
        counts = Counter(name for trial in self.trials for name in trial.params)
        content = {name: dict(self.ranges[name]) for name in self.ranges if counts[name]}
        for name, fields in content.items():
            if counts[name] < len(self.trials):
                # A parent is present more often than its child, which rules out cycles.
                parents = [p for p in content if counts[p] > counts[name] and content[p]["type"] != "float"]
                fields["when"] = self._condition(name, sorted(parents, key=lambda p: content[p]["type"]))
        return Space.from_dict(content, f"{self.source}: ")

    def sheet(self, space: Space) -> Sheet:
        """As if the results had come from a file, so that they get the same checks."""
        trials = self._without_repeats(space)
        owners = np.repeat(np.arange(len(trials)), [len(trial.steps) for trial in trials])
        cells = {"task": [trial.task for trial in trials]}
        for name in self.ranges:
            cells[name] = [str(trial.params.get(name, "")) for trial in trials]
        results = {
            "step": [step for trial in trials for step in trial.steps],
            "loss": [loss for trial in trials for loss in trial.losses],
        }
        if all(trial.costs_s is not None for trial in trials):
            results["cost_s"] = [cost for trial in trials for cost in trial.costs_s or ()]
        columns = {name: pa.array(texts).take(owners) for name, texts in cells.items()}
        labels = np.array([trial.label for trial in trials])[owners]
        return Sheet(self.source, pa.table(columns | results), labels, decimal=".")

    def _condition(self, name: str, parents: Sequence[str]) -> dict[str, list[Any]]:
        """The fewest parents whose values tell the trials with `name` from those without."""
        having = [trial.params for trial in self.trials if name in trial.params]
        unexplained = [trial.params for trial in self.trials if name not in trial.params]
        options = {
            parent: list(dict.fromkeys(params[parent] for params in having))
            for parent in parents
            if all(parent in params for params in having)
        }
        when: dict[str, list[Any]] = {}
        while unexplained:
            left = {
                parent: [params for params in unexplained if parent in params and params[parent] in allowed]
                for parent, allowed in options.items()
            }
            best = min(left, key=lambda parent: len(left[parent]), default=None)
            if best is None or len(left[best]) == len(unexplained):
                raise InputError(
                    f"Only some trials in {self.source} have {name}, and no hyperparameter tells which. "
                    "Give the space with space=FILE.yaml."
                )
            when[best], unexplained = options[best], left[best]
        self.notes.append(f"{name} is taken to apply only when {json.dumps(when, ensure_ascii=False)}.")
        return when

    def _without_repeats(self, space: Space) -> list[PastTrial]:
        """A tuner may try a configuration twice. The longest curve is kept, never the luckiest."""
        kept: dict[tuple, PastTrial] = {}
        for trial in sorted(self.trials, key=lambda t: (not math.isfinite(t.losses[0]), -len(t.steps))):
            active: Params = {}
            for name in space.parents_first:
                if name in trial.params and space.is_active(name, active):
                    active[name] = trial.params[name]
            kept.setdefault((trial.task, *active.items()), trial)
        if repeats := len(self.trials) - len(kept):
            self.notes.append(f"Trials left out because they repeat a configuration: {repeats:,}.")
        return list(kept.values())


def choice_of(values: Iterable[Any]) -> dict[str, Any]:
    return {"type": "choice", "values": list(dict.fromkeys(values))}


def scalar(value: Any) -> Any:
    """A choice such as [64, 64] becomes its text."""
    return json.dumps(value) if isinstance(value, list | tuple | dict) else value


def _free(name: str) -> str:
    return f"param_{name}" if name in RESERVED_NAMES else name
