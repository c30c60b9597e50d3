"""Rows and columns from a user's file, with each cell traceable to the row that they see."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hpobench.core.errors import InputError
from hpobench.tasks.table.numerals import Mark, Numerals


def plain_name(header: str) -> str:
    """What is left of a header without its letter case and its spacing."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFC", header).strip()).casefold()


class CsvLayout(NamedTuple):
    lines_above_header: int
    separator: str


class Sheet:
    """Columns are named by their positions, which `locate` finds."""

    def __init__(
        self,
        source: str,
        table: pa.Table,
        row_labels: np.ndarray | range,
        decimal: Mark | None = None,
        usual_decimal: Mark | None = ".",
        csv_layout: CsvLayout | None = None,
    ) -> None:
        """`decimal` is the user's word. `usual_decimal` holds if they and the cells say nothing."""
        self.source, self.headers = source, [name.strip() for name in table.column_names]
        self.csv_layout = csv_layout
        self._table, self._row_labels = table, row_labels
        self._decimal, self._usual_decimal = decimal, usual_decimal
        self._numerals: dict[int, tuple[np.ndarray, Numerals]] = {}

    def __len__(self) -> int:
        return self._table.num_rows

    def locate(
        self, required: Sequence[str], optional: Sequence[str] = (), remedies: Mapping[str, str] | None = None
    ) -> dict[str, int]:
        """`remedies` says what to do if a required column is missing."""
        names = [*required, *optional]
        found: dict[str, int] = {}
        for name in names:
            columns = [
                column
                for column, header in enumerate(self.headers)
                if header == name or (header not in names and plain_name(header) == plain_name(name))
            ]
            if len(columns) > 1 or (columns and columns[0] in found.values()):
                raise InputError(f"{self.source} has more than one column that could be {name}. Keep one.")
            if columns:
                found[name] = columns[0]
        if missing := [name for name in required if name not in found]:
            advice = "".join(f" {remedy}" for name, remedy in (remedies or {}).items() if name in missing)
            raise InputError(
                f"{self.source} has no column {', '.join(missing)}. "
                f"Its columns are: {', '.join(filter(None, self.headers[:60]))}.{advice}"
            )
        return found

    def texts(self, column: int) -> tuple[np.ndarray, list[str]]:
        """Each row's position in the list of distinct texts. An empty cell is ''."""
        codes, distinct = self._distinct(column)
        return codes, [unicodedata.normalize("NFC", text) for text in distinct.to_pylist()]

    def is_numeric(self, column: int) -> bool:
        """Whether most of its cells that hold anything hold numbers."""
        if self._is_typed(column):
            return True
        codes, numerals = self._read_numerals(column)
        absent = np.isnan(numerals.values(".")) & ~numerals.unreadable
        return 2 * numerals.unreadable[codes].sum() <= max((~absent[codes]).sum() - 1, 0)

    def is_categorical(self, column: int) -> bool:
        """Whether the file itself declares it so."""
        return pa.types.is_dictionary(self._table.schema.types[column])

    def unreadable(self, column: int) -> np.ndarray:
        """The rows whose cell holds something other than a number."""
        if self._is_typed(column):
            return np.zeros(len(self), bool)
        codes, numerals = self._read_numerals(column)
        return numerals.unreadable[codes]

    def decimal_mark(self, column: int) -> str | None:
        """For the column's cells such as 1.234. None if the file leaves them open to doubt."""
        if self._is_typed(column) or not self._read_numerals(column)[1].ambiguous.any():
            return "."
        return self._settle_mark(column)

    def numbers(self, column: int, needed: np.ndarray | bool = True) -> np.ndarray:
        """An empty cell is NaN, and so is one that is no number, if it is not `needed`."""
        if self._is_typed(column):
            return self._table.column(column).cast(pa.float64(), safe=False).to_numpy()
        codes, numerals = self._read_numerals(column)
        self.refuse(numerals.unreadable[codes] & needed, column, "is not a number")
        mark = self.decimal_mark(column)
        if mark is None:
            self.refuse(
                numerals.ambiguous[codes] & needed,
                column,
                "could have a decimal mark or a thousands separator. Add decimal=point or decimal=comma",
            )
        return numerals.values(mark or ".")[codes]

    def refuse(self, faulty: np.ndarray, column: int, fault: str) -> None:
        """Stop at the first faulty row, if there is one."""
        if faulty.any():
            row, others = int(faulty.argmax()), int(faulty.sum()) - 1
            cell = self._table.column(column)[row].as_py()
            shown = "(empty)" if cell in (None, "") else repr(cell)[:80]
            more = f" ({others:,} more after it)" if others else ""
            self.fail([row], f"{self.headers[column]} {shown} {fault}", more)

    def fail(self, rows: Iterable[int], fault: str, remark: str = "") -> NoReturn:
        labels = sorted(self._row_labels[row] for row in rows)
        places = " and ".join(label if isinstance(label, str) else f"row {label}" for label in labels)
        raise InputError(f"{self.source}, {places}{remark}: {fault}.")

    def _settle_mark(self, column: int) -> str | None:
        if self._decimal:
            return self._decimal
        numerals = self._read_numerals(column)[1]
        if len(numerals.doubtful_marks) == 1 and numerals.marks == numerals.doubtful_marks:
            return next(iter(numerals.marks))
        spelt = (c for c in range(len(self.headers)) if not self._is_typed(c) and self.is_numeric(c))
        marks = numerals.marks.union(*(self._read_numerals(other)[1].marks for other in spelt))
        if not marks and numerals.doubtful_marks == {self._usual_decimal}:
            return self._usual_decimal
        return marks.pop() if len(marks) == 1 else None

    def _is_typed(self, column: int) -> bool:
        kind = self._table.schema.types[column]
        return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)

    def _distinct(self, column: int) -> tuple[np.ndarray, pa.Array]:
        try:
            cells = self._table.column(column).cast(pa.large_string())
        except pa.ArrowException:
            kind = self._table.schema.types[column]
            raise InputError(
                f"{self.source}: {self.headers[column]} holds {kind}. Give each cell one number or text."
            ) from None
        encoded = cells.fill_null("").dictionary_encode().combine_chunks()
        return encoded.indices.to_numpy(), pc.utf8_trim_whitespace(encoded.dictionary)

    def _read_numerals(self, column: int) -> tuple[np.ndarray, Numerals]:
        if column not in self._numerals:
            codes, distinct = self._distinct(column)
            self._numerals[column] = codes, Numerals(distinct)
        return self._numerals[column]
