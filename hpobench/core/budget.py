"""How much a run may spend."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_WORKERS = 1024

Count = Annotated[int, Field(gt=0)]
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Budget(BaseModel):
    """Whichever of `time_s` and `max_trials` comes first ends the run."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    time_s: Amount | None
    max_trials: Count | None
    max_steps: Count
    # None is every step that the task can report.
    eval_every: Count | None
    workers: Annotated[int, Field(gt=0, le=MAX_WORKERS)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.time_s is None and self.max_trials is None:
            raise ValueError("nothing would end the run. Set budget.time_s or budget.max_trials")
        return self

    def next_evaluation(self, step: int) -> int:
        return min(step + (self.eval_every or 1), self.max_steps)
