"""A user's own model, as a task."""

import inspect
import math
import pickle
import sys
from pathlib import Path
from typing import Any

from hpobench.core.budget import Budget
from hpobench.core.errors import InputError
from hpobench.core.plugins import SourceClass, checked
from hpobench.core.seeds import OwnGlobalRandomness
from hpobench.core.space import Params, Space
from hpobench.core.task import Evaluation, Learner, Task


class CustomTask(Task):
    """A class with `__init__(params, seed)` and `step() -> float`. To be paused or cloned it also needs
    `state_dict()` and `load_state_dict(state)`."""

    measures_cost = True

    @checked
    def __init__(self, target: str, space: Path, diverged_above: float | None, params: Params) -> None:
        self._source = SourceClass.read(target)
        model = self._source.load()
        self.name = self._source.name
        self.space = Space.from_file(space.expanduser()).pin(params)
        self.data_sha256 = self._source.sha256()
        self.diverged_above = math.inf if diverged_above is None else diverged_above
        self.resumable = all(
            callable(getattr(model, name, None)) for name in ("state_dict", "load_state_dict")
        )
        if not callable(getattr(model, "step", None)):
            raise InputError(
                f"{target} needs a method `step(self) -> float` that returns the validation loss."
            )
        try:
            inspect.signature(model).bind({}, 0)
        except TypeError:
            raise InputError(f"{target} needs `__init__(self, params, seed)`.") from None

    def start(self, params: Params, seed: int, budget: Budget) -> Learner:
        return _CustomLearner(self._source.load(), params, seed, budget)

    def budget_defaults(self) -> dict[str, Any]:
        return {"eval_every": 1, "max_steps": 100, "time_s": 60}

    def warm_up(self) -> None:
        self._source.load()

    def save_weights(self, params: Params, seed: int, state: Any, path: Path) -> None:
        if torch := sys.modules.get("torch"):
            torch.save(state["model"], path)
        else:
            path.write_bytes(pickle.dumps(state["model"]))


class _CustomLearner:
    def __init__(self, model: Any, params: Params, seed: int, budget: Budget) -> None:
        self._budget = budget
        self._step = 0
        self._randomness = OwnGlobalRandomness(seed)
        with self._randomness:
            self._model = model(params, seed)
        self._first_settings = [
            {key: value for key, value in group.items() if key != "params"}
            for group in self._optimiser_groups()
        ]

    def advance(self) -> Evaluation:
        target = self._budget.next_evaluation(self._step)
        with self._randomness:
            while self._step < target:
                loss = self._take_step()
                if not math.isfinite(loss):
                    break
        return Evaluation(self._step, loss, self._step >= self._budget.max_steps)

    def state_dict(self) -> dict[str, Any]:
        return {
            "model": self._model.state_dict(),
            "step": self._step,
            "randomness": self._randomness.state,
            "first_settings": self._first_settings,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        with self._randomness:
            self._model.load_state_dict(state["model"])
        self._step, self._randomness.state = state["step"], state["randomness"]
        # A torch optimiser's state brings the donor's settings, which would silently undo a mutation.
        # Only those that the mutation changed are put back, so a plain resume keeps a decayed rate.
        for group, ours, donors in zip(
            self._optimiser_groups(), self._first_settings, state["first_settings"], strict=False
        ):
            group.update({key: value for key, value in ours.items() if value != donors.get(key)})

    def _optimiser_groups(self) -> list[dict[str, Any]]:
        torch = sys.modules.get("torch")
        members = getattr(self._model, "__dict__", {}).values() if torch else ()
        return [g for m in members if torch and isinstance(m, torch.optim.Optimizer) for g in m.param_groups]

    def _take_step(self) -> float:
        returned = self._model.step()
        self._step += 1
        try:
            return float(returned)
        except (TypeError, ValueError):
            raise TypeError(f"step() must return the validation loss, not {returned!r}") from None
