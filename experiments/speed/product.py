"""The whole product beside what a competent user would write: a plain PyTorch GPT under Ray Tune's ASHA.

    python -m experiments.speed.product [--seconds 120] [--seeds 5] [--default-seeds 1]

All search `large` at the `laptop` sizes, with the same random draws and the same scored characters, and take
turns seed by seed. Run it on an otherwise idle machine.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from ray import cloudpickle

import hpobench
from experiments.speed import plain_gpt
from experiments.speed.stock_ray import stock_search
from hpobench.analysis.best_so_far import BestSoFar
from hpobench.runs.planner import Planner
from hpobench.tasks.gpt.validation import UNSCORED, validation_batches

TARGET_STEPS, TARGET_SPEED_UP = 3, 5
STOCK, BY_DEFAULT = "Ray Tune, tuned", "Ray Tune, by default"
_WINDOWS_AT_ONCE = 64


class Outcome(NamedTuple):
    clock_s: np.ndarray
    losses: np.ndarray

    def seconds_to(self, target: float, budget_s: float) -> float:
        return float(BestSoFar.of(self.clock_s, self.losses).spent_to_reach(target).clip(0, budget_s))


def ours(method: str, keys: dict[str, Any], folder: Path) -> Outcome:
    trace = hpobench.run(keys, method=method, out=folder).trace
    return Outcome(trace.wallclock_s.to_numpy(), trace.val_loss.to_numpy())


def stock(tuned: bool, keys: dict[str, Any], folder: Path) -> Outcome:
    plan = Planner("run").plan(keys)
    corpus, seed, budget = plan.task.corpus, plan.seed, plan.budget
    eval_chars = plan.task.settings.eval_chars

    def build(params: dict[str, Any]) -> Callable[[], float]:
        trainer = plain_gpt.PlainTrainer(corpus.train, len(corpus.vocabulary), params, seed)
        windows = validation_batches(corpus.val, eval_chars, params["block_size"], _WINDOWS_AT_ONCE)
        batches = [tuple(map(torch.from_numpy, batch)) for batch in windows]

        def step() -> float:
            trainer.train(budget.eval_every)
            trainer.model.eval()
            with torch.no_grad():
                total = sum(trainer.model(x, y) * (y != UNSCORED).sum() for x, y in batches)
            return float(total) / eval_chars

        return step

    cloudpickle.register_pickle_by_value(plain_gpt)
    results = stock_search(
        build,
        plan.task.prior(seed, budget).draw,
        workers=budget.workers,
        evaluations=plan.task.count_evaluations(budget),
        seconds=budget.time_s,
        tuned=tuned,
        folder=folder,
    )
    return Outcome(*np.transpose([(result.clock_s, result.loss) for result in results]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--default-seeds", type=int, default=1, help="how many also run Ray's defaults")
    parser.add_argument("--task", default="shakespeare", choices=["shakespeare", "pydocs"])
    options = parser.parse_args()
    runners = {
        STOCK: lambda *run: stock(True, *run),
        "hpobench, asha": lambda *run: ours("asha", *run),
        "hpobench, thaw": lambda *run: ours("thaw", *run),
        BY_DEFAULT: lambda *run: stock(False, *run),
    }
    keys = {"task": options.task, "task.device": "cpu", "space": "large", "budget": "laptop"}
    outcomes = defaultdict(list)
    for seed in range(options.seeds):
        for name, runner in runners.items():
            if name != BY_DEFAULT or seed < options.default_seeds:
                with tempfile.TemporaryDirectory() as scratch:
                    run = runner(
                        keys | {"budget.time_s": options.seconds, "seed": seed}, Path(scratch, "run")
                    )
                outcomes[name].append(run)
                summary = f"{len(run.losses)} evaluations, loss {np.nanmin(run.losses):.3f}"
                print(f"seed {seed}, {name}: {summary}", file=sys.stderr)
    report(outcomes, options.seconds)


def report(outcomes: dict[str, list[Outcome]], budget_s: float) -> None:
    target = np.median([np.nanmin(run.losses) for run in outcomes[STOCK]])
    print(f"Targets: {TARGET_STEPS}x the steps, and with thaw a speed-up of {TARGET_SPEED_UP}.\n")
    print("| runner | seeds | steps | speed-up | final loss |\n|---|--:|--:|--:|--:|")
    for name, runs in outcomes.items():
        sides = runs, outcomes[STOCK][: len(runs)]
        steps, stock_steps = (sum(len(run.losses) for run in side) for side in sides)
        spent, stock_spent = (sum(run.seconds_to(target, budget_s) for run in side) for side in sides)
        final = np.mean([np.nanmin(run.losses) for run in runs])
        ratios = f"{steps / stock_steps:.2f}x | {stock_spent / spent:.2f}x"
        print(f"| {name} | {len(runs)} | {ratios} | {final:.3f} |")


if __name__ == "__main__":
    main()
