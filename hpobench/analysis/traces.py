"""Many runs as one long table."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from hpobench.core.errors import InputError
from hpobench.core.stored import StoredRun

_NAMES = {"method.name": "method", "task_name": "task", "space_name": "space", "budget.name": "budget"}


def long_table(runs: Sequence[StoredRun]) -> pd.DataFrame:
    """Unfinished runs are left out, with a warning, unless one is asked for by itself."""
    if len(runs) > 1 or runs[0].labels:
        finished = [run for run in runs if run.complete]
        if not finished:
            raise InputError(f"None of the {len(runs)} runs is complete.")
        if len(finished) < len(runs):
            warnings.warn(f"{len(runs) - len(finished)} incomplete runs were left out.", stacklevel=3)
        runs = finished
    tables = [run.trace_table() for run in runs]
    run_of_row = np.repeat(np.arange(len(runs), dtype=np.int32), [len(table) for table in tables])
    frame = pa.concat_tables(tables).to_pandas()
    del tables
    for key, values in _keys(runs).items():
        frame[key] = values.array.take(run_of_row)
    return frame


def _keys(runs: Sequence[StoredRun]) -> pd.DataFrame:
    """A row for each run. Runs outside a study are told apart by whatever differs in their configs."""
    keys: list[dict[str, Any]] = [{"seed": run.record["config"]["seed"], **run.labels} for run in runs]
    frame = pd.DataFrame(keys)
    if len(runs) > 1 and len({run.path.parent for run in runs if run.labels}) != 1:
        configs = pd.json_normalize([run.record["config"] for run in runs]).rename(columns=_NAMES)
        for key in configs:
            if key not in frame and configs[key].astype(str).nunique(dropna=False) > 1:
                frame[key] = configs[key]
    return frame
