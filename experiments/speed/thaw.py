"""What a decision costs thaw as a search grows: python -m experiments.speed.thaw

A decision is a suggestion, or the choice of a trial to resume. It is timed by the process's CPU clock on one
thread, in a replay of a made-up table. Exits with 1 if the target is missed.
"""

import sys
import tempfile
from pathlib import Path
from time import process_time
from typing import Any
from unittest import mock

import numpy as np

import hpobench
from experiments.speed.made_up import write_made_up_table
from hpobench.methods.thaw.policy import Choice, Policy

TARGET_MS, TARGET_TRIALS = 20, 500
SEEN, WINDOW = (100, TARGET_TRIALS, 1000), 50


def main() -> None:
    decisions, choose = [], Policy.choose

    def timed(policy: Policy, *arguments: Any) -> Choice | None:
        began, choice = process_time(), choose(policy, *arguments)
        decisions.append((len(policy.curves.courses), 1e3 * (process_time() - began)))
        return choice

    with tempfile.TemporaryDirectory() as scratch, mock.patch.object(Policy, "choose", timed):
        write_made_up_table(Path(scratch), 5000, np.random.default_rng())
        keys = {"task.path": scratch, "budget.time_s": None, "budget.max_trials": max(SEEN)}
        hpobench.run(keys, task="table", method="thaw", out=Path(scratch, "run"))
    trials, milliseconds = np.transpose(decisions)
    means = {seen: milliseconds[(seen - WINDOW < trials) & (trials <= seen)].mean() for seen in SEEN}
    for seen, mean in means.items():
        print(f"after {seen:,} trials: {mean:.1f} ms" + f" (target {TARGET_MS})" * (seen == TARGET_TRIALS))
    print(f"the slowest, which refits the model: {milliseconds.max():.0f} ms")
    sys.exit(int(means[TARGET_TRIALS] > TARGET_MS))


if __name__ == "__main__":
    main()
