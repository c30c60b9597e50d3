"""Small tables for the tests, and runs on them."""

import io
import json
from pathlib import Path

import pandas as pd
import pyarrow.csv
import yaml

from hpobench.core.run_folder import RunInMemory
from hpobench.runs.execute import execute
from hpobench.runs.planner import Planner
from hpobench.tasks.table.store import open_table

SAMPLES = Path(__file__).with_name("samples")
LINE = {"x": {"type": "float", "low": 0, "high": 1}}
PLANNER = Planner("run")


def write_table(folder, records, space=LINE):
    folder.mkdir(exist_ok=True)
    pd.DataFrame([{"task": "only"} | record for record in records]).to_parquet(folder / "table.parquet")
    (folder / "space.yaml").write_text(yaml.safe_dump(space, sort_keys=False))
    return folder


def curves_of(losses_by_x, **more):
    return [
        {"x": x, "step": step, "loss": loss} | {name: value(step) for name, value in more.items()}
        for x, losses in losses_by_x.items()
        for step, loss in enumerate(losses, 1)
    ]


def plan_on(folder, **keys):
    """budget__time_s stands for budget.time_s."""
    overrides = {key.replace("__", "."): value for key, value in keys.items()}
    return PLANNER.plan({"task": "table", "task.path": str(folder), "method": "random"} | overrides)


def files_of(plan):
    memory = RunInMemory()
    execute(plan, memory)
    return memory.files()


def replay(folder, **keys):
    files = files_of(plan_on(folder, **keys))
    trace, trials = (
        pyarrow.csv.read_csv(io.BytesIO(files[name].encode())).to_pandas()
        for name in ("trace.csv", "trials.csv")
    )
    return json.loads(files["run.json"]), trace, trials


def content_of(folder):
    """All that a table holds but its provenance, as text so that NaN equals NaN."""
    table = open_table(str(folder))
    return repr([(e.name, e.family, e.features, table.curves(e.name).rows()) for e in table.entries.values()])
