"""Ray Tune's own ASHA, as a user would run it: the peer of the live benchmarks. Ray starts on loopback."""

import contextlib
import io
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ray import tune

from hpobench.backends.cluster import private_ray

REDUCTION_FACTOR = 3


class Result(NamedTuple):
    # From the moment that every worker has begun its first step, so start-up costs Ray nothing.
    clock_s: float
    loss: float
    busy_s: float


def stock_search(
    build: Callable[[dict[str, Any]], Callable[[], float]],
    draw: Callable[[], dict[str, Any]],
    *,
    workers: int,
    evaluations: int,
    seconds: float,
    tuned: bool,
    folder: Path,
) -> list[Result]:
    """`build(params)` gives a trial's step. `tuned` reuses actors, and has no loggers and a short queue."""
    results: list[Result] = []
    first_steps: dict[int, float] = {}
    warm_at: list[float] = []
    folder.mkdir(exist_ok=True)
    started = tempfile.mkdtemp(dir=folder)

    class Trainable(tune.Trainable):
        def setup(self, config: dict[str, Any]) -> None:
            self.advance = build(config["params"])
            # Tune drops an actor that is still starting when another comes free, and may never fill up.
            Path(started, str(os.getpid())).touch()
            while len(os.listdir(started)) < workers:
                time.sleep(0.01)

        def reset_config(self, new_config: dict[str, Any]) -> bool:
            self.setup(new_config)
            return True

        def step(self) -> dict[str, float]:
            began = time.perf_counter()
            return {"loss": self.advance(), "busy_s": time.perf_counter() - began}

    class Clock(tune.Stopper):
        def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
            results.append(Result(time.perf_counter(), result["loss"], result["busy_s"]))
            first_steps.setdefault(result["pid"], results[-1].clock_s - result["busy_s"])
            if len(first_steps) >= workers and not warm_at:
                warm_at.append(max(first_steps.values()))
            return False

        def stop_all(self) -> bool:
            return bool(warm_at) and time.perf_counter() > warm_at[0] + seconds

    os.environ["TUNE_DISABLE_AUTO_CALLBACK_LOGGERS"] = str(int(tuned))
    # Otherwise Tune spends its time on a queue of 200 trials.
    os.environ["TUNE_MAX_PENDING_TRIALS_PG"] = str(workers) if tuned else "auto"
    with private_ray(workers, 0), contextlib.redirect_stdout(io.StringIO()):
        tune.run(
            Trainable,
            config={"params": tune.sample_from(lambda _: draw())},
            num_samples=-1,
            scheduler=tune.schedulers.ASHAScheduler(max_t=evaluations, reduction_factor=REDUCTION_FACTOR),
            metric="loss",
            mode="min",
            stop=Clock(),
            reuse_actors=tuned,
            storage_path=str(folder),
            verbose=0,
        )
    shifted = (result._replace(clock_s=result.clock_s - warm_at[0]) for result in results)
    return [result for result in shifted if result.clock_s <= seconds]
