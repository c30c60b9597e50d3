"""What is built from the checkout works away from it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs Python beside a wheel that was built from the sdist, so a file that either lacks is missed."""
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", folder], cwd=ROOT, check=True
    )
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    pip = [sys.executable, "-m", "pip", "install", *offline, "--target", folder / "site"]
    subprocess.run([*pip, *folder.glob("*.tar.gz")], check=True)

    def run(code):
        check = f"import hpobench; assert hpobench.__file__.startswith({str(folder)!r})"
        environment = os.environ | {"PYTHONPATH": str(folder / "site")}
        done = subprocess.run(
            [sys.executable, "-c", f"{check}\n{code}"],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    return run


def test_a_live_search_runs(installed):
    code = "print(hpobench.run(task='pydocs', budget='smoke', space='large').record['complete'])"
    assert installed(code) == ["True"]


def test_shipped_tables_replay_without_torch_and_are_reported(installed):
    code = """
import sys
run = hpobench.run({"task.path": "gpt-large"}, task="table", method="thaw")
print("torch" in sys.modules, hpobench.report(run.path).page.exists())
"""
    assert installed(code) == ["False", "True"]


def test_the_meta_dataset_ships(installed):
    assert installed("print(len(hpobench.meta.get_context().list_datasets()))") == ["140"]
