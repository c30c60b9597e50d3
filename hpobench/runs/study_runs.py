"""A study's runs: planned and named before any starts, and told apart from those already finished."""

import dataclasses
import itertools
import re
from pathlib import Path
from typing import Any, NamedTuple

from hpobench.core import schema
from hpobench.core.archive import ArchiveReader
from hpobench.core.errors import InputError
from hpobench.core.files import to_json, write_text
from hpobench.core.pack import packed_runs
from hpobench.core.run_folder import is_complete
from hpobench.core.stored import read_study_index
from hpobench.runs.plan import Plan
from hpobench.runs.planner import Planner
from hpobench.runs.single import cluster_of
from hpobench.runs.study_file import Study


class StudyRun(NamedTuple):
    # It holds the plan's fingerprint, so a run with another configuration or other data has another name.
    name: str
    labels: dict[str, Any]
    plan: Plan


def plan_runs(study: Study) -> list[StudyRun]:
    """Seed by seed, so that a study stopped half way has whole pairs to compare."""
    if (study.out / schema.RUN_FILE).exists():
        raise InputError(f"{study.out} holds a single run, which is never overwritten. Choose another out=.")
    planner, cells = Planner(study.command, study.config_dirs), []
    for labels, overrides in study.cells:
        try:
            with cluster_of(overrides):
                plan = planner.plan(overrides)
        except InputError as error:
            where = ", ".join(f"{key}={label}" for key, label in labels.items())
            raise InputError(f"With {where}: {error}" if where else str(error)) from None
        words = [plan.method.name if plan.method else "train", plan.task.name, plan.config["space_name"]]
        readable = "-".join(re.sub(r"\W+", "_", word, flags=re.ASCII)[:30] for word in words if word != "own")
        cells.append((f"{readable}-{plan.fingerprint()[:12]}", labels, plan))
    return [
        StudyRun(f"{name}-seed{seed}", labels, dataclasses.replace(plan, seed=seed))
        for seed in study.seeds
        for name, labels, plan in cells
    ]


def unfinished(runs: list[StudyRun], out: Path) -> list[StudyRun]:
    """Each once, even if two labels stand for the same configuration."""
    archived = ArchiveReader(out / schema.ARCHIVE_FILE).names().union(packed_runs(out))
    return [
        run
        for name, run in {run.name: run for run in runs}.items()
        if name not in archived and (run.plan.task.replays or not is_complete(folder_of(run, out)))
    ]


def folder_of(run: StudyRun, out: Path) -> Path:
    return out / schema.RUNS_FOLDER / run.name


def write_index(runs: list[StudyRun], out: Path) -> None:
    """An index that names runs which this one drops is kept beside it, and so are those runs."""
    index = out / schema.STUDY_FILE
    if index.exists() and {run["name"] for run in read_study_index(out)} - {run.name for run in runs}:
        kept = next(p for n in itertools.count(1) if not (p := out / f"study-earlier-{n}.json").exists())
        write_text(kept, index.read_text(encoding="utf-8"))
    entries = [{"name": run.name, "labels": run.labels, "seed": run.plan.seed} for run in runs]
    write_text(index, to_json({"format": schema.STUDY_FORMAT, "runs": entries}))
