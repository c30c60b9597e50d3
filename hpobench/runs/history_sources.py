"""Reading past tasks from a table or from earlier runs."""

import csv
import io
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hpobench.core import schema, shipped
from hpobench.core.dimension import Dimension
from hpobench.core.errors import InputError
from hpobench.core.history import PastTask
from hpobench.core.space import Params, Space
from hpobench.core.stored import StoredRun, find_runs
from hpobench.core.wording import listed
from hpobench.tasks.table.curves import params_of
from hpobench.tasks.table.layout import TaskEntry, holds_table
from hpobench.tasks.table.store import open_table


@dataclass(frozen=True)
class Known:
    """What can tell that two tasks are one."""

    name: str
    # The sha256 of its data, or of its curves, or both.
    digests: set[str]
    # A custom task's name is only that of its class, and its digest covers the other classes in its file.
    custom: bool
    family: str | None = None
    features: Mapping[str, float] = field(default_factory=dict)

    def is_same(self, other: "Known") -> bool:
        same_name, same_data = self.name == other.name, not self.digests.isdisjoint(other.digests)
        if self.custom and other.custom:
            return same_name and same_data
        return same_name or same_data


class Origin(NamedTuple):
    known: Known
    task: PastTask


class SourceReader:
    """Reads each source once, however many of a study's runs name it."""

    def __init__(self) -> None:
        self._read: dict[tuple[str, str], list[Origin]] = {}

    def read(self, source: str, space: Space) -> list[Origin]:
        key = source, repr(space.to_dict())
        if key not in self._read:
            folder = Path(source).expanduser()
            if holds_table(folder) or source in shipped.table_names():
                origins = _from_table(source, space)
            elif folder.is_dir():
                origins = _from_runs(folder, space)
            else:
                raise InputError(
                    f"history.source={source} is not a folder. Give `others`, a table, or earlier runs."
                )
            if not (useful := [origin for origin in origins if np.isfinite(origin.task.losses).any()]):
                raise InputError(f"The history in {source} is empty: no trial of a search ended with a loss.")
            self._read[key] = useful
        return self._read[key]


def known_in_table(entry: TaskEntry, *digests: str) -> Known:
    recipe = entry.provenance.get("config", {})
    return Known(
        entry.name,
        {*digests, recipe.get("data_sha256")} - {None},
        recipe.get("task", {}).get("kind") == "custom",
        entry.family and entry.family.casefold(),
        {name: value for name, value in entry.features.items() if isinstance(value, float)},
    )


def _from_table(source: str, space: Space) -> Iterator[Origin]:
    table = open_table(source)
    _check_same_space(table.space, space, source)
    for entry in table.entries.values():
        curves = table.curves(entry.name)
        limit = math.inf if entry.diverged_above is None else entry.diverged_above
        sound, firsts = np.isfinite(curves.losses) & (curves.losses <= limit), curves.bounds[:-1]
        losses = np.where(
            np.logical_and.reduceat(sound, firsts), np.fmin.reduceat(curves.losses, firsts), np.inf
        )
        trials = zip((params_of(table.space, row) for row in curves.settings.tolist()), losses, strict=True)
        known = known_in_table(entry, curves.sha256())
        yield Origin(known, _past_task(entry.name, trials, space, known.features))


def _from_runs(folder: Path, space: Space) -> Iterator[Origin]:
    """Searches of the same data with trainings of the same length make one task."""
    trials: dict[tuple[Any, ...], list[tuple[Params, float]]] = defaultdict(list)
    for run in find_runs(folder):
        try:
            # A study's runs that haven't begun have no config, and a single training has no method.
            if "method" in (config := run.record.get("config", {})):
                _check_same_space(Space.from_dict(config["space"]), space, run.path)
                custom = config["task"].get("kind", "custom") == "custom"
                key = config["task_name"], run.record["data_sha256"], custom, config["budget"]["max_steps"]
                trials[key] += _trials_of(run, space)
        except (KeyError, TypeError, ValueError, AttributeError, csv.Error) as error:
            raise InputError(f"The run {run.path} is damaged, so it can't be a history: {error!r}.") from None
    namesakes: Counter[str] = Counter()
    for (name, sha256, custom, _), results in sorted(trials.items()):
        namesakes[name] += 1
        label = name if namesakes[name] == 1 else f"{name} #{namesakes[name]}"
        yield Origin(Known(name, {sha256}, custom), _past_task(label, results, space, {}))


def _trials_of(run: StoredRun, space: Space) -> Iterator[tuple[Params, float]]:
    """Without those whose loss isn't their params' own: cut short by the run's end, or changed by PBT."""
    changed = {row["trial"] for row in _rows(run, schema.LINEAGE_FILE) if row["parent"]}
    for row in _rows(run, schema.TRIALS_FILE):
        if row["status"] != "cut" and row["trial"] not in changed:
            params: Params = {}
            for name in space.parents_first:
                if space.is_active(name, params):
                    params[name] = _value(row[name], space.dimensions[name])
            loss = float(row["best_val_loss"]) if row["status"] in ("finished", "pruned") else math.inf
            yield params, loss if math.isfinite(loss) else math.inf


def _rows(run: StoredRun, name: str) -> Iterable[dict[str, str]]:
    # As text, since a guess at the types would turn the choice "007" into a number.
    return csv.DictReader(io.StringIO((run.read(name) or b"").decode("utf-8-sig"), newline=""))


def _value(cell: str, dimension: Dimension) -> Any:
    if dimension.type == "choice":
        return {"" if value is None else str(value): value for value in dimension.values}[cell]
    if not math.isfinite(number := float(cell)):
        raise ValueError(f"a hyperparameter is {cell}")
    return dimension.clip(number)


def _past_task(
    name: str, trials: Iterable[tuple[Params, float]], space: Space, features: Mapping[str, float]
) -> PastTask:
    best: dict[tuple[float, ...], float] = {}
    for params, loss in trials:
        point = tuple(space.to_unit(params).tolist())
        best[point] = min(loss, best.get(point, math.inf))
    # Sorted, so that neither the order of the rows nor the names of the runs' folders matter.
    points = sorted(best)
    shaped = np.reshape(points, (len(points), len(space.axes)))
    return PastTask(name, shaped, np.array([best[point] for point in points]), features)


def _check_same_space(past: Space, space: Space, where: object) -> None:
    theirs, ours = _meaning(past), _meaning(space)
    reasons = []
    if lacking := [name for name in ours if name not in theirs]:
        reasons.append(f"it lacks {listed(lacking)}")
    if extra := [name for name in theirs if name not in ours]:
        reasons.append(f"it also has {listed(extra)}")
    for name in [name for name in ours if theirs.get(name, ours[name]) != ours[name]][:3]:
        there, here = (s.dimensions[name].to_dict() for s in (past, space))
        reasons.append(f"{name} is {there} there and {here} here")
    if reasons:
        raise InputError(
            f"The history in {where} is from another space: {'; '.join(reasons)}. Give results from this "
            "run's space, or search that one."
        )


def _meaning(space: Space) -> dict[str, tuple[Any, ...]]:
    """Without what changes no point: the order of names and choices, and what PBT may mutate."""
    return {
        name: (d.type, d.low, d.high, d.log, set(d.values), {p: set(v) for p, v in d.when.items()})
        for name, d in space.dimensions.items()
    }
