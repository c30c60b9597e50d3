"""Which runs may be pooled, and which settings tell apart those that may not."""

import json
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from hpobench.core.schema import TASK_LOCATIONS
from hpobench.core.wording import shown

# How a winner is trained is the contender's choice, so ASHA with cosine decay can stand beside plain ASHA.
_RECIPE = ("warmup_steps", "cosine_steps", "final_lr_fraction", "clip")
# Any other entry of a config, such as a history, is one of the contender's settings.
_NOT_SETTINGS = frozenset(
    ("method", "task", "task_name", "space", "space_name", "budget", "backend", "cost", "params", "seed")
) | {"keep_weights"}


class Identity(NamedTuple):
    """Each part is canonical JSON, so that it can be compared and hashed."""

    # The data, and what a full training on it is. A search shares this with its reference trainings.
    task: str
    # What different tasks must share to be ranked together.
    conditions: str
    time_s: float | None
    # The method's settings, or the hyperparameters of a single training.
    settings: str

    @property
    def problem(self) -> tuple[str, str, float | None]:
        """Runs are compared with each other only if this is equal."""
        return self.task, self.conditions, self.time_s


def identify(record: Mapping[str, Any]) -> Identity:
    config = record["config"]
    budget, backend = config["budget"], config["backend"]
    task = {
        key: value for key, value in config["task"].items() if key not in (*TASK_LOCATIONS, "name", *_RECIPE)
    }
    training = {"max_steps": budget["max_steps"], "eval_every": budget["eval_every"]}
    # A table's tasks each have their own length and cost, and share a budget in full trainings.
    time = {"trainings": budget["trainings"]} if budget.get("trainings") else {"time_s": budget["time_s"]}
    conditions = {
        "task": task,
        "budget": {"max_trials": budget["max_trials"], "workers": budget["workers"], **time}
        | ({} if record.get("table") else training),
        "clock": record["clock"],
        "backend": {key: value for key, value in backend.items() if key not in ("address", "storage")},
        "cluster": bool(backend.get("address")),
        "cost": config.get("cost"),
    }
    if record["clock"] == "wall":
        conditions["hardware"] = {"cpu": record.get("hardware", {}).get("cpu"), "gpu": record.get("gpu")}
    else:
        del conditions["backend"]["threads"]
    settings = {key: value for key, value in config.items() if key not in _NOT_SETTINGS}
    if "history" in config:
        # Each task has a history of its own, so the hash would keep a method's tasks apart.
        settings["history"] = {key: value for key, value in config["history"].items() if key != "sha256"}
    settings["task"] = {key: config["task"][key] for key in _RECIPE if key in config["task"]}
    if "method" in config:
        conditions["space"] = config["space"]
        settings |= {key: value for key, value in config["method"].items() if key != "summary"}
    else:
        settings |= pinned_params(config)
    data = {"name": config["task_name"], "data_sha256": record["data_sha256"], "task": task, **training}
    return Identity(_canonical(data), _canonical(conditions), budget["time_s"], _canonical(settings))


def pinned_params(config: Mapping[str, Any]) -> dict[str, Any]:
    """The hyperparameters of a single training that are not the task's defaults."""
    defaults = config["task"].get("model", {})
    values = {name: d["values"][0] if "values" in d else d["low"] for name, d in config["space"].items()}
    return {name: value for name, value in values.items() if name not in defaults or defaults[name] != value}


def differences(parts: Iterable[str]) -> dict[str, dict[str, Any]]:
    """For each of these JSON parts, its value of every dotted key on which they disagree."""
    flat = {part: _flatten(json.loads(part)) for part in dict.fromkeys(parts)}
    keys = dict.fromkeys(key for values in flat.values() for key in values)
    differing = [key for key in keys if len({repr(values.get(key)) for values in flat.values()}) > 1]
    return {part: {key: values.get(key) for key in differing} for part, values in flat.items()}


def spelled(settings: Mapping[str, Any]) -> str:
    return " ".join(f"{shown(key)}={shown(value)}" for key, value in settings.items() if value is not None)


def _canonical(content: object) -> str:
    # Interned, since thousands of runs share each one.
    return sys.intern(json.dumps(content, sort_keys=True))


def _flatten(content: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in content.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
