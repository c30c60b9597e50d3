"""Every method on a smoke GPT. As a script, prints the traces as JSON."""

import json
import tempfile
from pathlib import Path

from hpobench.core.run_folder import RunInMemory
from hpobench.runs.execute import execute
from hpobench.runs.planner import Planner
from tests.methods.toy import LIGHT, METHODS, Run, light_overrides

# BOHB has a model of 11 dimensions after 24 results at one rung, and CMA-ES after a generation of 11.
_SETTINGS = {"bohb": {"budget.max_trials": 50, "budget.max_steps": 4}, "cmaes": {"budget.max_trials": 22}}
# Costs are measured on Ray and modelled on the virtual clock, so only without them can the two agree.
_SETTINGS["thaw"] = {"method.weigh_cost": False}
# These pick from their fourth trial on.
_SETTINGS |= {
    method: {"budget.max_trials": 8, "budget.max_steps": 2} for method in LIGHT.keys() - {"cqr_asha"}
}


def gpt_run(method, backend, workers):
    overrides = {
        "method": method,
        "task": "pydocs",
        "space": "large",
        "budget": "smoke",
        "budget.time_s": None,
        "budget.max_trials": 18,
        "budget.max_steps": 12,
        "budget.eval_every": 2,
        "budget.workers": workers,
        "backend": backend,
        "backend.threads": 1,
    }
    space, destination = _PLANNER.plan(overrides | {"method": "random"}).task.space, RunInMemory()
    with tempfile.TemporaryDirectory() as folder:
        overrides |= _SETTINGS.get(method, {}) | light_overrides(method, space, Path(folder, "past"))
        execute(_PLANNER.plan(overrides), destination)
    return Run(destination.files(), None, None)


_PLANNER = Planner("run")

if __name__ == "__main__":
    print(json.dumps({method: gpt_run(method, "sim", workers=3).files["trace.csv"] for method in METHODS}))
