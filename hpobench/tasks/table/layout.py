"""A stored table's files: table.json, and for each task a Parquet file and perhaps a journal.

docs/replay.md describes them. Nothing in them is ever executed.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, Field, FiniteFloat

from hpobench.core.errors import InputError, validating
from hpobench.core.files import parse_stored_json, read_text, replacing, to_json, write_text
from hpobench.core.space import Space
from hpobench.tasks.table.curves import Curves, Row

TABLE_FORMAT = 1
INDEX_FILE = "table.json"
# A folder with these is a table too, in the form that `hpobench table import` takes.
LONG_FORM_FILE, SPACE_FILE, TASKS_FILE = "table.parquet", "space.yaml", "tasks.csv"
_MAX_INDEX_BYTES = 1 << 28
_DTYPES = {pa.float64(): "f8", pa.int64(): "i8", pa.int32(): "i4"}

# What a row's producer keeps beside its curve, by column. Replay ignores it.
Details = dict[str, Any]


class TaskEntry(BaseModel):
    name: str
    diverged_above: FiniteFloat | None = None
    family: str | None = None
    features: dict[str, FiniteFloat | str | None] = {}
    provenance: dict[str, Any] = {}

    def with_provenance(self, **entries: Any) -> "TaskEntry":
        return self.model_copy(update={"provenance": self.provenance | entries})

    def with_environment(self, environment: dict[str, Any]) -> "TaskEntry":
        """With one more of the machines that made its rows."""
        known = self.provenance["environments"]
        if environment in known:
            return self
        return self.with_provenance(environments=sorted([*known, environment], key=json.dumps))


class Index(BaseModel):
    format: int = TABLE_FORMAT
    space: dict[str, Any]
    # The task that a run gets if it names none.
    default_task: str | None = None
    tasks: list[TaskEntry] = Field(min_length=1)


def holds_table(folder: Path) -> bool:
    return (folder / INDEX_FILE).exists() or (folder / LONG_FORM_FILE).exists()


def read_index(folder: Path) -> Index:
    path = folder / INDEX_FILE
    content = parse_stored_json(read_text(path, "table index", _MAX_INDEX_BYTES), path, TABLE_FORMAT)
    with validating(f"{path}: "):
        return Index.model_validate(content)


def write_index(folder: Path, index: Index) -> None:
    write_text(folder / INDEX_FILE, to_json(index.model_dump()))


def curves_file(folder: Path, position: int) -> Path:
    """By the task's position in the index, since its name may be no valid file name."""
    return folder / f"task-{position:04}.parquet"


def journal_file(folder: Path, position: int) -> Path:
    return curves_file(folder, position).with_suffix(".journal")


def journal_line(row: Row, details: Details | None = None) -> bytes:
    return json.dumps([*row, details] if details else row).encode() + b"\n"


def write_curves(path: Path, curves: Curves, details: Sequence[Details] = ()) -> None:
    """`details` has an entry for every row, or none."""
    bounds = pa.array(curves.bounds, pa.int32())
    columns = {"trial": pa.array(curves.trials)}
    for name, settings in zip(curves.space.dimensions, curves.settings.T, strict=True):
        columns[name] = pa.array(settings, from_pandas=True)
    for name, results in (("step", curves.steps), ("loss", curves.losses), ("cost_s", curves.costs_s)):
        if results is not None:
            columns[name] = pa.ListArray.from_arrays(bounds, results)
    if curves.errors:
        columns["status"] = pa.array([curves.errors.get(index) for index in range(len(curves))])
    for name in details[0] if details else ():
        columns[name] = pa.array([row[name] for row in details])
    # With many columns and few rows, what describes the columns would outweigh what they hold.
    lean = {"store_schema": False, "write_statistics": False, "compression_level": 15} if details else {}
    with replacing(path) as scratch:
        pq.write_table(
            pa.table(columns),
            scratch,
            compression="zstd",
            use_dictionary=False,
            write_page_checksum=True,
            **lean,
        )


def read_curves(folder: Path, position: int, space: Space) -> Curves:
    """With the rows of an unfinished recording."""
    return read_detailed(folder, position, space)[0]


def read_detailed(folder: Path, position: int, space: Space) -> tuple[Curves, pa.Table]:
    """The curves, and the columns of their rows' details."""
    path = curves_file(folder, position)
    try:
        # The journal first: a recording that ends meanwhile moves its rows into the other file.
        later = _read_journal(journal_file(folder, position))
        curves, details = _read_parquet(path, space)
        if later:
            extras: list[Details] = details.to_pylist() if details.num_columns else [{}] * len(curves)
            earlier = zip(curves.rows(), extras, strict=True)
            by_trial = {row.trial: (row, more) for row, more in (*earlier, *later)}
            ordered = [by_trial[trial] for trial in sorted(by_trial)]
            curves = Curves.from_rows(space, [row for row, _ in ordered])
            details = pa.Table.from_pylist([more for _, more in ordered])
        _check(curves)
    except (OSError, ValueError, TypeError, KeyError, AttributeError, pa.ArrowException) as error:
        raise InputError(f"{path} or its journal is missing or damaged: {error}") from None
    return curves, details


def _read_journal(path: Path) -> list[tuple[Row, Details]]:
    try:
        # What follows the last line feed is a row that a kill cut short.
        lines = [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]]
    except FileNotFoundError:
        return []
    width = len(Row._fields)
    return [(Row(*line[:width]), dict(*line[width:])) for line in lines]


def _read_parquet(path: Path, space: Space) -> tuple[Curves, pa.Table]:
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        table = file.read(use_threads=False)

    def results(name: str, dtype: type) -> np.ndarray:
        return numbers(table[name].combine_chunks().values).astype(dtype)

    errors = table["status"].to_pylist() if "status" in table.column_names else []
    curves = Curves(
        space,
        numbers(table["trial"]),
        np.column_stack([numbers(table[name]).astype(np.float64) for name in space.dimensions]),
        numbers(table["step"].combine_chunks().offsets).astype(np.int64),
        results("step", np.int64),
        results("loss", np.float64),
        results("cost_s", np.float64) if "cost_s" in table.column_names else None,
        {index: error for index, error in enumerate(errors) if error},
    )
    known = {"trial", "step", "loss", "cost_s", "status", *space.dimensions}
    return curves, table.select([name for name in table.column_names if name not in known])


def numbers(column: pa.ChunkedArray | pa.Array) -> np.ndarray:
    """With NaN for null. Arrow's own `to_numpy` imports pandas, which takes longer than the reading."""
    array = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    array = array if array.type in _DTYPES else array.cast(pa.float64())
    present, cells = array.buffers()
    span = slice(array.offset, array.offset + len(array))
    values = np.frombuffer(cells, _DTYPES[array.type], span.stop)[span]
    if not array.null_count:
        return values
    return np.where(np.unpackbits(np.frombuffer(present, np.uint8), bitorder="little")[span], values, np.nan)


def _check(curves: Curves) -> None:
    lengths = {len(array) for array in (curves.steps, curves.losses, curves.costs_s) if array is not None}
    if not len(curves) or lengths != {curves.bounds[-1]} or np.diff(curves.bounds).min() < 1:
        raise ValueError("its curves are empty or of unequal lengths")
    for (name, dimension), settings in zip(curves.space.dimensions.items(), curves.settings.T, strict=True):
        if dimension.values and ((settings < 0) | (settings >= len(dimension.values))).any():
            raise ValueError(f"{name} has a value that is not in the space")
