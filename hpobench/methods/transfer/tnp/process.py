"""TNP as a surrogate."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Literal, NamedTuple

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor

from hpobench.core.seeds import OwnGlobalRandomness, stream
from hpobench.methods.transfer.adam import Adam
from hpobench.methods.transfer.scores import Scores, standard_features
from hpobench.methods.transfer.surrogate import LargestRemembered, Refits, Show, Surrogate
from hpobench.methods.transfer.tnp import training
from hpobench.methods.transfer.tnp.cache import cached_weights
from hpobench.methods.transfer.tnp.episodes import from_results, padded, tensor
from hpobench.methods.transfer.tnp.network import HEADS, Attention, Network, Recalled, Trust

PRETRAINING_STEPS = {"cpu": 5000, "paper": 30_000}
# Its place among the tasks.
_TARGET = -1
_MOST_CONTEXT = 100
_MOST_POINTS_A_TASK = 100
# Attention is worked out for about this many pairs of points at a time, which bounds the memory.
_PAIRS_AT_ONCE = 400_000


class Settings(BaseModel):
    """conf/method/cnp.yaml and tnp.yaml describe these."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    pretraining: Literal["cpu", "paper"] | NonNegativeInt
    width: Annotated[int, Field(gt=0, le=1024, multiple_of=HEADS)]
    batch_size: Annotated[int, Field(gt=0, le=1024)]
    inner_steps: PositiveInt
    fine_tuning_rate: Annotated[float, Field(ge=0, le=0.1)]
    refit_growth: Annotated[float, Field(ge=1)]
    attention: Attention = "additive"
    neighbours: Annotated[int, Field(gt=0, le=_MOST_POINTS_A_TASK)] = 2
    similarity: Literal["learned", "meta_features"] = "learned"
    transfer_parameters: bool = False
    transfer_observations: bool = False
    meta_iterations: NonNegativeInt = 0
    learning_rate: Annotated[PositiveFloat, Field(le=0.1)] = 1e-3
    meta_rate: Annotated[float, Field(gt=0, le=1)] = 1.0


class _Context(NamedTuple):
    x: Tensor
    y: Tensor
    best: float
    trust: Trust | None
    # What the past tasks say at `x`.
    attended: Tensor | None


class NeuralProcess(Surrogate):
    """Predicts the gain over the best result so far, in standard deviations of the whole task.

    Training knows a task's scale and a search doesn't, but the order of EI doesn't depend on it.
    """

    def __init__(
        self,
        settings: Settings,
        columns: int,
        past: Sequence[Scores],
        features: Mapping[str, float],
        seed: int,
    ) -> None:
        self._settings, self._columns = settings, columns
        self._past = [task.at_most(_MOST_POINTS_A_TASK) for task in past]
        self._observes = bool(past) and settings.transfer_observations
        self.informed = self._observes or (bool(past) and settings.transfer_parameters)
        self._random = stream(seed, "tnp fine-tuning")
        self._refits = Refits(settings.refit_growth)
        self._similarities = None
        if settings.similarity == "meta_features" and past:
            if (rows := standard_features(past, features)) is None:
                raise ValueError(
                    "similarity=meta_features needs meta-features of this task and of the history's, as a "
                    "table's tasks.csv gives them"
                )
            rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9
            self._similarities = rows @ rows.T

    def prepare(self, show: Show) -> None:
        settings = self._settings
        shape = self._columns, settings.width, settings.neighbours, settings.attention
        with OwnGlobalRandomness(0):
            self.network = network = Network(*shape)
        steps = PRETRAINING_STEPS.get(settings.pretraining, settings.pretraining)  # type: ignore[arg-type]
        recipe: list[object] = [shape, steps]
        network.weights[:] = cached_weights(
            f"pretrained-{self._columns}",
            recipe,
            lambda: training.pretrain(network, self._columns, steps, show),
        )
        if settings.transfer_parameters and self._past:
            # Not the target's row: nothing of the target may reach these weights or their name.
            among_past = None if self._similarities is None else self._similarities[:-1, :-1]
            schedule = (
                *(settings.meta_iterations, settings.inner_steps, settings.batch_size),
                *(settings.learning_rate, settings.meta_rate),
            )
            recipe += [[task.sha256 for task in self._past], self._observes, schedule]
            recipe += [] if among_past is None else [among_past.round(6).tolist()]
            network.weights[:] = cached_weights(
                "meta-trained",
                recipe,
                lambda: training.meta_train(network, self._past, self._observes, among_past, *schedule, show),
            )
        self._shared = self._tuned = network.weights.copy()
        if self._observes:
            with torch.no_grad():
                self._encoded = network.encode_past(padded(self._past))
        self._recall = LargestRemembered(self._recall_anew)

    def fit(self, seen: Scores) -> None:
        """Starts from the shared weights each time. The past tasks stay as those weights encode them."""
        is_due = self._refits.due(len(seen))
        settings, network, seen = self._settings, self.network, seen.at_most(_MOST_CONTEXT)
        past = self._past_at(seen)
        if len(seen) > 2 and settings.fine_tuning_rate and is_due:
            network.weights[:] = self._shared
            optimiser = Adam(network.weights)
            for _ in range(settings.inner_steps):
                episodes = from_results(seen, settings.batch_size, self._random)
                loss = training.misfit(network, episodes, past, self._given(_TARGET))
                training.descend(network, loss, optimiser, settings.fine_tuning_rate)
            self._tuned = network.weights.copy()
        self.context = self._context_of(seen, past, _TARGET)

    def condition(self, known: Scores) -> None:
        known = known.at_most(_MOST_CONTEXT)
        self.context = self._context_of(known, self._past_at(known), _TARGET)

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, deviation = self._predict([self.context], points)[0]
        return mean, deviation

    def past_means(self, points: np.ndarray) -> np.ndarray:
        """Each past task's predicted values, given its own results and the other tasks as its history."""
        return self._predict(self._past_contexts, points)[:, 0]

    @cached_property
    def _past_contexts(self) -> list[_Context]:
        return [self._context_of(task, self._past_at(task), place) for place, task in enumerate(self._past)]

    @torch.no_grad()
    def _context_of(self, known: Scores, past: tuple[Recalled, Tensor] | None, task: int) -> _Context:
        values = (known.values - known.values.mean()) / max(known.values.std(), 1e-3)
        x, y = tensor(known.points)[None, None], tensor(values)[None, None]
        usable = torch.arange(len(self._past))[None, None] != task
        if not (past and usable.any()):
            return _Context(x, y, known.values.max(), None, None)
        self.network.weights[:] = self._tuned
        trust = self.network.trust(x, y, past[1][:, None], usable, self._given(task))
        return _Context(x, y, known.values.max(), trust, self.network.attend_past(past[0], trust))

    @torch.no_grad()
    def _predict(self, contexts: Sequence[_Context], points: np.ndarray) -> np.ndarray:
        """For each context, the means and the deviations."""
        if self._observes and self._settings.attention != "additive" and len(self._in_parts(points)) > 1:
            # These keep every logit, so they can't hold all the candidates at once.
            return np.concatenate([self._predict(contexts, part) for part in self._in_parts(points)], -1)
        recalled = self._recall(points) if self._observes else None
        self.network.weights[:] = self._tuned
        predictions = []
        for x, y, best, trust, at_context in contexts:
            past = None
            if recalled and trust and at_context is not None:
                past = at_context, self.network.attend_past(recalled, trust), trust
            mean, deviation = self.network(x, y, tensor(points)[None, None], past)
            predictions.append([best + mean[0, 0].numpy(), deviation[0, 0].numpy()])
        return np.array(predictions, float)

    def _given(self, task: int) -> Tensor | None:
        return None if self._similarities is None else tensor(self._similarities[None, None, task, :-1])

    @torch.no_grad()
    def _past_at(self, known: Scores) -> tuple[Recalled, Tensor] | None:
        if not self._observes:
            return None
        return self._recall_anew(known.points), self.network.nearby(self._encoded, tensor(known.points)[None])

    @torch.no_grad()
    def _recall_anew(self, points: np.ndarray) -> Recalled:
        self.network.weights[:] = self._shared
        parts = [self.network.recall(self._encoded, tensor(part)[None]) for part in self._in_parts(points)]
        return Recalled(torch.cat([recalled.parts for recalled in parts], 3), self._encoded)

    def _in_parts(self, points: np.ndarray) -> list[np.ndarray]:
        rows = max(1, _PAIRS_AT_ONCE // self._encoded.past.y.numel())
        return np.split(points, range(rows, len(points), rows))
