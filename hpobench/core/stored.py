"""Reading runs and studies back. Nothing in them is ever executed."""

import io
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from hpobench.core import schema
from hpobench.core.archive import ArchiveReader
from hpobench.core.errors import InputError
from hpobench.core.files import parse_stored_json, read_text
from hpobench.core.pack import Pack, packed_runs

_MAX_STUDY_BYTES = 1 << 30
_TRACE_SCHEMA = pa.schema(
    (name, pa.int64() if name in ("trial", "worker", "step") else pa.float64())
    for name in schema.TRACE_COLUMNS
)


@dataclass
class StoredRun:
    # The run's folder. For a run in a study's archive or packs, the folder that it would have had.
    path: Path
    read: Callable[[str], bytes | None] = field(repr=False)
    # The value of each key that the run's study varies. `method` is the method's label.
    labels: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def in_folder(cls, path: Path, labels: dict[str, Any] | None = None) -> "StoredRun":
        return cls(path, partial(_read_if_there, path), labels or {})

    @cached_property
    def record(self) -> dict[str, Any]:
        """run.json. A run that its study has not begun has only `complete`."""
        content = self.read(schema.RUN_FILE)
        if content is None:
            return {"complete": False}
        return parse_stored_json(content, self.path / schema.RUN_FILE, schema.RUN_FORMAT)

    @property
    def complete(self) -> bool:
        return bool(self.record.get("complete"))

    @property
    def best(self) -> dict[str, Any] | None:
        return self.record.get("best")

    @property
    def trace(self) -> pd.DataFrame:
        return self.trace_table().to_pandas()

    @property
    def trials(self) -> pd.DataFrame:
        return self._table(schema.TRIALS_FILE, pa.schema([]), schema.TRIAL_COLUMNS).to_pandas()

    @property
    def lineage(self) -> pd.DataFrame:
        return self._table(schema.LINEAGE_FILE, pa.schema([]), schema.LINEAGE_COLUMNS).to_pandas()

    def trace_table(self) -> pa.Table:
        """The trace in Arrow's form, which is the cheaper one when there are thousands to read."""
        table = self._table(schema.TRACE_FILE, _TRACE_SCHEMA, schema.TRACE_COLUMNS)
        return table.select(_TRACE_SCHEMA.names).cast(_TRACE_SCHEMA)

    def numbers(self, name: str, *columns: str) -> np.ndarray:
        """A row for each of these columns of a finished run's CSV file.

        Arrow hands every file to another thread, which takes longer than reading a small one.
        """
        header, _, rows = (self.read(name) or b"").partition(b"\n")
        if not rows.strip():
            return np.empty((len(columns), 0))
        try:
            places = list(map(header.decode("utf-8-sig").strip().split(",").index, columns))
            return np.loadtxt(
                io.BytesIO(rows), delimiter=",", quotechar='"', comments=None, usecols=places, ndmin=2
            ).T
        except ValueError as error:
            raise InputError(f"{self.path / name} is damaged: {error}") from None

    def _table(self, name: str, types: pa.Schema, columns: tuple[str, ...]) -> pa.Table:
        content = self.read(name) or b""
        if not self.complete:
            # A full disk can leave part of a last line.
            content = content[: content.rfind(b"\n") + 1]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(content or ",".join(columns).encode() + b"\n"),
                pyarrow.csv.ReadOptions(use_threads=False),
                convert_options=pyarrow.csv.ConvertOptions(column_types=types, null_values=[""]),
            )
        except pa.ArrowInvalid as error:
            raise InputError(f"{self.path / name} is damaged: {error}") from None
        if missing := [column for column in columns if column not in table.column_names]:
            raise InputError(f"{self.path / name} lacks the columns {', '.join(missing)}.")
        return table


class _PackedRun(StoredRun):
    """Its trace is already numbers, so it skips the text."""

    def __init__(self, path: Path, pack: Pack, labels: dict[str, Any]) -> None:
        super().__init__(path, partial(pack.read, path.name), labels)
        self._trace = partial(pack.trace, path.name)

    def trace_table(self) -> pa.Table:
        return pa.table(self._trace(*schema.TRACE_COLUMNS), schema=_TRACE_SCHEMA)

    def numbers(self, name: str, *columns: str) -> np.ndarray:
        if name == schema.TRACE_FILE:
            return np.array(self._trace(*columns), float)
        return super().numbers(name, *columns)


def find_runs(path: Path) -> list[StoredRun]:
    """Every run at or under `path`, finished or not. A study gives the runs of its latest definition."""
    if not path.is_dir():
        raise InputError(f"{path} is not a folder. Give the folder of a run or of a study.")
    runs = list(_walk(path))
    if not runs:
        raise InputError(f"There is no {schema.RUN_FILE} or {schema.STUDY_FILE} at or under {path}.")
    return runs


def _walk(path: Path) -> Iterator[StoredRun]:
    for folder, subfolders, files in os.walk(path):
        subfolders.sort()
        if schema.STUDY_FILE in files:
            subfolders.clear()
            yield from _runs_of_study(Path(folder))
        elif schema.RUN_FILE in files:
            subfolders.clear()
            yield StoredRun.in_folder(Path(folder))


def read_study_index(folder: Path) -> list[dict[str, Any]]:
    index = folder / schema.STUDY_FILE
    return parse_stored_json(read_text(index, "study index", _MAX_STUDY_BYTES), index, schema.STUDY_FORMAT)[
        "runs"
    ]


def _runs_of_study(folder: Path) -> Iterator[StoredRun]:
    archive = ArchiveReader(folder / schema.ARCHIVE_FILE)
    archived, packed = archive.names(), packed_runs(folder)
    for run in read_study_index(folder):
        # Only the last part of the name, so that someone else's index can't point outside its study.
        path = folder / schema.RUNS_FOLDER / Path(run["name"]).name
        if run["name"] in packed:
            yield _PackedRun(path, packed[run["name"]], run["labels"])
        elif run["name"] in archived:
            yield StoredRun(path, partial(archive.read, run["name"]), run["labels"])
        else:
            yield StoredRun.in_folder(path, run["labels"])


def _read_if_there(folder: Path, name: str) -> bytes | None:
    try:
        return (folder / name).read_bytes()
    except FileNotFoundError:
        return None
