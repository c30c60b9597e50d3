"""Train rows of a recorded GPT table again, and compare them with what the table holds.

    python experiments/accuracy/retrain_rows.py gpt-large [--task NAME --text FILE] [--rows 10] [--seeds 3]

The recording's own seed shows whether this machine reproduces the table. Other seeds show the noise against
which a difference should be judged. Exits with 1 if a row's final loss is further off than that noise.
"""

import argparse
import math
import statistics
from pathlib import Path
from typing import Any

import numpy as np

from hpobench.core.budget import Budget
from hpobench.runs.config import flatten
from hpobench.runs.planner import Planner
from hpobench.runs.record_row import RowTrainer
from hpobench.tasks.table.curves import Row
from hpobench.tasks.table.store import open_table

# Standard deviations over seeds.
TOLERANCE = 3


def trainer_for(config: dict[str, Any], seed: int, text: Path | None) -> RowTrainer:
    settings = dict(config["task"])
    if settings.pop("kind") != "gpt":
        raise SystemExit("Only a GPT table says enough to train its rows again.")
    overrides = {"task": settings.pop("name")} | flatten(settings, "task.")
    if overrides["task"] == "text":
        overrides["task.path"] = text
    task = Planner("train").plan(overrides).task
    if task.data_sha256 != config["data_sha256"]:
        raise SystemExit(f"The table was recorded on another text, with sha256 {config['data_sha256']}.")
    return RowTrainer(task, seed, Budget(**config["budget"], time_s=None, max_trials=1, workers=1))


def final_loss(trainer: RowTrainer, row: Row) -> float:
    return math.inf if trainer.task.has_diverged(row.losses[-1]) else row.losses[-1]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table")
    parser.add_argument("--task")
    parser.add_argument("--text", type=Path, help="the file of a task that was recorded with task=text")
    parser.add_argument("--rows", type=int, default=10)
    parser.add_argument("--seeds", type=int, default=3, help="other seeds for each row, at least 1")
    options = parser.parse_args()
    table = open_table(options.table)
    entry = table.entry(options.task)
    curves, config = table.curves(entry.name), entry.provenance["config"]
    trainers = [trainer_for(config, config["seed"] + n, options.text) for n in range(options.seeds + 1)]

    print("  row  recorded  same seed  largest gap  other seeds: mean        sd")
    picked = np.random.default_rng(0).permutation(len(curves))[: options.rows]
    exact, within, deviations = 0, 0, []
    for row in map(curves.row, sorted(picked)):
        again, *others = (trainer((row.trial, row.params))[0] for trainer in trainers)
        recorded, same, *noisy = (final_loss(trainers[0], r) for r in (row, again, *others))
        gap = max((abs(a - b) for a, b in zip(row.losses, again.losses, strict=False)), default=math.nan)
        finite = [loss for loss in (same, *noisy) if math.isfinite(loss)]
        deviation = statistics.stdev(finite) if len(finite) > 1 else math.nan
        deviations.append(deviation)
        exact += np.array_equal(row.losses, again.losses, equal_nan=True)
        within += same == recorded or abs(same - recorded) <= TOLERANCE * deviation
        print(
            f"{row.trial:5} {recorded:9.4f} {same:10.4f} {gap:12.1e} "
            f"{statistics.fmean(noisy):18.4f} {deviation:9.4f}",
            flush=True,
        )
    print(
        f"{exact} of {len(picked)} curves are identical, and {within} end within {TOLERANCE} standard "
        f"deviations. The median deviation over seeds is {np.nanmedian(deviations):.4f}."
    )
    return int(within < len(picked))


if __name__ == "__main__":
    raise SystemExit(main())
