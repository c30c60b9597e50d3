from pathlib import Path

import pytest

from tests.methods.toy import Toy, cube, search

ROOT = Path(__file__).parents[2]
HILL_CLIMB = "examples/own_method/hill_climb.yaml"
STOCK_RAY = "examples/own_method/stock_ray.yaml"


@pytest.fixture(autouse=True)
def _in_the_repository(cli, monkeypatch):
    monkeypatch.chdir(ROOT)


def test_the_example_runs_as_its_docstring_says(cli, tmp_path):
    documented = (ROOT / HILL_CLIMB).with_suffix(".py").read_text().splitlines()[2].split()
    done = cli(*documented[1:], "budget.max_trials=12", f"out={tmp_path / 'run'}")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "run" / "trials.csv").read_text().count(",model,") > 3


@pytest.mark.parametrize("file", [HILL_CLIMB, STOCK_RAY])
def test_one_yaml_file_makes_a_method_that_learns_and_prunes(file):
    run = search(file, Toy(cube(4)), trials=60)
    losses = run.trials.best_val_loss
    assert not run.record["never_acted"]
    assert losses.tail(20).mean() < 0.6 * losses.head(10).mean()


def test_its_settings_are_checked_like_any_others(cli):
    done = cli("run", f"method={HILL_CLIMB}", "method.step=0", "task=pydocs", "budget=smoke", "backend=sim")
    assert done.returncode == 2
    assert "step must be above 0" in done.stderr
