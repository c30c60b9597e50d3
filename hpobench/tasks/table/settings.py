"""Reading hyperparameters from a sheet's columns, and holding them to the space."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from hpobench.core.dimension import Dimension
from hpobench.core.space import Space
from hpobench.tasks.table.numerals import ABSENT, read_number
from hpobench.tasks.table.sheet import Sheet

# A bound that was stored in single precision, or as exp(log(x)), can land just outside.
_ROUNDING = 1e-6


def read_settings(sheet: Sheet, columns: Mapping[str, int], space: Space) -> list[np.ndarray]:
    """The columns of `Curves.settings`. Where a `when` doesn't hold, the cell is ignored."""
    settings: dict[str, np.ndarray] = {}
    for name in space.parents_first:
        dimension, active = space.dimensions[name], np.ones(len(sheet), bool)
        for parent, allowed in dimension.when.items():
            choices = space.dimensions[parent].values
            codes = [choices.index(value) for value in allowed if value in choices] if choices else allowed
            active &= np.isin(settings[parent], np.array(codes, float))
        if name not in columns:
            values = np.full(len(sheet), 0.0 if dimension.values else dimension.low)
        elif dimension.values:
            values = _read_choices(sheet, columns[name], dimension, active)
        else:
            values = _read_numbers(sheet, columns[name], dimension, active)
        if name in columns and (factor := dimension.multiple_of):
            choices, factors = space.dimensions[factor].values, settings[factor]
            if choices:
                factors = np.array([*choices, math.nan])[np.nan_to_num(factors, nan=-1).astype(int)]
            sheet.refuse(active & (values % factors > 0), columns[name], f"is not a multiple of {factor}")
        settings[name] = np.where(active, values, math.nan) if dimension.when else values
    return [settings[name] for name in space.dimensions]


def _read_numbers(sheet: Sheet, column: int, dimension: Dimension, active: np.ndarray) -> np.ndarray:
    values, low, high = sheet.numbers(column, active), dimension.low, dimension.high
    slack = _ROUNDING if dimension.type == "float" else 0.0
    inside = (values >= low - slack * abs(low)) & (values <= high + slack * abs(high))
    sheet.refuse(active & ~inside, column, f"is outside the space, which has {low:g} to {high:g}")
    if dimension.type == "int":
        sheet.refuse(active & (values != np.rint(values)), column, "is not a whole number")
    return values.clip(low, high)


def _read_choices(sheet: Sheet, column: int, dimension: Dimension, active: np.ndarray) -> np.ndarray:
    codes, texts = sheet.texts(column)
    values = np.array([_position(text, dimension.values) for text in texts], float)[codes]
    listed = ", ".join(map(str, dimension.values))
    sheet.refuse(active & np.isnan(values), column, f"is outside the space, which has {listed}")
    return values


def _position(text: str, choices: tuple[Any, ...]) -> float:
    """Of the one choice that the text spells exactly, or else loosely. NaN if there is no such one."""
    exact = [position for position, choice in enumerate(choices) if str(choice) == text]
    found = exact or [position for position, choice in enumerate(choices) if _spells(text.casefold(), choice)]
    return found[0] if len(found) == 1 else math.nan


def _spells(text: str, choice: Any) -> bool:
    if choice is None:
        return text in ABSENT
    if isinstance(choice, str):
        return text == choice.strip().casefold()
    # YAML reads yes, no, on and off as booleans, so a space may have meant those words.
    if isinstance(choice, bool) and text in (("true", "yes", "on") if choice else ("false", "no", "off")):
        return True
    return choice in (read_number(text, "."), read_number(text, ","))
