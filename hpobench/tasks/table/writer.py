"""Growing one task of a stored table row by row, so that a kill at any moment loses no row that was added."""

import os
from pathlib import Path

from hpobench.core.errors import InputError
from hpobench.core.space import Space
from hpobench.tasks.table import layout
from hpobench.tasks.table.curves import Curves, Row


class TaskWriter:
    """The caller must own the folder, and give a new task its first row before it opens another."""

    def __init__(self, folder: Path, space: Space, name: str, first_is_default: bool = True) -> None:
        self._folder, self._space = folder, space
        tasks: list[layout.TaskEntry] = []
        self._default = name if first_is_default else None
        if (folder / layout.INDEX_FILE).exists():
            index = layout.read_index(folder)
            if list(index.space.items()) != list(space.to_dict().items()):
                raise InputError(
                    f"The table in {folder} has another space, and its tasks must share one. "
                    "Use the same space and budget, or choose another out=."
                )
            tasks, self._default = index.tasks, index.default_task
        names = [task.name for task in tasks]
        self._position = names.index(name) if name in names else len(names)
        self._journal = layout.journal_file(folder, self._position)
        self.entry = tasks[self._position] if name in names else None
        self.rows: dict[int, Row] = {}
        self._details: dict[int, layout.Details] = {}
        if self.entry:
            curves, details = layout.read_detailed(folder, self._position, space)
            self.rows = {row.trial: row for row in curves.rows()}
            if details.num_columns:
                self._details = dict(zip(self.rows, details.to_pylist(), strict=True))

    def add(self, row: Row, entry: layout.TaskEntry, details: layout.Details | None = None) -> None:
        """`entry` describes the task with this row in it."""
        self.rows[row.trial] = row
        if details:
            self._details[row.trial] = details
        first = self.entry is None
        if first:
            # Before the index names the task, so that every task in it has a row.
            self.consolidate()
        self.describe(entry)
        if not first:
            with self._journal.open("ab") as journal:
                journal.write(layout.journal_line(row, details))
                journal.flush()
                os.fsync(journal.fileno())

    def describe(self, entry: layout.TaskEntry) -> None:
        if entry != self.entry:
            # Read anew, since another task's writer may have changed it.
            exists = (self._folder / layout.INDEX_FILE).exists()
            tasks = layout.read_index(self._folder).tasks if exists else []
            tasks[self._position : self._position + 1] = [entry]
            index = layout.Index(space=self._space.to_dict(), default_task=self._default, tasks=tasks)
            layout.write_index(self._folder, index)
            self.entry = entry

    def consolidate(self) -> None:
        """Leave the rows in one file whose bytes don't depend on the order in which they came."""
        if self.rows:
            curves = Curves.from_rows(self._space, [self.rows[trial] for trial in sorted(self.rows)])
            details = [self._details[trial] for trial in sorted(self._details)]
            layout.write_curves(layout.curves_file(self._folder, self._position), curves, details)
        self._journal.unlink(missing_ok=True)
        for half_written in (".[0-9]*.task-*.parquet", f".[0-9]*.{layout.INDEX_FILE}"):
            for path in self._folder.glob(half_written):
                path.unlink()
