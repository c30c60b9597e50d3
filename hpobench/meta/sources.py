"""From what the user names to the datasets to collect."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from hpobench.core.errors import InputError, choices_hint
from hpobench.meta.arff_files import is_arff
from hpobench.meta.datasets import BUNDLED, Source, Task
from hpobench.meta.index_file import is_index, name_of, read_index
from hpobench.meta.openml import SERVER, fetch_openml
from hpobench.tasks.table.numerals import MARKS

_FOR_ONE_DATASET = ("target", "task", "name", "family", "drop", "categorical")


class SourceSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    index: Path | None = None
    openml: Annotated[int, Field(gt=0)] | None = None
    openml_url: str = SERVER
    # Of an index's datasets, or of the bundled ones.
    datasets: str | None = None
    target: str | None = None
    task: Task | None = None
    name: str | None = None
    family: str | None = None
    drop: str | None = None
    categorical: str | None = None
    decimal: Literal["point", "comma"] | None = None


def find_sources(paths: Sequence[Path], settings: SourceSettings) -> list[Source]:
    if len(paths) + bool(settings.index) + bool(settings.openml) > 1:
        raise InputError(
            "Name one source: a data file, an index or an OpenML id. Another command with the same out= "
            "adds to the meta-dataset. A path with spaces needs quotes."
        )
    given: dict[str, Any] = settings.model_dump(include=set(_FOR_ONE_DATASET), exclude_none=True)
    decimal, index = MARKS.get(settings.decimal), settings.index
    if paths and not settings.target and not is_arff(paths[0]) and is_index(paths[0]):
        index = paths[0]
    if index or not (paths or settings.openml):
        if given:
            raise InputError(
                f"{next(iter(given))}= describes one data file, so name that file. An index describes its "
                "own, and datasets= picks among them or among the bundled sets."
            )
        sources = read_index(index.expanduser(), decimal) if index else list(map(Source, BUNDLED))
        return _picked(sources, settings.datasets)
    if settings.datasets:
        raise InputError("datasets= picks among an index's datasets, or the bundled ones. Leave it out.")
    if settings.openml:
        source = fetch_openml(settings.openml, settings.openml_url, settings.target)
    else:
        source = Source(name_of(paths[0]), paths[0], decimal=decimal)
    for key in given.keys() & {"drop", "categorical"}:
        given[key] = (*getattr(source, key), given[key])
    return [dataclasses.replace(source, **given)]


def _picked(sources: list[Source], names: str | None) -> list[Source]:
    if not names:
        return sources
    by_name = {source.name: source for source in sources}
    wanted = [names] if names in by_name else list(dict.fromkeys(map(str.strip, names.split(","))))
    for name in wanted:
        if name not in by_name:
            raise InputError(f"There is no dataset {name!r}. {choices_hint(name, by_name)}")
    return [by_name[name] for name in wanted]
