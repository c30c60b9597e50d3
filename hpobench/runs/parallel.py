"""The one parallel map behind studies and recordings, on this machine or on a Ray cluster."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from typing import TypeVar

import joblib
from joblib.externals.loky import ProcessPoolExecutor

from hpobench.backends.hardware import local_hardware
from hpobench.core.errors import RunError

Item = TypeVar("Item")
Result = TypeVar("Result")

_PARENT_CHECK_S = 0.2


def default_jobs(threads: int, on_cluster: bool, gpu: bool = False) -> int:
    if on_cluster:
        from hpobench.backends.cluster import cluster_hardware

        hardware = cluster_hardware()
        return max(1, hardware.gpus if gpu else hardware.cores // threads)
    # Local processes would all take the first card.
    return 1 if gpu else max(1, local_hardware().cores // threads)


def parallel_map(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    jobs: int,
    on_cluster: bool = False,
    gpu: bool = False,
) -> Iterator[Result]:
    """Results as they finish, in any order. With one job the work is done in this process.

    `on_cluster` needs a joined cluster, whose workers may not see this machine's files.
    """
    if on_cluster:
        from hpobench.backends.cluster import map_on_cluster

        yield from map_on_cluster(work, items, jobs, gpu)
        return
    if jobs == 1:
        yield from map(work, items)
        return
    run = joblib.Parallel(
        jobs,
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,
        initializer=follow_parent,
        initargs=(os.getpid(),),
    )
    results = run(joblib.delayed(work)(item) for item in items)
    try:
        for result in results:  # noqa: UP028 (`yield from` would close it with the warning on)
            yield result
    except BrokenExecutor:
        raise RunError(
            "A worker process died, by a crash or for lack of memory. What had finished is kept: run the "
            "same command again to go on."
        ) from None
    finally:
        with warnings.catch_warnings():
            # joblib remarks on work that was abandoned, which after an interruption is the intent.
            warnings.simplefilter("ignore")
            results.close()


class SideProcess:
    """Does work in one other process, so that a crash raises RunError and ends nothing else."""

    def __init__(self) -> None:
        self._executor: ProcessPoolExecutor | None = None

    def call(self, work: Callable[[Item], Result], item: Item) -> Result:
        self._executor = self._executor or ProcessPoolExecutor(
            1, initializer=follow_parent, initargs=(os.getpid(),)
        )
        try:
            return self._executor.submit(work, item).result()
        except BrokenExecutor:
            self.close()
            raise RunError("Its process died, by a crash or for lack of memory.") from None

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)
            self._executor = None


def follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and don't outlive it even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_PARENT_CHECK_S)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
