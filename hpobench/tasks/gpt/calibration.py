"""Fitting the cost model to this machine, by timing shapes drawn from a space."""

import pickle
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from hpobench.core.space import Params
from hpobench.tasks.gpt.cost import FEATURES, CostModel, shape_features
from hpobench.tasks.gpt.task import GptTask

# The fastest of a few timings is the one that other work on the machine disturbed least.
_REPEATS = 3
_TIMED_TRAINING_S = 0.03


class Timing(NamedTuple):
    params: Params
    step: float
    evaluation: float
    checkpoint: float


def time_shape(task: GptTask, params: Params) -> Timing:
    import torch

    trainer, on_gpu = task.trainer(params, seed=0), task.settings.device == "cuda"
    clock = time.perf_counter if on_gpu or torch.get_num_threads() > 1 else time.process_time

    def fastest(work: Callable[[], object], repeats: int = _REPEATS) -> float:
        times = []
        for _ in range(repeats):
            began = clock()
            work()
            if on_gpu:
                torch.cuda.synchronize()
            times.append(clock() - began)
        return min(times)

    steps = max(1, round(_TIMED_TRAINING_S / fastest(lambda: trainer.train(1), repeats=2)))
    step_s = fastest(lambda: trainer.train(steps)) / steps
    checkpoint_s = fastest(lambda: pickle.dumps(trainer.state_dict()))
    return Timing(trainer.hyperparameters(), step_s, fastest(trainer.evaluate), checkpoint_s)


def fit(task: GptTask, timings: list[Timing]) -> CostModel:
    """Least squares on the relative error, with no coefficient below zero."""
    vocabulary, fitted = len(task.corpus.vocabulary), {}
    for work in ("step", "evaluation", "checkpoint"):
        rows = [shape_features(t.params, vocabulary, task.tokens(work, t.params)).values() for t in timings]
        relative = np.array(list(map(list, rows))) / np.array([[getattr(t, work)] for t in timings])
        scale = np.maximum(relative.max(axis=0), 1e-30)
        coefficients = nnls(relative / scale, np.ones(len(timings)))[0] / scale
        fitted[work] = {name: float(f"{c:.4g}") for name, c in zip(FEATURES, coefficients, strict=True) if c}
    return CostModel(device=task.settings.device, **fitted)  # type: ignore[arg-type]


def relative_errors(task: GptTask, model: CostModel, timings: list[Timing], steps: int) -> np.ndarray:
    """Of the cost of `steps` steps and one evaluation, which is what the virtual clock charges at a time."""
    predicted = [
        steps * task.seconds("step", t.params, model) + task.seconds("evaluation", t.params, model)
        for t in timings
    ]
    measured = [steps * t.step + t.evaluation for t in timings]
    return np.abs(np.array(predicted) / measured - 1)
