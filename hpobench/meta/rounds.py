"""Measuring one pipeline: ten rounds of growing training size, then the test rows."""

import math
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from hpobench.core.space import Params
from hpobench.meta.primitives import Name, constructor, layout_of
from hpobench.meta.protocol import Fitted, Steps, score
from hpobench.meta.sample import Sample
from hpobench.meta.stored import sample_sizes


class Round(NamedTuple):
    error: float
    training_error: float
    # CPU seconds, preprocessing included. By the thread's clock: while a CPU timer runs, Linux moves the
    # process's clock only every few milliseconds.
    training_s: float
    validation_s: float
    # Only in the last round.
    score: float = math.nan
    test_s: float = math.nan


def build_steps(params: Params, classify: bool, seed: int) -> Steps:
    def build(name: str) -> Any:
        estimator, arguments = constructor(name, params, classify, seed)
        return estimator.load()(**{k: v.load() if isinstance(v, Name) else v for k, v in arguments.items()})

    numeric, categorical, joined, (model,) = (list(map(build, names)) for names in layout_of(params).values())
    return Steps(numeric, categorical, joined, model)


def measure_rounds(sample: Sample, params: Params) -> Iterator[Round]:
    sizes = sample_sizes(len(sample.training.target))
    for number, size in enumerate(sizes, 1):
        features, target = (array[:size] for array in sample.training)
        began = time.thread_time()
        steps = build_steps(params, sample.classify, sample.seed)
        fitted = Fitted(steps, features, sample.categorical, target, sample.classify)
        training_s = time.thread_time() - began
        error, validation_s = _timed_error(fitted, *sample.validation, sample.classify)
        training_error = _error(fitted.predict(fitted.training_columns), target, sample.classify)
        result = Round(error, training_error, training_s, validation_s)
        if number == len(sizes):
            began = time.thread_time()
            predicted = fitted.predict(fitted.transform(sample.test.features))
            test_score = _finite(score(predicted, sample.test.target, sample.classify))
            result = result._replace(score=test_score, test_s=time.thread_time() - began)
        yield result


def _timed_error(
    fitted: Fitted, features: np.ndarray, target: np.ndarray, classify: bool
) -> tuple[float, float]:
    began = time.thread_time()
    error = _error(fitted.predict(fitted.transform(features)), target, classify)
    return error, time.thread_time() - began


def _error(predicted: np.ndarray, target: np.ndarray, classify: bool) -> float:
    return _finite(float(classify) - score(predicted, target, classify))


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise ArithmeticError("its predictions are not finite")
    return value
