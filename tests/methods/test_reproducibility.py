import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from hpobench.backends.cluster import private_ray
from tests.methods.gpt_runs import gpt_run
from tests.methods.toy import METHODS

ROOT = Path(__file__).parents[2]


def output_of(*arguments):
    other_hashes = {"PYTHONHASHSEED": "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"}
    done = subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, env=os.environ | other_hashes, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_a_seed_gives_the_same_bytes_in_another_process():
    elsewhere = json.loads(output_of("-m", "tests.methods.gpt_runs"))
    for method in METHODS:
        run = gpt_run(method, "sim", workers=3)
        assert not run.record["never_acted"], method
        assert run.files["trace.csv"] == elsewhere[method], method


def test_a_method_imports_only_its_own_library():
    code = (
        "import sys; from tests.methods.toy import plan; plan('hyperband').build_method();"
        "print({'torch', 'sklearn', 'optuna', 'hpbandster', 'bayes_opt'} & set(sys.modules))"
    )
    assert output_of("-c", code).strip() == "set()"


@pytest.fixture(scope="module")
def _one_ray():
    with private_ray(2, 0):
        yield


@pytest.mark.slow
@pytest.mark.usefixtures("_one_ray")
@pytest.mark.parametrize("method", [method for method in METHODS if method != "blendsearch"])
def test_with_one_worker_ray_and_the_simulator_agree(method):
    """BlendSearch can't be told to ignore what trials cost."""
    live, simulated = gpt_run(method, "ray", workers=1), gpt_run(method, "sim", workers=1)
    columns = ["trial", "step", "val_loss"]
    pd.testing.assert_frame_equal(live.trace[columns], simulated.trace[columns], check_exact=True)
    assert live.files["trials.csv"] == simulated.files["trials.csv"]
    assert live.record["actions"] == simulated.record["actions"]
    assert not live.record["never_acted"]


@pytest.mark.slow
@pytest.mark.usefixtures("_one_ray")
@pytest.mark.parametrize("method", ["hyperband", "pbt"])
def test_paused_trials_move_between_live_workers(method):
    run = gpt_run(method, "ray", workers=2)
    assert run.trace.groupby("trial").worker.nunique().max() == 2
    assert set(run.record["trials"]) <= {"finished", "pruned", "diverged"}
    assert not run.record["never_acted"]
