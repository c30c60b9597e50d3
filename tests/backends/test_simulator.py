import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hpobench
from hpobench.core.run_folder import RunInMemory
from hpobench.runs.execute import execute
from hpobench.runs.planner import Planner
from tests import toy

PLANNER = Planner("run")


@pytest.fixture(scope="module")
def simulate(tmp_path_factory):
    task = tmp_path_factory.mktemp("conf") / "priced.yaml"
    task.write_text("_target_: tests.backends.priced.Priced")

    def run(**keys):
        memory = RunInMemory()
        overrides = {key.replace("__", "."): value for key, value in keys.items()}
        execute(
            PLANNER.plan({"task": str(task), "backend": "sim", "backend.turnaround_s": 0} | overrides), memory
        )
        files = memory.files()
        trace, trials = (pd.read_csv(io.StringIO(files[name])) for name in ("trace.csv", "trials.csv"))
        return trace, trials, json.loads(files["run.json"])

    return run


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(
    method=st.sampled_from(["random", "asha", "hyperband", "pbt"]),
    workers=st.integers(1, 6),
    time_s=st.floats(3, 120),
    max_trials=st.none() | st.integers(1, 30),
    seed=st.integers(0, 1000),
)
def test_invariants(simulate, method, workers, time_s, max_trials, seed):
    trace, trials, record = simulate(
        method=method,
        seed=seed,
        budget__workers=workers,
        budget__time_s=time_s,
        budget__max_trials=max_trials,
    )
    assert trace["wallclock_s"].is_monotonic_increasing
    assert trace["wallclock_s"].max() <= record["elapsed_s"] + 1e-6 <= time_s + 2e-6
    assert trace["best_val_loss"].tolist() == trace["val_loss"].cummin().tolist()
    assert trials["trial"].tolist() == list(range(len(trials))) and len(trials) <= (max_trials or 1e9)
    assert set(trace["worker"]) <= set(range(workers)) and trace["step"].max() <= 9
    for key in ("worker", "trial"):
        for _, rows in trace.groupby(key):
            gaps = np.diff(rows["wallclock_s"], prepend=0)
            assert (gaps >= rows["busy_s"] - 1e-5).all(), f"a {key} did two things at once"
    assert trials["steps"].sum() == len(trace)
    assert record["utilisation"] == pytest.approx(
        trace["busy_s"].sum() / workers / record["elapsed_s"], abs=1e-5
    )


def test_a_case_worked_by_hand(simulate):
    trace, trials, _ = simulate(method="random", budget__workers=2, budget__max_steps=2, budget__max_trials=3)
    a, b, c = 1 + trials["x"]
    ends = trace.groupby("trial")["wallclock_s"].max()
    assert ends.tolist() == pytest.approx([2 * a, 2 * b, 2 * min(a, b) + 2 * c], abs=1e-5)


def test_thinking_and_checkpoints_are_on_the_clock(simulate):
    keys = {"budget__workers": 1, "budget__max_trials": 9, "budget__time_s": None}
    free, charged, measured = (
        simulate(method="random", backend__thinking=t, **keys)[2] for t in (0, 3, "measured")
    )
    assert charged["elapsed_s"] - free["elapsed_s"] == pytest.approx(27) == charged["thinking"]["charged_s"]
    assert 0 < measured["elapsed_s"] - free["elapsed_s"] <= measured["thinking"]["measured_s"] + 1e-6
    trace, _, record = simulate(method="sha", **keys)
    idle_s = record["elapsed_s"] - trace["busy_s"].sum()
    assert idle_s > 2 and idle_s / 0.25 == pytest.approx(round(idle_s / 0.25), abs=1e-3)


def test_a_method_that_never_acted_says_so(simulate):
    record = simulate(method="asha", budget__max_trials=1)[2]
    assert "pruned" in record["never_acted"]
    assert "asha never pruned a trial" in record["notes"][0]
    assert simulate(method="asha")[2]["notes"] == []


def test_a_diverged_trial_stops_at_once_and_is_never_the_best(tmp_path):
    keys = toy.settings("BlowsUpLate", max_trials=12, max_steps=6)
    run = hpobench.run(keys, method="random", backend="sim", keep_weights=True, out=tmp_path)
    wild = run.trials[run.trials["x"] >= 0.5]
    assert len(wild) and set(wild["status"]) == {"diverged"} and set(wild["steps"]) == {2}
    assert run.best["params"]["x"] < 0.5 and run.best["val_loss"] > 0
    assert (tmp_path / "weights.pt").exists()


def test_memory_is_bounded_with_hundreds_of_trials_paused(tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_OUT", str(tmp_path / "out"))
    monkeypatch.setenv("TOY_NOTES", str(tmp_path / "notes"))
    keys = toy.settings("Heavy", max_trials=243, max_steps=243, time_s=None)
    hpobench.run(keys, method="sha", backend="sim", out=tmp_path / "out")
    memory, on_disk = np.loadtxt(tmp_path / "notes").T
    assert on_disk.max() > 200
    assert memory.max() - memory[10] < 40 << 20
    assert not (tmp_path / "out" / ".checkpoints").exists()
