"""Where a run's files go: a folder of its own, or memory on the way into a study's archive."""

import io
import itertools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from hpobench.core.errors import InputError
from hpobench.core.files import owning, parse_stored_json, read_text, write_text
from hpobench.core.schema import RUN_FILE, RUN_FILES, RUN_FORMAT, STUDY_FILE, TRACE_FILE

SCRATCH = ".checkpoints"


class RunInMemory:
    path = None

    def __init__(self) -> None:
        self.trace = io.StringIO()
        self._files: dict[str, str] = {}

    def write(self, name: str, text: str) -> None:
        self._files[name] = text

    def files(self) -> dict[str, str]:
        return self._files | {TRACE_FILE: self.trace.getvalue()}


class RunFolder:
    def __init__(self, path: Path, trace: TextIO) -> None:
        self.path = path
        self.trace = trace

    def write(self, name: str, text: str) -> None:
        write_text(self.path / name, text)


@contextmanager
def claim_run_folder(path: Path) -> Iterator[RunFolder]:
    """Refuses a folder with a finished run. The files of an unfinished one are set aside."""
    check_unused(path)
    with owning(path):
        check_unused(path)
        _set_aside(path)
        # Line-buffered: each row reaches the system whole, as it arrives.
        with (path / TRACE_FILE).open("x", buffering=1, encoding="utf-8", newline="") as trace:
            yield RunFolder(path.resolve(), trace)


def is_complete(path: Path) -> bool:
    record = path / RUN_FILE
    if not record.is_file():
        return False
    return bool(parse_stored_json(read_text(record, "run record"), record, RUN_FORMAT).get("complete"))


def check_unused(path: Path) -> None:
    if is_complete(path) or (path / STUDY_FILE).exists():
        raise InputError(f"{path} already holds results, which are never overwritten. Choose another out=.")


def _set_aside(path: Path) -> None:
    shutil.rmtree(path / SCRATCH, ignore_errors=True)
    if left_over := [name for name in RUN_FILES if (path / name).exists()]:
        aside = next(p for n in itertools.count(1) if not (p := path / f"interrupted-{n}").exists())
        aside.mkdir()
        for name in left_over:
            (path / name).rename(aside / name)


def store_run(path: Path, files: dict[str, str]) -> None:
    """A run that was carried out elsewhere. run.json goes last, since it is what says that a run is whole."""
    with claim_run_folder(path) as folder:
        for name in sorted(files, key=lambda name: name == RUN_FILE):
            folder.write(name, files[name])
