"""Reading a CSV or Parquet file as its user saved it."""

import csv
import gzip
import io
import itertools
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from hpobench.core.errors import InputError
from hpobench.core.files import read_text
from hpobench.tasks.table.numerals import Mark
from hpobench.tasks.table.sheet import CsvLayout, Sheet, plain_name

MAX_CSV_BYTES = 1 << 30
MAX_CELLS = 250_000_000
_SEPARATORS = ",;\t| "
_HEADER_WITHIN_LINES = 100
_BLOCK_BYTES = 1 << 24
_BATCH_ROWS = 1 << 14


def read_sheet(path: Path, expected: Collection[str], decimal: Mark | None = None) -> Sheet:
    """In a CSV file, the header is the line with the most `expected` names, and that shows the separator."""
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f"{path} is a workbook. Save the sheet as CSV in UTF-8.")
    return (
        _read_parquet(path, decimal) if suffix in (".parquet", ".pq") else _read_csv(path, expected, decimal)
    )


def read_data_text(path: Path) -> str:
    """A UTF-8 file of data, which may be gzipped."""
    if path.suffix.lower() != ".gz":
        return read_text(path, "file", MAX_CSV_BYTES)
    try:
        with gzip.open(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(MAX_CSV_BYTES + 1)
    except (OSError, EOFError, zlib.error, UnicodeDecodeError) as error:
        raise InputError(f"Can't read {path} as gzipped UTF-8: {error}.") from None
    if len(text) > MAX_CSV_BYTES:
        raise InputError(f"Unpacked, the file {path} is over the limit of {MAX_CSV_BYTES >> 20} MiB.")
    return text


def read_parquet_column(path: Path, name: str) -> Sheet:
    with _opened(path) as file:
        column = _sheet(path, file.schema_arrow.empty_table()).locate([name])[name]
        return _sheet(path, file.read([file.schema_arrow.names[column]], use_threads=False))


def read_parquet_rows(path: Path, rows: np.ndarray) -> Sheet:
    """`rows` must rise. The rest of the file is never in memory, and most of it need not be decoded."""
    batches, start = [], 0
    with _opened(path) as file:
        for group in range(file.num_row_groups):
            first, start = start, start + file.metadata.row_group(group).num_rows
            wanted = rows[slice(*rows.searchsorted([first, start]))] - first
            decoded = file.iter_batches(_BATCH_ROWS, [group], use_threads=False)
            while len(wanted):
                batch = next(decoded)
                count = wanted.searchsorted(len(batch))
                batches.append(batch.take(wanted[:count]))
                wanted = wanted[count:] - len(batch)
    return Sheet(str(path), pa.Table.from_batches(batches), rows + 1)


def _read_parquet(path: Path, decimal: Mark | None) -> Sheet:
    with _opened(path) as file:
        return _sheet(path, file.read(use_threads=False), decimal)


def _sheet(path: Path, table: pa.Table, decimal: Mark | None = None) -> Sheet:
    return Sheet(str(path), table, range(1, table.num_rows + 1), decimal)


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path) as file:
            if file.metadata.num_rows * file.metadata.num_columns > MAX_CELLS:
                raise InputError(f"{path} is over the limit of {MAX_CELLS:,} cells. Split it by task.")
            yield file
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Can't read {path} as Parquet: {error}") from None


def _read_csv(path: Path, expected: Collection[str], decimal: Mark | None) -> Sheet:
    content = read_data_text(path).encode()
    above, start, separator, headers = _find_header(path, content, expected)
    uneven: dict[int, list[str]] = {}
    faults: list[str] = []

    def on_uneven_row(row: pyarrow.csv.InvalidRow) -> str:
        cells = _split(row.text, separator)
        filled = len(list(itertools.dropwhile(lambda cell: not cell.strip(), reversed(cells))))
        named = max(column for column, header in enumerate(headers) if header.strip()) + 1
        if filled > len(headers) or (filled and len(cells) < named and not cells[0].startswith("#")):
            faults.append(
                f"row {above + row.number}: the header has {named} cells, and this row has {len(cells)}: "
                f"{row.text[:100]!r}. Complete or remove it, and quote any cell with {separator!r} in it"
            )
            return "error"
        uneven[row.number] = (cells + [""] * len(headers))[: len(headers)] if len(cells) >= named else []
        return "skip"

    names = [str(column) for column in range(len(headers))]
    try:
        # As text, so that 007 and NA stay names, and the sheet can judge each number's spelling.
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(content).slice(start)),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_uneven_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowException as error:
        raise InputError(f"{path}, {faults[0] if faults else error}.") from None

    numbers = np.delete(np.arange(1, table.num_rows + len(uneven) + 1), [number - 1 for number in uneven])
    if mended := {number: cells for number, cells in uneven.items() if cells}:
        table = pa.concat_tables([table, pa.table(list(zip(*mended.values(), strict=True)), names)])
        numbers = np.concatenate([numbers, list(mended)])
        table, numbers = table.take(numbers.argsort()), np.sort(numbers)
    # The header was read as a row, and files that were joined have it again.
    kept = ~(_rows_equal_to([""] * len(headers), table) | _rows_equal_to(headers, table))
    table = table.filter(kept).rename_columns(headers)
    usual_decimal: Mark | None = "." if separator == "," else None
    return Sheet(str(path), table, numbers[kept] + above, decimal, usual_decimal, CsvLayout(above, separator))


def _find_header(path: Path, content: bytes, expected: Collection[str]) -> tuple[int, int, str, list[str]]:
    """The number of lines and of bytes above it, its separator and its cells."""
    wanted, candidates, start = set(map(plain_name, expected)), [], 0
    for above, line in enumerate(itertools.islice(io.BytesIO(content), _HEADER_WITHIN_LINES)):
        for separator in _SEPARATORS:
            cells = _split(line.decode(), separator)
            if found := len(wanted.intersection(map(plain_name, cells))):
                # A title's words could pass for a header that is separated by spaces.
                merit = found, separator != " " and len(cells)
                candidates.append((merit, (above, start, separator, cells)))
        start += len(line)
    if not candidates:
        first_line = content[:400].decode(errors="ignore").strip().partition("\n")[0]
        raise InputError(
            f"{path} has no header in its first {_HEADER_WITHIN_LINES} lines. "
            f"It needs a line that names the columns: {', '.join(expected)}. It begins with {first_line!r}."
        )
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator), [])
    except csv.Error:
        return [line]


def _rows_equal_to(cells: list[str], table: pa.Table) -> np.ndarray:
    equal = np.ones(table.num_rows, bool)
    for cell, column in zip(cells, table.columns, strict=True):
        equal[equal] = pc.equal(pc.utf8_trim_whitespace(column.filter(equal)), cell.strip()).to_numpy()
    return equal
