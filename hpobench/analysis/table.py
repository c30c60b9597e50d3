"""A table as Markdown, CSV and LaTeX. Text stays text in each, whatever it holds."""

import csv
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from hpobench.core.wording import one_line

Cell = str | int | float

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would be read as arguments of the line break before them.
        "[": "{[}",
        "*": "{*}",
    }
)


@dataclass
class Table:
    name: str
    title: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    @cached_property
    def numeric(self) -> list[bool]:
        return [not any(isinstance(row[i], str) for row in self.rows) for i in range(len(self.columns))]

    @cached_property
    def texts(self) -> list[list[str]]:
        return [[_text(cell) for cell in row] for row in self.rows]

    def markdown(self) -> str:
        head = list(map(markdown_text, self.columns))
        body = [
            [
                cell if numeric else markdown_text(cell)
                for cell, numeric in zip(row, self.numeric, strict=True)
            ]
            for row in self.texts
        ]
        rule = ["--:" if numeric else "---" for numeric in self.numeric]
        return "".join(f"| {' | '.join(row)} |\n" for row in [head, rule, *body])

    def csv(self) -> str:
        text = io.StringIO()
        rows = [self.columns, *self.rows]
        csv.writer(text, lineterminator="\n").writerows([_csv_cell(cell) for cell in row] for row in rows)
        return text.getvalue()

    def latex(self) -> str:
        head, *body = (
            " & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in [self.columns, *self.texts]
        )
        begin = r"\begin{tabular}{" + "".join("r" if numeric else "l" for numeric in self.numeric) + "}"
        return "\n".join([begin, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""])


def markdown_text(text: str) -> str:
    # An underscore inside a word is no emphasis, so bayesopt_asha stays as it is.
    text = re.sub(r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])|^[#+-](?=[#\s])", r"\\\g<0>", one_line(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _text(cell: Cell) -> str:
    if isinstance(cell, str):
        return one_line(cell)
    if isinstance(cell, int):
        return f"{cell:,}"
    if not math.isfinite(cell):
        return "n/a"
    return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:#.4g}" if cell else "0"


def _csv_cell(cell: Cell) -> Cell:
    if isinstance(cell, str):
        # A spreadsheet would run it as a formula.
        text = one_line(cell)
        return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
    return cell if isinstance(cell, int) else f"{cell:.10g}" if math.isfinite(cell) else ""
