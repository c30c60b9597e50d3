"""Collecting a meta-dataset: resumable, extendable, and the same whatever the number of jobs."""

import functools
import importlib.metadata
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from hpobench.backends.hardware import describe_machine
from hpobench.backends.threads import limited_threads
from hpobench.core.errors import InputError
from hpobench.core.extras import require_extra
from hpobench.core.files import owning
from hpobench.core.space import Params
from hpobench.meta import stored
from hpobench.meta.datasets import Source, load
from hpobench.meta.design import draw_pipelines
from hpobench.meta.meta_features import meta_features
from hpobench.meta.primitives import pipeline_space
from hpobench.meta.protocol import fingerprint
from hpobench.meta.sample import Sample
from hpobench.meta.sandbox import Limits, Outcome, Sandbox
from hpobench.runs.parallel import default_jobs, parallel_map
from hpobench.tasks.table import layout
from hpobench.tasks.table.curves import Row
from hpobench.tasks.table.layout import Details, TaskEntry
from hpobench.tasks.table.writer import TaskWriter

MAX_PIPELINES = 100_000
_LIBRARIES = ("hpobench", "numpy", "scipy", "scikit-learn", "xgboost", "lightgbm", "imodels")
_TIME_DIGITS = 4

Show = Callable[[int, int], None]

# One for each process that collects, kept from pipeline to pipeline.
_SANDBOX = Sandbox()


class CollectSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    out: Path
    pipelines: Annotated[int, Field(gt=0, le=MAX_PIPELINES)] = 128
    seed: Annotated[int, Field(ge=0, lt=2**31 - 1000)] = 0
    max_rows: Annotated[int, Field(ge=20)] | None = 5000
    time_limit_s: Annotated[float, Field(gt=0, le=1e6)] = 20.0
    memory_limit_mb: Annotated[int, Field(gt=0, le=1 << 24)] = 2048
    jobs: Annotated[int, Field(gt=0)] | None = None


class _Job(NamedTuple):
    dataset: str
    trial: int
    params: Params
    sample: Sample
    limits: Limits


@dataclass
class _Dataset:
    entry: TaskEntry
    sample: Sample
    # The numbers of the pipelines that are yet to be measured.
    missing: set[int]


def collect(
    sources: Sequence[Source],
    settings: CollectSettings,
    progress: Callable[[str], AbstractContextManager[Show]] = lambda noun: nullcontext(lambda *_: None),
    on_note: Callable[[str], None] = lambda note: None,
) -> None:
    """Measure whichever pipelines the folder lacks. Nothing is written unless every source is valid."""
    require_extra("meta", "Collecting a meta-dataset")
    folder = settings.out.expanduser()
    known = _stored_entries(folder)
    datasets: dict[str, _Dataset] = {}
    with progress("datasets read") as show:
        for source in sources:
            if len(sources) > 1:
                show(len(datasets), len(sources))
            datasets[source.name] = _prepare(source, settings, known.get(source.name), on_note)
    with owning(folder):
        if _stored_entries(folder) != known:
            raise InputError(f"Another command has just changed {folder}. Run this one again.")
        for name in known.keys() & datasets.keys():
            _take_stock(folder, datasets[name])
        stored.write_format(folder)
        stored.add_locations(folder, {s.name: str(s.path.resolve()) for s in sources if s.path})
        with closing(_SANDBOX), progress("pipelines") as show:
            _measure_missing(folder, datasets, settings, show)


def _stored_entries(folder: Path) -> dict[str, TaskEntry]:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a meta-dataset is a folder. Choose another out=.")
    if (folder / stored.META_FILE).exists():
        return {entry.name: entry for entry in stored.read_entries(folder)}
    if layout.holds_table(folder):
        raise InputError(f"{folder} holds a table that is not a meta-dataset. Choose another out=.")
    return {}


def _prepare(
    source: Source, settings: CollectSettings, known: TaskEntry | None, on_note: Callable[[str], None]
) -> _Dataset:
    data = load(source)
    sample = Sample.of(data, settings.seed, settings.max_rows)
    notes = list(data.notes)
    if sum(sample.sizes) < len(data.target):
        notes.append(f"Using {sum(sample.sizes):,} of its {len(data.target):,} rows. See max_rows=.")
    recipe = stored.Recipe(
        task="classification" if data.classify else "regression",
        data_sha256=fingerprint(data.features, data.categorical, data.target),
        **settings.model_dump(include=set(stored.Recipe.model_fields)),
    )
    if known:
        _check_extends(known, recipe, settings.out)
        features = known.features
    else:
        with limited_threads(1):
            features = {k: v if math.isfinite(v) else None for k, v in meta_features(data).items()}
    for note in notes:
        on_note(f"{source.name}: {note}")
    provenance = stored.Provenance(
        config=recipe,
        reading=data.reading,
        target=data.target_name,
        rows=sample.sizes,
        credit=source.credit or (known and known.provenance.get("credit")) or None,
    )
    entry = TaskEntry(
        name=source.name,
        family=source.family or (known and known.family) or None,
        features=features,
        provenance=provenance.model_dump(mode="json", exclude_defaults=True)
        | {"environments": known.provenance.get("environments", []) if known else []},
    )
    return _Dataset(entry, sample, set(range(settings.pipelines)))


def _check_extends(known: TaskEntry, recipe: stored.Recipe, folder: Path) -> None:
    old, new = stored.read_provenance(known.provenance, folder).config.model_dump(), recipe.model_dump()
    if changes := [
        "other data or columns" if key == "data_sha256" else f"{key}={old[key]}, not {new[key]}"
        for key in new
        if old[key] != new[key]
    ]:
        raise InputError(
            f"{known.name} in {folder} was collected with {'; '.join(changes)}. "
            "Repeat its settings, or choose another name= or out=."
        )


def _take_stock(folder: Path, dataset: _Dataset) -> None:
    writer = _writer(folder, dataset.entry.name)
    design = itertools.islice(draw_pipelines(dataset.sample), max(writer.rows) + 1)
    if any(trial in writer.rows and writer.rows[trial].params != p for trial, p in enumerate(design)):
        raise InputError(
            f"{dataset.entry.name} in {folder} follows another design, from another version of NumPy. "
            f"Install the one in its {layout.INDEX_FILE}, or choose another name= or out=."
        )
    dataset.missing -= writer.rows.keys()
    writer.consolidate()
    writer.describe(dataset.entry)


def _writer(folder: Path, name: str) -> TaskWriter:
    return TaskWriter(folder, pipeline_space(), name, first_is_default=False)


def _measure_missing(
    folder: Path,
    datasets: dict[str, _Dataset],
    settings: CollectSettings,
    on_progress: Show,
) -> None:
    awaited = Counter({name: len(dataset.missing) for name, dataset in datasets.items()})
    total = settings.pipelines * len(datasets)
    on_progress(total - awaited.total(), total)
    jobs = max(1, min(settings.jobs or default_jobs(1, on_cluster=False), awaited.total()))
    writers: dict[str, TaskWriter] = {}
    results = parallel_map(_measure, _jobs(datasets, settings), jobs)
    with closing(results):  # type: ignore[type-var]
        for name, row, details in results:
            writer = writers[name] = writers.get(name) or _writer(folder, name)
            writer.add(row, datasets[name].entry.with_environment(_environment()), details)
            awaited[name] -= 1
            if not awaited[name]:
                writers.pop(name).consolidate()
            on_progress(total - awaited.total(), total)


def _jobs(datasets: dict[str, _Dataset], settings: CollectSettings) -> Iterator[_Job]:
    limits = Limits(settings.time_limit_s, settings.memory_limit_mb)
    for name, dataset in datasets.items():
        design = itertools.islice(draw_pipelines(dataset.sample), max(dataset.missing, default=-1) + 1)
        for trial, params in enumerate(design):
            if trial in dataset.missing:
                yield _Job(name, trial, params, dataset.sample, limits)


def _measure(job: _Job) -> tuple[str, Row, Details]:
    return job.dataset, *_as_row(job, _SANDBOX.run(job.sample, job.params, job.limits))


def _as_row(job: _Job, outcome: Outcome) -> tuple[Row, Details]:
    """As in any recorded table, the round that failed is there, with a loss of NaN."""
    rounds, failed = outcome.rounds, [math.nan] * bool(outcome.failure)
    training_s = [_rounded(result.training_s) for result in rounds]
    times_s = [
        spent + _rounded(result.validation_s) for spent, result in zip(training_s, rounds, strict=True)
    ]
    times_s += [outcome.lost_s] * len(failed)
    row = Row(
        job.trial,
        job.params,
        list(range(1, len(times_s) + 1)),
        [result.error for result in rounds] + failed,
        list(map(_rounded, itertools.accumulate(times_s))),
        outcome.failure,
    )
    return row, {
        "training_loss": [float(f"{result.training_error:.4g}") for result in rounds] + failed,
        "training_s": training_s + failed,
        "test_score": math.nan if failed else rounds[-1].score,
        "test_s": math.nan if failed else _rounded(rounds[-1].test_s),
    }


def _rounded(seconds: float) -> float:
    """Finer digits are noise, and would double the files."""
    return max(round(seconds, _TIME_DIGITS), 10.0**-_TIME_DIGITS)


@functools.cache
def _environment() -> dict[str, Any]:
    return {
        "cpu": describe_machine()["cpu"],
        "versions": ", ".join(f"{name} {_version(name)}" for name in _LIBRARIES),
    }


def _version(name: str) -> str:
    # XGBoost comes under two names.
    return next(
        found.version
        for alias in (name, f"{name}-cpu")
        for found in importlib.metadata.distributions(name=alias)
    )
