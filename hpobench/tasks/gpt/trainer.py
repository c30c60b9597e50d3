"""One trial: a GPT, its optimiser and its random streams."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hpobench.tasks.gpt.corpus import Corpus
from hpobench.tasks.gpt.cpu_engine import CpuEngine
from hpobench.tasks.gpt.cpu_runtime import has_native_bf16
from hpobench.tasks.gpt.gpu_engine import GpuEngine
from hpobench.tasks.gpt.model import GPT, Shape
from hpobench.tasks.gpt.optimiser import AdamW
from hpobench.tasks.gpt.settings import TrainerSettings
from hpobench.tasks.gpt.validation import scored_spans, validation_batches

_DTYPES = {"bf16": torch.bfloat16, "fp32": torch.float32}
_SHAPE_KEYS = ("block_size", "n_layer", "n_head", "n_embd")
_OPTIMISER_KEYS = ("lr", "beta1", "beta2", "weight_decay", "eps")


def resolve_precision(settings: TrainerSettings) -> str:
    """`auto` is bf16 where the hardware has instructions for it, and fp32 elsewhere."""
    if settings.precision != "auto":
        return settings.precision
    if settings.device == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    return "bf16" if has_native_bf16() else "fp32"


class Trainer:
    def __init__(
        self, corpus: Corpus, params: Mapping[str, Any], seed: int, settings: TrainerSettings
    ) -> None:
        self.precision = resolve_precision(settings)
        self.step = 0
        self._corpus, self._settings = corpus, settings
        self._batch_size = int(params["batch_size"])
        weights_seed, batches_seed, dropout_seed = np.random.SeedSequence(seed).spawn(3)
        self._batches = np.random.Generator(np.random.SFC64(batches_seed))
        self._dropout_bits = np.random.SFC64(dropout_seed)

        on_gpu = settings.device == "cuda"
        self._model = GPT(
            Shape(len(corpus.vocabulary), **{key: int(params[key]) for key in _SHAPE_KEYS}),
            seed=int(weights_seed.generate_state(1)[0]),
            device=torch.device("cuda", torch.cuda.current_device()) if on_gpu else torch.device("cpu"),
            dtype=_DTYPES[self.precision],
        )
        self._optimiser = AdamW(
            self._model,
            decay_matrices_only=settings.decay_matrices_only,
            clip=settings.clip,
            **{key: float(params[key]) for key in _OPTIMISER_KEYS},
        )
        parts = (self._model, self._optimiser, corpus.train, float(params["dropout"]), self._dropout_bits)
        self._engine = GpuEngine(*parts, capture=settings.cuda_graph) if on_gpu else CpuEngine(*parts)

    def advance(self, steps: int) -> float:
        """Train for `steps` and return the validation loss, which is not finite if training has diverged."""
        self.train(steps)
        return self.evaluate()

    def train(self, steps: int) -> None:
        start_count = len(self._corpus.train) - self._model.shape.block_size
        starts = self._batches.integers(start_count, size=(steps, self._batch_size))
        rates = [self._optimiser.lr * self._settings.lr_fraction(self.step + ahead) for ahead in range(steps)]
        self._engine.train(starts, rates)
        self.step += steps

    def evaluate(self, whole: bool = False) -> float:
        """Nats a character, over the scored characters or the whole validation text."""
        text, eval_chars = self._corpus.val, None if whole else self._settings.eval_chars
        batches = validation_batches(
            text, eval_chars, self._model.shape.block_size, self._engine.most_windows
        )
        count = sum(stop - start for start, stop in scored_spans(len(text), eval_chars))
        return self._engine.score(batches) / count

    def state_dict(self) -> dict[str, Any]:
        """A snapshot for any device. It sets no hyperparameter: a trainer that loads it keeps its own."""
        return {
            **{name: buffer.to("cpu", copy=True).numpy() for name, buffer in self._buffers().items()},
            "shape": asdict(self._model.shape),
            "step": self.step,
            "batch_stream": self._batches.bit_generator.state,
            "dropout_stream": self._dropout_bits.state,
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if state["shape"] != asdict(self._model.shape):
            raise ValueError(f"a state of shape {state['shape']} does not fit {asdict(self._model.shape)}")
        for name, buffer in self._buffers().items():
            buffer.copy_(torch.tensor(state[name]))  # a copy first, as the array may be read-only
        self._model.refresh_working_copy()
        self.step = state["step"]
        self._optimiser.updates.fill_(self.step)
        self._batches.bit_generator.state = state["batch_stream"]
        self._dropout_bits.state = state["dropout_stream"]

    def weights(self) -> dict[str, Tensor]:
        """fp32 copies on the CPU, under nanoGPT's names."""
        named = self._model.named(self._model.master)
        weights = {name: weight.to("cpu", copy=True) for name, weight in named.items()}
        return weights | {"lm_head.weight": weights["transformer.wte.weight"]}

    def hyperparameters(self) -> dict[str, Any]:
        """The values in force, read back from the objects that use them."""
        return {
            **{key: getattr(self._optimiser, key) for key in _OPTIMISER_KEYS},
            **{key: getattr(self._model.shape, key) for key in _SHAPE_KEYS},
            "dropout": self._engine.dropout,
            "batch_size": self._batch_size,
        }

    def _buffers(self) -> dict[str, Tensor]:
        return {
            "weights": self._model.master,
            "first_moment": self._optimiser.first_moment,
            "second_moment": self._optimiser.second_moment,
        }
