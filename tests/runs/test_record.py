import json
import math
import random
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from hpobench.core.errors import InputError, RunError
from hpobench.core.files import owning
from hpobench.core.space import Space
from hpobench.runs.design import sobol_design
from hpobench.runs.planner import Planner
from hpobench.runs.record import record
from hpobench.tasks.table.store import open_table
from tests import toy
from tests.conftest import HPOBENCH
from tests.tasks.table.helpers import files_of, replay

GPT = {"task": "pydocs", "space": "large", "budget": "smoke", "budget.max_steps": 8, "task.device": "cpu"}


def record_toy(out, rows, name="Bowl", on_progress=lambda *_: None, **keys):
    own = {"out": out, "rows": rows, "jobs": 1, "timing": "none"}
    return record(toy.settings(name, max_steps=3) | own | keys, on_progress=on_progress)[1]


def bytes_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


def stop_after(rows):
    def on_progress(done, total):
        if done == rows:
            raise KeyboardInterrupt

    return on_progress


def test_the_design_is_stratified_and_extends():
    space = Space.from_dict({name: {"type": "float", "low": 0, "high": 1} for name in "xy"})
    design = sobol_design(space, seed=0, rows=64)
    assert sorted(int(64 * params["y"]) for params in design) == list(range(64))
    assert sobol_design(space, 0, 1500)[:64] == design != sobol_design(space, 1, 64)


def test_a_finite_space_is_covered_once():
    space = Space.from_dict({"n": {"type": "int", "low": 1, "high": 5}})
    assert sorted(params["n"] for params in sobol_design(space, 0, 20)) == [1, 2, 3, 4, 5]


def test_an_interrupted_recording_opens_and_resumes_to_the_same_bytes(tmp_path):
    whole = record_toy(tmp_path / "whole", 8)
    with pytest.raises(KeyboardInterrupt):
        record_toy(tmp_path / "cut", 6, on_progress=stop_after(4))
    with (tmp_path / "cut" / "task-0000.journal").open("a") as journal:
        journal.write('[4, {"x": 0.')
    (tmp_path / "cut" / ".123.table.json").write_text("{")
    assert open_table(str(tmp_path / "cut")).curves("Bowl").rows() == whole[:4]
    shown = []
    record_toy(tmp_path / "cut", 8, on_progress=lambda done, total: shown.append(done))
    assert shown == [4, 5, 6, 7, 8]
    assert bytes_in(tmp_path / "cut") == bytes_in(tmp_path / "whole")
    assert record_toy(tmp_path / "cut", 2) == whole


@pytest.mark.slow
def test_two_jobs_give_the_same_bytes_as_one(tmp_path, command):
    record_toy(tmp_path / "one", 12)
    done = command("table", "record", *toy.words(max_steps=3), "rows=12", "out=two", "jobs=2", "timing=none")
    assert "Bowl has 12 rows in two" in done.stdout, done.stderr
    assert bytes_in(tmp_path / "two") == bytes_in(tmp_path / "one")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"seed": 1}, "recorded with seed=0, not 1"),
        ({"budget.max_steps": 4}, "max_steps=3, not 4"),
        ({"timing": "cpu"}, "cost=none, not cpu"),
        ({"params.x": 0.5}, "another space"),
        ({"method": "asha"}, "no effect"),
        ({"budget.time_s": 5}, "no effect"),
        ({"reprice": True}, "needs a recorded GPT task"),
        ({"jobs": 0}, "jobs=0"),
    ],
)
def test_other_settings_are_refused_and_change_nothing(tmp_path, keys, message):
    record_toy(tmp_path, 2)
    before = bytes_in(tmp_path)
    with pytest.raises(InputError, match=message):
        record_toy(tmp_path, 4, **keys)
    assert bytes_in(tmp_path) == before


def test_a_folder_in_use_is_refused(tmp_path):
    with owning(tmp_path), pytest.raises(InputError, match="Another command"):
        record_toy(tmp_path, 2)


def test_a_curve_ends_where_it_diverges_or_raises(tmp_path):
    for row in record_toy(tmp_path, 8, "BlowsUpLate"):
        assert row.steps == ([1, 2, 3] if row.params["x"] < 0.5 else [1, 2])
    record_toy(tmp_path, 8, "Raises")
    rows = open_table(str(tmp_path)).curves("Raises").rows()
    failed = [row for row in rows if row.params["x"] > 0.7]
    assert failed == [row for row in rows if row.error] != []
    assert all("no room for x" in row.error and math.isnan(row.losses[0]) for row in failed)


def test_a_broken_task_stops_early_and_leaves_no_table(tmp_path):
    with pytest.raises(RunError, match=r"first 10 rows all failed.*a typo in my model"):
        record_toy(tmp_path, 100, "AlwaysRaises")
    assert not bytes_in(tmp_path)


def test_waiting_costs_nothing_unless_the_wall_clock_is_asked_for(tmp_path):
    [cpu], [wall] = (record_toy(tmp_path / timing, 1, "Slow", timing=timing) for timing in ("cpu", "wall"))
    assert 0 < cpu.costs_s[-1] < 0.06 <= wall.costs_s[-1]


@pytest.fixture(scope="module")
def recorded_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpt")
    record(GPT | {"out": folder, "rows": 3, "jobs": 1})
    return folder


@pytest.fixture
def gpt_table(recorded_once, tmp_path):
    return shutil.copytree(recorded_once, tmp_path / "gpt")


def test_a_gpt_row_replays_as_the_simulator_trains_it(gpt_table):
    _, replayed, trials = replay(gpt_table, budget__max_trials=1)
    params = {f"params.{name}": trials[name].item() for name in open_table(str(gpt_table)).space.dimensions}
    one = {"method": "random", "backend": "sim", "budget.max_trials": 1, "budget.time_s": None}
    lines = files_of(Planner("run").plan(GPT | one | params))["trace.csv"].splitlines()[1:]
    trained = np.array([line.split(",") for line in lines], float)
    assert list(replayed.step) == list(trained[:, 3]) and list(replayed.val_loss) == list(trained[:, 4])
    np.testing.assert_allclose(replayed.busy_s, trained[:, 6], atol=2e-6)


def test_texts_become_tasks_with_their_provenance(gpt_table, tmp_path):
    text = tmp_path / "verse.txt"
    text.write_text("to be or not to be, " * 200)
    keys = GPT | {"task": "text", "task.path": str(text), "out": gpt_table, "rows": 2, "jobs": 1}
    record(keys)
    table = open_table(str(gpt_table))
    assert {name: len(table.curves(name)) for name in table.task_names} == {"pydocs": 3, "verse": 2}
    assert table.entry(None).name == "pydocs"
    provenance = table.entry("verse").provenance
    assert provenance["source"] == "verse.txt" and provenance["config"]["cost"]["step"]
    assert {"precision", "hardware", "versions"} <= set(provenance["environments"][0])
    assert str(tmp_path) not in json.dumps(provenance)
    text.write_text("to be or not to be; " * 200)
    with pytest.raises(InputError, match="data_sha256"):
        record(keys | {"rows": 3})


def test_repricing_equals_recording_under_the_new_cost_model(gpt_table, tmp_path):
    keys = GPT | {"rows": 3, "jobs": 1, "cost.step.fixed": 0.5}
    with pytest.raises(InputError, match=r"cost\.step\.fixed"):
        record(keys | {"out": gpt_table})
    record(keys | {"out": gpt_table, "reprice": True})
    record(keys | {"out": tmp_path / "new"})
    assert bytes_in(gpt_table) == bytes_in(tmp_path / "new")


def test_retraining_confirms_a_table_and_notices_another_seed(gpt_table, monkeypatch, capsys):
    script = runpy.run_path(str(Path(__file__).parents[2] / "experiments/accuracy/retrain_rows.py"))
    monkeypatch.setattr(sys, "argv", ["retrain_rows.py", str(gpt_table), "--rows", "2", "--seeds", "1"])
    assert script["main"]() == 0
    assert "2 of 2 curves are identical" in capsys.readouterr().out
    index = gpt_table / "table.json"
    index.write_text(index.read_text().replace('"seed": 0', '"seed": 10'))
    script["main"]()
    assert "0 of 2 curves are identical" in capsys.readouterr().out


@pytest.mark.slow
def test_a_cluster_gives_the_same_bytes(tmp_path):
    import ray

    from hpobench.backends.cluster import private_ray

    record_toy(tmp_path / "here", 6)
    with private_ray(cpus=1, gpus=0):
        record_toy(tmp_path / "there", 6, cluster=ray.get_runtime_context().gcs_address, jobs=None)
    assert bytes_in(tmp_path / "there") == bytes_in(tmp_path / "here")


@pytest.mark.slow
def test_twenty_kills_at_random_moments_lose_no_row(tmp_path):
    moments, folder, kept, kills, rows = random.Random(0), tmp_path / "killed", set(), 0, 0
    words = [HPOBENCH, "table", "record", *toy.words(max_steps=3), "timing=none", f"out={folder}"]
    while kills < 20:
        # Few enough that some kills come while the rows are being gathered into their file.
        rows += moments.randint(20, 200)
        arguments = [*words, f"rows={rows}", f"jobs={2 if kills % 5 == 4 else 1}"]
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout.readline().startswith(f"{len(kept):,} of")
            while process.poll() is None and not (folder / "task-0000.journal").exists():
                time.sleep(0.001)
            time.sleep(moments.uniform(0, 0.1))
            process.kill()
        before, kept = kept, {row.trial for row in open_table(str(folder)).curves("Bowl").rows()}
        assert before <= kept
        kills += (folder / "task-0000.journal").exists()
    for out in (folder, tmp_path / "whole"):
        record_toy(out, rows)
    assert bytes_in(folder) == bytes_in(tmp_path / "whole")
