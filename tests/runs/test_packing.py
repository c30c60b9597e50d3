import shutil
from pathlib import Path

import pandas as pd
import pytest

import hpobench
from hpobench.core.schema import RUN_FILES

STORED = Path(__file__).parents[1] / "stored"
REPLAYS = ("run", "-m", "task=table", "task.path=gpt-small", "method=random,asha", "out=study")


def contents(folder):
    return {run.path.name: [run.read(name) for name in RUN_FILES] for run in hpobench.load_runs(folder)}


@pytest.fixture
def with_folders(tmp_path):
    """A study of two copies of a PBT run, which has every kind of file."""
    for name in "ab":
        shutil.copytree(STORED / "run-1", tmp_path / "study" / "runs" / name)
    runs = ", ".join(f'{{"name": "{name}", "labels": {{"method": "{name}"}}, "seed": 0}}' for name in "ab")
    (tmp_path / "study" / "study.json").write_text(f'{{"format": 1, "runs": [{runs}]}}')
    return tmp_path / "study"


def test_a_packed_study_reads_the_same_and_goes_on(cli, tmp_path):
    study = tmp_path / "study"
    assert cli(*REPLAYS, "seed=0,1").returncode == 0
    files, traces, verdict = contents(study), hpobench.load_traces(study), hpobench.report(study).verdict

    assert "packed 4 runs" in cli("pack", "study").stdout
    assert not (study / "runs.sqlite").exists()
    assert contents(study) == files
    pd.testing.assert_frame_equal(hpobench.load_traces(study), traces)
    assert hpobench.report(study).verdict == verdict

    first = (study / "pack-1.parquet").read_bytes()
    assert cli(*REPLAYS, "seed=0,1,2").returncode == 0
    assert "packed 2 runs" in cli("pack", "study").stdout
    assert (study / "pack-1.parquet").read_bytes() == first
    assert len(contents(study)) == 6 and contents(study).items() >= files.items()


def test_a_folder_with_other_files_stays(cli, with_folders):
    (with_folders / "runs" / "b" / "weights.pt").write_bytes(b"weights")
    files = contents(with_folders)
    assert "packed 1 run;" in cli("pack", with_folders).stdout
    assert [path.name for path in (with_folders / "runs").iterdir()] == ["b"]
    assert contents(with_folders) == files


def test_an_edited_trace_is_refused_and_nothing_is_lost(cli, with_folders):
    trace = with_folders / "runs" / "b" / "trace.csv"
    trace.write_bytes(trace.read_bytes().replace(b"\n", b"\r\n"))
    files = contents(with_folders)
    done = cli("pack", with_folders)
    assert done.returncode == 2 and "b/trace.csv has been changed" in done.stderr
    assert contents(with_folders) == files and not list(with_folders.glob("*.parquet"))


def test_an_interrupted_packing_is_finished(cli, with_folders):
    cli("pack", with_folders)
    shutil.copytree(STORED / "run-1", with_folders / "runs" / "a")
    assert cli("pack", with_folders).returncode == 0
    assert len(list(with_folders.glob("*.parquet"))) == 1 and not list((with_folders / "runs").iterdir())


def test_a_damaged_pack_is_named(cli, with_folders):
    cli("pack", with_folders)
    (with_folders / "pack-1.parquet").write_bytes(b"not Parquet")
    with pytest.raises(hpobench.InputError, match=r"pack-1\.parquet is damaged"):
        hpobench.load_traces(with_folders)


def test_a_pack_of_format_1_opens_whole():
    assert contents(STORED / "packed-study-1") == contents(STORED / "study-1")
