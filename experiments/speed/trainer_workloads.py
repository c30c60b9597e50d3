"""The configurations that the trainer is timed and checked on, and the text that it reads."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from hpobench.tasks.gpt.corpus import Corpus, pydocs

SHAPE_KEYS = ("n_layer", "n_head", "n_embd", "block_size", "batch_size")
_DEFAULTS = {"lr": 1e-3, "beta1": 0.9, "beta2": 0.999, "weight_decay": 0.01, "eps": 1e-8, "dropout": 0.2}


@dataclass(frozen=True)
class Scale:
    """A budget's default model, `large` ranges and evaluations. Not read from conf/, which needs Hydra."""

    default_shape: tuple[int, ...]
    ranges: tuple[tuple[int, int], ...]
    eval_chars: int | None
    eval_every: int

    def default(self) -> dict[str, Any]:
        return _params(self.default_shape)

    def largest(self) -> dict[str, Any]:
        return _params(tuple(high for _, high in self.ranges))

    def draw(self, count: int, seed: int) -> list[dict[str, Any]]:
        rng = np.random.default_rng(seed)
        drawn = []
        for _ in range(count):
            params = _params(tuple(int(rng.integers(low, high + 1)) for low, high in self.ranges))
            params["n_embd"] = round(params["n_embd"] / params["n_head"]) * params["n_head"]
            drawn.append(params | {"dropout": round(rng.uniform(0.1, 0.5), 2)})
        return drawn


SCALES = {
    "laptop": Scale((2, 4, 64, 64, 16), ((1, 4), (1, 6), (16, 96), (16, 96), (4, 24)), 8192, 40),
    "paper": Scale((4, 4, 256, 256, 64), ((1, 6), (1, 6), (64, 384), (64, 384), (16, 96)), None, 250),
}


@cache
def read_corpus(path: Path | None) -> Corpus:
    return pydocs() if path is None else Corpus.from_text(path.read_text(encoding="utf-8"))


def describe(params: dict[str, Any]) -> str:
    return ",".join(str(params[key]) for key in SHAPE_KEYS)


def _params(shape: tuple[int, ...]) -> dict[str, Any]:
    return _DEFAULTS | dict(zip(SHAPE_KEYS, shape, strict=True))
