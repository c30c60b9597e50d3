"""What a GPT's work costs on the virtual clock: a linear model of its shape, with fitted coefficients."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, NonNegativeFloat


def shape_features(params: Mapping[str, Any], vocabulary: int, tokens: int) -> dict[str, float]:
    """Counts of each kind of work in one pass over `tokens` characters."""
    layers, heads, width, block = (params[name] for name in ("n_layer", "n_head", "n_embd", "block_size"))
    return {
        "fixed": 1.0,
        "layers": layers,
        "weights": 12 * layers * width**2 + (vocabulary + block) * width,
        "logits": tokens * vocabulary,
        "rows": tokens * layers,
        "activations": tokens * layers * width,
        "products": tokens * (12 * layers * width**2 + vocabulary * width),
        "head_rows": tokens * layers * heads,
        "attention_scores": tokens * layers * heads * block,
        "attention_products": tokens * layers * width * block,
    }


FEATURES = tuple(shape_features(dict.fromkeys(("n_layer", "n_head", "n_embd", "block_size"), 1), 1, 1))
Coefficients = dict[Literal[FEATURES], NonNegativeFloat]  # type: ignore[valid-type]


class CostModel(BaseModel):
    """Seconds for each unit of each feature. `hpobench calibrate` fits them."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    device: Literal["cpu", "cuda"]
    # What a new or resumed model's first step and evaluation take beyond later ones: buffers and kernels.
    setup: Coefficients
    step: Coefficients
    evaluation: Coefficients
    checkpoint: Coefficients

    def seconds(self, work: str, params: Mapping[str, Any], vocabulary: int, tokens: int) -> float:
        features = shape_features(params, vocabulary, tokens)
        return sum(coefficient * features[name] for name, coefficient in getattr(self, work).items())
