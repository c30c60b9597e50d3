"""Training examples: a task's points, cut into a context and held-out queries."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hpobench.methods.transfer.scores import Scores
from hpobench.methods.transfer.tnp.network import Past

_QUERIES = 16
_LONGEST_CONTEXT = 40
# Of episodes: the task is turned upside down, so that the network learns when to doubt a history.
_CONTRARY_SHARE = 0.15

_FAMILIES, _TARGETS, _POINTS, _WAVES, _FACTORS = 4, 5, 56, 48, 3
_WITHOUT_PAST_SHARE = 0.25


class Episodes(NamedTuple):
    """The letters are those of network.py."""

    x: Tensor  # F P D
    y: Tensor  # F B P
    # Places among the P points.
    context: Tensor  # F B N
    queries: Tensor  # F B Q


def padded(tasks: Sequence[Scores]) -> Past:
    """One family. A short task repeats its own points, so that padding can't raise the highest logit."""
    longest = np.arange(max(map(len, tasks)))
    x, y = (
        np.array([part(t)[longest % len(t)] for t in tasks])
        for part in (lambda t: t.points, lambda t: t.values)
    )
    real = np.array([longest < len(task) for task in tasks])
    return Past(tensor(x[None]), tensor(y[None]), torch.from_numpy(real[None]))


def tensor(array: np.ndarray) -> Tensor:
    return torch.as_tensor(array, dtype=torch.float32)


def from_task(task: Scores, hint: np.ndarray, cuts: int, random: np.random.Generator) -> Episodes:
    """For meta-training. `hint` is what the other tasks say of each point."""
    signs = np.where(random.random((1, cuts, 1)) < _CONTRARY_SHARE, -1, 1)
    return _as_searches(task.points[None], signs * task.values, hint[None], random)


def from_results(seen: Scores, cuts: int, random: np.random.Generator) -> Episodes:
    """For fine-tuning. A search's own results need no help to look like one."""
    order = torch.from_numpy(random.random((1, cuts, len(seen))).argsort())
    size = int(random.integers(len(seen) // 2, len(seen)))
    y = tensor(seen.values).expand(1, cuts, -1)
    return Episodes(tensor(seen.points[None]), y, order[..., :size], order[..., size : size + _QUERIES])


def from_prior(columns: int, random: np.random.Generator) -> tuple[Episodes, Past | None]:
    """For pre-training: families of related samples of Gaussian processes, by random Fourier features."""
    tasks = int(_log_uniform(random, 1, 13))
    each = min(128 // tasks, int(random.integers(12, 65)))
    points = _design(_POINTS + tasks * each, columns, random)
    waves = _waves(points, random)

    # A task is the family's function, a mix of a few shared variations, and a function of its own.
    shared = random.standard_normal((_FAMILIES, 1 + _FACTORS, _WAVES))
    shape = _FAMILIES, _TARGETS + tasks
    loadings = random.standard_normal((*shape, _FACTORS)) * random.uniform(0, 0.6, (_FAMILIES, 1, 1))
    own = random.standard_normal((*shape, _WAVES)) * _log_uniform(random, 0.1, 1.2, (_FAMILIES, 1, 1))
    sign = random.choice([1, 0, -1], (*shape, 1), p=[0.8, 0.1, 0.1])
    amplitudes = sign * shared[:, :1] + loadings @ shared[:, 1:] + own
    values = _standardised(amplitudes @ waves.mT)
    values += random.standard_normal(values.shape) * _log_uniform(random, 0.01, 0.4, (_FAMILIES, 1, 1))

    hint = _standardised(shared[:, :1] @ waves[:, :_POINTS].mT)[:, 0]
    episodes = _as_searches(points[:, :_POINTS], values[:, :_TARGETS, :_POINTS], hint, random)
    if random.random() < _WITHOUT_PAST_SHARE:
        return episodes, None
    x = points[:, _POINTS:].reshape(_FAMILIES, tasks, each, columns)
    y = np.einsum("fmmt->fmt", values[:, _TARGETS:, _POINTS:].reshape(_FAMILIES, tasks, tasks, each))
    return episodes, Past(tensor(x), tensor(_standardised(y)), torch.ones(y.shape, dtype=torch.bool))


def _design(count: int, columns: int, random: np.random.Generator) -> np.ndarray:
    """Uniform, but for clusters among the target's points and for columns with a few levels."""
    points = random.random((_FAMILIES, count, columns))
    half = _POINTS // 2
    steps = random.standard_normal((_FAMILIES, half, columns)) * _log_uniform(
        random, 0.03, 0.3, (_FAMILIES, half, 1)
    )
    points[:, half:_POINTS] = (points[:, random.integers(half // 4, size=half)] + steps).clip(0, 1)
    gaps = random.integers(1, 5, (_FAMILIES, 1, columns))
    return np.where(random.random(gaps.shape) < 0.15, np.round(points * gaps) / gaps, points)


def _waves(points: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Features of a Matern kernel. Only a few columns have short length scales, as with real tasks."""
    columns = points.shape[-1]
    scales = random.uniform(0.3, 1.0, (_FAMILIES, columns, 1)) * min(1, columns / 3)
    matters = random.random(scales.shape) < random.uniform(1, 4, (_FAMILIES, 1, 1)) / columns
    scales *= np.where(matters, 1, _log_uniform(random, 2, 8, scales.shape) * max(1, columns / 6) ** 0.5)
    tails = np.sqrt(5 / random.chisquare(5, (_FAMILIES, 1, _WAVES)))
    frequencies = random.standard_normal((_FAMILIES, columns, _WAVES)) * tails / scales
    phases = random.uniform(0, 2 * math.pi, (_FAMILIES, 1, _WAVES))
    return np.cos((points @ frequencies + phases).astype(np.float32))


def _as_searches(x: np.ndarray, y: np.ndarray, hint: np.ndarray, random: np.random.Generator) -> Episodes:
    """Contexts as a search leaves them: first where `hint` is high, then also near the best of those.

    No point is chosen by its own value, which would teach that whatever is untried is poor.
    """
    families, cuts, points = y.shape
    size = int(_log_uniform(random, 1, max(2, min(_LONGEST_CONTEXT, 0.75 * points)), power=0.6))
    liking = random.uniform(-1, 4, (families, cuts, 1)).clip(0) * hint[:, None]
    first = np.argsort(-liking - random.gumbel(size=y.shape))[..., : (size + 1) // 2]
    best = np.take_along_axis(first, np.take_along_axis(y, first, -1).argmax(-1, keepdims=True), -1)
    distance = np.linalg.norm(x[:, None] - np.take_along_axis(x, best, 1)[:, :, None], axis=-1)
    liking += random.gumbel(size=y.shape) - random.uniform(0, 3, best.shape) * _standardised(distance)
    np.put_along_axis(liking, first, np.inf, -1)
    order = np.argsort(-liking, kind="stable")
    # Half the queries are the search's likely next points, and half are any others.
    others = size + _QUERIES // 2
    order[..., others:] = random.permuted(order[..., others:], axis=-1)
    places = torch.from_numpy(order)
    return Episodes(tensor(x), tensor(y), places[..., :size], places[..., size : size + _QUERIES])


def _log_uniform(
    random: np.random.Generator, low: float, high: float, shape: tuple[int, ...] = (), power: float = 1.0
) -> np.ndarray:
    return low * (high / low) ** (random.random(shape) ** power)


def _standardised(rows: np.ndarray) -> np.ndarray:
    return (rows - rows.mean(-1, keepdims=True)) / (rows.std(-1, keepdims=True) + 1e-6)
