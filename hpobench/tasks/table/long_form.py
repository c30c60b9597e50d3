"""The form in which users bring results: a row for each result, in any order."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hpobench.core.errors import InputError
from hpobench.core.space import Space
from hpobench.tasks.table.curves import Curves
from hpobench.tasks.table.layout import TaskEntry
from hpobench.tasks.table.numerals import Mark
from hpobench.tasks.table.settings import read_settings
from hpobench.tasks.table.sheet import Sheet, plain_name
from hpobench.tasks.table.sheet_files import read_parquet_column, read_parquet_rows, read_sheet

MAX_TASKS = 100_000
MAX_STEP = 2**53
_REMEDIES = {
    "task": "Add a column named task, with the same name in every row if there is only one.",
    "loss": "To import another column as the loss, add metric=COLUMN, and mode=max if higher is better.",
}


class LongForm:
    """Cells are checked at once. A task's rows are gathered and checked against each other on demand."""

    def __init__(self, sheet: Sheet, space: Space, metric: str = "loss", maximise: bool = False) -> None:
        constants = [name for name in space.dimensions if name not in space.axes]
        columns = sheet.locate(["task", *space.axes, metric], [*constants, "step", "cost_s"], _REMEDIES)
        self.ignored = [h for column, h in enumerate(sheet.headers) if h and column not in columns.values()]
        self._sheet, self._space = sheet, space
        self._rows_of = _rows_by_task(sheet, columns["task"])
        self.task_names = list(self._rows_of)
        self._settings = read_settings(sheet, columns, space)
        self._losses = -sheet.numbers(columns[metric]) if maximise else sheet.numbers(columns[metric])
        self._has_steps = "step" in columns
        self._steps = (
            _read_steps(sheet, columns["step"]) if self._has_steps else np.ones(len(sheet), np.int64)
        )
        self._costs_s = sheet.numbers(columns["cost_s"]) if "cost_s" in columns else None
        if self._costs_s is not None:
            impossible = (self._costs_s < 0) | np.isinf(self._costs_s)
            sheet.refuse(impossible, columns["cost_s"], "is not a number of seconds")

    @classmethod
    def read(
        cls,
        path: Path,
        space: Space,
        metric: str = "loss",
        maximise: bool = False,
        decimal: Mark | None = None,
    ) -> "LongForm":
        return cls(read_sheet(path, ["task", *space.dimensions, metric], decimal), space, metric, maximise)

    def curves(self, task: str) -> Curves:
        """Sorted by their settings, so that the order of the file's rows changes nothing."""
        rows = self._rows_of[task]
        # Adding zero turns -0.0 into 0.0, so that equal tables have equal bytes.
        settings, owners = _distinct_rows(np.column_stack([column[rows] + 0.0 for column in self._settings]))
        order = np.lexsort((self._steps[rows], owners))
        rows, owners = rows[order], owners[order]
        repeats = np.flatnonzero((np.diff(owners) == 0) & (np.diff(self._steps[rows]) == 0))
        self._check_agree(rows[repeats], rows[repeats + 1])
        rows, owners = np.delete(rows, repeats), np.delete(owners, repeats)
        bounds = np.searchsorted(owners, np.arange(len(settings) + 1))
        steps, losses, costs_s = self._steps[rows], self._losses[rows] + 0.0, self._costs_of(rows, bounds)
        return Curves(self._space, np.arange(len(settings)), settings, bounds, steps, losses, costs_s, {})

    def _check_agree(self, rows: np.ndarray, twins: np.ndarray) -> None:
        for what, values in (("loss", self._losses), ("cost_s", self._costs_s)):
            if values is None:
                continue
            one, other = values[rows], values[twins]
            for at in np.flatnonzero((one != other) & ~(np.isnan(one) & np.isnan(other)))[:1]:
                same = "task, configuration and step" if self._has_steps else "task and configuration"
                remedy = "Keep one" if self._has_steps else "Keep one, or add a column named step for curves"
                self._sheet.fail(
                    [rows[at], twins[at]],
                    f"these duplicates have the same {same}, but disagree on {what} "
                    f"({one[at]} and {other[at]}). {remedy}",
                )

    def _costs_of(self, rows: np.ndarray, bounds: np.ndarray) -> np.ndarray | None:
        if self._costs_s is None or np.isnan(costs_s := self._costs_s[rows]).all():
            return None
        goes_on = np.ones(len(rows), bool)
        goes_on[bounds[:-1]] = False
        for at in np.flatnonzero(np.isnan(costs_s)):
            if math.isfinite(self._losses[rows[at]]):
                self._sheet.fail([rows[at]], "cost_s is empty, though its task has costs. Fill it in")
            # Tables are often padded with empty cells after a trial has diverged.
            costs_s[at] = costs_s[at - 1] if goes_on[at] else 0.0
        for at in np.flatnonzero(goes_on & (np.diff(costs_s, prepend=0.0) < 0))[:1]:
            self._sheet.fail(
                rows[at - 1 : at + 1],
                f"cost_s runs backwards, from {costs_s[at - 1]} at step {self._steps[rows[at - 1]]} to "
                f"{costs_s[at]} at step {self._steps[rows[at]]}. It must be cumulative",
            )
        return costs_s


class ParquetTasks:
    """A Parquet file in the long form, of which a run reads and checks only its own task."""

    def __init__(self, path: Path, space: Space) -> None:
        self._path, self._space = path, space
        self._rows_of = _rows_by_task(read_parquet_column(path, "task"), 0)
        self.task_names = list(self._rows_of)

    def curves(self, task: str) -> Curves:
        return LongForm(read_parquet_rows(self._path, self._rows_of[task]), self._space).curves(task)


def describe_tasks(names: Sequence[str], path: Path | None, decimal: Mark | None = None) -> list[TaskEntry]:
    """With each task's family and meta-features, if there is a file of them."""
    if path is None:
        return [TaskEntry(name=name) for name in names]
    sheet = read_sheet(path, ["task", "family"], decimal)
    features = [plain_name(h) for h in sheet.headers if plain_name(h) not in ("", "task", "family")]
    columns = sheet.locate(["task"], ["family", *features])
    rows_of = _rows_by_task(sheet, columns.pop("task"))
    cells = {
        name: _cells(sheet, column, as_text=name == "family") for name, column in sorted(columns.items())
    }
    spellings: dict[str, int] = {}
    for row, family in enumerate(families := cells.get("family", [])):
        # As two families, related tasks could end up on both sides of a transfer split.
        if family and families[first := spellings.setdefault(plain_name(family), row)] != family:
            sheet.fail([first, row], f"one family is spelt both {families[first]!r} and {family!r}")
    entries = []
    for name in names:
        if name not in rows_of:
            raise InputError(
                f"{path} has no row for the task {name!r}. Add one; its other cells may be empty."
            )
        first, *repeats = rows_of[name]
        for row in repeats:
            if any(column[row] != column[first] for column in cells.values()):
                sheet.fail([first, row], f"these duplicates of the task {name!r} disagree. Keep one")
        described = {feature: column[first] for feature, column in cells.items()}
        entries.append(TaskEntry(name=name, family=described.pop("family", None), features=described))
    return entries


def _cells(sheet: Sheet, column: int, as_text: bool) -> list:
    if not as_text and sheet.is_numeric(column):
        return [value if math.isfinite(value) else None for value in sheet.numbers(column).tolist()]
    codes, texts = sheet.texts(column)
    return [texts[code] or None for code in codes]


def _rows_by_task(sheet: Sheet, column: int) -> dict[str, np.ndarray]:
    if not len(sheet):
        raise InputError(f"{sheet.source} has a header but no rows.")
    codes, texts = sheet.texts(column)
    sheet.refuse(np.array([not text for text in texts])[codes], column, "must name a task in every row")
    names = sorted(set(texts))
    if len(names) > MAX_TASKS:
        raise InputError(f"{sheet.source} has {len(names):,} tasks, over the limit of {MAX_TASKS:,}.")
    positions = {name: position for position, name in enumerate(names)}
    codes = np.array([positions[text] for text in texts], np.min_scalar_type(len(names)))[codes]
    rows = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
    return dict(zip(names, rows, strict=True))


def _read_steps(sheet: Sheet, column: int) -> np.ndarray:
    steps = sheet.numbers(column)
    valid = (steps >= 0) & (steps <= MAX_STEP) & (steps == np.rint(steps))
    sheet.refuse(~valid, column, "is not a whole number from 0 up")
    return steps.astype(np.int64)


def _distinct_rows(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows in order, and each row's position among them. NaN equals NaN."""

    def changes(rows: np.ndarray) -> np.ndarray:
        return np.concatenate([[True], (rows[1:] != rows[:-1]).any(axis=1)])

    keys = np.where(np.isnan(matrix), -np.inf, matrix)
    # A curve's results usually lie together, so only the first of each run needs sorting.
    begins_run = changes(keys)
    heads = keys[begins_run]
    order = np.lexsort(heads.T[::-1])
    is_new = changes(heads[order])
    positions = np.empty(len(heads), np.int64)
    positions[order] = is_new.cumsum() - 1
    return matrix[begins_run][order[is_new]], positions[begins_run.cumsum() - 1]
