"""Live runs: how busy the workers are kept, and how promptly the command starts and returns.

    python -m experiments.speed.live overhead    four workers on 0.1 s steps, beside stock Ray Tune
    python -m experiments.speed.live methods     every method on laptop GPTs, through the command

Run it on an otherwise idle machine.
"""

import argparse
import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from experiments.speed import sleeper
from hpobench.runs.config import Composer

WORKERS, MAX_STEPS, REDUCTION_FACTOR = 4, 27, 3
TARGETS = {"overhead": 0.955, "asha": 0.93, "random": 0.93, "asynchronous": 0.9, "exit_s": 5}


def timed_command(words: list[str], folder: Path) -> dict[str, Any]:
    """run.json, with the seconds from the command to the clock's start, and from the deadline to the exit."""
    out = folder / "run"
    command = [str(Path(sys.executable).with_name("hpobench")), "run", *words, f"out={out}"]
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
    """Ray Tune's own ASHA on the same task, counted from the moment that every worker has reported."""
    from ray import cloudpickle, tune

    from hpobench.backends.cluster import private_ray

    cloudpickle.register_pickle_by_value(sleeper)
    results: list[tuple[float, int, float]] = []

    class Trainable(tune.Trainable):
        def setup(self, config: dict[str, Any]) -> None:
            self.model = sleeper.Sleeper(config, 0)

        def reset_config(self, new_config: dict[str, Any]) -> bool:
            self.setup(new_config)
            return True

        def step(self) -> dict[str, float]:
            began = time.perf_counter()
            return {"loss": self.model.step(), "busy_s": time.perf_counter() - began}

    def warm_at() -> float | None:
        seen = set()
        for arrived, process, _ in results:
            seen.add(process)
            if len(seen) == WORKERS:
                return arrived
        return None

    class Clock(tune.Stopper):
        def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
            results.append((time.perf_counter(), result["pid"], result["busy_s"]))
            return False

        def stop_all(self) -> bool:
            return time.perf_counter() > (warm_at() or time.perf_counter()) + seconds

    os.environ["TUNE_DISABLE_AUTO_CALLBACK_LOGGERS"] = str(int(tuned))
    # Otherwise Tune spends its time on a queue of 200 trials.
    os.environ["TUNE_MAX_PENDING_TRIALS_PG"] = str(WORKERS) if tuned else "auto"
    with private_ray(WORKERS, 0), contextlib.redirect_stdout(io.StringIO()):
        tune.run(
            Trainable,
            config={"x": tune.uniform(0, 1)},
            num_samples=-1,
            scheduler=tune.schedulers.ASHAScheduler(max_t=MAX_STEPS, reduction_factor=REDUCTION_FACTOR),
            metric="loss",
            mode="min",
            stop=Clock(),
            reuse_actors=tuned,
            storage_path=str(folder),
            verbose=0,
        )
    start = warm_at() or 0
    return (
        sum(busy_s for arrived, _, busy_s in results if start < arrived <= start + seconds)
        / WORKERS
        / seconds
    )


def overhead(seconds: float, folder: Path) -> None:
    (folder / "space.yaml").write_text("x: {type: float, low: 0, high: 1}")
    task = ["task=custom", f"task.target={sleeper.__file__}:Sleeper", f"task.space={folder}/space.yaml"]
    budget = [f"budget.workers={WORKERS}", f"budget.max_steps={MAX_STEPS}", f"budget.time_s={seconds}"]
    ours = timed_command(["method=asha", *task, *budget], folder)["utilisation"]
    print(f"hpobench               {ours:.3f}  (target {TARGETS['overhead']})")
    for name, tuned in {"Ray Tune, tuned": True, "Ray Tune, by default": False}.items():
        stock = stock_utilisation(seconds, tuned, folder)
        print(f"{name:<23}{stock:.3f}  ({(1 - stock) / (1 - ours):.1f} times our idle time)")


def methods(names: list[str], seconds: float, words: list[str], folder: Path) -> None:
    print(f"method, utilisation (target), trials, seconds to start, to exit (target {TARGETS['exit_s']})")
    for name in names or Composer("run").options("method"):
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
    parser.add_argument("what", choices=["overhead", "methods"])
    parser.add_argument("names", nargs="*", help="the methods to time; all by default")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--set", nargs="*", default=["task=pydocs", "space=large"], metavar="key=value")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.what == "overhead":
            overhead(options.seconds, Path(scratch))
        else:
            methods(options.names, options.seconds, options.set, Path(scratch))
