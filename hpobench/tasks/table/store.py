"""Finding and opening tables."""

import functools
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path

from hpobench.core import shipped
from hpobench.core.errors import InputError, choices_hint
from hpobench.core.space import Space
from hpobench.tasks.table import layout
from hpobench.tasks.table.curves import Curves
from hpobench.tasks.table.layout import TaskEntry
from hpobench.tasks.table.long_form import ParquetTasks, describe_tasks


class Table:
    """Tasks that share a space. `curves(name)` reads one of them."""

    def __init__(
        self,
        space: Space,
        entries: Sequence[TaskEntry],
        curves: Callable[[str], Curves],
        default_task: str | None = None,
    ) -> None:
        self.space, self.curves = space, curves
        self.entries = {entry.name: entry for entry in entries}
        self.task_names = list(self.entries)
        self.default_task = self.task_names[0] if len(entries) == 1 else default_task

    def entry(self, name: str | None) -> TaskEntry:
        name = name or self.default_task
        if name is None:
            raise InputError(
                f"The table has {len(self.entries)} tasks, so set task.name. {choices_hint('', self.entries)}"
            )
        if entry := self.entries.get(name) or self.entries.get(unicodedata.normalize("NFC", name)):
            return entry
        raise InputError(f"The table has no task {name!r}. {choices_hint(name, self.entries)}")


def open_table(path_or_name: str) -> Table:
    """A stored table, a folder with table.parquet and space.yaml, or a table that ships, by its name."""
    folder = _find(path_or_name)
    files = (layout.INDEX_FILE, layout.LONG_FORM_FILE, layout.SPACE_FILE, layout.TASKS_FILE)
    found = [(folder / name).stat() for name in files if (folder / name).exists()]
    return _open(folder.resolve(), tuple((s.st_ino, s.st_size, s.st_ctime_ns) for s in found))


def _find(path_or_name: str) -> Path:
    path = Path(path_or_name).expanduser()
    if layout.holds_table(path):
        return path
    if path_or_name in (names := shipped.table_names()):
        return shipped.TABLES / path_or_name
    if path.is_file():
        raise InputError(
            f"{path} is a file, and a table is a folder. Make one with "
            "`hpobench table import FILE space=FILE.yaml out=DIR`."
        )
    fault = f"has no {layout.INDEX_FILE} or {layout.LONG_FORM_FILE}" if path.is_dir() else "doesn't exist"
    others = f", or one that ships. {choices_hint(path_or_name, names)}" if names else "."
    raise InputError(f"There is no table at {path}, which {fault}. Give a table's folder{others}")


@functools.lru_cache(maxsize=4)
def _open(folder: Path, state_of_files: object) -> Table:
    if (folder / layout.INDEX_FILE).exists():
        index = layout.read_index(folder)
        space = Space.from_dict(index.space, f"{folder / layout.INDEX_FILE}: ")
        positions = {entry.name: position for position, entry in enumerate(index.tasks)}
        # Read at each call, since a recording adds rows without touching the index.
        return Table(
            space,
            index.tasks,
            lambda name: layout.read_curves(folder, positions[name], space),
            index.default_task,
        )
    space, tasks = Space.from_file(folder / layout.SPACE_FILE), folder / layout.TASKS_FILE
    results = ParquetTasks(folder / layout.LONG_FORM_FILE, space)
    return Table(space, describe_tasks(results.task_names, tasks if tasks.exists() else None), results.curves)
