"""Moving a study's finished runs into packs. Nothing is deleted until it has been read back."""

import itertools
import shutil
from functools import partial
from pathlib import Path

from hpobench.core import schema
from hpobench.core.archive import ArchiveReader
from hpobench.core.errors import InputError
from hpobench.core.files import LOCK_FILE, owning
from hpobench.core.pack import TEXT_FILES, Pack, packed_runs, write_pack
from hpobench.core.stored import StoredRun

_FILES = (*TEXT_FILES, schema.TRACE_FILE)
# Bounds the memory that writing or reading one pack takes.
_ROWS_A_PACK = 2_000_000


def pack_study(study: Path) -> int:
    """Returns the number of runs moved. Earlier packs are never rewritten, which suits version control."""
    if not (study / schema.STUDY_FILE).is_file():
        raise InputError(f"{study} has no {schema.STUDY_FILE}. Give the folder of a study.")
    with owning(study):
        archive, parent = ArchiveReader(study / schema.ARCHIVE_FILE), study / schema.RUNS_FOLDER
        folders = [run for run in map(StoredRun.in_folder, sorted(parent.glob("*/"))) if _fits(run)]
        runs = [
            *folders,
            *(StoredRun(parent / name, partial(archive.read, name)) for name in archive.names()),
        ]
        packed = packed_runs(study)
        for run in runs:
            # Left behind by a packing that was interrupted.
            if run.path.name in packed:
                _check_copy(run, packed[run.path.name])
        for batch in _batches([run for run in runs if run.path.name not in packed]):
            _write(study, batch)
        archive.close()
        (study / schema.ARCHIVE_FILE).unlink(missing_ok=True)
        for run in folders:
            shutil.rmtree(run.path)
    return len(runs)


def _fits(run: StoredRun) -> bool:
    """A folder that holds anything else, such as weights, stays as it is."""
    return run.complete and {path.name for path in run.path.iterdir()} <= {*_FILES, LOCK_FILE}


def _batches(runs: list[StoredRun]) -> list[list[StoredRun]]:
    runs = sorted(runs, key=lambda run: (run.record["data_sha256"], run.record["config"]["seed"], run.path))
    rows_so_far = itertools.accumulate(run.record["results"] for run in runs)
    groups = itertools.groupby(zip(rows_so_far, runs, strict=True), lambda pair: pair[0] // _ROWS_A_PACK)
    return [[run for _, run in group] for _, group in groups]


def _write(study: Path, runs: list[StoredRun]) -> None:
    path = next(p for n in itertools.count(1) if not (p := study / schema.PACK_FILE.format(n)).exists())
    write_pack(
        path,
        {run.path.name: (run.trace_table(), {name: run.read(name) for name in TEXT_FILES}) for run in runs},
    )
    pack = Pack(path)
    try:
        for run in runs:
            _check_copy(run, pack)
    except InputError:
        path.unlink()
        raise


def _check_copy(run: StoredRun, pack: Pack) -> None:
    for name in _FILES:
        if run.read(name) != pack.read(run.path.name, name):
            raise InputError(
                f"{run.path / name} has been changed since hpobench wrote it, so a pack can't hold it "
                "exactly. Restore it or move that run away. Nothing was deleted."
            )
