"""Opening a meta-dataset, and asking it about datasets and their pipelines."""

import functools
import math
import os
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hpobench.core.errors import InputError, choices_hint
from hpobench.core.shipped import META
from hpobench.core.wording import one_line
from hpobench.meta import stored
from hpobench.meta.pipeline import NisekoPipeline, NisekoPipelineRun, Origin, QueryError
from hpobench.meta.records import Records
from hpobench.tasks.table import layout

TASK_TYPES = ("CLASSIFICATION", "REGRESSION")
# A regression pipeline with this many times the median error has blown up.
_OUTLIER_FACTOR = 10
_FIRST_STATS = ("NumberOfClasses", "NumberOfFeatures", "NumberOfInstances")


class MetaFeature(NamedTuple):
    name: str
    value: float


def get_context(path: str | os.PathLike[str] | None = None) -> "NisekoContext":
    """The meta-dataset in a folder. Without one, that which ships with hpobench."""
    return NisekoContext(META if path is None else Path(path).expanduser())


class NisekoContext:
    def __init__(self, folder: Path) -> None:
        if not (folder / stored.META_FILE).is_file():
            fault = f"has no {stored.META_FILE}" if folder.is_dir() else "is not a folder"
            raise InputError(
                f"There is no meta-dataset at {folder}, which {fault}. Make one with `hpobench meta collect`."
            )
        self.path = folder = folder.resolve()
        # Only a few at a time, so that a pass over thousands of datasets needs the memory of those few.
        read = functools.lru_cache(maxsize=4)(functools.partial(Records.read, folder))
        datasets = (
            NisekoDataset(folder, entry, functools.partial(read, position))
            for position, entry in enumerate(stored.read_entries(folder))
        )
        self._datasets = {ds.dataset_id: ds for ds in sorted(datasets, key=lambda ds: ds.dataset_id)}

    def list_datasets(self, task_type: str | None = None) -> list["NisekoDataset"]:
        """By id."""
        wanted = TASK_TYPES if task_type is None else (str(task_type).upper(),)
        if wanted[0] not in TASK_TYPES:
            raise QueryError(f"There is no task type {task_type!r}. {choices_hint(wanted[0], TASK_TYPES)}")
        return [dataset for dataset in self._datasets.values() if dataset.task_type in wanted]

    def get_dataset_by_id(self, dataset_id: str) -> "NisekoDataset":
        name = str(dataset_id)
        if found := self._datasets.get(name) or self._datasets.get(unicodedata.normalize("NFC", name)):
            return found
        raise QueryError(f"{self.path} has no dataset {name!r}. {choices_hint(name, self._datasets)}")


class NisekoDataset:
    def __init__(self, folder: Path, entry: layout.TaskEntry, records: Callable[[], Records]) -> None:
        self.dataset_id = entry.name
        # Related datasets share one, and belong on the same side of any split.
        self.family = entry.family or entry.name
        self.provenance = stored.read_provenance(entry.provenance, folder)
        self.task_type = self.provenance.config.task.upper()
        self._folder, self._features, self._records = folder, entry.features, records

    def __repr__(self) -> str:
        return f"<NisekoDataset {self.dataset_id!r}, {self.task_type}>"

    @functools.cached_property
    def meta_features(self) -> dict[str, MetaFeature]:
        return {
            name: MetaFeature(name, math.nan if value is None else float(value))
            for name, value in self._features.items()
        }

    @property
    def num_features(self) -> int:
        return int(self.meta_features["NumberOfFeatures"].value)

    @property
    def num_instances(self) -> int:
        """Its rows that have a target. `provenance.rows` says how many of them the pipelines used."""
        return int(self.meta_features["NumberOfInstances"].value)

    def show_stats(self) -> None:
        print(f"Task Type: {self.task_type}")
        for name in dict.fromkeys((*_FIRST_STATS, *self.meta_features)):
            value = self.meta_features[name].value
            print(f"{one_line(name)}: {int(value) if value.is_integer() else f'{value:.6g}'}")

    def get_pipelines(
        self, order_by: str | None = None, num: int | None = None, clean: bool = True, normalize: bool = False
    ) -> list[NisekoPipeline]:
        """In the order drawn, or best first with order_by="performance".

        `clean` leaves out those with no score, and for regression those with ten times the median error.
        `normalize` turns the scores into z-scores, before `num` cuts the list.
        """
        if order_by not in (None, "performance"):
            raise QueryError(f"order_by={order_by!r} is not known. Use 'performance', or leave it out.")
        if num is not None and not (isinstance(num, int | np.integer) and num >= 0):
            raise QueryError(f"num={num!r} must be a whole number from 0 up.")
        records = self._records()
        scores = records.scores
        rows = np.flatnonzero(self._usable(scores)) if clean else np.arange(len(scores))
        if normalize and len(known := scores[rows][np.isfinite(scores[rows])]):
            # Scaled first, since the square of a score that blew up can overflow.
            size = np.abs(known).max() or 1.0
            scores = (scores / size - (known / size).mean()) / (
                (known / size).std() if np.ptp(known) else 1.0
            )
        if order_by:
            rows = rows[np.argsort(-scores[rows], kind="stable")]
        origin = Origin(self.dataset_id, self.provenance, self._folder)
        return [NisekoPipeline(origin, records, row, float(scores[row])) for row in rows[:num].tolist()]

    def get_pipeline_runs(self) -> list[NisekoPipelineRun]:
        """Every round that was completed, those of pipelines that were cut short included."""
        runs = (run for pipeline in self.get_pipelines(clean=False) for run in pipeline.pipeline_runs)
        return [run for run in runs if math.isfinite(run.error)]

    def _usable(self, scores: np.ndarray) -> np.ndarray:
        finite = np.isfinite(scores)
        if self.task_type == "REGRESSION" and finite.any() and (median := np.median(scores[finite])) < 0:
            return scores > _OUTLIER_FACTOR * median
        return finite
