import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import nullcontext

import psutil
import pytest

from hpobench.meta import get_context
from hpobench.meta.collect import CollectSettings, collect
from hpobench.meta.datasets import Source
from tests.conftest import HPOBENCH
from tests.meta.helpers import SAMPLES

ORCHARD = ("meta", "collect", SAMPLES / "orchard.csv", "target=price", "drop=grade,note", "jobs=1")


def measurements(folder):
    return [
        (p.pipeline_id, p.params, p.score, [run.error for run in p.pipeline_runs])
        for dataset in get_context(folder).list_datasets()
        for p in dataset.get_pipelines(clean=False)
    ]


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


def test_an_interrupted_collection_can_be_read_resumed_and_extended(tmp_path):
    def run(out, pipelines, stop_at=None):
        def on_progress(done, total):
            seen.append(done)
            if done == stop_at:
                raise KeyboardInterrupt

        seen = []
        settings = CollectSettings(out=out, pipelines=pipelines, max_rows=60, jobs=1)
        collect([Source("diabetes")], settings, lambda noun: nullcontext(on_progress))
        return seen

    run(tmp_path / "whole", 5)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "parts", 4, stop_at=3)
    assert measurements(tmp_path / "parts") == measurements(tmp_path / "whole")[:3]
    with (tmp_path / "parts" / "task-0000.journal").open("a") as journal:
        journal.write('[3, {"model": "cut sh')
    assert run(tmp_path / "parts", 5) == [3, 4, 5]
    assert measurements(tmp_path / "parts") == measurements(tmp_path / "whole")
    before = files(tmp_path / "parts")
    assert run(tmp_path / "parts", 2) == [2]
    assert files(tmp_path / "parts") == before
    assert set(before) == {"meta.json", "table.json", "task-0000.parquet"}


def test_the_command_collects_a_file_and_adds_another(cli, tmp_path):
    done = cli(*ORCHARD, "out=my meta", "pipelines=2", "max_rows=50")
    assert done.returncode == 0, done.stderr
    assert "Using 50 of its 89 rows" in done.stdout
    assert "2 of 2 pipelines" in done.stdout
    assert cli(*ORCHARD, "out=my meta", "pipelines=1", "name=3_945", "max_rows=null").returncode == 0
    first, second = get_context(tmp_path / "my meta").list_datasets()
    assert (first.dataset_id, second.dataset_id, second.provenance.rows) == ("3_945", "orchard", (30, 10, 10))
    assert str(SAMPLES) not in (tmp_path / "my meta" / "table.json").read_text()
    runs = first.get_pipelines()[0].pipeline_runs
    assert [run.sample_size for run in runs] == [6, 11, 16, 22, 27, 32, 38, 43, 48, 53]
    # Each includes preprocessing, so a time at the floor would be a clock that didn't move.
    assert all(run.training_time > 1e-4 and run.validation_time > 0 for run in runs)
    first.get_pipelines()[0].to_script(tmp_path / "pipeline.py")
    assert ascii(str(SAMPLES / "orchard.csv")) in (tmp_path / "pipeline.py").read_text()


def test_a_collection_of_format_1_is_extended(cli, stored):
    before = measurements(stored)
    done = cli(
        "meta",
        "collect",
        SAMPLES / "index.csv",
        f"out={stored}",
        "pipelines=25",
        "time_limit_s=0.4",
        "jobs=1",
    )
    assert done.returncode == 0, done.stderr
    assert [row for row in measurements(stored) if not row[0].endswith("-24")] == before
    assert len(measurements(stored)) == 50


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["name=price"], "other data or columns; time_limit_s=0.4, not 20.0"),
        (["pipelines=0"], "pipelines='0'"),
        (["pipelines=1000000"], "less than or equal to 100000"),
        (["pipeline=5"], "pipeline is not a known key"),
        (["target=nope"], "nope"),
        (["openml=61"], "Name one source"),
    ],
)
def test_bad_input_changes_nothing(cli, stored, words, message):
    before = files(stored)
    done = cli(*ORCHARD, f"out={stored}", *words)
    assert (done.returncode, files(stored)) == (2, before)
    assert message in done.stderr


def test_one_bad_file_in_an_index_stops_it_before_anything_is_written(cli, tmp_path):
    shutil.copy(SAMPLES / "orchard.csv", tmp_path)
    (tmp_path / "index.csv").write_text("file,target\norchard.csv,price\ngone.csv,y\n")
    done = cli("meta", "collect", "index=index.csv", "out=m")
    assert (done.returncode, "gone.csv" in done.stderr, (tmp_path / "m").exists()) == (2, True, False)


def test_another_table_is_left_alone(cli, stored):
    (stored / "meta.json").unlink()
    assert "not a meta-dataset" in cli(*ORCHARD, f"out={stored}").stderr


def test_the_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setattr("hpobench.core.extras.find_spec", lambda name: None)
    done = cli(*ORCHARD, "out=m")
    assert (done.returncode, "pip install 'hpobench[meta]'" in done.stderr) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize(("stop", "code"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143)])
def test_two_jobs_that_are_stopped_end_with_what_one_job_measures(command, tmp_path, stop, code):
    words = ["meta", "collect", "datasets=diabetes,iris", "pipelines=8", "max_rows=80"]
    process = subprocess.Popen(
        [HPOBENCH, *words, "jobs=2", "out=two"],
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    )
    while process.poll() is None and not list((tmp_path / "two").glob("*.journal")):
        time.sleep(0.01)
    children = psutil.Process(process.pid).children(recursive=True)
    (os.kill if stop == signal.SIGKILL else os.killpg)(process.pid, stop)
    assert process.wait(60) == code
    alive = psutil.wait_procs(children, timeout=30)[1]
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    assert 0 < len(measurements(tmp_path / "two")) < 16

    assert command(*words, "jobs=2", "out=two").returncode == 0
    assert command(*words, "jobs=1", "out=one").returncode == 0
    assert measurements(tmp_path / "two") == measurements(tmp_path / "one")
    assert len(json.loads((tmp_path / "two" / "table.json").read_text())["tasks"]) == 2
