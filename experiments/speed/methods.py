"""Each model-based method beside its library's own loop: time for a suggestion, and quality of the search.

    python experiments/speed/methods.py [--only time|quality]

One thread and one worker, timed by the process's CPU clock. A suggestion's time includes learning its result.
"""

import argparse
import logging
import math
import time
import warnings
from collections import Counter
from collections.abc import Callable
from types import SimpleNamespace

import ConfigSpace
import numpy as np
import optuna
from bayes_opt import BayesianOptimization
from hpbandster.optimizers.config_generators.bohb import BOHB
from threadpoolctl import threadpool_limits

from hpobench.backends.hardware import describe_machine
from hpobench.core.budget import Budget
from hpobench.core.prior import Prior
from hpobench.core.space import Params, Space
from hpobench.methods.context import DIVERGED, LOSS, Context
from hpobench.methods.method import Method
from hpobench.methods.spec import MethodSpec
from hpobench.runs.config import Composer

Function = Callable[[np.ndarray], float]

AXES = 11
TIMED_AT = (200, 2000)
# Our time is the mean over this last share of the trials, which takes in the occasional kernel fit.
TIMED_SHARE = 0.25
STOCK_REPEATS = 5
# Its cost is cubic in the points, which rules out timing it at 2,000.
MOST_STOCK_GP_POINTS = 200
QUALITY_TRIALS, QUALITY_SEEDS = 60, 5

_HARTMANN_WIDTHS = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
_HARTMANN_CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def hartmann(point: np.ndarray) -> float:
    """Hartmann's six-dimensional function, raised so that its minimum is 0."""
    wells = np.exp(-(_HARTMANN_WIDTHS * (point - _HARTMANN_CENTRES) ** 2).sum(axis=1))
    return 3.32237 - float(np.dot([1.0, 1.2, 3.0, 3.2], wells))


def valley(point: np.ndarray) -> float:
    """A bowl with its minimum at 0, in which each axis matters half as much as the one before."""
    return float(0.5 ** np.arange(len(point)) @ (point - np.resize([0.2, 0.75], len(point))) ** 2)


class Loop:
    """`ask` for a point of the unit cube, and `tell` its loss."""

    def __init__(self, method: str, axes: int, seed: int) -> None:
        self.method, self.seed = method, seed
        self.names = [f"x{axis:02}" for axis in range(axes)]
        self.start()

    def start(self) -> None:
        raise NotImplementedError

    def ask(self) -> Params:
        raise NotImplementedError

    def tell(self, params: Params, loss: float) -> None:
        raise NotImplementedError

    def preload(self, history: list[tuple[Params, float]]) -> None:
        for params, loss in history:
            self.tell(params, loss)

    def step(self, function: Function) -> tuple[Params, float]:
        params = self.ask()
        loss = function(np.array([params[name] for name in self.names]))
        self.tell(params, loss)
        return params, loss


class Ours(Loop):
    def start(self) -> None:
        space = Space.from_dict({name: {"type": "float", "low": 0, "high": 1} for name in self.names})
        budget = Budget(time_s=1, max_trials=None, max_steps=1, eval_every=1, workers=1)
        context = Context(space, budget, 1, self.seed, Prior(space, self.seed), Counter())
        entries = Composer("run").compose({"method": self.method, "task": "custom"})["method"]
        self._searcher = Method.build(MethodSpec(name=self.method, **entries), context).searcher

    def ask(self) -> Params:
        params = self._searcher.suggest("trial")
        getattr(self._searcher, "on_trial_placed", lambda *_: None)("trial", params)
        return params

    def tell(self, params: Params, loss: float) -> None:
        if self.method == "bohb":
            self._searcher.observe(params, 1, loss)
        self._searcher.on_trial_complete("trial", {LOSS: loss, DIVERGED: False})


class StockBayesOpt(Loop):
    def start(self) -> None:
        bounds = dict.fromkeys(self.names, (0, 1))
        self._optimiser = BayesianOptimization(
            None, bounds, random_state=self.seed, verbose=0, allow_duplicate_points=True
        )

    def ask(self) -> Params:
        optimiser = self._optimiser
        return optimiser.random_sample(1)[0] if len(optimiser.space) < 10 else optimiser.suggest()

    def tell(self, params: Params, loss: float) -> None:
        self._optimiser.register(dict(params), -loss)


class StockBohb(Loop):
    def start(self) -> None:
        np.random.seed(self.seed)
        space = ConfigSpace.ConfigurationSpace(space=dict.fromkeys(self.names, (0.0, 1.0)), seed=self.seed)
        self._generator = BOHB(space)

    def ask(self) -> Params:
        return self._generator.get_config(budget=1)[0]

    def tell(self, params: Params, loss: float, fit: bool = True) -> None:
        job = SimpleNamespace(kwargs={"budget": 1, "config": params}, result={"loss": loss}, exception=None)
        self._generator.new_result(job, fit)

    def preload(self, history: list[tuple[Params, float]]) -> None:
        for params, loss in history[:-1]:
            self.tell(params, loss, fit=False)
        self.tell(*history[-1])


class StockOptuna(Loop):
    def start(self) -> None:
        sampler = optuna.samplers.TPESampler if self.method == "tpe" else optuna.samplers.CmaEsSampler
        self._study = optuna.create_study(sampler=sampler(seed=self.seed))
        self._distributions = dict.fromkeys(self.names, optuna.distributions.FloatDistribution(0, 1))

    def ask(self) -> Params:
        self._trial = self._study.ask(self._distributions)
        return self._trial.params

    def tell(self, params: Params, loss: float) -> None:
        self._study.tell(self._trial, loss)

    def preload(self, history: list[tuple[Params, float]]) -> None:
        for params, loss in history:
            self._study.add_trial(
                optuna.create_trial(params=dict(params), distributions=self._distributions, value=loss)
            )


STOCK = {"bayesopt": StockBayesOpt, "bohb": StockBohb, "tpe": StockOptuna, "cmaes": StockOptuna, "pso": None}


def timed_steps(loop: Loop, count: int) -> tuple[list[tuple[Params, float]], list[float]]:
    history, milliseconds = [], []
    for _ in range(count):
        began = time.process_time()
        history.append(loop.step(valley))
        milliseconds.append(1000 * (time.process_time() - began))
    return history, milliseconds


def stock_milliseconds(method: str, history: list[tuple[Params, float]]) -> float:
    """Given the same results as ours had."""
    stock = STOCK[method]
    if not stock or (method == "bayesopt" and len(history) > MOST_STOCK_GP_POINTS):
        return math.nan
    loop = stock(method, AXES, seed=0)
    loop.preload(history)
    # The cheap ones get more repeats: a third of BOHB's suggestions are random draws.
    return float(np.mean(timed_steps(loop, STOCK_REPEATS * (1 if method == "bayesopt" else 12))[1]))


def report_time() -> None:
    print(f"\nMilliseconds for a suggestion in {AXES} dimensions\n")
    print_head("method", *(f"{who} at {n:,}" for n in TIMED_AT for who in ("ours", "stock")), "our slowest")
    for method in STOCK:
        history, milliseconds = timed_steps(Ours(method, AXES, seed=0), max(TIMED_AT))
        cells = []
        for count in TIMED_AT:
            cells.append(np.mean(milliseconds[int(count * (1 - TIMED_SHARE)) : count]))
            cells.append(stock_milliseconds(method, history[:count]))
        print_row(f"`{method}`", *(shown(cell, ".1f") for cell in (*cells, max(milliseconds))))


def report_quality() -> None:
    print(f"\nLowest loss after {QUALITY_TRIALS} trials: median (range) of {QUALITY_SEEDS} seeds\n")
    functions = ((hartmann, 6), (valley, AXES))
    print_head("method", *(f"{f.__name__}, {who}" for f, _ in functions for who in ("ours", "stock")))
    for method in ("random", *STOCK):
        kinds = (Ours, STOCK.get(method))
        print_row(f"`{method}`", *(quality(kind, method, *case) for case in functions for kind in kinds))


def quality(kind: type[Loop] | None, method: str, function: Function, axes: int) -> str:
    if not kind:
        return "-"
    loops = (kind(method, axes, seed) for seed in range(QUALITY_SEEDS))
    best = [min(loop.step(function)[1] for _ in range(QUALITY_TRIALS)) for loop in loops]
    return f"{np.median(best):.2g} ({min(best):.2g}-{max(best):.2g})"


def shown(value: float, form: str) -> str:
    return "-" if math.isnan(value) else format(value, form)


def print_head(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    reports = {"time": report_time, "quality": report_quality}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=list(reports))
    only = parser.parse_args().only
    # The stock libraries' own noise.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    print(describe_machine())
    with threadpool_limits(1):
        for name, report in reports.items():
            if only in (None, name):
                report()


if __name__ == "__main__":
    main()
