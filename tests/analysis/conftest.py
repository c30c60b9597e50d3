import copy
import io
import itertools
import json

import pytest

from hpobench.analysis.collection import collect
from hpobench.analysis.findings import Findings
from hpobench.core.ledger import Ledger

RECORD = {
    "format": 1,
    "complete": True,
    "ended": "budget",
    "clock": "virtual",
    "utilisation": 0.9,
    "never_acted": [],
    "notes": [],
    "thinking": {"measured_s": 0.02, "charged_s": 0.0},
    "data_sha256": "a" * 64,
    "config": {
        "task": {"kind": "gpt", "path": "/home/someone/text.txt", "cosine_steps": None, "model": {"x": 0.5}},
        "params": {},
        "task_name": "toy",
        "space_name": "small",
        "space": {"x": {"type": "float", "low": 0, "high": 1}},
        "budget": {"time_s": 9, "max_trials": None, "max_steps": 1, "eval_every": 1, "workers": 1},
        "backend": {"name": "sim", "threads": 1, "thinking": 0.0},
        "cost": {"step": {"fixed": 0.001}},
    },
}


@pytest.fixture
def runs(tmp_path):
    return tmp_path / "runs"


@pytest.fixture
def write_run(runs):
    """A run with a one-step trial for each (time, loss). `changes` are dotted keys of run.json."""
    numbers = itertools.count()

    def write(method, seed, results, changes=None, params=None, folder=None):
        record, trace = copy.deepcopy(RECORD), io.StringIO()
        params = params or [{"x": place / len(results)} for place in range(len(results))]
        ledger = Ledger(trace, params[0])
        for (now, loss), values in zip(results, params, strict=True):
            entry = ledger.add_trial(values, "random")
            entry.started_s, entry.status = 0.0, "finished"
            ledger.add_row(entry, now, 0, 1, loss, 0.1)
        winner = ledger.winner()
        record |= {"elapsed_s": 9, "actions": ledger.actions()}
        record["best"] = {"val_loss": winner.best_loss, "trial": winner.number, "step": 1}
        record["config"] |= {"seed": seed} | ({"method": {"name": method}} if method else {})
        for key, value in (changes or {}).items():
            *parents, last = key.split(".")
            node = record
            for parent in parents:
                node = node.setdefault(parent, {})
            node[last] = value
        path = (folder or runs) / f"run{next(numbers):04}"
        path.mkdir(parents=True)
        (path / "run.json").write_text(json.dumps(record))
        (path / "trace.csv").write_text(trace.getvalue())
        (path / "trials.csv").write_text(ledger.trials_csv())
        return path

    return write


@pytest.fixture
def write_study(write_run):
    """`entries` are (labels, arguments of write_run)."""

    def write(folder, entries):
        index = [
            {"name": write_run(*arguments, folder=folder / "runs").name, "labels": labels}
            for labels, arguments in entries
        ]
        (folder / "study.json").write_text(json.dumps({"format": 1, "runs": index}))
        return folder

    return write


@pytest.fixture
def findings(runs):
    """Of the runs written so far, which must make one comparison."""

    def find(**options):
        (comparison,) = collect([runs], **options).comparisons
        return Findings(comparison)

    return find
