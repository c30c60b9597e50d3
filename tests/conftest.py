import os
import subprocess
import sys
from pathlib import Path

import pytest

HPOBENCH = str(Path(sys.executable).with_name("hpobench"))


def _folder_from(variable, what):
    folder = os.environ.get(variable)
    if not folder or not Path(folder).is_dir():
        pytest.skip(f"${variable} doesn't name a folder with {what}")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HPOBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def public_texts():
    return _folder_from("HPOBENCH_DATA", "tiny_shakespeare.txt")


@pytest.fixture(scope="session")
def public_tables():
    return _folder_from("HPOBENCH_TEST_TABLES", "the public tables (lcbench, svm, ...)")


@pytest.fixture(scope="session")
def public_tabular():
    return _folder_from("HPOBENCH_TABULAR", "index.csv and the public tabular sets")


@pytest.fixture
def command(tmp_path):
    """The installed command in a process of its own, with tmp_path as its working folder."""

    def run(*words, env=None, timeout=180):
        return subprocess.run(
            [HPOBENCH, *map(str, words)],
            cwd=tmp_path,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=timeout,
        )

    return run


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """As `command`, but in this process, which saves the imports."""
    from hpobench.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*words):
        code = main([str(word) for word in words])
        captured = capsys.readouterr()
        return subprocess.CompletedProcess(words, code, captured.out, captured.err)

    return run
