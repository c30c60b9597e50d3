"""Numbers as people and spreadsheets write them: decimal commas, grouped digits, percentages."""

import math
import re
from decimal import Decimal
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Mark = Literal[".", ","]
# By the word that a user gives for decimal=.
MARKS: dict[str | None, Mark] = {"point": ".", "comma": ","}

# How Python, R, SQL, Weka and spreadsheets write "no number".
ABSENT = frozenset(
    ("", "nan", "-nan", "na", "n/a", "<na>", "null", "none", "?", "-", "#n/a", "#num!", "#div/0!")
)

_BARE = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?$"
_GROUP_OR_FRACTION = r"[1-9]\d{0,2}[.,]\d{3}\s*%?"
_EITHER = rf"^([+\-\x{{2212}}]?{_GROUP_OR_FRACTION}|\({_GROUP_OR_FRACTION}\)|{_GROUP_OR_FRACTION}-)$"
_INFINITY = re.compile(r"([+-]?)(inf|infinity|\u221e)")


def _spelling(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{grouping}\s'\u2019]\d{{3}})+|\d*"
    return re.compile(rf"([+-]?)({whole})(?:[{mark}](\d*))?(e[+-]?\d{{1,4}})?\s*(%?)")


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


class Numerals:
    """Distinct texts, read as far as is possible without knowing the decimal mark."""

    def __init__(self, texts: pa.Array) -> None:
        self._texts = texts
        # Such as 1.234, which is either about one or about a thousand.
        self.ambiguous = _matches(texts, _EITHER)
        self.unreadable = np.zeros(len(texts), bool)
        self._values = np.full(len(texts), math.nan)

        is_bare = _matches(texts, _BARE) & ~self.ambiguous
        bare = texts.filter(is_bare)
        self._values[is_bare] = pc.replace_substring(bare, ",", ".").cast(pa.float64()).to_numpy()
        # The decimal marks that the unambiguous texts use.
        self.marks = _marks_in(bare)
        self.doubtful_marks = _marks_in(texts.filter(self.ambiguous))
        for at in np.flatnonzero(~is_bare & ~self.ambiguous):
            text = texts[at].as_py()
            readings = {mark: value for mark in _SPELLINGS if (value := read_number(text, mark)) is not None}
            self.unreadable[at] = not readings
            self._values[at] = next(iter(readings.values()), math.nan)
            if len(readings) == 1:
                self.marks |= set(readings)

    def values(self, mark: str) -> np.ndarray:
        values = self._values.copy()
        values[self.ambiguous] = [
            read_number(t, mark) for t in self._texts.filter(self.ambiguous).to_pylist()
        ]
        return values


def read_number(text: str, mark: str) -> float | None:
    """None if the text is no number under this decimal mark."""
    # Accounts write -12 as (12) or 12-.
    text = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text.lower().replace("\u2212", "-"))
    if text in ABSENT:
        return math.nan
    if infinity := _INFINITY.fullmatch(text):
        return -math.inf if infinity[1] == "-" else math.inf
    if not (match := _SPELLINGS[mark].fullmatch(text)):
        return None
    sign, whole, fraction, exponent, percent = match.groups("")
    if not whole + fraction:
        return None
    digits = re.sub(r"\D", "", whole)
    return float(Decimal(f"{sign}0{digits}.{fraction}0{exponent}").scaleb(-2 if percent else 0))


def _marks_in(texts: pa.Array) -> set[str]:
    return {mark for mark in _SPELLINGS if pc.any(pc.match_substring(texts, mark)).as_py()}


def _matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)
