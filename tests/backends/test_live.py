"""Real Ray, shared by the tests of this module, with four logical GPUs."""

import numpy as np
import pytest

import hpobench
from hpobench.backends.cluster import private_ray
from hpobench.backends.hardware import Hardware
from tests import toy


@pytest.fixture(scope="module", autouse=True)
def ray():
    with private_ray(cpus=8, gpus=4):
        yield


@pytest.fixture
def gpus(monkeypatch):
    return lambda count: monkeypatch.setattr(
        "hpobench.runs.resources.local_hardware", lambda: Hardware(64, count)
    )


def test_four_trials_at_once_with_one_gpu_each(tmp_path, gpus):
    gpus(8)
    run = hpobench.run(toy.settings("NotesGpu", max_trials=12, max_steps=3), method="random", out=tmp_path)
    cards = run.trace.groupby("worker")["val_loss"].unique()
    assert sorted(card for [card] in cards) == [0, 1, 2, 3]
    assert run.record["config"]["backend"]["threads"] == 16


def test_a_fraction_of_a_gpu_packs_one_card(tmp_path, gpus):
    gpus(1)
    keys = toy.settings("NotesGpu", max_trials=8, max_steps=2) | {"backend.gpus_per_trial": 0.25}
    trace = hpobench.run(keys, method="random", out=tmp_path).trace
    assert (trace["worker"].nunique(), trace["val_loss"].nunique()) == (4, 1)


def test_nothing_after_the_deadline_enters_the_trace(tmp_path):
    run = hpobench.run(toy.settings("Slow", time_s=1.5, workers=2), method="asha", out=tmp_path)
    assert run.trace["wallclock_s"].max() <= run.record["elapsed_s"] == 1.5
    assert run.record["utilisation"] == pytest.approx(run.trace["busy_s"].sum() / 3, abs=1e-3)
    assert run.record["clock"] == "wall" and run.record["trials"]["cut"] in (1, 2)
    assert run.record["startup_s"] > 0


@pytest.mark.parametrize(
    ("task", "reason"), [("Raises", "MemoryError: no room for x"), ("KillsWorker", "worker died")]
)
def test_a_fault_costs_only_its_own_trial(tmp_path, task, reason):
    run = hpobench.run(
        toy.settings(task, max_trials=10, max_steps=3, workers=2), method="random", out=tmp_path
    )
    trials = run.trials
    assert trials["status"].tolist() == np.where(trials["x"] > 0.7, "failed", "finished").tolist()
    assert len(trials) == 10 and len(run.record["failures"]) == (trials["x"] > 0.7).sum() > 0
    assert all(reason in failure["reason"] for failure in run.record["failures"])


def test_a_worker_that_dies_takes_no_paused_trial_with_it(tmp_path):
    run = hpobench.run(
        toy.settings("KillsWorker", max_trials=9, max_steps=9, workers=1), method="sha", out=tmp_path
    )
    assert (run.trials["status"] == "failed").tolist() == (run.trials["x"] > 0.7).tolist()
    assert run.trials["steps"].max() == 9


def test_if_the_first_trials_all_fail_the_run_ends_with_the_first_error(tmp_path):
    with pytest.raises(hpobench.RunError, match=r"first 10 trials all failed.*a typo in my model \(toy.py"):
        hpobench.run(toy.settings("AlwaysRaises", time_s=600, workers=2), out=tmp_path)
    assert hpobench.load_runs(tmp_path)[0].record["ended"] == "failed"


def test_what_trials_print_goes_to_a_log(tmp_path):
    hpobench.run(toy.settings("Chatty", max_trials=1, max_steps=3, workers=1), out=tmp_path)
    assert (tmp_path / "workers.log").read_text() == "chatter\n" * 3


def test_an_error_in_a_scheduler_ends_the_run(tmp_path):
    (tmp_path / "broken.py").write_text(
        "from hpobench.methods.fifo import Fifo\n"
        "class Broken(Fifo):\n    def on_trial_complete(self, *_):\n        raise KeyError('my slip')\n"
    )
    (tmp_path / "broken.yaml").write_text(f"scheduler: {{_target_: '{tmp_path}/broken.py:Broken'}}")
    with pytest.raises(KeyError, match="my slip"):
        hpobench.run(
            toy.settings(max_steps=2, workers=1), method=tmp_path / "broken.yaml", out=tmp_path / "out"
        )
