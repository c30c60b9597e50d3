"""Reading a Ray Tune experiment from its result.json files. The pickles beside them are never opened."""

import json
import math
from pathlib import Path
from typing import Any

from hpobench.core.errors import InputError, choices_hint
from hpobench.core.files import read_text
from hpobench.core.space import Params
from hpobench.tasks.table.past_trials import PastTrial, PastTrials, choice_of, scalar

RESULT_FILE = "result.json"
_MAX_RESULT_BYTES = 1 << 30
_USUAL_METRICS = ("loss", "val_loss", "mean_loss")
# A positive hyperparameter whose values span this factor was most likely drawn on a log scale.
_LOG_SPAN = 30


def read_ray(folder: Path, metric: str | None, mode: str | None) -> PastTrials:
    files = sorted(folder.glob(f"*/{RESULT_FILE}"))
    if not files:
        raise InputError(
            f"{folder} is neither a table nor a Ray Tune experiment, whose trials' folders each hold a "
            f"{RESULT_FILE}. Give the folder of one experiment, or a file."
        )
    logs = {file: _read_log(file) for file in files}
    metric = _settle_metric(folder, metric, {key for log in logs.values() for line in log for key in line})
    if mode is None and not any(word in metric.lower() for word in ("loss", "error")):
        raise InputError(f"Ray's results don't say whether {metric} should fall. Add mode=min or mode=max.")
    sign, notes = -1 if mode == "max" else 1, []

    trials, changing = [], []
    for file, log in logs.items():
        # A trial that was restored repeats some iterations, and the later result counts.
        results = {line["training_iteration"]: line for line in log if metric in line}
        lines = [results[step] for step in sorted(results)]
        if any(line["config"] != lines[0]["config"] for line in lines):
            changing.append(file.parent.name)
        elif lines:
            losses = [sign * _number(line[metric], file, metric) for line in lines]
            costs_s = [_number(line.get("time_total_s"), file, "time_total_s") for line in lines]
            trials.append(
                PastTrial(
                    folder.resolve().name,
                    file.parent.name,
                    {name: scalar(value) for name, value in _flat(lines[0]["config"]).items()},
                    sorted(results),
                    losses,
                    costs_s if all(map(math.isfinite, costs_s)) else None,
                )
            )
    if changing:
        raise InputError(
            f"{changing[0]} changes its hyperparameters in mid-course, as under PBT, and a row can't. "
            "Import an experiment whose trials keep theirs."
        )
    if len(trials) < len(files):
        notes.append(f"Trials left out for want of a {metric}: {len(files) - len(trials):,}.")
    return PastTrials(str(folder), trials, _ranges([trial.params for trial in trials]), notes)


def _read_log(file: Path) -> list[dict[str, Any]]:
    lines = read_text(file, "trial log", _MAX_RESULT_BYTES).split("\n")
    log = []
    for number, text in enumerate(lines, 1):
        try:
            line = json.loads(text)
            config = line.pop("config")
            if not (isinstance(config, dict) and isinstance(line["training_iteration"], int)):
                raise TypeError
        except (ValueError, KeyError, TypeError, AttributeError):
            # A last line with no end is one that an interruption cut short.
            if text.strip() and number < len(lines):
                raise InputError(f"{file}, line {number}, is not a result from Ray Tune.") from None
        else:
            log.append(_flat(line) | {"config": config})
    return log


def _settle_metric(folder: Path, metric: str | None, reported: set[str]) -> str:
    usual = [name for name in _USUAL_METRICS if name in reported]
    if metric is None and len(usual) == 1:
        return usual[0]
    if metric is None or metric not in reported:
        raise InputError(
            f"Set metric= to one that the trials in {folder} report. {choices_hint(metric or '', reported)}"
        )
    return metric


def _number(value: Any, file: Path, name: str) -> float:
    try:
        # Ray writes NumPy's NaN as "null".
        return math.nan if value in (None, "null") else float(value)
    except (TypeError, ValueError):
        raise InputError(f"{file}: {name} is {value!r}, which is not a number.") from None


def _flat(nested: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """With Ray's own separator."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat |= _flat(value, f"{prefix}{key}/") if isinstance(value, dict) else {prefix + key: value}
    return flat


def _ranges(configs: list[Params]) -> dict[str, dict[str, Any]]:
    """From the values seen, since the experiment's own space is stored only as a pickle."""
    ranges = {}
    for name in {name for config in configs for name in config}:
        values = [config[name] for config in configs if name in config]
        kinds = set(map(type, values))
        if kinds <= {int, float} and all(map(math.isfinite, values)):
            low, high = min(values), max(values)
            log = low > 0 and high >= _LOG_SPAN * low
            ranges[name] = {
                "type": "float" if float in kinds else "int",
                "low": low,
                "high": high,
                "log": log,
            }
        else:
            ranges[name] = choice_of(sorted(values, key=repr))
    return ranges
