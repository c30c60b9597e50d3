"""A study's definition: which runs it has, from a file or from a `-m` sweep."""

import hashlib
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, PositiveInt

from hpobench.core.errors import InputError, validating
from hpobench.core.files import read_yaml
from hpobench.runs.config import GROUPS, TEXT_KEYS, Overrides, flatten, option_name
from hpobench.runs.history import OTHERS
from hpobench.runs.planner import Seed
from hpobench.runs.single import DEFAULT_PARENT

MAX_RUNS = 200_000
# These say how a study is carried out, not what it holds, so the command line can set them.
COMMAND_LINE_KEYS = ("out", "jobs", "seeds", "cluster")
_PATH_KEYS = ("task.path", "task.space", "task.target", "schedule", "history.source", *GROUPS)
_ALL = object()


class Cell(NamedTuple):
    """One combination of the varied keys, to be run with every seed."""

    labels: dict[str, Any]
    overrides: dict[str, Any]


@dataclass(frozen=True)
class Study:
    cells: list[Cell]
    seeds: list[int]
    out: Path
    config_dirs: Sequence[Path] = ()
    jobs: int | None = None
    cluster: str | None = None
    command: str = "run"


class _StudyFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    set: dict[str, Any] = {}
    vary: dict[str, Any] = {}
    seeds: PositiveInt | list[Seed] = 1
    out: str | None = None
    jobs: PositiveInt | None = None
    cluster: str | None = None


def read_study(path: Path, given: Overrides, config_dirs: Sequence[Path] = ()) -> Study:
    """`given` comes from the command line: COMMAND_LINE_KEYS, or anything that `set` takes."""
    content = read_yaml(path, "study file")
    given = flatten(given)
    with validating(f"{path}: "):
        file = _StudyFile(
            **{str(k): v for k, v in content.items()} | {k: given[k] for k in given if k in COMMAND_LINE_KEYS}
        )
    typed = {key: value for key, value in given.items() if key not in COMMAND_LINE_KEYS}
    axes = [_axis(key, values, path.parent) for key, values in file.vary.items() if key not in typed]
    fixed = _beside(flatten(file.set), path.parent) | typed
    for key in fixed.keys() & file.vary.keys() - typed.keys():
        raise InputError(f"{path}: {key} is under both `set` and `vary`. Keep one.")
    if "seed" in file.vary or ("seed" in fixed and "seeds" in file.model_fields_set):
        raise InputError(f"{path}: give the seeds as `seeds: 10` or `seeds: [3, 4]`, and no `seed`.")
    seeds = (
        [fixed.pop("seed")]
        if "seed" in fixed
        else range(file.seeds)
        if isinstance(file.seeds, int)
        else file.seeds
    )
    out = Path(file.out).expanduser() if file.out else DEFAULT_PARENT / path.stem
    return Study(_cells(fixed, axes, len(seeds)), _distinct(seeds), out, config_dirs, file.jobs, file.cluster)


def sweep_study(command: str, sweeps: dict[str, list[Any]], config_dirs: Sequence[Path]) -> Study:
    """`hpobench run -m`: the keys with several values are varied."""
    sweeps = dict(sweeps)
    out, jobs, seeds = sweeps.pop("out", [None])[0], sweeps.pop("jobs", [None])[0], sweeps.pop("seed", [0])
    varied = {key: values for key, values in sweeps.items() if len(values) > 1 or values == ["all"]}
    fixed = {key: values[0] for key, values in sweeps.items() if key not in varied}
    axes = [_axis(key, "all" if values == ["all"] else values, Path()) for key, values in varied.items()]
    with validating(""):
        jobs = _StudyFile(seeds=seeds, jobs=jobs).jobs
    # Named by its contents, so that the same command continues it.
    identity = hashlib.sha256(repr((command, sorted(sweeps.items()))).encode()).hexdigest()[:8]
    folder = Path(out).expanduser() if out else DEFAULT_PARENT / f"sweep-{identity}"
    return Study(
        _cells(fixed, axes, len(seeds)), _distinct(seeds), folder, config_dirs, jobs, command=command
    )


def _axis(key: str, values: Any, folder: Path) -> list[Cell]:
    if key == "task.name" and values == "all":
        return [Cell({key: _ALL}, {})]
    if isinstance(values, dict):
        values = [{"label": label, **(settings or {})} for label, settings in values.items()]
    if not isinstance(values, list) or not values:
        raise InputError(f"vary.{key} needs a list of values, as in [a, b].")
    cells = [_point(key, value, folder) for value in values]
    labels = [str(cell.labels[key]) for cell in cells]
    if repeated := [label for label in dict.fromkeys(labels) if labels.count(label) > 1]:
        raise InputError(
            f"vary.{key} lists {repeated[0]} twice. Give each its own label: {{label: ..., name: ...}}."
        )
    return cells


def _point(key: str, value: Any, folder: Path) -> Cell:
    """A value, or `{label: quick, name: asha, grace_period: 2}`, whose dotted keys are the run's own."""
    if not isinstance(value, dict):
        label = option_name(str(value)) if key in GROUPS else str(value) if key in TEXT_KEYS else value
        return Cell({key: label}, _beside({key: value}, folder))
    settings = flatten(value)
    label = settings.pop("label", None)
    name = settings.pop("name", None) or settings.pop(key, None) or (label if key in GROUPS else None)
    overrides = {} if name is None else {key: name}
    for setting, chosen in settings.items():
        whole = "." in setting or setting in GROUPS or key not in GROUPS
        overrides[setting if whole else f"{key}.{setting}"] = chosen
    described = " ".join(
        [*([] if name is None else [option_name(str(name))]), *(f"{k}={v}" for k, v in settings.items())]
    )
    return Cell({key: described if label is None else str(label)}, _beside(overrides, folder))


def _cells(fixed: Overrides, axes: list[list[Cell]], seeds: int) -> list[Cell]:
    _check_size(math.prod(map(len, axes)) * seeds)
    cells = []
    for combination in itertools.product(*axes):
        labels = {key: label for part in combination for key, label in part.labels.items()}
        overrides = {**fixed, **{key: value for part in combination for key, value in part.overrides.items()}}
        if labels.get("task.name") is _ALL:
            cells += [
                Cell(labels | {"task.name": n}, overrides | {"task.name": n}) for n in _task_names(overrides)
            ]
        else:
            cells.append(Cell(labels, overrides))
    _check_size(len(cells) * seeds)
    return cells


def _task_names(overrides: Overrides) -> list[str]:
    from hpobench.tasks.table.store import open_table

    if not overrides.get("task.path") or overrides.get("task") != "table":
        raise InputError(
            "`task.name: all` means every task of a table, so it needs task=table and task.path."
        )
    return list(open_table(str(overrides["task.path"])).task_names)


def _check_size(runs: int) -> None:
    if not 0 < runs <= MAX_RUNS:
        raise InputError(
            f"This study has {runs:,} runs, and must have 1 to {MAX_RUNS:,}. Split it, or use fewer seeds."
        )


def _distinct(seeds: Any) -> list[int]:
    return list(dict.fromkeys(seeds))


def _beside(overrides: Overrides, folder: Path) -> dict[str, Any]:
    """A relative path is sought beside the study file first, then from the working folder."""
    located = dict(overrides)
    for key in overrides.keys() & _PATH_KEYS:
        text = str(overrides[key])
        is_path = option_name(text) != text if key in GROUPS else (key, text) != ("history.source", OTHERS)
        if is_path and (folder / (text.rpartition(":")[0] if key == "task.target" else text)).exists():
            located[key] = str(folder / text)
    return located
