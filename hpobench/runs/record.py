"""Recording a table: whole curves over a quasi-random design, resumable and extendable."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from hpobench.backends.crew import FIRST_TRIALS
from hpobench.core.errors import InputError, RunError, validating
from hpobench.core.files import owning
from hpobench.core.schema import TASK_LOCATIONS
from hpobench.core.space import Params
from hpobench.runs.config import Overrides, flatten
from hpobench.runs.design import sobol_design
from hpobench.runs.parallel import default_jobs, parallel_map
from hpobench.runs.plan import Plan
from hpobench.runs.planner import Planner
from hpobench.runs.record_row import RowTrainer, Timing, cumulative
from hpobench.runs.single import cluster_of
from hpobench.tasks.gpt.task import GptTask
from hpobench.tasks.table.curves import Row
from hpobench.tasks.table.layout import INDEX_FILE, TaskEntry, holds_table
from hpobench.tasks.table.writer import TaskWriter

MAX_ROWS = 1_000_000
_SEARCH_ONLY = (
    *("method", "backend", "keep_weights"),
    *("budget.time_s", "budget.trainings", "budget.max_trials", "budget.workers"),
)
# Where things lie changes no curve, and a table that is passed on shouldn't tell.
_LOCATIONS = (*TASK_LOCATIONS, "_target_")

Trained = tuple[Row, dict[str, Any]]


class RecordSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    out: Path
    rows: Annotated[int, Field(gt=0, le=MAX_ROWS, strict=True)]
    name: Annotated[str, Field(min_length=1)] | None = None
    jobs: Annotated[int, Field(gt=0, strict=True)] | None = None
    cluster: str | None = None
    timing: Timing = "cpu"
    # Put a GPT task's stored rows under this command's cost model, which needs no training.
    reprice: bool = False


def record(
    overrides: Overrides,
    config_dirs: Sequence[Path] = (),
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> tuple[str, list[Row]]:
    """Train whichever rows the table lacks. Returns the task's name in the table, and all its rows."""
    with validating(""):
        settings = RecordSettings(**{k: v for k, v in overrides.items() if k in RecordSettings.model_fields})
    plan = _plan({k: v for k, v in overrides.items() if k not in RecordSettings.model_fields}, config_dirs)
    folder, task = settings.out.expanduser(), plan.task
    if holds_table(folder) and not (folder / INDEX_FILE).exists():
        raise InputError(f"{folder} already holds a table that was not recorded. Choose another out=.")
    entry = TaskEntry(
        name=settings.name or task.name,
        diverged_above=task.diverged_above if math.isfinite(task.diverged_above) else None,
        provenance={"source": _source(plan), "config": _recipe(plan, settings.timing), "environments": []},
    )
    with cluster_of({"backend.address": settings.cluster}), owning(folder):
        writer = TaskWriter(folder, task.space, entry.name)
        design = sobol_design(task.space, plan.seed, settings.rows)
        _check_extends(writer, entry, design, folder, settings.reprice)
        if settings.reprice:
            _reprice(writer, plan, entry.provenance["config"])
        entry = writer.entry or entry
        writer.consolidate()

        missing = [(trial, params) for trial, params in enumerate(design) if trial not in writer.rows]
        done = len(design) - len(missing)
        on_progress(done, len(design))
        on_cluster, gpu = bool(settings.cluster), plan.config["task"].get("device") == "cuda"
        jobs = max(1, min(settings.jobs or default_jobs(1, on_cluster, gpu), len(missing)))
        train = RowTrainer(task, plan.seed, plan.budget, settings.timing)
        results = parallel_map(train, missing, jobs, on_cluster, gpu)
        with closing(results):  # type: ignore[type-var]
            for row, environment in results if writer.rows else _once_one_succeeds(results):
                entry = entry.with_environment(environment)
                writer.add(row, entry)
                done += 1
                on_progress(done, len(design))
        writer.consolidate()
    return entry.name, [writer.rows[trial] for trial in sorted(writer.rows)]


def _plan(overrides: Overrides, config_dirs: Sequence[Path]) -> Plan:
    for key in overrides:
        if key.lstrip("+~").startswith(_SEARCH_ONLY):
            raise InputError(
                f"{key} would have no effect: a recording trains every row to the end. "
                "Its own keys are rows=, jobs= and cluster=."
            )
    planner = Planner("run", config_dirs)
    if planner.composer.task_kind(overrides) == "table":
        raise InputError("A table has nothing to train. Record a GPT task or a custom one.")
    return planner.plan({**overrides, "method": "random", "backend": "sim"})


def _source(plan: Plan) -> str:
    task = plan.config["task"]
    return Path(task.get("path") or task.get("target") or plan.task.name).name


def _recipe(plan: Plan, timing: Timing) -> dict[str, Any]:
    """All that decides a row's curve and its costs."""
    return {
        "task": {key: value for key, value in plan.config["task"].items() if key not in _LOCATIONS},
        "data_sha256": plan.task.data_sha256,
        "seed": plan.seed,
        "budget": {"max_steps": plan.budget.max_steps, "eval_every": plan.budget.eval_every},
        "cost": timing if plan.task.measures_cost or timing == "none" else plan.config.get("cost"),
    }


def _check_extends(
    writer: TaskWriter, entry: TaskEntry, design: list[Params], folder: Path, any_cost: bool
) -> None:
    if not writer.entry:
        return
    remedy = "Repeat its settings, or choose another name= or out=."
    if "config" not in writer.entry.provenance:
        raise InputError(f"{entry.name} in {folder} was not recorded here. Choose another name= or out=.")
    ignored = {"cost": None} if any_cost else {}
    old, new = (flatten(e.provenance["config"] | ignored) for e in (writer.entry, entry))
    if changes := [f"{k}={old.get(k)}, not {new.get(k)}" for k in old | new if old.get(k) != new.get(k)]:
        raise InputError(f"{entry.name} in {folder} was recorded with {'; '.join(changes[:3])}. {remedy}")
    if any(row.params != design[trial] for trial, row in writer.rows.items() if trial < len(design)):
        raise InputError(
            f"{entry.name} in {folder} follows another design, from other versions of SciPy or NumPy. "
            f"Install those in its {INDEX_FILE}, or choose another name= or out=."
        )


def _reprice(writer: TaskWriter, plan: Plan, recipe: dict[str, Any]) -> None:
    task = plan.task
    if not (writer.entry and isinstance(task, GptTask) and isinstance(recipe["cost"], dict)):
        raise InputError("reprice=true needs a recorded GPT task and a cost model. Leave it out.")
    for trial, row in writer.rows.items():
        spans = itertools.pairwise([0, *row.steps])
        costs_s = [task.modelled_s(row.params, end - start, 1, first=not start) for start, end in spans]
        writer.rows[trial] = row._replace(costs_s=cumulative(costs_s))
    writer.consolidate()
    writer.describe(writer.entry.with_provenance(config=recipe))


def _once_one_succeeds(results: Iterator[Trained]) -> Iterator[Trained]:
    """Failures wait for a success, so that a broken task leaves no table that would refuse the mended one."""
    failed: list[Trained] = []
    for trained in results:
        if not trained[0].error:
            yield trained
            yield from failed
            yield from results
            return
        failed.append(trained)
        if len(failed) == FIRST_TRIALS:
            break
    raise RunError(f"The first {len(failed)} rows all failed. The first error: {failed[0][0].error}")
