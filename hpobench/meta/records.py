"""One dataset's pipelines as they are stored: a table's rows, with their details."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from hpobench.core.errors import InputError
from hpobench.meta.primitives import pipeline_space
from hpobench.tasks.table import layout
from hpobench.tasks.table.curves import Curves, Row

DETAILS = ("training_loss", "training_s", "test_score", "test_s")


class Records:
    def __init__(self, curves: Curves, details: pa.Table) -> None:
        self.curves, self._details = curves, details
        scores = layout.numbers(details["test_score"])
        self.scores = np.where(np.isfinite(scores), scores, -np.inf)

    @classmethod
    def read(cls, folder: Path, position: int) -> "Records":
        curves, details = layout.read_detailed(folder, position, pipeline_space())
        if set(DETAILS) - set(details.column_names):
            raise InputError(f"{layout.curves_file(folder, position)} is damaged: it lacks the test scores.")
        return cls(curves, details)

    @classmethod
    def of(cls, rows: Sequence[Row], details: Sequence[layout.Details]) -> "Records":
        return cls(Curves.from_rows(pipeline_space(), rows), pa.Table.from_pylist(list(details)))

    def details(self, index: int) -> layout.Details:
        return {name: self._details[name][index].as_py() for name in DETAILS}
