"""A task that costs next to nothing, and a way to search it in memory."""

import io
import json
import math
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
import pandas as pd
import yaml

from hpobench.backends.settings import SimSettings
from hpobench.core.budget import Budget
from hpobench.core.history import History, PastTask
from hpobench.core.prior import Prior
from hpobench.core.run_folder import RunInMemory
from hpobench.core.shipped import CONF
from hpobench.core.space import Space
from hpobench.core.task import Evaluation, Task
from hpobench.methods.method import Method
from hpobench.methods.spec import MethodSpec
from hpobench.runs.config import Composer
from hpobench.runs.execute import execute
from hpobench.runs.plan import Plan

METHODS = sorted(file.stem for file in (CONF / "method").glob("*.yaml"))

# Settings under which the costly models take milliseconds. tests/methods/transfer has their defaults.
_FEW = {"candidates": 128}
_GP = _FEW | {"refit_growth": 4}
_NEURAL = _FEW | {"pretraining": 10, "width": 16, "batch_size": 2, "fine_tuning_rate": 0}
LIGHT = {
    "gp": _GP,
    "gp_li": _GP | {"design_steps": 3},
    "rgpe": _GP | {"samples": 8},
    "rgpe_li": _GP | {"samples": 8, "design_steps": 3},
    "rgpe_taf": _GP | {"samples": 8, "design_steps": 3},
    "mtgp": _GP,
    "efficient": _FEW,
    "smac": _FEW | {"trees": 5},
    "dngo": _FEW | {"epochs": 50, "chain": 10, "refit_growth": 2},
    "bohamiann": _FEW | {"burn_in": 100, "samples": 10, "spacing": 5, "refit_growth": 2, "step_size": 5e-4},
    "cqr_asha": {"refit_every": 30, "trees": 3},
    "cnp": _NEURAL,
    "tnp": _NEURAL | {"meta_iterations": 1, "design_steps": 1},
}

UNIT = {"type": "float", "low": 0, "high": 1}
PLAIN = {
    "lr": {"type": "float", "low": 1e-6, "high": 0.1, "log": True},
    "momentum": {"type": "float", "low": 0.1, "high": 0.999},
    "width": {"type": "int", "low": 4, "high": 64},
}
# A child before its parent, a grandchild, odd choices, constants, and a value that is rounded.
AWKWARD = {
    "degree": {"type": "int", "low": 2, "high": 9, "log": True, "when": {"kernel": "poly"}},
    "kernel": {"type": "choice", "values": ["rbf", "poly", None]},
    "shift": UNIT | {"when": {"degree": [2, 3]}},
    "bias": {"type": "choice", "values": [True, False]},
    "lr": PLAIN["lr"],
    "heads": {"type": "int", "low": 1, "high": 3},
    "width": {"type": "int", "low": 6, "high": 48, "multiple_of": "heads"},
    "margin": {"type": "choice", "values": ["hinge"]},
    "depth": {"type": "int", "low": 2, "high": 2},
    "unused": UNIT | {"when": {"depth": 3}},
}


def cube(axes):
    return {f"x{axis}": UNIT for axis in range(axes)}


def bowl(point):
    """0 at a point well away from the middle, where CMA-ES starts."""
    return float(np.sum((point - np.resize([0.2, 0.75], len(point))) ** 2))


def past_trials(space, tasks=2, points=20):
    """Of bowls a little to one side of `bowl`: each task's name, and its params with their losses."""
    for number in range(tasks):
        prior = Prior(space, seed=1000 + number)
        distinct = {repr(params): params for params in (prior.draw() for _ in range(points))}.values()
        yield f"past {number}", [(p, bowl(space.to_unit(p) + 0.05 * (-1) ** number)) for p in distinct]


def history_for(space, **sizes):
    return History(
        tuple(
            PastTask(name, np.array([space.to_unit(p) for p, _ in trials]), np.array([y for _, y in trials]))
            for name, trials in past_trials(space, **sizes)
        )
    )


def light_overrides(method, space, folder):
    """For a run that is planned from overrides: light settings, and a history in `folder` as a table."""
    if not folder.exists():
        folder.mkdir()
        rows = [{"task": name, **p, "loss": y} for name, trials in past_trials(space) for p, y in trials]
        pd.DataFrame(rows).to_parquet(folder / "table.parquet")
        (folder / "space.yaml").write_text(yaml.safe_dump(space.to_dict(), sort_keys=False))
    settings = {f"method.{key}": value for key, value in LIGHT.get(method, {}).items()}
    return settings | ({"history.source": str(folder)} if spec_of(method).uses_history == "required" else {})


class Toy(Task):
    """The loss falls towards `height(point)`. `point` is in the unit cube, as for `cost` and `length`."""

    name = "toy"
    data_sha256 = ""

    def __init__(
        self, space=PLAIN, height=bowl, cost=lambda point: 1 + point[-1:].sum(), length=None, rows=0
    ):
        self.space = Space.from_dict(space)
        self.height, self.cost, self.length, self.rows = height, cost, length, rows
        self.started = []

    def start(self, params, seed, budget):
        self.started.append(params)
        return _Curve(self, self.space.to_unit(params), budget.max_steps)

    def budget_defaults(self):
        return {}

    def checkpoint_s(self, params):
        return 0.0

    def prior(self, seed, budget):
        return _Rows(self.space, seed, self.rows) if self.rows else Prior(self.space, seed)


class _Curve:
    def __init__(self, task, point, steps):
        self._task, self._point, self._step = task, point, 0
        self._steps = task.length(point) if task.length else steps

    def advance(self):
        self._step += 1
        loss = self._task.height(self._point) + self.head_start(self._step)
        return Evaluation(self._step, loss, self._step >= self._steps, float(self._task.cost(self._point)))

    @staticmethod
    def head_start(step):
        return 0.1 / step

    def state_dict(self):
        return self._step

    def load_state_dict(self, state):
        self._step = state


class _Rows(Prior):
    """As a table does: a proposal becomes the nearest row not yet used."""

    def __init__(self, space, seed, rows):
        super().__init__(space, seed)
        self._unseen = [Prior.draw(self) for _ in range(rows)]
        self._points = [space.to_unit(row) for row in self._unseen]

    @property
    def exhausted(self):
        return not self._unseen

    def draw(self):
        return self._take(-1)

    def place(self, proposal):
        return self._take(np.square(self._points - self.space.to_unit(proposal)).sum(axis=1).argmin())

    def _take(self, row):
        self._points.pop(row)
        return self._unseen.pop(row)


@dataclass(frozen=True)
class _KeepingPlan(Plan):
    built: list = field(default_factory=list)

    def build_method(self):
        self.built.append(super().build_method())
        return self.built[-1]


@dataclass
class Run:
    files: dict
    method: Method
    task: Toy

    @cached_property
    def record(self):
        return json.loads(self.files["run.json"])

    @cached_property
    def trace(self):
        return self.table("trace.csv")

    @cached_property
    def trials(self):
        return self.table("trials.csv")

    @property
    def best_height(self):
        return self.record["best"]["val_loss"] - _Curve.head_start(self.record["best"]["step"])

    def table(self, name):
        return pd.read_csv(io.BytesIO(self.files[name].encode()), engine="pyarrow")


@cache
def _composer():
    return Composer("run")


def spec_of(method, **settings):
    overrides = {"method": str(method), "task": "custom"} | {
        f"method.{key}": value for key, value in (LIGHT.get(method, {}) | settings).items()
    }
    return MethodSpec(name=str(method), **_composer().compose(overrides)["method"])


def plan(method, task=None, *, trials=40, time_s=None, steps=9, workers=4, seed=0, history=None, **settings):
    """A method that requires a history gets one, unless it is given."""
    budget = Budget(time_s=time_s, max_trials=trials, max_steps=steps, eval_every=1, workers=workers)
    backend = SimSettings(name="sim", threads=1, thinking=0.0, turnaround_s=0.0)
    task, spec = task or Toy(), spec_of(method, **settings)
    if spec.uses_history == "required":
        history = history or history_for(task.space)
    return _KeepingPlan({}, seed, task, budget, backend, False, spec, history=history)


def search(method, task=None, **options):
    planned, destination = plan(method, task, **options), RunInMemory()
    execute(planned, destination)
    return Run(destination.files(), planned.built[-1], planned.task)


def diverging(point):
    return math.nan if point[0] > 0.6 else bowl(point)
