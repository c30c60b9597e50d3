"""What a run says as it starts and when it is over."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from hpobench.core import schema
from hpobench.core.stored import StoredRun
from hpobench.core.wording import counted, duration, setting
from hpobench.runs.config import TEXT_KEYS, Overrides
from hpobench.runs.plan import Plan

# What Hydra reads as text with no quotes.
_PLAIN_WORD = re.compile(r"(?!(true|false|null|inf|nan)$)[a-z][\w-]*", re.IGNORECASE | re.ASCII)
_SEARCH_ONLY = ("time_s", "trainings", "max_trials", "max_steps", "workers")


def print_heading(plan: Plan, overrides: Overrides) -> None:
    config, budget, backend = plan.config, plan.budget, plan.backend
    space = f", {config['space_name']} space" if config["space_name"] != "own" else ""
    print(f"{plan.method.name if plan.method else 'Training'} on {plan.task.name}{space}, seed {plan.seed}")

    name, device = config["budget"]["name"], config["task"].get("device")
    if overrides.get("budget", "auto") == "auto" and name != "auto":
        name += " (chosen by auto: " + ("CUDA found)" if device == "cuda" else "no GPU in use)")
    limits = [duration(budget.time_s)] if budget.time_s else []
    limits += [counted(budget.max_trials, "trial")] if budget.max_trials and plan.method else []
    print(f"Budget {name}: {', '.join([*limits, f'up to {budget.max_steps:,} steps a trial'])}")
    if plan.method:
        share = getattr(backend, "gpus_per_trial", 0)
        each = f"{share:g} GPU" if share else counted(backend.threads, "thread")
        where = "on a virtual clock" if backend.name == "sim" else f"on Ray Tune, {each} each"
        print(f"{counted(budget.workers, 'worker')} {where}")
    if config["budget"]["name"] == "paper" and device == "cpu":
        print("Note: the paper's sizes are meant for GPUs. On a CPU, one evaluation takes minutes.")
    print(flush=True)


def print_summary(plan: Plan, overrides: Overrides, out: Path) -> None:
    record = StoredRun.in_folder(out).record
    if "trials" not in record:
        return
    lines = [""] if record["complete"] else ["", "The run was interrupted. So far:"]
    if best := record["best"]:
        whole = (
            f"; {best['whole_val_loss']:.4f} on the whole validation text" if "whole_val_loss" in best else ""
        )
        lines.append(f"Best loss {best['val_loss']:.4f} (trial {best['trial']}, step {best['step']}){whole}")
        lines.append("  " + " ".join(setting(name, value) for name, value in best["params"].items()))
    if plan.method:
        statuses = ", ".join(f"{count} {status}" for status, count in sorted(record["trials"].items()))
        trials = counted(sum(record["trials"].values()), "trial")
        lines.append(f"{trials} in {duration(record['elapsed_s'])}: {statuses}")
        done = [f"{count} {action.replace('_', ' ')}" for action, count in record["actions"].items() if count]
        startup = f"; start-up {duration(record['startup_s'])}" if record["startup_s"] else ""
        lines.append(
            f"Utilisation {record['utilisation']:.3f}{startup}" + (f"; {', '.join(done)}" if done else "")
        )
    if record["failures"]:
        first = record["failures"][0]
        lines.append(f"Trial {first['trial']} failed: {first['reason']}")
    lines += [f"Note: {note}" for note in record["notes"]]
    if best and plan.method and not plan.task.replays:
        lines += ["", "Repeat the winner:", "  " + _repeat_command(plan, overrides, best, out)]
    files = [name for name in schema.RUN_FILES if (out / name).exists()]
    print("\n".join([*lines, "", f"Files in {out}: {', '.join(files)}"]))


def _repeat_command(plan: Plan, overrides: Overrides, best: dict[str, Any], out: Path) -> str:
    config = plan.config
    budget = overrides.get("budget", "auto")
    words = [
        f"task={overrides.get('task', 'shakespeare')}",
        f"budget={config['budget']['name'] if budget == 'auto' else budget}",
    ]
    for key, value in overrides.items():
        group, _, name = key.partition(".")
        if group == "task" and name in config["task"]:
            # As resolved, since an interpolation could follow the shorter max_steps below.
            words.append(_word(key, config["task"][name]))
        elif group in ("task", "budget") and name and name not in _SEARCH_ONLY:
            words.append(_word(key, value))
    if overrides.get("backend.gpus_per_trial") == 0 and "device" in config["task"]:
        words.append("task.device=cpu")
    words += [
        f"budget.max_steps={best['step']}",
        f"seed={plan.seed}",
        f"backend.threads={plan.backend.threads}",
    ]
    if (out / schema.SCHEDULE_FILE).exists():
        words.append(f"schedule={out / schema.SCHEDULE_FILE}")
    else:
        words += [_word(f"params.{name}", value) for name, value in best["params"].items()]
    return shlex.join(["hpobench", "train", *words])


def _word(key: str, value: Any) -> str:
    if not isinstance(value, str):
        return f"{key}={json.dumps(value)}"
    plain = key in TEXT_KEYS or _PLAIN_WORD.fullmatch(value)
    return f"{key}={value if plain else QuotedString(value, Quote.double).with_quotes()}"
