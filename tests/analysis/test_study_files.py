import os
from pathlib import Path

import pytest
import yaml

from experiments.figures import ROOT
from experiments.results import STUDIES
from hpobench.core.shipped import table_names

RUNS = {"main": 120, "paper": 120, "live": 20, "gpt-tables": 300, "lcbench": 900, "taskset": 300}
RUNS |= {"sensitivity-pbt": 27}
for method in "asha", "bayesopt", "bohb":
    RUNS |= {f"sensitivity-{method}": 9 * 2 * 30, f"sensitivity-{method}-lcbench": 9 * 3 * 30}


def _read(name):
    return yaml.safe_load((ROOT / "experiments" / f"{name}.yaml").read_text())


@pytest.mark.parametrize("name", STUDIES)
def test_each_study_plans(cli, request, tmp_path, name):
    study = _read(name)
    if study["set"]["task"] == "shakespeare":
        request.getfixturevalue("public_texts")
    elif "task.path" in study["set"]:
        os.symlink(request.getfixturevalue("public_tables"), tmp_path / "tables")
    elif missing := set(study["vary"]["task.path"]) - set(table_names()):
        pytest.skip(f"results/tables lacks {', '.join(sorted(missing))}")
    done = cli("study", ROOT / "experiments" / f"{name}.yaml", "--dry-run")
    assert done.returncode == 0, done.stderr
    assert (
        f"{RUNS[name]} runs, {RUNS[name]} still to run, into {Path('results/studies', name)}" in done.stdout
    )
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize("name", ["thaw/gpt", "thaw/gpt-small-space", "thaw/full/gpt"])
def test_thaw_trains_under_the_conditions_and_seeds_of_the_main_comparison(name):
    ours, main = _read(name), _read("main")
    assert (ours["set"], ours["seeds"]) == (main["set"], main["seeds"])


@pytest.mark.parametrize("method", ["asha", "bayesopt", "bohb"])
def test_a_methods_settings_are_the_same_on_every_table(method):
    on_gpt, on_lcbench = (
        {key: values for key, values in _read(name)["vary"].items() if key.startswith("method")}
        for name in (f"sensitivity-{method}", f"sensitivity-{method}-lcbench")
    )
    assert on_gpt == on_lcbench != {}
