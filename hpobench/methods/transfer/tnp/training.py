"""Pre-training on samples of Gaussian processes, and meta-training on a history."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor

from hpobench.core.seeds import stream
from hpobench.methods.transfer.adam import Adam
from hpobench.methods.transfer.scores import Scores
from hpobench.methods.transfer.surrogate import Show
from hpobench.methods.transfer.tnp.episodes import Episodes, from_prior, from_task, padded, tensor
from hpobench.methods.transfer.tnp.network import Network, Past, Recalled

_PRETRAINING_RATE = 4e-3
# An inner loop's history has at most this many points, which bounds the cost of a step.
_MOST_PAST_POINTS = 600
# With more, the network learns a small history by heart and trusts it too much.
_MOST_TURNS_A_TASK = 6


def misfit(
    network: Network,
    episodes: Episodes,
    of_past: tuple[Recalled, Tensor] | None,
    similarity: Tensor | None,
) -> Tensor:
    """The mean negative log likelihood of the queries, up to a constant.

    `of_past` has `Network.recall` and `Network.nearby` of the episodes' points.
    """
    context, queries = episodes.context, episodes.queries
    family, cut = torch.arange(len(context))[:, None, None], torch.arange(context.shape[1])[:, None]
    x, known = episodes.x[family, context], episodes.y.gather(-1, context)
    y = (known - known.mean(-1, keepdim=True)) / known.std(-1, correction=0, keepdim=True).clamp(min=1e-3)
    past = None
    if of_past:
        recalled, nearby = of_past
        usable = torch.ones(*context.shape[:2], nearby.shape[2], dtype=torch.bool)
        given = None if similarity is None else similarity.expand(usable.shape)
        # Fine-tuning leaves the past's side of the network alone.
        with torch.set_grad_enabled(recalled.parts.requires_grad):
            trust = network.trust(x, y, nearby[family, context], usable, given)
            attended = network.attend_past(recalled, trust)
        past = attended[family, cut, context], attended[family, cut, queries], trust
    mean, deviation = network(x, y, episodes.x[family, queries], past)
    gain = episodes.y.gather(-1, queries) - known.amax(-1, keepdim=True)
    return (((gain - mean) / deviation).square() / 2 + deviation.log()).mean()


def misfit_with(network: Network, episodes: Episodes, past: Past | None, similarity: Tensor | None) -> Tensor:
    if past is None:
        return misfit(network, episodes, None, None)
    encoded = network.encode_past(past)
    of_past = network.recall(encoded, episodes.x), network.nearby(encoded, episodes.x)
    return misfit(network, episodes, of_past, similarity)


def descend(network: Network, loss: Tensor, optimiser: Adam, rate: float) -> None:
    parts = torch.autograd.grad(loss, network.tensors, materialize_grads=True)
    gradient = torch.cat([part.reshape(-1) for part in parts]).numpy()
    optimiser.descend(gradient / max(1.0, float(np.linalg.norm(gradient))), rate)


def pretrain(network: Network, columns: int, steps: int, show: Show) -> np.ndarray:
    random, optimiser = stream(0, "tnp pre-training"), Adam(network.weights, memory=0.99)
    for step in range(steps):
        show("Pre-training TNP", step, steps)
        rate = _PRETRAINING_RATE * min(20 * (step + 1) / steps, 1, 2 * (1 - step / steps))
        descend(network, misfit_with(network, *from_prior(columns, random), None), optimiser, rate)
    return network.weights.copy()


def meta_train(
    network: Network,
    tasks: Sequence[Scores],
    observations: bool,
    similarities: np.ndarray | None,
    iterations: int,
    inner_steps: int,
    cuts: int,
    rate: float,
    meta_rate: float,
    show: Show,
) -> np.ndarray:
    """Reptile (Nichol et al., 2018): each task in turn is the target, and the others are its history."""
    random, weights = stream(0, "tnp meta-training"), network.weights
    # As in Reptile, there is no momentum to carry one task's gradient into the next.
    optimiser, whole, hints = Adam(weights, momentum=0, memory=0.99), padded(tasks), _hints(tasks)
    iterations = min(iterations, _MOST_TURNS_A_TASK * len(tasks))
    most = max(1, _MOST_PAST_POINTS // whole.y.shape[-1])
    turns = np.concatenate(
        [random.permutation(len(tasks)) for _ in range(math.ceil(iterations / len(tasks)))]
    )
    for iteration, target in enumerate(turns[:iterations]):
        show("Meta-training TNP", iteration, iterations)
        shared = weights.copy()
        for _ in range(inner_steps):
            others = random.permutation(np.delete(np.arange(len(tasks)), target))[:most]
            past = Past(*(part[:, others] for part in whole)) if observations and len(others) else None
            similarity = None if similarities is None else tensor(similarities[target, others])
            episodes = from_task(tasks[target], hints[target], cuts, random)
            descend(network, misfit_with(network, episodes, past, similarity), optimiser, rate)
        weights[:] = shared + meta_rate * (1 - iteration / iterations) * (weights - shared)
    return weights.copy()


def _hints(tasks: Sequence[Scores]) -> list[np.ndarray]:
    """For each task's points, the mean over the other tasks of their nearest point's value."""
    hints = []
    for task in tasks:
        nearest = [o.values[cdist(task.points, o.points).argmin(1)] for o in tasks if o is not task]
        hints.append(np.mean(nearest, axis=0) if nearest else np.zeros(len(task)))
    return hints
