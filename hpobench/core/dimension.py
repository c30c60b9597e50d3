"""One hyperparameter's range, and its map to and from the unit interval."""

import math
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, FiniteFloat, field_validator, model_validator

Value = bool | int | FiniteFloat | str | None


class Dimension(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    type: Literal["float", "int", "choice"]
    low: FiniteFloat = -math.inf
    high: FiniteFloat = math.inf
    log: bool = False
    values: tuple[Value, ...] = ()
    when: dict[str, tuple[Value, ...]] = {}
    multiple_of: str | None = None
    # False for whatever fixes the shape of the weights, which a trial can't change in mid-course.
    mutable: bool = True

    @field_validator("when", mode="before")
    @classmethod
    def _accept_single_values(cls, when: Any) -> Any:
        if not isinstance(when, dict):
            return when
        return {name: value if isinstance(value, list | tuple) else [value] for name, value in when.items()}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.type == "choice":
            if not self.values or self.model_fields_set & {"low", "high"} or self.log:
                raise ValueError("a choice takes a list of `values`, and no `low`, `high` or `log`")
            if len(set(self.values)) < len(self.values):
                raise ValueError("`values` holds a value twice")
        elif self.values or not self.model_fields_set >= {"low", "high"}:
            raise ValueError(f"type {self.type} takes `low` and `high`, and no `values`")
        elif self.low > self.high:
            raise ValueError(f"low ({self.low:g}) is above high ({self.high:g})")
        elif self.log and self.low <= 0:
            raise ValueError(f"a log scale needs low above 0, not {self.low:g}")
        elif self.type == "int" and not (self.low.is_integer() and self.high.is_integer()):
            raise ValueError("an int needs whole numbers for low and high")
        if self.multiple_of and self.type != "int":
            raise ValueError("only an int can have `multiple_of`")
        return self

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    @property
    def varies(self) -> bool:
        return len(self.values) > 1 if self.type == "choice" else self.low < self.high

    @property
    def extremes(self) -> tuple[Value, ...]:
        return self.values or (self.clip(self.low), self.clip(self.high))

    def contains(self, value: Any) -> bool:
        if self.type == "choice":
            return value in self.values
        return isinstance(value, int | float) and math.isfinite(value) and self.clip(value) == value

    def clip(self, value: Any) -> Any:
        """The nearest value in range, as a plain Python object."""
        if self.type == "choice":
            return self.values[self.values.index(value)]
        value = min(max(float(value), self.low), self.high)
        return round(value) if self.type == "int" else value

    def from_unit(self, unit: float) -> Any:
        if self.type == "choice":
            return self.values[min(max(int(unit * len(self.values)), 0), len(self.values) - 1)]
        start, end = self._span()
        position = start + unit * (end - start)
        return self.clip(math.exp(position) if self.log else position)

    def to_unit(self, value: Any) -> float:
        if self.type == "choice":
            return (self.values.index(value) + 0.5) / len(self.values)
        start, end = self._span()
        return ((math.log(value) if self.log else value) - start) / (end - start)

    def _span(self) -> tuple[float, float]:
        # Half a step on each side gives the end values of an int as much room as the others.
        margin = 0.5 if self.type == "int" else 0.0
        start, end = self.low - margin, self.high + margin
        return (math.log(start), math.log(end)) if self.log else (start, end)
