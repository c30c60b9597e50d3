"""A GPT's hyperparameters, and the space that a run searches over them."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from hpobench.core.dimension import Dimension
from hpobench.core.errors import InputError, choices_hint, validating
from hpobench.core.space import Params, Space

SHAPE = ("block_size", "n_layer", "n_head", "n_embd")

Fraction = Annotated[float, Field(ge=0, lt=1)]


class GptParams(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)

    lr: PositiveFloat
    beta1: Fraction
    beta2: Fraction
    weight_decay: NonNegativeFloat
    eps: PositiveFloat
    block_size: PositiveInt
    batch_size: PositiveInt
    n_layer: PositiveInt
    n_head: PositiveInt
    n_embd: PositiveInt
    dropout: Fraction


def gpt_space(searched: dict[str, Any] | None, params: Params, model: Params) -> Space:
    """With nothing searched, as in `hpobench train`, every hyperparameter is a constant of the space."""
    dimensions = Space.from_dict(searched).dimensions if searched is not None else {}
    for name in (*dimensions, *params):
        if name not in GptParams.model_fields:
            raise InputError(
                f"A GPT has no hyperparameter {name}. {choices_hint(name, GptParams.model_fields)}"
            )
    with validating("params."):
        fixed = GptParams(**model | params).model_dump()
    for name, dimension in dimensions.items():
        for value in dimension.extremes:
            with validating("space."):
                GptParams.model_validate(fixed | {name: value})

    wanted = {*dimensions, *params} if searched is not None else set(fixed)
    if wanted & {"n_head", "n_embd"} or fixed["n_embd"] % fixed["n_head"]:
        wanted |= {"n_head", "n_embd"}
    for name, value in fixed.items():
        if name in params or (name in wanted and name not in dimensions):
            dimensions[name] = Dimension(
                type="int" if isinstance(value, int) else "float", low=value, high=value
            )
        if name in dimensions and name in SHAPE:
            multiple_of = "n_head" if name == "n_embd" else None
            dimensions[name] = dimensions[name].model_copy(
                update={"mutable": False, "multiple_of": multiple_of}
            )
    return Space({name: dimensions[name] for name in fixed if name in dimensions})
