import http.server
import json
import re
import shlex
import subprocess
import sys
import threading

import pandas as pd
import pytest

import hpobench
from hpobench.backends.hardware import Hardware
from hpobench.runs.planner import Planner
from tests import toy

SMOKE = ["task=pydocs", "budget=smoke"]


@pytest.fixture
def proxy():
    """Stands between the product and the world, and notes every request."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def handle(self):
            requests.append(self.rfile.readline())

    requests = []
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    names = ("http_proxy", "https_proxy", "all_proxy")
    yield (
        requests,
        {"no_proxy": "", "NO_PROXY": ""} | {case(n): url for n in names for case in (str, str.upper)},
    )
    server.shutdown()
    server.server_close()


def test_the_main_job_from_start_to_finish(command, tmp_path, proxy):
    requests, environment = proxy
    home, long_tmp, out = tmp_path / "home", tmp_path / ("t" * 150), tmp_path / "mes résultats (1)"
    home.mkdir(), long_tmp.mkdir()
    environment |= {"HOME": str(home), "TMPDIR": str(long_tmp), "MPLCONFIGDIR": str(tmp_path / "mpl")}
    done = command("run", "method=asha", "space=large", *SMOKE, f"out={out.name}", env=environment)

    assert (done.returncode, done.stderr) == (0, "")
    assert requests == [] and list(home.iterdir()) == []
    assert sorted(p.name for p in out.glob("[!.]*")) == ["run.json", "trace.csv", "trace.png", "trials.csv"]
    trace, trials = pd.read_csv(out / "trace.csv"), pd.read_csv(out / "trials.csv")
    assert list(trace) == ["wallclock_s", "trial", "worker", "step", "val_loss", "best_val_loss", "busy_s"]
    assert list(trials)[:6] == ["trial", "status", "origin", "steps", "best_val_loss", "lr"]
    record = json.loads((out / "run.json").read_text(), parse_constant=pytest.fail)
    assert record["complete"] and record["actions"]["pruned"] == (trials["status"] == "pruned").sum() > 0
    assert record["precision"] in ("bf16", "fp32") and len(record["data_sha256"]) == 64
    assert "s left" in done.stdout and "\x1b" not in done.stdout and str(out.name) in done.stdout
    # A trial that is still waiting for a worker isn't counted.
    assert not re.search(r"\| (\d+) trials, (?!\1 )\d+ running \| no result yet", done.stdout)

    [repeat] = [line for line in done.stdout.splitlines() if "hpobench train" in line]
    assert command(*shlex.split(repeat)[1:], "out=again").returncode == 0
    again = json.loads((tmp_path / "again" / "run.json").read_text())
    assert again["best"]["val_loss"] == record["best"]["val_loss"]
    assert again["best"]["whole_val_loss"] == pytest.approx(record["best"]["whole_val_loss"], abs=1e-3)


def test_the_repeat_command_survives_awkward_names_and_values(cli, tmp_path):
    (tmp_path / "my model, v2.py").write_text(
        "class M:\n    def __init__(self, params, seed): self.p = params\n"
        "    def step(self): return float(len(repr(sorted(self.p.items()))))\n"
    )
    (tmp_path / "${space} 3_945.yaml").write_text(
        "a: {type: choice, values: ['1', 'it''s $(x), \"y\"']}\nb: {type: choice, values: ['null', 'é']}\n"
        "c: {type: choice, values: [null]}\nd: {type: choice, values: ['a \\ b']}",
        encoding="utf-8",
    )
    task = ["task=custom", "task.target=my model, v2.py:M", "task.space=${space} 3_945.yaml"]
    for seed in range(4):
        done = cli(
            "run",
            *task,
            "backend=sim",
            "budget.max_trials=1",
            "budget.max_steps=1",
            f"seed={seed}",
            f"out={seed}",
        )
        [repeat] = [line for line in done.stdout.splitlines() if "hpobench train" in line]
        assert cli(*shlex.split(repeat)[1:], f"out=again{seed}").stderr == ""
        [first], [again] = hpobench.load_runs(str(seed)), hpobench.load_runs(f"again{seed}")
        assert again.best == first.best


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["method=ahsa"], "Did you mean asha?"),
        (["metod=asha"], "Did you mean method?"),
        (["budget.time=5"], "Did you mean budget.time_s?"),
        (["method.grace=2"], "Did you mean method.grace_period?"),
        (["method.reduction_factor=1"], "method.reduction_factor=1"),
        (["method.grace_period=99"], "a trial has only 9"),
        (["budget.time_s=-1"], "budget.time_s=-1"),
        (["budget.time_s=soon"], "budget.time_s='soon'"),
        (["budget.time_s=null"], "nothing would end the run"),
        (["budget.workers=0"], "budget.workers=0"),
        (["budget.workers=many"], "budget.workers='many'"),
        (["budget.eval_every=0"], "budget.eval_every=0"),
        (["budget.time_s=5", "budget.trainings=3"], "both set the time"),
        (["backend.gpus_per_trial=1"], "asks for a GPU"),
        (["task.device=cuda"], "asks for a GPU"),
        (["task=text"], "needs task.path"),
        (["task=text", "task.path=nowhere.txt"], "nowhere.txt"),
        (["task=custom"], "task.target must be set"),
        (["task.path=x"], "task.path is not a known key"),
        (["params.lr=-1"], "params.lr=-1"),
        (["params.nlayer=3"], "Did you mean n_layer?"),
        (["space.lr.low=5"], "space.lr: low (5) is above high"),
        (["space.beta1.high=1.5"], "space.beta1=1.5"),
        (["space.lr=0.1"], "Set one of: space.lr.type"),
        (["~budget.time_s"], "Set budget.time_s instead"),
        (["seed=-1"], "seed=-1"),
        (["seed=1,2"], "Add -m"),
        (["asha"], "Expected key=value"),
        (["budget.time_s=(("], "Can't read"),
        (["backend.address=127.0.0.1:none"], "Can't join"),
        (["--config-dir", "nowhere"], "doesn't exist"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_bad_input_exits_2_with_the_cause_and_leaves_nothing(cli, tmp_path, monkeypatch, words, message):
    monkeypatch.setattr("hpobench.runs.resources.local_hardware", lambda: Hardware(2, 0))
    done = cli("run", *SMOKE, *words)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("hardware", "keys", "expected"),
    [
        (Hardware(2, 0), {}, ("laptop", 2, 1, 0)),
        (Hardware(16, 0), {}, ("laptop", 4, 4, 0)),
        (Hardware(64, 8), {}, ("paper", 4, 16, 1)),
        (Hardware(8, 1), {}, ("paper", 1, 8, 1)),
        (Hardware(8, 1), {"task.device": "cpu"}, ("laptop", 4, 2, 0)),
        (Hardware(2, 0), {"budget.workers": 6}, ("laptop", 6, 1, 0)),
    ],
)
def test_what_auto_means(monkeypatch, hardware, keys, expected):
    monkeypatch.setattr("hpobench.runs.resources.local_hardware", lambda: hardware)
    plan = Planner("run").plan({"task": "pydocs"} | keys)
    settled = (
        plan.config["budget"]["name"],
        plan.budget.workers,
        plan.backend.threads,
        plan.backend.gpus_per_trial,
    )
    assert settled == expected


def test_more_workers_than_gpus_is_refused(monkeypatch):
    monkeypatch.setattr("hpobench.runs.resources.local_hardware", lambda: Hardware(8, 1))
    with pytest.raises(hpobench.InputError, match="hold only 1"):
        Planner("run").plan({"task": "pydocs", "budget.workers": 4})


def test_an_existing_run_is_never_overwritten(cli, tmp_path):
    words = ["run", *toy.words(max_trials=2, max_steps=2), "backend=sim"]
    assert cli(*words, "out=here").returncode == 0
    before = {path: path.read_bytes() for path in (tmp_path / "here").iterdir()}
    refused = cli(*words, "seed=1", "out=here")
    assert refused.returncode == 2 and "never overwritten" in refused.stderr
    assert before == {path: path.read_bytes() for path in (tmp_path / "here").iterdir()}
    assert cli(*words).returncode == cli(*words).returncode == 0
    assert len(hpobench.load_runs(tmp_path / "results" / "runs")) == 2


def test_a_config_folder_adds_options(cli, tmp_path):
    (tmp_path / "my conf" / "method").mkdir(parents=True)
    (tmp_path / "my conf" / "method" / "eager.yaml").write_text(
        "defaults: [asha, _self_]\nsummary: Prunes hard.\nreduction_factor: 5\n"
    )
    assert "Prunes hard." in cli("list", "methods", "--config-dir", "my conf").stdout
    assert (
        "reduction_factor: 5" in cli("run", *SMOKE, "method=eager", "--config-dir", "my conf", "--cfg").stdout
    )


def test_help_imports_nothing_heavy():
    script = "import sys; from hpobench.cli.main import main; main(['--help']); print(*sys.modules)"
    words = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "usage:" in words and not {"numpy", "ray", "torch", "hydra", "pydantic"} & set(words)


def test_train_starts_no_ray_and_the_trainer_needs_only_torch_and_numpy(tmp_path):
    script = (
        "import sys, hpobench.tasks.gpt.trainer\n"
        "assert not {'pydantic', 'omegaconf', 'pandas', 'scipy'} & set(sys.modules)\n"
        "import hpobench; hpobench.train(task='pydocs', budget='smoke')\n"
        "assert 'ray' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0
