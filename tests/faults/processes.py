"""Starting the real command in the background, and watching it and its descendants."""

import contextlib
import os
import subprocess
import time

import psutil

from tests.conftest import HPOBENCH


def wait_for(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"still waiting after {timeout} s"
        time.sleep(0.02)


def rows_in(folder):
    trace = folder / "trace.csv"
    return trace.read_text().count("\n") - 1 if trace.exists() else 0


def alive(processes):
    def is_alive(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(is_alive, processes))


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


@contextlib.contextmanager
def started(*words, cwd, env=None, **options):
    process = subprocess.Popen(
        [HPOBENCH, *map(str, words)],
        cwd=cwd,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()
        process.stdout.close()
        process.stderr.close()
