import io
import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hpobench
from hpobench.core.ledger import Ledger
from hpobench.core.stored import StoredRun
from hpobench.runs.schedule import read_schedule

EXAMPLES = Path(__file__).parents[1] / "stored"


def written(losses):
    text = io.StringIO()
    ledger = Ledger(text, ["x"])
    for number, loss in enumerate(losses):
        entry = ledger.add_trial({"x": 1}, "random")
        entry.status = "finished" if math.isfinite(loss) else "diverged"
        ledger.add_row(entry, float(number), 0, 1, loss, 1.0)
    return text.getvalue().encode()


def stored(trace):
    return StoredRun(Path("run"), {"trace.csv": trace, "run.json": b'{"format": 1, "complete": false}'}.get)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(), max_size=20), st.integers(0, 1500))
def test_a_trace_cut_anywhere_gives_back_its_whole_rows_exactly(losses, length):
    content = written(losses)[:length]
    trace = stored(content).trace
    whole = losses[: max(0, content.count(b"\n") - 1)]
    np.testing.assert_array_equal(trace["val_loss"], whole)
    finite = np.where(np.isfinite(whole), whole, np.nan)
    np.testing.assert_array_equal(trace["best_val_loss"], np.fmin.accumulate(finite))


def test_a_damaged_trace_is_named():
    with pytest.raises(hpobench.InputError, match=r"trace\.csv is damaged"):
        _ = stored(written([1.0]) + b"one,two\n").trace


def test_a_run_of_format_1_opens_whole():
    [run] = hpobench.load_runs(EXAMPLES / "run-1")
    assert run.complete
    assert run.best["val_loss"] == run.trace["val_loss"].min() == run.trials["best_val_loss"].min()
    assert len(run.trace) == run.record["results"]
    assert run.lineage["parent"].notna().sum() == run.record["actions"]["exploits"] > 0
    assert read_schedule(EXAMPLES / "run-1" / "schedule.json")[-1][1] == run.best["params"]


def test_a_study_of_format_1_opens_whole():
    runs, traces = hpobench.load_runs(EXAMPLES / "study-1"), hpobench.load_traces(EXAMPLES / "study-1")
    assert [(run.labels["method"], run.record["config"]["seed"]) for run in runs] == [
        (method, seed) for seed in (0, 1) for method in ("random", "asha")
    ]
    assert len(traces) == sum(run.record["results"] for run in runs) > 0
    assert all(len(run.trials) == sum(run.record["trials"].values()) for run in runs)


@pytest.mark.parametrize(("example", "file"), [("run-1", "run.json"), ("study-1", "study.json")])
def test_a_newer_format_is_refused_by_name(tmp_path, example, file):
    copy = shutil.copytree(EXAMPLES / example, tmp_path / "copy")
    (copy / file).write_text(json.dumps(json.loads((copy / file).read_text()) | {"format": 2}))
    with pytest.raises(hpobench.InputError, match=f"{file} has format 2"):
        hpobench.load_traces(copy)


def test_opening_a_run_never_calls_its_targets(tmp_path):
    copy = shutil.copytree(EXAMPLES / "run-1", tmp_path / "copy")
    record = json.loads((copy / "run.json").read_text())
    record["config"]["task"] = {"_target_": "os.mkdir", "path": str(tmp_path / "called")}
    (copy / "run.json").write_text(json.dumps(record))
    assert len(hpobench.load_traces(copy)) == record["results"]
    assert not (tmp_path / "called").exists()
