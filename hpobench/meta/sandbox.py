"""Running pipelines in a process that can be lost, under limits of time and memory.

The process is forked from one that has the libraries loaded, so replacing it takes milliseconds.
"""

import importlib
import os
import resource
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import NamedTuple, NoReturn

import numpy as np
import psutil
from scipy.linalg import blas
from threadpoolctl import threadpool_limits

from hpobench.core.space import Params
from hpobench.core.wording import one_line
from hpobench.meta.overhead import cut_overhead
from hpobench.meta.primitives import PRIMITIVES
from hpobench.meta.rounds import Round, measure_rounds
from hpobench.meta.sample import Sample
from hpobench.meta.stored import ROUNDS
from hpobench.runs.parallel import follow_parent

# A process that is not waiting for a core, and uses less than this share of one, hangs.
_IDLE_SHARE = 0.05
_LEAST_PATIENCE_S = 1.0
_MOST_REASON_CHARACTERS = 160
_LIMITS_MEMORY = sys.platform == "linux"


class Limits(NamedTuple):
    time_s: float
    memory_mb: int


class Outcome(NamedTuple):
    rounds: list[Round]
    # Why there are fewer than ten: a word for the kind, a colon, and the details.
    failure: str | None = None
    # CPU seconds of the round that failed.
    lost_s: float = 0.0


class Sandbox:
    def __init__(self, measure: Callable[[Sample, Params], Iterator[Round]] = measure_rounds) -> None:
        self._measure = measure
        self._child: tuple[psutil.Process, Connection] | None = None

    def run(self, sample: Sample, params: Params, limits: Limits) -> Outcome:
        try:
            return self._run(sample, params, limits)
        except BaseException:
            self.close()
            raise

    def close(self) -> int | None:
        """Returns how the process ended: its exit code, or minus a signal's number."""
        if not self._child:
            return None
        (process, connection), self._child = self._child, None
        os.kill(process.pid, signal.SIGKILL)
        connection.close()
        return os.waitstatus_to_exitcode(os.waitpid(process.pid, 0)[1])

    def _run(self, sample: Sample, params: Params, limits: Limits) -> Outcome:
        if self._child and self._child[0].status() == psutil.STATUS_ZOMBIE:
            self.close()
        process, connection = self._child = self._child or self._start()
        rounds: list[Round] = []
        mark_s = _cpu_s(process)
        try:
            connection.send((sample, params, limits))
            while _answers(process, connection, max(limits.time_s, _LEAST_PATIENCE_S)):
                message = connection.recv()
                if isinstance(message, Outcome):
                    if (message.failure or "").startswith("memory"):
                        self.close()
                    return message._replace(rounds=rounds)
                rounds.append(message)
                mark_s += message.training_s + message.validation_s
            failure = "hang: it waited without using the CPU"
        except (EOFError, ConnectionError):
            failure = None
        lost_s = max(_cpu_s(process) - mark_s, 0.0)
        ending = self.close()
        if len(rounds) == ROUNDS:
            return Outcome(rounds)
        return Outcome(rounds, failure or _describe_ending(ending or 0, limits), lost_s)

    def _start(self) -> tuple[psutil.Process, Connection]:
        for module in sorted({primitive.module for primitive in PRIMITIVES.values()}):
            importlib.import_module(module)
        ours, theirs = Pipe()
        parent = os.getpid()
        with warnings.catch_warnings():
            # Python warns of forking among threads. The child uses none of their locks.
            warnings.simplefilter("ignore", DeprecationWarning)
            pid = os.fork()
        if not pid:
            self._serve(theirs, parent)
        theirs.close()
        return psutil.Process(pid), ours

    def _serve(self, connection: Connection, parent: int) -> NoReturn:
        try:
            _detach(connection.fileno(), parent)
            cut_overhead()
            threadpool_limits(1)
            _reserve_buffers()
            _inherited = _occupy_free_heap()
            while True:
                sample, params, limits = connection.recv()
                connection.send(_within(limits, self._measure(sample, params), connection.send))
        finally:
            os._exit(1)


def _detach(keep: int, parent: int) -> None:
    follow_parent(parent)
    # A signal to the whole job would otherwise be recorded as the pipeline's crash.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # Its default action ends the process even inside a library's C loop.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    warnings.simplefilter("ignore")
    # Among the inherited files are the terminal, and the lock on the folder.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor not in (keep, nowhere):
            os.dup2(nowhere, descriptor)


def _reserve_buffers() -> None:
    """NumPy's and SciPy's OpenBLAS each take one at first use, and spin or exit if it is denied."""
    square = np.ones((256, 256))
    blas.dgemm(1.0, square @ square.T, square @ (square + 1))


def _occupy_free_heap() -> list[np.ndarray]:
    """What the parent freed may still be mapped, and a pipeline could use it on top of its allowance."""
    blocks = []
    with suppress(MemoryError), _growing_at_most(0):
        while _LIMITS_MEMORY:
            blocks.append(np.empty(1 << 20, np.uint8))
    return blocks


@contextmanager
def _growing_at_most(megabytes: int) -> Iterator[None]:
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if _LIMITS_MEMORY:
        allowed = psutil.Process().memory_info().vms + (megabytes << 20)
        unlimited = soft == resource.RLIM_INFINITY
        resource.setrlimit(resource.RLIMIT_AS, (allowed if unlimited else min(allowed, soft), hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))


def _within(limits: Limits, rounds: Iterator[Round], report: Callable[[Round], None]) -> Outcome:
    times_s: list[float] = []
    failure = None
    began = time.thread_time()
    signal.setitimer(signal.ITIMER_PROF, limits.time_s)
    try:
        with _growing_at_most(limits.memory_mb):
            for result in rounds:
                report(result)
                times_s.append(time.thread_time() - began - sum(times_s))
                # Later rounds have more rows, so they are rarely quicker than the quickest of the last two.
                remaining_s = (ROUNDS - len(times_s)) * min(times_s[-2:])
                if len(times_s) > 1 and sum(times_s) + remaining_s > limits.time_s:
                    failure = f"time: it was on course to pass the limit of {limits.time_s:g} s"
                    break
    except Exception as error:
        failure = _describe_error(error, limits)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    if len(times_s) == ROUNDS:
        return Outcome([])
    return Outcome([], failure, time.thread_time() - began - sum(times_s))


def _answers(process: psutil.Process, connection: Connection, patience_s: float) -> bool:
    while True:
        before_s = _cpu_s(process)
        if connection.poll(patience_s):
            return True
        if (
            _cpu_s(process) - before_s < _IDLE_SHARE * patience_s
            and process.status() != psutil.STATUS_RUNNING
        ):
            return connection.poll()


def _cpu_s(process: psutil.Process) -> float:
    try:
        return sum(process.cpu_times()[:2])
    except psutil.Error:
        return 0.0


def _describe_error(error: Exception, limits: Limits) -> str:
    if isinstance(error, MemoryError) or "bad_alloc" in str(error) or "bad_malloc" in str(error):
        return f"memory: it needed more than the limit of {limits.memory_mb:,} MB"
    first_line = str(error).strip().partition("\n")[0]
    return one_line(f"error: {type(error).__name__}: {first_line}")[:_MOST_REASON_CHARACTERS]


def _describe_ending(ending: int, limits: Limits) -> str:
    if ending == -signal.SIGPROF:
        return f"time: it passed the limit of {limits.time_s:g} s"
    how = f"by signal {-ending} ({signal.strsignal(-ending)})" if ending < 0 else f"with exit code {ending}"
    return f"crash: its process ended {how}"
