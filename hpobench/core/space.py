"""A search space: named dimensions, and the unit cube in which every method sees them."""

import graphlib
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hpobench.core.dimension import Dimension
from hpobench.core.errors import InputError, choices_hint, validating
from hpobench.core.files import read_yaml
from hpobench.core.schema import RESERVED_NAMES

Params = dict[str, Any]

MAX_DIMENSIONS = 200
INACTIVE_UNIT = 0.5


class Space:
    """A dimension whose `when` doesn't hold is absent from the params. Constants have no axis in the cube."""

    def __init__(self, dimensions: Mapping[str, Dimension]) -> None:
        self.dimensions = dict(dimensions)
        self.axes = [name for name, dimension in dimensions.items() if dimension.varies]
        self.parents_first = self._sort_parents_first()

    @classmethod
    def from_dict(cls, content: Mapping[Any, Any], source: str = "space.") -> "Space":
        if not 0 < len(content) <= MAX_DIMENSIONS:
            raise InputError(f"A space takes 1 to {MAX_DIMENSIONS} hyperparameters, not {len(content)}.")
        dimensions = {}
        for name, fields in content.items():
            if not isinstance(name, str):
                raise InputError(f"{source}{name}: YAML doesn't read this name as text. Put it in quotes.")
            if name in RESERVED_NAMES:
                raise InputError(f"{source}{name}: that name is a column of the results. Rename it.")
            with validating(f"{source}{name}."):
                dimensions[name] = Dimension.model_validate(fields)
        return cls(dimensions)

    @classmethod
    def from_file(cls, path: Path) -> "Space":
        return cls.from_dict(read_yaml(path, "space file"), f"{path}: ")

    def to_dict(self) -> dict[str, Any]:
        return {name: dimension.to_dict() for name, dimension in self.dimensions.items()}

    def pin(self, params: Params) -> "Space":
        """The same space with some hyperparameters held at one value."""
        dimensions = dict(self.dimensions)
        for name, value in params.items():
            if name not in dimensions:
                raise InputError(f"params.{name} is not in the space. {choices_hint(name, dimensions)}")
            old = dimensions[name]
            fields = {"values": [value]} if old.type == "choice" else {"low": value, "high": value}
            with validating(f"params.{name}."):
                dimensions[name] = Dimension(**old.to_dict() | fields | {"log": False})
        return Space(dimensions)

    def from_unit(self, point: np.ndarray) -> Params:
        units = dict(zip(self.axes, point.tolist(), strict=True))
        return self._assemble(lambda name, dimension: dimension.from_unit(units.get(name, 0.0)))

    def to_unit(self, params: Params) -> np.ndarray:
        dimensions = self.dimensions
        return np.array(
            [dimensions[n].to_unit(params[n]) if n in params else INACTIVE_UNIT for n in self.axes]
        )

    def clip(self, params: Params) -> Params:
        """The nearest valid point. An active hyperparameter that is missing gets the middle of its range."""
        return self._assemble(lambda name, d: d.clip(params[name]) if name in params else d.from_unit(0.5))

    def embed(self, points: np.ndarray) -> np.ndarray:
        """Unit points (rows) with each choice one-hot, so that distances don't depend on its order."""
        columns = [np.empty((len(points), 0))]
        for axis, name in enumerate(self.axes):
            count, column = len(self.dimensions[name].values), points[:, axis : axis + 1]
            if count > 2:
                column = np.minimum((column * count).astype(int), count - 1) == np.arange(count)
            elif count == 2:
                column = column >= 0.5
            columns.append(column)
        return np.hstack(columns)

    def is_active(self, name: str, params: Params) -> bool:
        when = self.dimensions[name].when
        return all(parent in params and params[parent] in allowed for parent, allowed in when.items())

    def _assemble(self, value_of: Callable[[str, Dimension], Any]) -> Params:
        params: Params = {}
        for name in self.parents_first:
            if self.is_active(name, params):
                dimension = self.dimensions[name]
                params[name] = value_of(name, dimension)
                if dimension.multiple_of in params:
                    params[name] = _nearest_multiple(params[name], params[dimension.multiple_of], dimension)
        return {name: params[name] for name in self.dimensions if name in params}

    def _sort_parents_first(self) -> list[str]:
        parents = {}
        for name, dimension in self.dimensions.items():
            parents[name] = [*dimension.when, *filter(None, [dimension.multiple_of])]
            for parent in parents[name]:
                if parent not in self.dimensions:
                    hint = choices_hint(parent, self.dimensions)
                    raise InputError(f"{name} depends on {parent}, which is not in the space. {hint}")
            for parent, allowed in dimension.when.items():
                above = self.dimensions[parent]
                if above.varies and not (allowed and all(map(above.contains, allowed))):
                    raise InputError(
                        f"{name}: `when` asks for {parent} in {list(allowed)}, outside its range."
                    )
            if dimension.multiple_of and not all(
                isinstance(value, int) and value > 0
                for value in self.dimensions[dimension.multiple_of].extremes
            ):
                raise InputError(f"{name}: `multiple_of` must name a hyperparameter of positive integers.")
        try:
            return list(graphlib.TopologicalSorter(parents).static_order())
        except graphlib.CycleError as error:
            raise InputError(
                f"The space's `when` conditions form a cycle: {' -> '.join(error.args[1])}."
            ) from None


def _nearest_multiple(value: int, factor: int, dimension: Dimension) -> int:
    fewest, most = math.ceil(dimension.low / factor), math.floor(dimension.high / factor)
    count = math.floor(value / factor + 0.5)
    return factor * (min(max(count, fewest), most) if fewest <= most else max(count, 1))
