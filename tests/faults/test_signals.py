import os
import random
import signal
import time

import pytest

import hpobench
from tests import toy
from tests.faults.processes import alive, descendants, rows_in, started, wait_for

LONG_RUN = ["run", *toy.words("Slow", time_s=600, workers=2), "out=out"]
slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("backend", "number", "to_group"),
    [
        ("ray", signal.SIGINT, True),
        ("sim", signal.SIGTERM, False),
        pytest.param("ray", signal.SIGTERM, False, marks=slow),
        pytest.param("ray", signal.SIGTERM, True, marks=slow),
    ],
)
def test_a_signal_keeps_every_row_and_gives_a_summary(tmp_path, backend, number, to_group):
    with started(*LONG_RUN, f"backend={backend}", cwd=tmp_path) as process:
        wait_for(lambda: rows_in(tmp_path / "out") > 30)
        children, seen = descendants(process), rows_in(tmp_path / "out")
        (os.killpg if to_group else os.kill)(process.pid, number)
        stdout, stderr = process.communicate(timeout=60)
    assert (process.returncode, stderr) == (128 + number, "Interrupted.\n")
    assert "So far" in stdout and "Best loss" in stdout
    [run] = hpobench.load_runs(tmp_path / "out")
    assert (run.complete, run.record["ended"]) == (False, "interrupted")
    assert len(run.trace) >= seen and len(run.trials) >= run.trace["trial"].nunique()
    assert (tmp_path / "out" / "trace.png").exists() and not alive(children)


@slow
def test_a_signal_while_ray_starts_leaves_no_process(tmp_path):
    with started(*LONG_RUN, cwd=tmp_path) as process:
        wait_for(lambda: any("raylet" in child.name() for child in alive(descendants(process))))
        children = descendants(process)
        process.terminate()
        assert process.wait(timeout=60) == 143
    assert not alive(children)


def test_after_sigkill_the_rows_are_readable_no_child_lives_and_a_rerun_sets_them_aside(tmp_path, cli):
    out = tmp_path / "out"
    with started(*LONG_RUN, cwd=tmp_path) as process:
        wait_for(lambda: rows_in(out) > 30)
        assert "Another command is writing" in cli(*LONG_RUN).stderr
        children, seen = descendants(process), rows_in(out)
        process.kill()
    assert len(children) >= 5
    wait_for(lambda: not alive(children), timeout=10)
    [run] = hpobench.load_runs(out)
    assert not run.complete and len(run.trace) >= seen

    partial = (out / "trace.csv").read_bytes()
    assert cli(*LONG_RUN, "backend=sim", "budget.max_trials=2", "budget.max_steps=2").returncode == 0
    assert (out / "interrupted-1" / "trace.csv").read_bytes() == partial
    assert [run.complete for run in hpobench.load_runs(out)] == [True]


@pytest.mark.parametrize(
    "words", [["run", "backend=sim"], ["train", "params.x=0"], pytest.param(["run"], marks=slow)]
)
def test_a_step_that_outlasts_the_budget_cannot_hold_up_the_exit(tmp_path, words):
    # The step would take ten minutes.
    with started(*words, *toy.words("Stuck", time_s=1), cwd=tmp_path) as process:
        _, stderr = process.communicate(timeout=90)
    assert process.returncode == 1
    assert "no trial reached its first evaluation within 1 s" in stderr and "Traceback" not in stderr


@slow
def test_two_runs_on_one_machine_leave_each_other_alone(tmp_path):
    short = ["run", *toy.words("Slow", max_trials=4, max_steps=4, workers=1), "out=short"]
    with started(*LONG_RUN, cwd=tmp_path) as long_run:
        wait_for(lambda: rows_in(tmp_path / "out") > 0)
        with started(*short, cwd=tmp_path) as short_run:
            assert short_run.wait(timeout=120) == 0
        seen = rows_in(tmp_path / "out")
        wait_for(lambda: rows_in(tmp_path / "out") > seen + 100)
        long_run.terminate()
        assert long_run.wait(timeout=60) == 143
    assert hpobench.load_runs(tmp_path / "out")[0].record["failures"] == []


def contents(out):
    return [(run.path.name, run.read("trace.csv"), run.read("trials.csv")) for run in hpobench.load_runs(out)]


def finished(out):
    return (
        {run.path.name for run in hpobench.load_runs(out) if run.complete}
        if (out / "study.json").exists()
        else set()
    )


@slow
@pytest.mark.parametrize(
    "study",
    [
        "set: {backend: sim, task: pydocs, budget: smoke, budget.max_trials: 8, space: large}\n"
        "vary: {method: [asha, pbt, hyperband]}\nseeds: 30",
        "set: {task: table, task.path: gpt-large}\nvary: {method: [asha, hyperband]}\nseeds: 1500",
    ],
    ids=["training", "replay"],
)
def test_a_study_killed_at_20_random_moments_ends_with_the_same_bytes(tmp_path, command, study):
    (tmp_path / "s.yaml").write_text(study)
    began = time.monotonic()
    assert command("study", "s.yaml", "out=whole", timeout=900).returncode == 0
    # Kills are spaced by the study's own pace, so that all 20 land in mid-course on any machine.
    pause_s, moments, out, done = (
        (time.monotonic() - began) / 60,
        random.Random(0),
        tmp_path / "killed",
        set(),
    )
    for kill in range(20):
        with started("study", "s.yaml", "out=killed", f"jobs={1 + kill % 2}", cwd=tmp_path) as process:
            assert "runs" in process.stdout.readline()
            if kill % 4:
                wait_for(lambda: len(finished(out)) > len(done))  # noqa: B023
            time.sleep(moments.uniform(0, pause_s))
            children = descendants(process)
            assert process.poll() is None
            process.kill()
        wait_for(lambda: not alive(children), timeout=10)  # noqa: B023
        assert finished(out) >= done
        done = finished(out)
    assert command("study", "s.yaml", "out=killed", timeout=900).returncode == 0
    assert contents(out) == contents(tmp_path / "whole")
