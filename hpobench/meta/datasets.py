"""A tabular dataset in memory, and how a file becomes one."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from hpobench.core.errors import InputError
from hpobench.core.wording import counted
from hpobench.meta.arff_files import is_arff, read_arff
from hpobench.meta.protocol import category_codes, labelled_rows, with_plain_spaces
from hpobench.meta.stored import Reading
from hpobench.tasks.table.numerals import Mark
from hpobench.tasks.table.sheet import Sheet
from hpobench.tasks.table.sheet_files import read_sheet

Task = Literal["classification", "regression"]

BUNDLED: dict[str, Task] = {
    **dict.fromkeys(("iris", "wine", "breast_cancer", "digits"), "classification"),
    "diabetes": "regression",
}
MIN_ROWS = 20
# A target of whole numbers with more values than this is taken for a quantity.
MOST_GUESSED_CLASSES = 20
# Fewer words than this among numbers look like slips, and more like codes such as A/5 beside 21171.
_SLIPS_SHARE = 0.05
# In a column of text. "None" and "-" are often categories.
_NO_TEXT = ("?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>")
# What pandas and R call the row numbers that they save.
_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__")


@dataclass(frozen=True)
class Source:
    """Where a dataset is, and what to predict. Without a path, it is the one that scikit-learn bundles."""

    name: str
    path: Path | None = None
    target: str | None = None
    task: Task | None = None
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    family: str | None = None
    decimal: Mark | None = None
    credit: str | None = None
    # The path as its index gives it.
    listed_as: str | None = None


@dataclass(frozen=True, eq=False)
class Data:
    name: str
    classify: bool
    # Rows by columns. A category is a whole number from 0, and a missing cell is NaN.
    features: np.ndarray
    # Which columns hold categories.
    categorical: np.ndarray
    # Classes are whole numbers from 0. Rows without a target are left out.
    target: np.ndarray
    target_name: str
    reading: Reading
    # What the user should know about how it was read.
    notes: Sequence[str] = ()


def load(source: Source) -> Data:
    if source.path is None:
        return _load_bundled(source.name)
    sheet = _open(source.path, source)
    if not len(sheet):
        raise InputError(f"{sheet.source} has a header but no rows.")
    target_column = _locate(sheet, source.target) if source.target else len(sheet.headers) - 1
    notes: list[str] = []
    if sheet.csv_layout and (above := sheet.csv_layout.lines_above_header):
        notes.append(f"The header is taken to be line {above + 1}, the first that names {source.target}.")
    kinds = _kinds(sheet, source, target_column, notes)
    form = "arff" if is_arff(source.path) else "csv" if sheet.csv_layout else "parquet"
    reading = Reading.model_validate(
        {
            "form": form,
            "file": source.listed_as or source.path.name,
            "kinds": kinds,
            "target_column": target_column,
            "no_text": _NO_TEXT if form == "csv" else (),
            **(sheet.csv_layout._asdict() if sheet.csv_layout else {}),
        }
    )
    columns = {c: _values(sheet, c, reading) for c, kind in enumerate(kinds) if kind != "-"}
    target, target_name = columns.pop(target_column), sheet.headers[target_column]
    if not columns:
        raise InputError(f"{sheet.source} has no column to predict {target_name} from.")
    classify = _classifies(source.task, kinds[target_column] == "c", target, target_name, notes)
    if unlabelled := int((~np.isfinite(target)).sum()):
        notes.append(f"Left out {counted(unlabelled, 'row')} with no {target_name}.")
    notes += filter(None, (_doubt(sheet.headers[c], kinds[c], values) for c, values in columns.items()))
    if sheet.csv_layout:
        notes += _check_spellings(sheet, kinds, target_column, _locate_all(sheet, source.categorical))
        if not classify:
            _check_not_total(sheet, target, target_name)
    features, target = labelled_rows(np.column_stack(list(columns.values())), target, classify)
    _check_target(target, classify, f"{sheet.source}: {target_name}")
    categorical = np.array([kinds[column] == "c" for column in columns])
    return Data(source.name, classify, features, categorical, target, target_name, reading, notes)


def _load_bundled(name: str) -> Data:
    from sklearn import datasets

    classify = BUNDLED[name] == "classification"
    features, target = getattr(datasets, f"load_{name}")(return_X_y=True)
    features, target = labelled_rows(features, target, classify)
    categorical = np.zeros(features.shape[1], bool)
    return Data(name, classify, features, categorical, target, "target", Reading(form="bundled", file=name))


def _open(path: Path, source: Source) -> Sheet:
    if is_arff(path):
        return read_arff(path)
    if not source.target:
        raise InputError(f"Add target=COLUMN, to say which column of {path} to predict.")
    return read_sheet(path, [source.target], source.decimal)


def _locate(sheet: Sheet, name: str) -> int:
    # Data often has both x and X, which only the exact spelling tells apart.
    return sheet.headers.index(name) if sheet.headers.count(name) == 1 else sheet.locate([name])[name]


def _locate_all(sheet: Sheet, entries: Sequence[str]) -> set[int]:
    """An entry that is no column's name may list several, with commas."""
    lists = ([entry] if entry in sheet.headers else entry.split(",") for entry in entries)
    return {_locate(sheet, name.strip()) for names in lists for name in names}


def _kinds(sheet: Sheet, source: Source, target_column: int, notes: list[str]) -> str:
    dropped, categorical = _locate_all(sheet, source.drop), _locate_all(sheet, source.categorical)
    if target_column in dropped:
        raise InputError(f"{sheet.headers[target_column]} is the target, so it can't be dropped.")
    kinds = ""
    for column, header in enumerate(sheet.headers):
        is_target = column == target_column
        if column in dropped:
            kinds += "-"
        elif _UNNAMED.fullmatch(header) and not is_target:
            kinds += "-"
            if any(sheet.texts(column)[1]):
                notes.append(f"Left out column {column + 1}, which has no name. To use it, give it one.")
        elif is_target and source.task == "regression":
            sheet.refuse(
                sheet.unreadable(column), column, "is not a number, as a regression's target must be"
            )
            kinds += sheet.decimal_mark(column) or "."
        elif column in categorical or _holds_text(sheet, column, notes, is_target and bool(source.task)):
            kinds += "c"
        else:
            kinds += sheet.decimal_mark(column) or "."
    return kinds


def _holds_text(sheet: Sheet, column: int, notes: list[str], holds_classes: bool) -> bool:
    header, words = sheet.headers[column], sheet.unreadable(column)
    if sheet.is_categorical(column) or not sheet.is_numeric(column) or (holds_classes and words.any()):
        return True
    if words.mean() > _SLIPS_SHARE:
        notes.append(f"{header} mixes numbers with {counted(int(words.sum()), 'text')}: read as categories.")
        return True
    remedy = f"Correct it, or add categorical={header} or drop={header}"
    sheet.refuse(words, column, f"is not a number, as the rest of its column is. {remedy}")
    return False


def _values(sheet: Sheet, column: int, reading: Reading) -> np.ndarray:
    if reading.kinds[column] != "c":
        return sheet.numbers(column)
    codes, texts = sheet.texts(column)
    return category_codes(["" if text in reading.no_text else text for text in texts])[codes]


def _doubt(header: str, kind: str, values: np.ndarray) -> str | None:
    if kind != "c" and (np.diff(values) == 1).all():
        return f"{header} counts the rows. If their order can give the target away, add drop={header}."
    if kind == "c" and 2 * len(np.unique(values)) > len(values):
        return f"{header} is read as categories, though its text differs in most rows."
    return None


def _check_spellings(sheet: Sheet, kinds: str, target_column: int, as_spelt: set[int]) -> Iterator[str]:
    """Yes and yes may be one category or two. For the target, a wrong guess would change every score."""
    for column in (c for c, kind in enumerate(kinds) if kind == "c" and c not in as_spelt):
        (codes, texts), header, firsts = sheet.texts(column), sheet.headers[column], dict[str, int]()
        for code, text in enumerate(texts):
            first = firsts.setdefault(_loosely(text), code)
            if with_plain_spaces(texts[first]) != with_plain_spaces(text):
                fault = f"{header} has both {texts[first]!r} and {text!r}"
                if column == target_column:
                    rows = [int((codes == spelling).argmax()) for spelling in (first, code)]
                    sheet.fail(rows, f"{fault}. Spell them alike, or if they differ add categorical={header}")
                yield f"{fault}, which are read as two categories."
                break


def _loosely(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".") or text


def _check_not_total(sheet: Sheet, target: np.ndarray, name: str) -> None:
    above = target[:-1][np.isfinite(target[:-1])]
    if len(above) and np.isclose(target[-1], above.sum(), 1e-6, 0) and abs(target[-1]) > np.abs(above).max():
        sheet.fail([len(target) - 1], f"its {name} is the total of the rows above. Remove the row")


def _classifies(task: Task | None, is_text: bool, target: np.ndarray, name: str, notes: list[str]) -> bool:
    if task or is_text:
        return task != "regression"
    values = np.unique(target[np.isfinite(target)])
    classify = len(values) <= MOST_GUESSED_CLASSES and bool((values == np.rint(values)).all())
    guess, other = ("classification", "regression") if classify else ("regression", "classification")
    notes.append(f"Taken as {guess}, since {name} has {len(values):,} values. If not, add task={other}.")
    return classify


def _check_target(target: np.ndarray, classify: bool, described: str) -> None:
    values = len(np.unique(target))
    if len(target) < MIN_ROWS:
        raise InputError(f"{described} is known in {counted(len(target), 'row')}, and {MIN_ROWS} are needed.")
    if values < 2:
        raise InputError(f"{described} is the same in every row, so there is nothing to predict.")
    if classify and 2 * values > len(target):
        raise InputError(
            f"{described} has {values:,} classes in {len(target):,} rows. If it is a quantity, add "
            "task=regression; otherwise choose another target=."
        )
