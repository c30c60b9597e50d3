"""An index: a sheet with a row for each dataset."""

from pathlib import Path
from typing import cast, get_args

from hpobench.core.errors import InputError
from hpobench.meta.datasets import Source, Task
from hpobench.tasks.table.numerals import Mark
from hpobench.tasks.table.sheet import plain_name
from hpobench.tasks.table.sheet_files import read_sheet

_REQUIRED = ("file", "target")
_OPTIONAL = ("name", "task", "drop_columns", "categorical_columns", "family", "source")


def name_of(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def is_index(path: Path) -> bool:
    try:
        read_sheet(path, _REQUIRED).locate(_REQUIRED)
    except InputError:
        return False
    return True


def read_index(path: Path, decimal: Mark | None = None) -> list[Source]:
    """Its files are sought from the index's own folder."""
    sheet = read_sheet(path, [*_REQUIRED, *_OPTIONAL])
    columns = {name: sheet.texts(column) for name, column in sheet.locate(_REQUIRED, _OPTIONAL).items()}
    sources: dict[str, tuple[int, Source]] = {}
    families: dict[str, tuple[int, str]] = {}
    for row in range(len(sheet)):
        cells = dict.fromkeys(_OPTIONAL, "") | {n: texts[codes[row]] for n, (codes, texts) in columns.items()}
        file, task, family = cells["file"].replace("\\", "/"), cells["task"].lower(), cells["family"]
        if not file:
            sheet.fail([row], "file is empty")
        if task not in ("", *get_args(Task)):
            sheet.fail([row], f"task {cells['task']!r} is neither classification nor regression")
        first, spelling = families.setdefault(plain_name(family), (row, family))
        if spelling != family:
            # As two families, related datasets could end up on both sides of a split.
            sheet.fail([first, row], f"one family is spelt both {spelling!r} and {family!r}")
        source = Source(
            name=cells["name"] or name_of(Path(file)),
            path=path.parent / Path(file).expanduser(),
            target=cells["target"] or None,
            task=cast(Task, task) or None,
            drop=_names(cells["drop_columns"]),
            categorical=_names(cells["categorical_columns"]),
            family=family or None,
            decimal=decimal,
            credit=cells["source"] or None,
            listed_as=None if file.startswith(("/", "~")) else file,
        )
        first, twin = sources.setdefault(source.name, (row, source))
        if twin != source:
            sheet.fail([first, row], f"two datasets are called {source.name!r}. Give each its own name")
    if not sources:
        raise InputError(f"{path} has a header but no rows.")
    return [source for _, source in sources.values()]


def _names(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, cell.split(";"))))
