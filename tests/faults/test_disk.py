import cProfile
import pstats
import resource
import signal

import numpy as np
import pytest

import hpobench
from hpobench.core.run_folder import RunInMemory
from hpobench.runs.execute import execute
from hpobench.runs.planner import Planner
from tests import toy
from tests.faults.processes import started


def with_files_up_to(size):
    """To the command, a disk that is full once a file has reached this size."""

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return {"preexec_fn": limit, "env": {"PYTHONDONTWRITEBYTECODE": "1"}}


def test_a_full_disk_gives_a_clear_error_and_damages_nothing(tmp_path):
    with started(
        "run", *toy.words(), "backend=sim", "out=out", cwd=tmp_path, **with_files_up_to(50_000)
    ) as process:
        _, stderr = process.communicate(timeout=120)
    assert process.returncode == 1
    assert "File too large" in stderr and "Traceback" not in stderr
    [run] = hpobench.load_runs(tmp_path / "out")
    assert (run.complete, run.record["ended"]) == (False, "failed")
    assert len(run.trace) > 500 and run.trace.notna().all().all()


def test_a_full_disk_leaves_a_study_that_can_be_continued(tmp_path, cli):
    words = ["run", "-m", "task=table", "task.path=gpt-large", "seed=range(0,60)", "out=out"]
    with started(*words, cwd=tmp_path, **with_files_up_to(200_000)) as process:
        _, stderr = process.communicate(timeout=120)
    assert process.returncode == 1 and "Can't write to" in stderr and "Traceback" not in stderr
    assert 0 < sum(run.complete for run in hpobench.load_runs(tmp_path / "out")) < 60
    assert cli(*words).returncode == 0
    assert hpobench.load_traces(tmp_path / "out")["seed"].nunique() == 60


@pytest.mark.parametrize("out", ["a file", "a file/below"])
def test_an_unwritable_folder_is_refused(tmp_path, cli, out):
    (tmp_path / "a file").write_text("mine")
    done = cli("run", *toy.words(), f"out={out}")
    assert done.returncode == 2 and f"Can't write to {out}" in done.stderr
    assert (tmp_path / "a file").read_text() == "mine"


@pytest.mark.slow
@pytest.mark.parametrize("method", ["asha", "bohb", "pbt"])
def test_over_2000_live_trials_memory_and_checkpoints_stay_flat(tmp_path, command, method):
    words = toy.words("Heavy", max_trials=2000, max_steps=9, time_s=None, workers=2)
    environment = {"TOY_OUT": str(tmp_path / "out"), "TOY_NOTES": str(tmp_path / "notes")}
    done = command("run", *words, f"method={method}", "out=out", env=environment, timeout=900)
    assert done.returncode == 0, done.stderr
    memory, on_disk = np.loadtxt(tmp_path / "notes").T
    assert len(memory) >= 2000
    assert memory[-200:].max() - memory[100:300].max() < 30 << 20
    assert on_disk.max() <= 30
    assert len(list((tmp_path / "out").rglob("*"))) <= 7


def test_the_drivers_work_for_each_trial_does_not_grow():
    """Counted in function calls, which the machine's load can't change."""

    def calls_for_each_result(trials):
        keys = toy.settings(max_trials=trials, max_steps=9, time_s=None) | {"backend": "sim"}
        plan, memory = Planner("run").plan(keys), RunInMemory()
        with cProfile.Profile() as profile:
            execute(plan, memory)
        return pstats.Stats(profile).total_calls / memory.trace.getvalue().count("\n")

    calls_for_each_result(1)
    assert calls_for_each_result(2000) < 1.15 * calls_for_each_result(200)


@pytest.mark.slow
def test_workers_have_the_users_working_folder_and_home(tmp_path, command):
    (tmp_path / "loss.txt").write_text("1.25")
    words = toy.words("ReadsRelativePath", max_trials=1, max_steps=1, workers=1)
    assert command("run", *words, "out=out", env={"HOME": str(tmp_path)}).returncode == 0
    assert hpobench.load_runs(tmp_path / "out")[0].best["val_loss"] == 2.5
