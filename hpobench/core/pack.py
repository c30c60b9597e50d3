"""Finished runs in a Parquet file, a row for each, at about a fifth of their gzipped size."""

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hpobench.core import schema
from hpobench.core.errors import InputError
from hpobench.core.files import parse_stored_json, replacing

TEXT_FILES = (schema.RUN_FILE, schema.TRIALS_FILE, schema.LINEAGE_FILE, schema.SCHEDULE_FILE, schema.LOG_FILE)
_METADATA_KEY = b"hpobench"
# One page for each column, so that a curve which many runs replayed is stored once.
_PAGE_LIMIT = 1 << 30
# Level 15 saves 8%, but takes ten times as long, and its time grows faster than the page.
_LEVEL = 9


def write_pack(path: Path, runs: Mapping[str, tuple[pa.Table, Mapping[str, bytes | None]]]) -> None:
    """Each run is its trace and its other files. Runs on the same data should be neighbours."""
    by_trial = [
        # A trial's results side by side compress far better than the interleaved workers' do.
        trace.append_column("row", [np.arange(len(trace))]).sort_by("trial")
        for trace, _ in runs.values()
    ]
    rows, offsets = pa.concat_tables(by_trial), np.cumsum([0, *map(len, by_trial)])
    columns = {"run": pa.array(runs)}
    columns |= {
        name: pa.array([files[name] for _, files in runs.values()], pa.large_binary()) for name in TEXT_FILES
    }
    columns |= {
        name: pa.LargeListArray.from_arrays(offsets, rows[name].combine_chunks())
        for name in rows.column_names
    }
    table = pa.table(columns, metadata={_METADATA_KEY: json.dumps({"format": schema.PACK_FORMAT})})
    with replacing(path) as scratch:
        pq.write_table(
            table,
            scratch,
            compression="zstd",
            compression_level=_LEVEL,
            use_dictionary=False,
            write_statistics=False,
            data_page_size=_PAGE_LIMIT,
            max_rows_per_page=_PAGE_LIMIT,
        )


class Pack:
    """A column is read when it is first needed, for all the runs at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._columns: dict[str, pa.Array] = {}

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self._column("run").to_pylist())}

    def read(self, run: str, name: str) -> bytes | None:
        if name == schema.TRACE_FILE:
            rows = zip(*(column.tolist() for column in self.trace(run, *schema.TRACE_COLUMNS)), strict=True)
            return (schema.TRACE_HEADER + "".join(map(schema.TRACE_ROW.__mod__, rows))).encode()
        return self._column(name)[self.places[run]].as_py() if name in TEXT_FILES else None

    def trace(self, run: str, *names: str) -> list[np.ndarray]:
        rows, *columns = (self._column(name)[self.places[run]].values.to_numpy() for name in ("row", *names))
        as_they_arrived = np.argsort(rows)
        return [column[as_they_arrived] for column in columns]

    def _column(self, name: str) -> pa.Array:
        if name not in self._columns:
            try:
                with pq.ParquetFile(self.path) as file:
                    about = (file.metadata.metadata or {}).get(_METADATA_KEY, b"")
                    parse_stored_json(about, self.path, schema.PACK_FORMAT)
                    self._columns[name] = file.read([name], use_threads=False)[name].combine_chunks()
            except (pa.ArrowException, OSError, KeyError) as error:
                raise InputError(f"{self.path} is damaged: {error}") from None
        return self._columns[name]


def packed_runs(study: Path) -> dict[str, Pack]:
    packs = map(Pack, sorted(study.glob(schema.PACK_FILE.format("*"))))
    return {name: pack for pack in packs for name in pack.places}
