"""Live runs: how busy the workers are kept, and how promptly the command starts and returns.

    python -m experiments.speed.live overhead    four workers on 0.1 s steps, beside stock Ray Tune
    python -m experiments.speed.live start-up    from the command to the first trial, beside a bare script
    python -m experiments.speed.live methods     methods on laptop GPTs, through the command

Run it on an otherwise idle machine.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from ray import cloudpickle

from experiments.speed import sleeper
from experiments.speed.processes import HPOBENCH
from experiments.speed.stock_ray import stock_search

WORKERS, MAX_STEPS, START_UP_TURNS = 4, 27, 3
USUAL_METHODS = ("random", "asha", "bayesopt_asha", "tpe_asha", "pbt", "bohb", "thaw")
TARGETS = {"overhead": 0.955, "asha": 0.93, "random": 0.93, "asynchronous": 0.9, "exit_s": 5}


def timed_command(words: list[str], folder: Path) -> dict[str, Any]:
    """run.json, with the seconds from the command to the clock's start, and from the deadline to the exit."""
    out = folder / "run"
    command = [HPOBENCH, "run", *words, f"out={out}"]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        # The first progress line comes within one poll of the clock's start, and says how much is left.
        next(line for line in process.stdout if " left | " in line)
        started = time.perf_counter()
        process.stdout.read()
    ended = time.perf_counter()
    record = json.loads((out / "run.json").read_text())
    return record | {"to_start_s": started - began, "exit_s": ended - started - record["elapsed_s"]}


def stock_utilisation(seconds: float, tuned: bool, folder: Path) -> float:
    cloudpickle.register_pickle_by_value(sleeper)
    results = stock_search(
        lambda params: sleeper.Sleeper(params, 0).step,
        lambda: {"x": random.random()},
        workers=WORKERS,
        evaluations=MAX_STEPS,
        seconds=seconds,
        tuned=tuned,
        folder=folder,
    )
    return sum(result.busy_s for result in results if result.clock_s > 0) / WORKERS / seconds


def custom_task(target: str, folder: Path) -> list[str]:
    (folder / "space.yaml").write_text("x: {type: float, low: 0, high: 1}")
    return ["task=custom", f"task.target={Path(__file__).parent / target}", f"task.space={folder}/space.yaml"]


def start_up(folder: Path) -> None:
    """From the command to the first step of a task that imports torch, on one worker."""
    ours = [HPOBENCH, "run", *custom_task("first_step.py:FirstStep", folder), "budget.workers=1"]
    bare = [sys.executable, "-m", "experiments.speed.first_step"]
    seconds = defaultdict(list)
    for turn in range(START_UP_TURNS):
        commands = {"hpobench": [*ours, "budget.max_trials=2", f"out={folder}/{turn}"], "Ray Tune": bare}
        for name, command in commands.items():
            note, began = folder / f"{name}-{turn}", time.time()
            environment = os.environ | {"HPOBENCH_FIRST_STEP": str(note)}
            subprocess.run(command, env=environment, capture_output=True, check=True)
            seconds[name].append(float(note.read_text().split()[0]) - began)
    for name, times in seconds.items():
        spread = f"{min(times):.1f} to {max(times):.1f}"
        print(f"{name:<10}{statistics.median(times):.1f} s to the first step ({spread})")


def overhead(seconds: float, folder: Path) -> None:
    task = custom_task("sleeper.py:Sleeper", folder)
    budget = [f"budget.workers={WORKERS}", f"budget.max_steps={MAX_STEPS}", f"budget.time_s={seconds}"]
    ours = timed_command(["method=asha", *task, *budget], folder)["utilisation"]
    print(f"hpobench               {ours:.3f}  (target {TARGETS['overhead']})")
    for name, tuned in {"Ray Tune, tuned": True, "Ray Tune, by default": False}.items():
        stock = stock_utilisation(seconds, tuned, folder)
        print(f"{name:<23}{stock:.3f}  ({(1 - stock) / (1 - ours):.1f} times our idle time)")


def methods(names: list[str], seconds: float, words: list[str], folder: Path) -> None:
    print(f"method, utilisation (target), trials, seconds to start, to exit (target {TARGETS['exit_s']})")
    for name in names or USUAL_METHODS:
        (folder / name).mkdir()
        record = timed_command(
            [f"method={name}", "budget=laptop", f"budget.time_s={seconds}", *words], folder / name
        )
        synchronous = record["config"]["method"].get("synchronous")
        target = "synchronous" if synchronous else TARGETS.get(name, TARGETS["asynchronous"])
        trials = sum(record["trials"].values())
        waits = f"{record['to_start_s']:.1f}, {record['exit_s']:.1f}"
        print(f"{name:<15}{record['utilisation']:.3f} ({target}), {trials}, {waits}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["overhead", "start-up", "methods"])
    parser.add_argument("names", nargs="*", help="the methods to time")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--set", nargs="*", default=["task=pydocs", "space=large"], metavar="key=value")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.what == "overhead":
            overhead(options.seconds, Path(scratch))
        elif options.what == "start-up":
            start_up(Path(scratch))
        else:
            methods(options.names, options.seconds, options.set, Path(scratch))
