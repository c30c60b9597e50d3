"""Running a study: in parallel where that can't distort a clock, and losing no finished run."""

import itertools
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from hpobench.core import schema
from hpobench.core.archive import gzipped, writing_archive
from hpobench.core.errors import HpobenchError, InputError, RunError
from hpobench.core.files import owning
from hpobench.core.run_folder import RunInMemory, claim_run_folder, store_run
from hpobench.runs.execute import execute
from hpobench.runs.parallel import SideProcess, default_jobs, parallel_map
from hpobench.runs.single import cluster_of
from hpobench.runs.study_file import Study
from hpobench.runs.study_runs import StudyRun, folder_of, plan_runs, unfinished, write_index

# Replays travel in batches of about this long, since one alone takes less time than its handover.
_BATCH_S = 0.25
# Another process takes about this long to start, so replays stay in this one until they have taken longer.
_WORTH_PROCESSES_S = 2.0
_FAILURES_SHOWN = 5


class _Done(NamedTuple):
    name: str
    seconds: float
    error: str | None
    # What is still to be stored: gzipped for the archive, or as text for a folder.
    files: dict | None


def run_study(study: Study, show: Callable[[int, int], None] = lambda *_: None) -> list[StudyRun]:
    """Returns all of the study's runs. `show(done, total)` follows the progress."""
    runs, failures = plan_runs(study), []
    if study.cluster and any(run.plan.keep_weights for run in runs):
        raise InputError("keep_weights can't be used with cluster=. Leave one out.")
    with ExitStack() as stack:
        stack.enter_context(cluster_of({"backend.address": study.cluster}))
        stack.enter_context(owning(study.out))
        write_index(runs, study.out)
        pending = {run.name: run for run in unfinished(runs, study.out)}
        if any(run.plan.task.replays for run in pending.values()):
            archive = stack.enter_context(writing_archive(study.out / schema.ARCHIVE_FILE))
        show(len(runs) - len(pending), len(runs))
        for done in stack.enter_context(closing(_carry_out(list(pending.values()), study))):
            run = pending.pop(done.name)
            if done.error:
                failures.append(f"{run.name}: {done.error}")
            elif done.files and run.plan.task.replays:
                archive.add(run.name, done.files)
            elif done.files:
                store_run(folder_of(run, study.out), done.files)
            show(len(runs) - len(pending), len(runs))
    if failures:
        raise RunError(
            f"{len(failures)} of {len(runs)} runs failed; the others are in {study.out}. "
            "The same command tries the failed ones again.\n  " + "\n  ".join(failures[:_FAILURES_SHOWN])
        )
    return runs


def _carry_out(runs: list[StudyRun], study: Study) -> Generator[_Done, None, None]:
    work = partial(_run_batch, None if study.cluster else study.out.resolve())
    spread = partial(parallel_map, work, on_cluster=bool(study.cluster))
    free = [run for run in runs if not run.plan.feels_load]

    batches = _ReplayBatches([run for run in free if run.plan.task.replays])
    began = perf_counter()
    while (
        not study.cluster and perf_counter() - began < _WORTH_PROCESSES_S and (batch := next(batches, None))
    ):
        yield from batches.timed(work(batch))
    if batches.left:
        for finished in spread(batches, study.jobs or default_jobs(1, bool(study.cluster))):
            yield from batches.timed(finished)

    if trainings := [[run] for run in free if not run.plan.task.replays]:
        plans = [run.plan for [run] in trainings]
        gpu = any(plan.config["task"].get("device") == "cuda" for plan in plans)
        jobs = study.jobs or default_jobs(
            max(plan.backend.threads for plan in plans), bool(study.cluster), gpu
        )
        yield from itertools.chain.from_iterable(spread(trainings, min(jobs, len(trainings)), gpu=gpu))

    yield from _one_at_a_time([run for run in runs if run.plan.feels_load], study.out)


def _one_at_a_time(runs: list[StudyRun], out: Path) -> Iterator[_Done]:
    work = partial(_run_batch, out)
    with closing(SideProcess()) as side:
        for run in runs:
            try:
                # Ray already keeps the user's code out of this process.
                yield from work([run]) if run.plan.backend.name == "ray" else side.call(work, [run])
            except RunError as error:
                yield _Done(run.name, 0.0, str(error), None)


class _ReplayBatches(Iterator[list[StudyRun]]):
    """The next run, and as many of its later seeds as its method's last run suggests.

    So slow methods go seed by seed, and only those that take no time run ahead.
    """

    def __init__(self, runs: list[StudyRun]) -> None:
        self.left = OrderedDict((run.name, run) for run in runs)
        self._seeds_of: dict[int, deque[StudyRun]] = defaultdict(deque)
        for run in runs:
            self._seeds_of[id(run.plan.config)].append(run)
        self._method_of = {run.name: repr(run.plan.method) for run in runs}
        self._seconds: dict[str, float] = {}

    def __next__(self) -> list[StudyRun]:
        if not self.left:
            raise StopIteration
        first = next(iter(self.left.values()))
        seeds = self._seeds_of[id(first.plan.config)]
        size = int(_BATCH_S / self._seconds.get(self._method_of[first.name], _BATCH_S))
        return [self.left.pop(seeds.popleft().name) for _ in range(min(max(size, 1), len(seeds)))]

    def timed(self, finished: list[_Done]) -> list[_Done]:
        self._seconds[self._method_of[finished[-1].name]] = finished[-1].seconds
        return finished


def _run_batch(out: Path | None, runs: list[StudyRun]) -> list[_Done]:
    """With no `out`, as on a cluster's node, every run's files are handed back."""
    finished = []
    for run in runs:
        began, error, files = perf_counter(), None, None
        try:
            if out and not run.plan.task.replays:
                with claim_run_folder(folder_of(run, out)) as folder:
                    execute(run.plan, folder)
            else:
                memory = RunInMemory()
                execute(run.plan, memory)
                files = gzipped(memory.files()) if run.plan.task.replays else memory.files()
        except Exception as failure:
            error = (
                str(failure) if isinstance(failure, HpobenchError) else f"{type(failure).__name__}: {failure}"
            )
        finished.append(_Done(run.name, perf_counter() - began, error, files))
    return finished
