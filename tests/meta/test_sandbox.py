import os
import signal
import sys
import time

import numpy as np
import psutil
import pytest

from hpobench.meta.rounds import Round
from hpobench.meta.sandbox import Limits, Sandbox

LIMITS = Limits(time_s=0.3, memory_mb=100)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")


def spin(seconds):
    began = time.thread_time()
    while time.thread_time() - began < seconds:
        pass


FAULTS = {
    "none": lambda: None,
    "loop in C": lambda: sum(range(10**12)),
    "sleep": lambda: time.sleep(600),
    "nap": lambda: time.sleep(0.5),
    "segfault": lambda: (signal.signal(signal.SIGSEGV, signal.SIG_DFL), os.kill(os.getpid(), signal.SIGSEGV)),
    "exit": lambda: os._exit(3),
    "memory": lambda: np.ones(200 << 20, np.uint8),
    "raise": lambda: int("x"),
}


def measure(sample, fault):
    for number in range(10):
        if fault == "slow":
            spin(0.05)
        elif number == 3:
            FAULTS[fault]()
        yield Round(number, 0, 0, 0)


@pytest.fixture
def sandbox():
    before, sandbox = psutil.Process().children(), Sandbox(measure)
    yield sandbox
    sandbox.close()
    assert psutil.Process().children() == before


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("loop in C", "time: it passed the limit of 0.3 s"),
        ("sleep", "hang: it waited without using the CPU"),
        ("segfault", "crash: its process ended by signal 11"),
        ("exit", "crash: its process ended with exit code 3"),
        pytest.param("memory", "memory: it needed more than the limit of 100 MB", marks=on_linux),
        ("raise", "error: ValueError: invalid literal"),
    ],
)
def test_a_fault_keeps_the_earlier_rounds_and_costs_only_itself(sandbox, fault, reason):
    outcome = sandbox.run(None, fault, LIMITS)
    assert [result.error for result in outcome.rounds] == [0, 1, 2]
    assert outcome.failure.startswith(reason)
    after = sandbox.run(None, "none", LIMITS)
    assert (len(after.rounds), after.failure) == (10, None)


@on_linux
def test_memory_that_the_parent_freed_does_not_add_to_the_allowance(sandbox):
    # Small blocks come from the heap, which cannot shrink past the last of them.
    blocks = [np.empty(64 << 10, np.uint8) for _ in range(8000)]
    del blocks[:-1]
    assert sandbox.run(None, "memory", LIMITS).failure.startswith("memory")


def test_the_limit_is_on_cpu_time_and_not_on_the_wall_clock(sandbox):
    assert sandbox.run(None, "nap", LIMITS).failure is None


def test_one_that_cannot_finish_in_time_is_stopped_early(sandbox):
    outcome = sandbox.run(None, "slow", LIMITS)
    assert (len(outcome.rounds), outcome.failure) == (2, "time: it was on course to pass the limit of 0.3 s")
    assert sandbox.run(None, "slow", Limits(5, 100)).failure is None
