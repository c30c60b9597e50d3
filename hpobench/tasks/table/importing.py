"""Storing results from elsewhere as a table."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from hpobench.core.errors import InputError
from hpobench.core.files import owning
from hpobench.core.space import Space
from hpobench.tasks.table import layout
from hpobench.tasks.table.from_ray import read_ray
from hpobench.tasks.table.long_form import LongForm, describe_tasks
from hpobench.tasks.table.numerals import MARKS
from hpobench.tasks.table.past_trials import PastTrials

_SQLITE_START = b"SQLite format 3\0"
_JOURNAL_START = b'{"op_code"'


class ImportSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    out: Path
    space: Path | None = None
    tasks: Path | None = None
    metric: str | None = None
    mode: Literal["min", "max"] | None = None
    decimal: Literal["point", "comma"] | None = None
    study: str | None = None


def import_table(source: Path, settings: ImportSettings) -> list[str]:
    """Returns what the user should know about how it was read. Writes nothing unless all of it is valid."""
    out = settings.out.expanduser()
    _check_unused(out)
    if (source / layout.LONG_FORM_FILE).exists():
        source /= layout.LONG_FORM_FILE
    space_file = _given_or_beside(settings.space, source, layout.SPACE_FILE)
    tasks_file = _given_or_beside(settings.tasks, source, layout.TASKS_FILE)
    space, decimal = Space.from_file(space_file) if space_file else None, MARKS.get(settings.decimal)

    if past := _read_past_trials(source, settings):
        space = space or past.space()
        results, notes = LongForm(past.sheet(space), space), past.notes
    elif space:
        results = LongForm.read(source, space, settings.metric or "loss", settings.mode == "max", decimal)
        notes = []
    else:
        raise InputError(f"Add space=FILE.yaml, to say which columns of {source} are hyperparameters.")
    provenance = {"source": source.resolve().name, **settings.model_dump(include={"metric", "mode"})}
    entries = [
        e.with_provenance(**provenance) for e in describe_tasks(results.task_names, tasks_file, decimal)
    ]
    tasks = [results.curves(entry.name) for entry in entries]

    with owning(out):
        _check_unused(out)
        for position, curves in enumerate(tasks):
            layout.write_curves(layout.curves_file(out, position), curves)
        # Last, so that an import that was cut short is no table, and can be run again.
        layout.write_index(out, layout.Index(space=space.to_dict(), tasks=entries))

    if results.ignored:
        notes.append(f"Ignored, as not in the space: {', '.join(results.ignored)}.")
    if diverged := sum(np.count_nonzero(~np.isfinite(curves.losses)) for curves in tasks):
        notes.append(f"Losses that are empty or not finite, where a trial ends as diverged: {diverged:,}.")
    return notes


def _check_unused(out: Path) -> None:
    if layout.holds_table(out):
        raise InputError(f"{out} already holds a table, which is never overwritten. Choose another out=.")


def _given_or_beside(given: Path | None, source: Path, name: str) -> Path | None:
    if given:
        return given.expanduser()
    beside = source.with_name(name) if source.name == layout.LONG_FORM_FILE else None
    return beside if beside and beside.exists() else None


def _read_past_trials(source: Path, settings: ImportSettings) -> PastTrials | None:
    """None for a CSV or Parquet file."""
    start = b"" if source.is_dir() else _first_bytes(source)
    if start.startswith((_SQLITE_START, _JOURNAL_START)):
        from hpobench.tasks.table.from_optuna import read_optuna

        if settings.mode:
            raise InputError("An Optuna study knows its own direction. Leave out mode=.")
        return read_optuna(source, start.startswith(_JOURNAL_START), settings.study, settings.metric)
    if settings.study:
        raise InputError(f"study= picks one of Optuna's studies, and {source} holds none. Leave it out.")
    if not source.is_dir():
        return None
    past = read_ray(source, settings.metric, settings.mode)
    if not settings.space:
        past.notes.append("The space is guessed from the values seen. To set it, add space=FILE.yaml.")
    return past


def _first_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(len(_SQLITE_START))
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check the path.") from None
