"""What a command costs in a process of its own."""

import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

HPOBENCH = str(Path(sys.executable).with_name("hpobench"))

# In a small process, since a child's peak memory starts from that of its parent.
_MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    seconds: float
    # With its children's.
    cpu_s: float
    # The peak of the largest process.
    megabytes: float


def measured(*command: str | Path, folder: Path | None = None) -> Cost:
    done = subprocess.run([sys.executable, "-c", _MEASURE, *command], cwd=folder, stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit(f"{shlex.join(map(str, command))} failed.")
    return Cost(*map(float, done.stdout.split()))
