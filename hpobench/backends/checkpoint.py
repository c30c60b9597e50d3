"""A saved training state, which lasts exactly as long as something can still use it."""

import itertools
import pickle
import weakref
from pathlib import Path
from typing import Any, NamedTuple

from hpobench.core.files import replacing
from hpobench.core.ledger import Schedule


class Progress(NamedTuple):
    """What travels with the weights, on the driver's side."""

    trial: int
    step: int
    evaluations: int
    seconds: float
    schedule: Schedule


class Checkpoint:
    def __init__(self, path: Path | None) -> None:
        self.path = path
        # The state itself if there is no path. On Ray, the pending write, for which a reader must wait.
        self.content: Any = None
        self.progress: Progress | None = None
        if path:
            weakref.finalize(self, path.unlink, missing_ok=True)

    def __copy__(self) -> "Checkpoint":
        # Ray's PBT copies a donor's checkpoint. One object keeps the file alive for both trials.
        return self


class CheckpointStore:
    """On disk, so that memory doesn't grow with the paused trials. With no folder, in memory."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._numbers = itertools.count()

    def new(self) -> Checkpoint:
        return Checkpoint(self._folder / f"{next(self._numbers)}.pickle" if self._folder else None)


def write_state(state: Any, path: Path) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        pickle.dump(state, file, pickle.HIGHEST_PROTOCOL)


def read_state(path: Path) -> Any:
    # Only ever a file that this run wrote into its own private folder.
    with path.open("rb") as file:
        return pickle.load(file)
