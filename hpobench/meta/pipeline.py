"""One recorded pipeline: its steps, its ten runs and its score."""

import functools
import itertools
import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hpobench.core.errors import InputError
from hpobench.core.files import parse_stored_json, write_text
from hpobench.core.space import Params
from hpobench.meta import stored
from hpobench.meta.primitives import PRIMITIVES, hyperparameters, layout_of, pipeline_space
from hpobench.meta.records import Records
from hpobench.tasks.table.curves import Row

# Names the folder from which an index's files are sought, where the meta-dataset doesn't know it.
DATA_VARIABLE = "HPOBENCH_TABULAR"


class QueryError(InputError, ValueError):
    """A question that the meta-dataset can't answer."""


class Origin(NamedTuple):
    dataset_id: str
    provenance: stored.Provenance
    folder: Path | None = None


@dataclass(frozen=True)
class NisekoPipelineStep:
    primitive: str
    hyperparameters: dict[str, Any]
    # The positions in `steps` of the steps that feed it, or the columns: "numeric" or "categorical".
    inputs: list[int | str]

    def get_hyperparameters_vector(self) -> list[float]:
        """Ordered by name. A choice that is no number gives its position among the choices."""
        dimensions, vector = PRIMITIVES[self.primitive].dimensions, []
        for name, value in sorted(self.hyperparameters.items()):
            choices = pipeline_space().dimensions[dimensions[name]].values
            vector.append(float(value if isinstance(value, int | float) else choices.index(value)))
        return vector


@dataclass(frozen=True)
class NisekoPipelineRun:
    """A round. One that was never completed has infinite errors."""

    pipeline: "NisekoPipeline" = field(repr=False)
    sample_size: int
    # On the validation rows: the share that is wrong, or the mean squared error.
    error: float = math.inf
    training_error: float = math.inf
    # CPU seconds.
    training_time: float = 0.0
    validation_time: float = 0.0

    @property
    def time(self) -> float:
        return self.training_time + self.validation_time

    def has_model(self, name: str) -> bool:
        return self.pipeline.model == name


class NisekoPipeline:
    def __init__(self, origin: Origin, records: Records, index: int, score: float) -> None:
        self._origin, self._records, self._index = origin, records, index
        # On the test rows: accuracy, or the negative of the mean squared error. -inf if it was cut short.
        self.score = score

    def __repr__(self) -> str:
        return f"<NisekoPipeline {self.pipeline_id!r}: {' > '.join(self.primitives)}, score {self.score:.6g}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NisekoPipeline) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def pipeline_id(self) -> str:
        return f"{self._origin.dataset_id}-{self._records.curves.trials[self._index]}"

    @property
    def params(self) -> Params:
        """Its point in the table's space."""
        return dict(self._row.params)

    @property
    def model(self) -> str:
        return str(self._row.params["model"])

    @property
    def failure(self) -> str | None:
        """Why it was cut short: `time`, `memory`, `hang`, `crash` or `error`, a colon, and the details."""
        return self._row.error

    @property
    def primitives(self) -> list[str]:
        return [step.primitive for step in self.steps]

    @property
    def training_time(self) -> float:
        """On all the training rows."""
        return math.nan if self.failure else self.pipeline_runs[-1].training_time

    @property
    def test_time(self) -> float:
        return self._records.details(self._index)["test_s"]

    @functools.cached_property
    def steps(self) -> list[NisekoPipelineStep]:
        params, places = self._row.params, layout_of(self._row.params)
        steps: list[NisekoPipelineStep] = []

        def chain(names: list[str], inputs: list[int | str]) -> list[int | str]:
            for name in names:
                steps.append(NisekoPipelineStep(name, hyperparameters(name, params), inputs))
                inputs = [len(steps) - 1]
            return inputs

        ends = [chain(places[branch], [branch]) for branch in ("numeric", "categorical") if places[branch]]
        chain(places["joined"] + places["model"], list(itertools.chain(*ends)))
        return steps

    @functools.cached_property
    def pipeline_runs(self) -> list[NisekoPipelineRun]:
        """Always ten. Run i trained on the first (i + 1) tenths of the training rows."""
        row, details = self._row, self._records.details(self._index)
        sizes = stored.sample_sizes(self._origin.provenance.rows[0])
        times_s = np.diff([0.0, *(row.costs_s or ())]).round(6).tolist()
        runs = []
        for size, error, training_error, training_s, time_s in zip(
            sizes, row.losses, details["training_loss"], details["training_s"], times_s, strict=False
        ):
            runs.append(
                NisekoPipelineRun(
                    self, size, error, training_error, training_s, round(time_s - training_s, 6)
                )
                if math.isfinite(error)
                else NisekoPipelineRun(self, size, training_time=time_s)
            )
        return runs + [NisekoPipelineRun(self, size) for size in sizes[len(runs) :]]

    def get_step(self, name: str) -> NisekoPipelineStep | None:
        return next((step for step in self.steps if step.primitive == name), None)

    def to_script(
        self,
        output_path: str | os.PathLike[str] | None = None,
        data_path: str | os.PathLike[str] | None = None,
    ) -> None:
        """Write, or else print, a script that trains it and prints its score. It doesn't need hpobench."""
        from hpobench.meta.script import script_for

        text = script_for(
            self.pipeline_id,
            self._row.params,
            self._origin.provenance,
            str(Path(data_path).expanduser().resolve()) if data_path else self._data_file(),
            float(self._records.scores[self._index]),
        )
        if output_path is None:
            print(text, end="")
            return
        try:
            write_text(Path(output_path).expanduser(), text)
        except OSError as error:
            raise InputError(f"Can't write {output_path}: {error.strerror}.") from None

    def to_json(self) -> dict[str, Any]:
        """All that is stored about it, as strict JSON."""
        content = {
            "format": stored.META_FORMAT,
            "dataset_id": self._origin.dataset_id,
            "provenance": self._origin.provenance.model_dump(mode="json"),
            "row": self._row._asdict(),
            "details": self._records.details(self._index),
        }
        return json.loads(json.dumps(content), parse_constant=lambda _: None)

    @classmethod
    def load_from_json(cls, obj: Mapping[str, Any] | str) -> "NisekoPipeline":
        """From what `to_json` gave, or its text."""
        text = obj if isinstance(obj, str) else json.dumps(obj)
        content = parse_stored_json(text, "The pipeline's JSON", stored.META_FORMAT)
        try:
            row = Row(**content["row"])
            if pipeline_space().clip(row.params) != row.params:
                raise ValueError("its hyperparameters are outside the space")
            details = {name: np.array(value, float).tolist() for name, value in content["details"].items()}
            records = Records.of([row._replace(losses=np.array(row.losses, float).tolist())], [details])
            origin = Origin(content["dataset_id"], stored.Provenance.model_validate(content["provenance"]))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise QueryError(f"The pipeline's JSON is damaged: {error!r}.") from None
        return cls(origin, records, 0, float(records.scores[0]))

    @functools.cached_property
    def _row(self) -> Row:
        return self._records.curves.row(self._index)

    @property
    def _identity(self) -> tuple[object, ...]:
        return self.pipeline_id, self._origin.provenance.config

    def _data_file(self) -> str:
        name, provenance, folder = self._origin
        places = [stored.read_locations(folder).get(name)] if folder else []
        if index_folder := os.environ.get(DATA_VARIABLE):
            places.append(str(Path(index_folder, provenance.reading.file).expanduser().resolve()))
        return next((place for place in places if place and Path(place).is_file()), provenance.reading.file)
