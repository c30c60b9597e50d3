"""Reading Weka's ARFF files as a sheet."""

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from hpobench.core.errors import InputError
from hpobench.core.extras import require_extra
from hpobench.meta.script_parts import ARFF_QUOTED, without_comment
from hpobench.tasks.table.sheet import Sheet
from hpobench.tasks.table.sheet_files import read_data_text

_KEYWORD = re.compile(r"(@\w+)\s*(.*)")
_TYPE = re.compile(r"""(?i)('.*?'|".*?"|\S+)\s+(?:(integer)|date\b.*)""")
_QUOTED = re.compile(ARFF_QUOTED)
_VALUE = re.compile(rf"{ARFF_QUOTED}|\S+")


def is_arff(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(".arff")


def read_arff(path: Path) -> Sheet:
    require_extra("meta", "Reading ARFF")
    import arff

    try:
        content = arff.load(_in_plain_form(read_data_text(path)))
    except (arff.ArffException, ValueError, IndexError) as error:
        fault = _describe(error)
        raise InputError(f"Can't read {path} as ARFF: {fault}") from None
    columns = []
    for position, (_, kind) in enumerate(content["attributes"]):
        cells = [row[position] for row in content["data"]]
        numeric = kind in ("NUMERIC", "REAL")
        columns.append(pa.array(cells, pa.float64()) if numeric else pa.array(cells, pa.string()))
        if not numeric:
            columns[-1] = columns[-1].dictionary_encode()
    names = [name for name, _ in content["attributes"]]
    return Sheet(str(path), pa.table(columns, names), range(1, len(content["data"]) + 1))


def _describe(error: Exception) -> str:
    try:
        return str(error)[:300]
    except (TypeError, ValueError):
        # liac-arff uses the faulty row as a format string, which fails if it holds a percent sign.
        return f"{type(error).__name__} at line {getattr(error, 'line', '?')}."


def _in_plain_form(text: str) -> Iterator[str]:
    """Line for line, what Weka allows and liac-arff doesn't: tabs, dates, comments and spaces."""
    in_data = False
    for number, line in enumerate(text.split("\n"), 1):
        line = without_comment(line)
        if in_data:
            spaced = not line.startswith("{") and "," not in _QUOTED.sub("", line)
            yield ",".join(_VALUE.findall(line)) if spaced else line
        elif keyword := _KEYWORD.fullmatch(line):
            word, rest = keyword[1].lower(), keyword[2]
            in_data = word == "@data"
            if word == "@relation":
                rest = "unused"
            elif "{" in _QUOTED.sub("", rest) and not rest.endswith("}"):
                # liac-arff's pattern would take exponential time to find that out.
                raise ValueError(f"the list of categories in line {number} doesn't end with }}.")
            elif typed := _TYPE.fullmatch(rest):
                # To Weka an integer is any number; liac-arff would cut off its fraction.
                rest = f"{typed[1]} {'numeric' if typed[2] else 'string'}"
            yield f"{word} {rest}"
        else:
            yield line
