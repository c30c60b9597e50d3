"""The rest of an exported script: reading the data file without hpobench, and the run itself.

Each script is given the text of the definitions that it uses, from here, `protocol` and `numerals`. The file
was checked and its layout found when it was collected, so these readers only follow that record.
"""

import csv
import gzip
import io
import re
import sys
import unicodedata
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from hpobench.meta.protocol import Fitted, Steps, category_codes, fingerprint, labelled_rows, score, split
from hpobench.tasks.table.numerals import read_number

Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]

ARFF_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ARFF_VALUE = rf"{ARFF_QUOTED}|[^\s,]+"
_ARFF_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def reproduce(steps: Callable[[], Steps], read: Callable[..., Arrays], data: dict[str, Any]) -> None:
    classify = data["task"] == "classification"
    features, categorical, target = read(data)
    features, target = labelled_rows(features, target, classify)
    if fingerprint(features, categorical, target) != data["data_sha256"]:
        print("This data differs from that which was collected, so the score may too.", file=sys.stderr)
    training, _, test = split(target, classify, data["seed"], data["max_rows"])
    warnings.simplefilter("ignore")
    # As when it was collected. Threads change the order in which numbers are added.
    with threadpool_limits(1):
        fitted = Fitted(steps(), features[training], categorical, target[training], classify)
        predicted = fitted.predict(fitted.transform(features[test]))
    print(f"score: {score(predicted, target[test], classify)}")


def read_bundled(data: dict[str, Any]) -> Arrays:
    from sklearn import datasets

    features, target = getattr(datasets, "load_" + data["file"])(return_X_y=True)
    return features, np.zeros(features.shape[1], bool), target


def read_csv(data: dict[str, Any]) -> Arrays:
    csv.field_size_limit(2**31 - 1)
    text = _text(data).split("\n", data["lines_above_header"])[-1]
    rows = [
        [cell.strip() for cell in row] for row in csv.reader(io.StringIO(text), delimiter=data["separator"])
    ]
    header = rows[0]
    named = max(column for column, name in enumerate(header) if name) + 1
    rows = [(row + [""] * len(header))[: len(header)] for row in rows if len(row) >= named]
    return _arrays(list(zip(*(row for row in rows if any(row) and row != header), strict=True)), data)


def read_parquet(data: dict[str, Any]) -> Arrays:
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = []
    for column, kind in zip(pq.ParquetFile(_path(data)).read().columns, data["kinds"], strict=False):
        typed = any(
            is_a(column.type) for is_a in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
        )
        wanted = pa.float64() if typed and kind != "c" else pa.large_string()
        columns.append([] if kind == "-" else column.cast(wanted, safe=False).to_pylist())
    return _arrays(columns, data)


def read_arff(data: dict[str, Any]) -> Arrays:
    lines = list(filter(None, map(without_comment, _text(data).split("\n"))))
    start = next(number for number, line in enumerate(lines) if line.lower().startswith("@data"))
    # A sparse row leaves out zeros, and the first category counts as zero.
    zeros: list[Any] = [
        first[1] if (first := re.search(rf"\s\{{\s*({_ARFF_VALUE}).*\}}$", line)) else "0"
        for line in lines[:start]
        if line.lower().startswith("@attribute")
    ]
    rows = []
    for line in lines[start + 1 :]:
        if line.startswith("{"):
            given = dict(re.findall(rf"(\d+)\s+({_ARFF_VALUE})", line[1:-1]))
            cells = [given.get(str(column), zero) for column, zero in enumerate(zeros)]
        else:
            cells = re.findall(rf"(?:^|,)\s*({_ARFF_VALUE})?", f" {line}")
            cells = cells if len(cells) > 1 else re.findall(_ARFF_VALUE, line)
        rows.append(list(map(_unquoted, cells)))
    return _arrays(list(zip(*rows, strict=True)), data)


def without_comment(line: str) -> str:
    return (re.sub(rf"({ARFF_QUOTED})|(?:^|\s)%.*", r"\1", line) if "%" in line else line).strip()


def _unquoted(cell: str) -> str:
    if cell.startswith(("'", '"')):
        return re.sub(r"\\(.)", lambda escape: _ARFF_ESCAPES.get(escape[1], escape[1]), cell[1:-1])
    return "" if cell == "?" else cell


def _path(data: dict[str, Any]) -> Path:
    path = Path(data["file"])
    usual = [path, Path(path.name), Path(sys.argv[0]).with_name(path.name)]
    for place in [Path(sys.argv[1])] if sys.argv[1:] else usual:
        if place.is_file():
            return place
    raise SystemExit(f"Can't find the data. Give its path: python {sys.argv[0]} {path.name}")


def _text(data: dict[str, Any]) -> str:
    path = _path(data)
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig") as file:
        return file.read()


def _arrays(columns: list[Any], data: dict[str, Any]) -> Arrays:
    """`kinds` has a letter for each column: c for categories, - if unused, or a number's decimal mark."""
    if len(columns) != len(data["kinds"]):
        raise SystemExit(
            f"The data has {len(columns)} columns, and it was collected with {len(data['kinds'])}."
        )
    values = {}
    for position, (cells, kind) in enumerate(zip(columns, data["kinds"], strict=True)):
        if kind == "c":
            texts = [unicodedata.normalize("NFC", (cell or "").strip()) for cell in cells]
            values[position] = category_codes(["" if text in data["no_text"] else text for text in texts])
        elif kind != "-":
            values[position] = np.array([_number(cell, kind) for cell in cells], float)
    target = values.pop(data["target_column"])
    categorical = np.array([data["kinds"][position] == "c" for position in values])
    return np.column_stack(list(values.values())), categorical, target


def _number(cell: str | float | None, mark: str) -> float | None:
    if not isinstance(cell, str):
        return cell
    value = read_number(cell.strip(), mark)
    return read_number(cell.strip(), "," if mark == "." else ".") if value is None else value
