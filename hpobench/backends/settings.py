"""The keys of conf/backend."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveInt


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    threads: PositiveInt


class RaySettings(_Settings):
    name: Literal["ray"]
    gpus_per_trial: Annotated[float, Field(ge=0, le=1)]
    address: str | None
    storage: str | None


class SimSettings(_Settings):
    name: Literal["sim"]
    thinking: NonNegativeFloat | Literal["measured"]
    turnaround_s: NonNegativeFloat


class DirectSettings(_Settings):
    """`hpobench train`: one trial in this process."""

    name: Literal["direct"]


BackendSettings = RaySettings | SimSettings | DirectSettings
