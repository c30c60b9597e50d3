"""A stored meta-dataset: a table with a task for each dataset, and a little more.

docs/meta-dataset.md describes the files.
"""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from hpobench.core.errors import InputError, validating
from hpobench.core.files import parse_stored_json, read_text, to_json, write_text
from hpobench.tasks.table import layout

META_FORMAT = 1
META_FILE = "meta.json"
# Where this machine keeps the data files. Apart from the rest, so that it can be left out when sharing.
LOCATIONS_FILE = "locations.json"
ROUNDS = 10


class Reading(BaseModel):
    """What was found out about a file, so that an exported script can read it without that search."""

    form: Literal["csv", "arff", "parquet", "bundled"]
    file: str
    # A letter for each column: c for categories, - if left out, and for numbers their decimal mark.
    kinds: str = ""
    target_column: int = -1
    lines_above_header: int = 0
    separator: str = ","
    no_text: tuple[str, ...] = ()


class Recipe(BaseModel, frozen=True):
    """All that decides a dataset's pipelines and their results."""

    task: Literal["classification", "regression"]
    data_sha256: str
    seed: int
    max_rows: int | None
    time_limit_s: float
    memory_limit_mb: int


class Provenance(BaseModel):
    config: Recipe
    reading: Reading
    target: str
    # Training, validation and test.
    rows: tuple[int, int, int]
    credit: str | None = None


def sample_sizes(training_rows: int) -> list[int]:
    return [-(-training_rows * number // ROUNDS) for number in range(1, ROUNDS + 1)]


def read_entries(folder: Path) -> list[layout.TaskEntry]:
    """One for each dataset. There are none until the first pipeline is stored."""
    path = folder / META_FILE
    parse_stored_json(read_text(path, "meta-dataset's file"), path, META_FORMAT)
    return layout.read_index(folder).tasks if (folder / layout.INDEX_FILE).exists() else []


def write_format(folder: Path) -> None:
    write_text(folder / META_FILE, to_json({"format": META_FORMAT}))


def read_provenance(content: object, folder: Path) -> Provenance:
    with validating(f"{folder} is damaged: provenance."):
        return Provenance.model_validate(content)


def read_locations(folder: Path) -> dict[str, str]:
    path = folder / LOCATIONS_FILE
    if not path.exists():
        return {}
    try:
        return {name: str(location) for name, location in json.loads(read_text(path, "file")).items()}
    except (ValueError, AttributeError):
        raise InputError(f"{path} is damaged. Remove it: it only tells scripts where the data is.") from None


def add_locations(folder: Path, locations: dict[str, str]) -> None:
    if locations:
        write_text(folder / LOCATIONS_FILE, json.dumps(read_locations(folder) | locations, indent=1) + "\n")
