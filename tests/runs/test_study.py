import json
import shutil

import pandas as pd
import pytest

import hpobench
from hpobench.runs.study import run_study
from hpobench.runs.study_file import read_study
from tests import toy

STUDY = """
set:  {backend: sim, task: pydocs, budget: smoke, budget.max_trials: 4, budget.max_steps: 8}
vary:
  method: [random, {label: "eager, <b>", name: asha, reduction_factor: 4}]
seeds: 2
jobs: 1
"""


def written_at(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("runs/*/*.csv")}


@pytest.fixture
def study(tmp_path):
    (tmp_path / "mine.yaml").write_text(STUDY)
    return tmp_path / "mine.yaml"


def test_labels_settings_and_paired_seeds(study, tmp_path):
    runs = hpobench.study(study, out=tmp_path / "out")
    assert runs[1].record["config"]["method"]["scheduler"]["reduction_factor"] == 4
    traces = hpobench.load_traces(tmp_path / "out")
    assert list(traces)[7:] == ["seed", "method"]
    first = traces[(traces["trial"] == 0) & (traces["step"] == 4)].pivot(
        index="seed", columns="method", values="val_loss"
    )
    assert first["random"].tolist() == first["eager, <b>"].tolist()
    assert first["random"][0] != first["random"][1]


def test_parallel_gives_the_same_bytes_as_a_single_run(command, cli, study, tmp_path):
    assert command("study", study, "jobs=2", "out=out").returncode == 0
    cli(
        "run",
        "method=random",
        "backend=sim",
        "task=pydocs",
        "budget=smoke",
        "budget.max_trials=4",
        "budget.max_steps=8",
        "seed=1",
        "out=one",
    )
    [in_study] = (tmp_path / "out").glob("runs/random*seed1/trace.csv")
    assert in_study.read_bytes() == (tmp_path / "one" / "trace.csv").read_bytes()


def test_a_rerun_does_only_what_is_missing(cli, study, tmp_path):
    out = tmp_path / "results" / "runs" / "mine"
    assert cli("study", study).returncode == 0
    whole, removed = hpobench.load_traces(out), hpobench.load_runs(out)[2].path
    shutil.rmtree(removed)
    before = written_at(out)
    with pytest.warns(UserWarning, match="1 incomplete"):
        hpobench.load_traces(out)
    assert "4 runs, 1 still to run" in cli("study", study, "--dry-run").stdout
    assert cli("study", study).returncode == 0
    assert written_at(out).items() > before.items()
    pd.testing.assert_frame_equal(hpobench.load_traces(out), whole)


def test_a_run_with_another_configuration_or_other_data_is_not_reused(cli, tmp_path):
    text, out = tmp_path / "book.txt", tmp_path / "out"
    sweep = [
        "run",
        "-m",
        "task=text",
        "task.path=book.txt",
        "backend=sim",
        "budget=smoke",
        "budget.max_trials=1",
        "out=out",
    ]
    seen = []
    for words, steps in [("one two ", 4), ("one two ", 8), ("one too ", 8), ("one two ", 4)]:
        text.write_text(words * 100)
        assert cli(*sweep, f"budget.max_steps={steps}").returncode == 0
        [run] = hpobench.load_runs(out)
        assert run.trace["step"].max() == steps
        seen.append(run.path)
    assert len(set(seen)) == 3 and seen[0] == seen[3] and all(path.exists() for path in seen)


def test_a_change_to_a_custom_task_or_a_module_beside_it_is_not_reused(command, tmp_path):
    (tmp_path / "model.py").write_text(
        "from my_loss import loss\nclass M:\n    def __init__(self, params, seed): pass\n    step = loss\n"
    )
    words = [*toy.words(max_trials=1, max_steps=1), "task.target=model.py:M", "backend=sim", "out=out"]
    for value in (1.5, 22.5):
        (tmp_path / "my_loss.py").write_text(f"def loss(self): return {value}")
        assert command("run", "-m", *words).returncode == 0
        assert hpobench.load_runs(tmp_path / "out")[0].best["val_loss"] == value


def test_a_failed_run_does_not_stop_the_rest(cli, tmp_path):
    targets = [toy.settings(name)["task.target"] for name in ("AlwaysRaises", "KillsWorker", "Bowl")]
    content = {
        "set": toy.settings(max_trials=8, max_steps=2) | {"backend": "sim"},
        "vary": {"task.target": targets},
    }
    del content["set"]["task.target"]
    (tmp_path / "s.yaml").write_text(json.dumps(content))
    done = cli("study", "s.yaml", "out=out")
    assert (
        done.returncode == 1 and "2 of 3 runs failed" in done.stderr and "a typo in my model" in done.stderr
    )
    assert [run.complete for run in hpobench.load_runs(tmp_path / "out")] == [False, False, True]
    assert "Its process died" in done.stderr


def test_a_dry_run_prints_the_cost_and_writes_nothing(cli, tmp_path):
    (tmp_path / "s.yaml").write_bytes(
        b"\xef\xbb\xbfset:\r\n  task: pydocs\r\n  budget: paper\r\n  budget.workers: 4\r\n"
        b"vary: {space: [small, large], params.eps: [1e-8]}\r\nseeds: 10\r\n"
    )
    printed = cli("study", "s.yaml", "--dry-run").stdout
    assert "space=large, params.eps=1e-08: 10 of 10 seeds to run, 5.3 h of training each" in printed
    assert "80.0 h of one worker" in printed and "20.0 h by the wall clock" in printed
    assert "virtual clock" not in printed
    assert "virtual clock" in cli("study", "s.yaml", "backend=sim", "budget=laptop", "--dry-run").stdout
    assert [path.name for path in tmp_path.iterdir()] == ["s.yaml"]


def test_multirun_is_a_study(cli, tmp_path):
    words = [*toy.words(max_trials=3, max_steps=3), "backend=sim", "out=a,b", "jobs=1"]
    assert (
        cli("run", "-m", "method=asha", "method.reduction_factor=2,4", "seed=range(0,3)", *words).returncode
        == 0
    )
    traces = hpobench.load_traces(tmp_path / "a,b")
    assert len(traces.groupby(["method.reduction_factor", "seed"])) == 6


def test_runs_outside_a_study_are_told_apart(tmp_path):
    for method in ("random", "asha"):
        hpobench.run(
            toy.settings(max_trials=2, max_steps=2), method=method, backend="sim", out=tmp_path / method
        )
    assert set(hpobench.load_traces(tmp_path)["method"]) == {"random", "asha"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sett: {}", "sett is not a known key"),
        ("seeds: 0", "seeds"),
        ("seeds: 1000000000", "must have 1 to 200,000"),
        ("vary: {method: asha}", "needs a list"),
        ("vary: {method: [asha, asha]}", "lists asha twice"),
        ("vary: {seed: [1, 2]}", "give the seeds as"),
        ("vary: {task.name: all}", "needs task=table"),
        ("set: {method: asha}\nvary: {method: [random]}", "both `set` and `vary`"),
        ("set: {task: pydocs}\nvary: {method: [asha, rando]}", "With method=rando: There is no method"),
    ],
)
def test_a_bad_study_is_refused_before_anything_runs(cli, tmp_path, text, cause):
    (tmp_path / "s.yaml").write_text(text)
    done = cli("study", "s.yaml")
    assert done.returncode == 2 and cause in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["s.yaml"]


def test_slow_replays_go_seed_by_seed(monkeypatch, tmp_path):
    monkeypatch.setattr("hpobench.runs.study._BATCH_S", 1e-9)
    settings = {"task": "table", "task.path": "gpt-small", "budget.max_trials": 4}
    (tmp_path / "s.yaml").write_text(json.dumps({"set": settings, "vary": {"method": ["random", "asha"]}}))

    def interrupt(done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_study(
            read_study(tmp_path / "s.yaml", {"seeds": 4, "jobs": 1, "out": tmp_path / "out"}), interrupt
        )
    assert [run.complete for run in hpobench.load_runs(tmp_path / "out")] == [True] * 4 + [False] * 4
