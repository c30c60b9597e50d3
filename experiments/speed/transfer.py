"""What a suggestion costs each transfer method, by process CPU time on one thread.

    python experiments/speed/transfer.py [METHOD ...] [--tasks 50] [--trials 50]

The history is of the table `logistic`, with 50 points a task. The search is of that table's rows, and then
of its whole space, where the loss is that of the nearest row. Start-up is TNP's meta-training, unless it is
cached, and the fits to the history. Exits with 1 if a target is missed.
"""

import argparse
import dataclasses
import sys
from time import process_time

import numpy as np

from hpobench.backends.threads import limited_threads
from hpobench.core.prior import Prior
from hpobench.methods.context import DIVERGED, LOSS, RandomDraw
from hpobench.methods.method import Method
from hpobench.runs.plan import Plan
from hpobench.runs.planner import Planner

TARGET_S, TARGET_RATIO = 0.3, 2.0
TASK = "statlog-vehicle-silhouettes"


def timed_search(plan: Plan, on_rows: bool) -> tuple[float, list[float]]:
    """Seconds to start, and for each of the model's picks."""
    method, space, curves = plan.build_method(), plan.task.space, plan.task.curves
    if not on_rows:
        method = Method.build(method.spec, dataclasses.replace(method.context, prior=Prior(space, plan.seed)))
    rows = np.array([space.to_unit(curves.params(row)) for row in range(len(curves))])
    searcher, picks = method.searcher, []
    with limited_threads(1):
        began = process_time()
        searcher.prepare()
        start_s = process_time() - began
        for trial in map(str, range(plan.budget.max_trials)):
            began = process_time()
            params = searcher.suggest(trial)
            if type(params) is dict:
                picks.append(process_time() - began)
            params = params if isinstance(params, RandomDraw) else method.context.prior.place(params)
            searcher.on_trial_placed(trial, params)
            loss = curves.losses[np.square(rows - space.to_unit(params)).sum(axis=1).argmin()]
            searcher.on_trial_complete(trial, {LOSS: loss, DIVERGED: False})
    return start_s, picks


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("methods", nargs="*", help="besides gp and tnp")
    parser.add_argument("--tasks", type=int, default=50)
    parser.add_argument("--trials", type=int, default=50)
    options = parser.parse_args()
    keys = {"task": "table", "task.path": "logistic", "task.name": TASK, "budget.max_trials": options.trials}
    keys |= {"history.source": "others", "history.tasks": options.tasks, "history.points": 50}
    planner, means = Planner("run"), {}
    print(
        "| method | candidates | start-up (s) | mean pick (ms) | slowest pick (ms) |\n|---|---|--:|--:|--:|"
    )
    for name in dict.fromkeys(["gp", "tnp", *options.methods]):
        for over in "rows", "space":
            start_s, picks = timed_search(planner.plan(keys | {"method": name}), over == "rows")
            means[name, over] = mean = np.mean(picks)
            print(
                f"| `{name}` | {over} | {start_s:.1f} | {1e3 * mean:.0f} | {1e3 * max(picks):.0f} |",
                flush=True,
            )
    missed = False
    for over in "rows", "space":
        seconds, ratio = means["tnp", over], means["tnp", over] / means["gp", over]
        missed |= seconds > TARGET_S or ratio > TARGET_RATIO
        print(f"tnp over the {over}: {seconds:.3f} s (target {TARGET_S})", end=", ")
        print(f"{ratio:.2f} times gp's (target {TARGET_RATIO})")
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
