"""Many small runs in one SQLite file, so that a study of replays doesn't leave a folder for each."""

import gzip
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from hpobench.core.errors import InputError, RunError

_COMMIT_EVERY_S = 0.25


def gzipped(files: Mapping[str, str]) -> dict[str, bytes]:
    return {name: gzip.compress(text.encode(), compresslevel=4, mtime=0) for name, text in files.items()}


class ArchiveWriter:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._committed = 0.0

    def add(self, key: str, files: Mapping[str, bytes]) -> None:
        rows = [(key, name, content) for name, content in files.items()]
        self._database.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", rows)
        # A commit waits for the disk, which takes longer than a fast replay.
        if time.monotonic() - self._committed > _COMMIT_EVERY_S:
            self._database.commit()
            self._committed = time.monotonic()


@contextmanager
def writing_archive(path: Path) -> Iterator[ArchiveWriter]:
    try:
        with closing(sqlite3.connect(path)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS files (run TEXT, name TEXT, gzip BLOB, UNIQUE (run, name))"
            )
            try:
                yield ArchiveWriter(database)
            finally:
                database.commit()
    except sqlite3.Error as error:
        raise RunError(
            f"Can't write to {path}: {error}. The runs that it already holds are intact."
        ) from None


class ArchiveReader:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._database: sqlite3.Connection | None = None

    def names(self) -> set[str]:
        if not self._path.exists() or not self._query("SELECT 1 FROM sqlite_master WHERE name = 'files'"):
            return set()
        return {key for (key,) in self._query("SELECT DISTINCT run FROM files")}

    def read(self, key: str, name: str) -> bytes | None:
        rows = self._query("SELECT gzip FROM files WHERE run = ? AND name = ?", key, name)
        return gzip.decompress(rows[0][0]) if rows else None

    def close(self) -> None:
        if self._database:
            self._database.close()

    def _query(self, sql: str, *values: str) -> list[tuple]:
        try:
            self._database = self._database or sqlite3.connect(self._path, check_same_thread=False)
            return self._database.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise InputError(f"Can't read {self._path}: {error}.") from None
