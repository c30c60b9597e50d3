"""Does the virtual clock agree with the wall clock? Compares the two halves of experiments/live.yaml.

python -m experiments.accuracy.virtual_clock [results/studies/live]
"""

import sys

import numpy as np
import pandas as pd

import hpobench
from hpobench.core.stored import StoredRun

THIRDS = (1, 2, 3)


def measures(run: StoredRun) -> dict[str, float]:
    trace, budget_s = run.trace, run.record["config"]["budget"]["time_s"]
    best = {
        f"best loss at {third}/3": trace["val_loss"][trace["wallclock_s"] <= budget_s * third / 3].min()
        for third in THIRDS
    }
    return best | {"evaluations": len(trace), "utilisation": run.record["utilisation"]}


def main(folder: str = "results/studies/live") -> None:
    runs = [run for run in hpobench.load_runs(folder) if run.complete]
    frame = pd.DataFrame([run.labels | measures(run) for run in runs]).melt(["method", "backend"])
    print("| method | measure | live | virtual | gap, in standard deviations |\n|---|---|---|---|---|")
    for (method, measure), rows in frame.groupby(["method", "variable"], sort=False):
        live, virtual = (rows["value"][rows["backend"] == backend] for backend in ("ray", "sim"))
        gap = abs(live.mean() - virtual.mean()) / np.sqrt((live.var() + virtual.var()) / 2)
        cells = " | ".join(f"{side.mean():.4g} ± {side.std():.2g}" for side in (live, virtual))
        print(f"| {method} | {measure} | {cells} | {gap:.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
