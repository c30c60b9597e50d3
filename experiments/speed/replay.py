"""How fast tables replay, beside Syne Tune's simulator. Needs the `rivals` extra.

    python -m experiments.speed.replay TABLES/lcbench --task adult [--parts scaling opening methods versus]

Every figure is CPU time, children included, of a process with one job, so other work on the machine
matters little. Ours is the whole of `hpobench study`, from start-up to the last trace on disk.
Syne Tune is charged only for building and running its tuners, without its imports or loading the table.
"""

import argparse
import contextlib
import io
import itertools
import json
import logging
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from experiments.speed.processes import HPOBENCH, Cost, measured
from hpobench.cli.main import main as hpobench_main
from hpobench.core.stored import find_runs
from hpobench.tasks.table.curves import Curves
from hpobench.tasks.table.store import open_table

WORKERS = 4
TRAININGS = 20
MODEL_BASED = ("bayesopt", "bayesopt_asha", "bohb", "tpe", "tpe_asha", "cmaes", "pso")
# Simulated seconds between Syne Tune's polls. A step of an untimed table takes 1.
SLEEP_TIMES = (0.1, 1, 5, 10, 25, 50)


def study_words(settings: dict[str, Any], seeds: int, folder: str) -> list[str]:
    file = Path(folder, "study.yaml")
    file.write_text(json.dumps({"set": settings, "seeds": seeds, "jobs": 1}))
    return ["study", str(file), f"out={folder}/out"]


def warm_study_s(settings: dict[str, Any], seeds: int) -> float:
    """In this process, where only the first study pays for imports."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        began = time.process_time()
        if hpobench_main(study_words(settings, seeds, folder)):
            raise SystemExit("The study failed")
        return time.process_time() - began


def study(settings: dict[str, Any], seeds: int) -> tuple[Cost, list[dict[str, Any]], int]:
    """Its usage, each run's run.json, and how many files and folders it left."""
    with tempfile.TemporaryDirectory() as folder:
        usage, out = measured(HPOBENCH, *study_words(settings, seeds, folder)), Path(folder, "out")
        return usage, [run.record for run in find_runs(out)], len(list(out.rglob("*")))


def syne_tune_rate(curves: Curves, sleep_s: float, by_number: bool, seeds: int) -> tuple[float, float]:
    """Results a second and a run: ASHA on these rows, with our workers and budget in trainings.

    `by_number` gives it the row's number as its only hyperparameter, and so an array look-up.
    """
    import pandas as pd
    from syne_tune import StoppingCriterion, Tuner
    from syne_tune.backend.simulator_backend.simulator_callback import SimulatorCallback
    from syne_tune.blackbox_repository.blackbox_tabular import BlackboxTabular
    from syne_tune.blackbox_repository.simulated_tabular_backend import UserBlackboxBackend
    from syne_tune.config_space import randint, uniform
    from syne_tune.optimizer.schedulers.asha import AsynchronousSuccessiveHalving

    class ByNumber(BlackboxTabular):
        def _objective_function(self, configuration: dict, *arguments: Any, **keywords: Any) -> Any:
            return super()._objective_function(configuration["row"], *arguments, **keywords)

    losses = curves.losses.reshape(len(curves), 1, -1)
    length = losses.shape[-1]
    costs_s = (curves.steps if curves.costs_s is None else curves.costs_s).reshape(losses.shape)
    if by_number:
        rows = pd.DataFrame({"row": range(len(curves))})
        space = {"row": randint(0, len(curves) - 1)}
    else:
        rows = pd.DataFrame(curves.settings, columns=list(curves.space.dimensions))
        space = {name: uniform(rows[name].min(), rows[name].max()) for name in rows}
    blackbox = (ByNumber if by_number else BlackboxTabular)(
        rows, space, {"epoch": randint(1, length)}, np.stack([losses, costs_s], -1), None, ["loss", "seconds"]
    )
    points, results, spent_s = rows.to_dict("records"), 0, 0.0
    for seed in range(seeds):
        # Far more rows than a run reaches, and few enough to cost it nothing.
        drawn = [
            points[row] for row in np.random.default_rng(seed).permutation(len(points))[: 25 * TRAININGS]
        ]
        began, callback = time.process_time(), SimulatorCallback()
        scheduler = AsynchronousSuccessiveHalving(
            space,
            "loss",
            time_attr="epoch",
            max_t=length,
            random_seed=seed,
            searcher_kwargs={"points_to_evaluate": drawn},
        )
        with contextlib.redirect_stdout(io.StringIO()):
            Tuner(
                UserBlackboxBackend(blackbox, "seconds", tuner_sleep_time=sleep_s),
                scheduler,
                StoppingCriterion(max_wallclock_time=TRAININGS * costs_s[..., -1].mean() / WORKERS),
                WORKERS,
                sleep_time=0,
                results_update_interval=1e9,
                print_update_interval=1e9,
                callbacks=[callback],
                save_tuner=False,
            ).run()
        spent_s += time.process_time() - began
        results += len(callback.results)
    return results / spent_s, results / seeds


def versus(table: dict[str, Any], options: argparse.Namespace) -> None:
    curves = open_table(options.table).curves(options.task)
    # Syne Tune's tables are rectangular, so it goes without the curves that end early.
    length = np.diff(curves.bounds).max()
    curves = Curves.from_rows(curves.space, [row for row in curves.rows() if len(row.steps) == length])
    logging.getLogger("syne_tune").setLevel(logging.ERROR)
    ours, theirs = [], {setting: [] for setting in itertools.product(SLEEP_TIMES, (False, True))}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SYNETUNE_FOLDER"] = folder
        syne_tune_rate(curves, 5, True, seeds=1)
        for _ in range(options.repeats):
            usage, records, _ = study(
                table | {"method": "asha", "budget.trainings": TRAININGS}, options.seeds
            )
            results = sum(record["results"] for record in records)
            ours.append(results / usage.cpu_s)
            for setting, rates in theirs.items():
                rates.append(syne_tune_rate(curves, *setting, seeds=5))
    print(
        f"hpobench, {options.seeds} runs of {results / options.seeds:.0f} results: {spread(ours)} results/s"
    )
    for (sleep_s, by_number), rates in theirs.items():
        print(
            f"Syne Tune, tuner_sleep_time={sleep_s}, rows by {'number' if by_number else 'value'}, "
            f"{rates[-1][1]:.0f} results a run: {spread([rate for rate, _ in rates])} results/s"
        )
    best = max(statistics.median(rate for rate, _ in rates) for rates in theirs.values())
    print(f"hpobench over Syne Tune at its best: {statistics.median(ours) / best:.1f}x")


def scaling(table: dict[str, Any], options: argparse.Namespace) -> None:
    """With short runs, in which anything that grows with the study shows the most."""
    settings = table | {"method": "asha", "budget.trainings": 2}
    cold = {runs: study(settings, runs) for runs in (100, 10_000)}
    warm_study_s(settings, 1)
    for runs, (usage, records, files) in cold.items():
        print(
            f"{len(records):,} runs: {1000 * usage.cpu_s / runs:.2f} ms a run, "
            f"{1000 * warm_study_s(settings, runs) / runs:.2f} ms without the imports, "
            f"peak {usage.megabytes:.0f} MB, {files} files and folders"
        )


def methods(table: dict[str, Any], options: argparse.Namespace) -> None:
    for method in MODEL_BASED:
        _, records, _ = study(table | {"method": method}, seeds=3)
        suggestions = sum(record["thinking"]["suggestions"] for record in records)
        seconds = sum(record["thinking"]["suggesting_s"] for record in records)
        print(
            f"{method}: {1000 * seconds / suggestions:.2f} ms a suggestion by the wall clock, "
            f"{suggestions / len(records):.0f} suggestions a run"
        )


def opening(table: dict[str, Any], options: argparse.Namespace) -> None:
    code = (
        "import sys; from hpobench.tasks.table.store import open_table; "
        "open_table(sys.argv[1]).curves(sys.argv[2])"
    )
    opened, ran = [], []
    for _ in range(options.repeats):
        opened.append(measured(sys.executable, "-c", code, options.table, options.task).cpu_s)
        with tempfile.TemporaryDirectory() as out:
            ran.append(measured(HPOBENCH, "run", *(f"{k}={v}" for k, v in table.items()), f"out={out}").cpu_s)
    print(f"Opening the table and reading one task, in a new process: {spread(opened, '.2f')} s")
    print(f"`hpobench run`, with its figure: {spread(ran, '.2f')} s")


def spread(values: list[float], form: str = ",.0f") -> str:
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def main() -> None:
    parts = {part.__name__: part for part in (scaling, opening, methods, versus)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table")
    parser.add_argument("--task")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    options.table = str(Path(options.table).resolve()) if Path(options.table).is_dir() else options.table
    options.task = open_table(options.table).entry(options.task).name
    table = {
        "task": "table",
        "task.path": options.table,
        "task.name": options.task,
        "budget.workers": WORKERS,
    }
    for name in options.parts:
        parts[name](table, options)


if __name__ == "__main__":
    main()
