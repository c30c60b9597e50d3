"""Ends a private Ray's processes and removes its folder, however the driver ends: SIGKILL included.

Run as a script, it waits until its standard input closes, which the driver's exit always does.
"""

import contextlib
import shutil
import sys

import psutil

# Every process of one private Ray inherits this variable, set to that Ray's own folder.
MARK = "HPOBENCH_RAY_FOLDER"


def clean_up(folder: str) -> None:
    while marked := [
        p for p in psutil.process_iter(["environ"]) if (p.info["environ"] or {}).get(MARK) == folder
    ]:
        for process in marked:
            with contextlib.suppress(psutil.Error):
                process.kill()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    sys.stdin.read()
    clean_up(sys.argv[1])
