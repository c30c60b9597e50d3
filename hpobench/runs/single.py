"""One run or training into a folder of its own, from overrides."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from hpobench.core.errors import InputError
from hpobench.core.run_folder import check_unused
from hpobench.runs.config import Overrides
from hpobench.runs.plan import Plan
from hpobench.runs.planner import Planner

DEFAULT_PARENT = Path("results", "runs")


@contextmanager
def planned(command: str, overrides: Overrides, config_dirs: Sequence[Path]) -> Iterator[tuple[Plan, Path]]:
    """The plan and its folder. A cluster that the run names stays joined for the length of the block."""
    out = Path(overrides["out"]).expanduser() if overrides.get("out") else None
    if out:
        check_unused(out)
    with cluster_of(overrides):
        plan = Planner(command, config_dirs).plan(overrides)
        yield plan, out or new_folder(plan.method.name if plan.method else command)


def cluster_of(overrides: Overrides) -> AbstractContextManager[None]:
    if not overrides.get("backend.address"):
        return nullcontext()
    from hpobench.backends.cluster import joined

    return joined(str(overrides["backend.address"]))


def new_folder(name: str) -> Path:
    """One that no other run can get, even in the same second."""
    try:
        DEFAULT_PARENT.mkdir(parents=True, exist_ok=True)
        folder = Path(
            tempfile.mkdtemp(prefix=f"{time.strftime('%Y%m%d-%H%M%S')}-{name}-", dir=DEFAULT_PARENT)
        )
        folder.chmod(DEFAULT_PARENT.stat().st_mode)
    except OSError as error:
        raise InputError(
            f"Can't write to {DEFAULT_PARENT}: {error.strerror}. Choose a folder with out=."
        ) from None
    return DEFAULT_PARENT / folder.name
