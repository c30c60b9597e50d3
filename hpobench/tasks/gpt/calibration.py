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

# Long enough to show the sustained speed. The best of a few short bursts is a tenth faster than that.
_TIMED_TRAINING_S = 0.2
_MOST_TIMED_STEPS = 50


class Timing(NamedTuple):
    params: Params
    setup: float
    step: float
    evaluation: float
    checkpoint: float


def time_shape(task: GptTask, params: Params) -> Timing:
    import torch

    trainer, on_gpu = task.trainer(params, seed=0), task.settings.device == "cuda"
    clock = time.perf_counter if on_gpu or torch.get_num_threads() > 1 else time.process_time

    def timed(work: Callable[[], object]) -> float:
        began = clock()
        work()
        if on_gpu:
            torch.cuda.synchronize()
        return clock() - began

    first_s = timed(lambda: trainer.advance(1))
    steps = min(max(1, round(_TIMED_TRAINING_S / timed(lambda: trainer.train(1)))), _MOST_TIMED_STEPS)
    step_s, evaluation_s = timed(lambda: trainer.train(steps)) / steps, timed(trainer.evaluate)
    checkpoint_s = timed(lambda: pickle.dumps(trainer.state_dict()))
    setup_s = first_s - step_s - evaluation_s
    return Timing(trainer.hyperparameters(), setup_s, step_s, evaluation_s, checkpoint_s)


def fit(task: GptTask, timings: list[Timing]) -> CostModel:
    """Least squares on the relative error, with no coefficient below zero."""
    vocabulary, fitted = len(task.corpus.vocabulary), {}
    for work in Timing._fields[1:]:
        rows = [shape_features(t.params, vocabulary, task.tokens(work, t.params)).values() for t in timings]
        seconds = np.array([getattr(timing, work) for timing in timings])
        # Set-up is a difference of timings, which can be zero, so its error is taken as it is.
        weights = np.ones(len(timings)) if work == "setup" else 1 / seconds
        weighted = np.array(list(map(list, rows))) * weights[:, None]
        scale = np.maximum(weighted.max(axis=0), 1e-30)
        coefficients = nnls(weighted / scale, seconds * weights)[0] / scale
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
