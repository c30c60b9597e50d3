"""Run a study file: many methods, tasks and seeds. The same command continues an interrupted study.

  hpobench study FILE.yaml [out=DIR] [seeds=N] [jobs=N] [cluster=HOST:PORT] [key=value ...] [--dry-run]

A study file:

  set:   {backend: sim, task: table, task.path: gpt-large}
  vary:  {method: [random, asha, {label: eager, name: asha, reduction_factor: 4}]}
  seeds: 10

Any other key=value is added to `set`. The default folder is results/runs/FILE.
"""

from collections import defaultdict
from typing import TYPE_CHECKING

from hpobench.cli.arguments import parse_overrides, parser_for, split_paths
from hpobench.core.errors import InputError
from hpobench.core.wording import counted, duration

if TYPE_CHECKING:
    from hpobench.runs.plan import Plan
    from hpobench.runs.study_file import Study


def main(arguments: list[str]) -> None:
    parser = parser_for("study", __doc__)
    parser.add_argument("--dry-run", action="store_true", help="print the runs and their cost, and stop")
    options = parser.parse_intermixed_args(arguments)
    from hpobench.runs.study_file import COMMAND_LINE_KEYS, read_study

    files, words = split_paths(options.words, COMMAND_LINE_KEYS)
    if len(files) != 1:
        raise InputError("Give one study file, as in `hpobench study experiments/main.yaml`.")
    run_and_show(
        read_study(files[0], parse_overrides(words, ["cluster"]), options.config_dir), options.dry_run
    )


def run_and_show(study: "Study", dry_run: bool) -> None:
    import shlex

    from hpobench.cli.progress import progress
    from hpobench.runs.study import run_study

    if dry_run:
        _print_dry_run(study)
        return
    with progress("runs") as show:
        runs = run_study(study, show)
    print(f"{counted(len(runs), 'run')} in {study.out}")
    print(f"Compare them: hpobench report {shlex.quote(str(study.out))}")


def _print_dry_run(study: "Study") -> None:
    from hpobench.runs.study_runs import plan_runs, unfinished

    runs = plan_runs(study)
    pending = unfinished(runs, study.out)
    seeds_left = defaultdict(list)
    for run in pending:
        seeds_left[id(run.plan.config)].append(run.plan.seed)
    training_s, wall_s, unknown = 0.0, 0.0, 0
    for run in runs[: len(study.cells)]:
        plan, left = run.plan, len(seeds_left[id(run.plan.config)])
        cost_s = _training_s(plan)
        each = (
            "replayed"
            if plan.task.replays
            else f"{duration(cost_s)} of training each"
            if cost_s
            else "cost unknown"
        )
        what = ", ".join(f"{key}={label}" for key, label in run.labels.items()) or run.name
        print(f"{what}: {left} of {counted(len(study.seeds), 'seed')} to run, {each}")
        training_s += left * (cost_s or 0)
        wall_s += left * (plan.budget.time_s or 0) * (plan.backend.name == "ray")
        unknown += left * (cost_s is None)
    print(f"\n{counted(len(runs), 'run')}, {len(pending):,} still to run, into {study.out}")
    if training_s:
        more = f", and {counted(unknown, 'run')} of unknown cost" if unknown else ""
        print(f"Cost: up to {duration(training_s)} of one worker's core or GPU{more}")
        if any("cost" in run.plan.config for run in pending):
            print("That is by the virtual clock. A machine that is slower than its cost model takes longer.")
    if wall_s:
        print(f"Live runs go one after another: {duration(wall_s)} by the wall clock")


def _training_s(plan: "Plan") -> float | None:
    budget = plan.budget
    if plan.task.replays:
        return 0.0
    if budget.time_s:
        return budget.time_s * budget.workers
    # Only the virtual clock's cost model is sure to be for this device.
    if "cost" in plan.config and budget.max_trials:
        return budget.max_trials * plan.task.full_training_s(budget)
    return None
