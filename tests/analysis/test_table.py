import csv
import io
import math

import pytest

from hpobench.analysis.table import Table


def _table(*rows):
    return Table("t", "", "", ["method", "loss"], rows)


@pytest.mark.parametrize("label", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1"])
def test_csv_text_is_never_a_formula_and_numbers_stay_numbers(label):
    _, row = csv.reader(io.StringIO(_table([label, -1.5]).csv()))
    assert row == ["'" + label.strip(), "-1.5"]


def test_latex():
    lines = _table([r"[a_b] 5% & \input{x} $#~^", 0.5], ["b", math.nan]).latex().splitlines()
    assert lines[0] == r"\begin{tabular}{lr}"
    assert lines[4:6] == [
        r"{[}a\_b] 5\% \& \textbackslash{}input\{x\} \$\#\textasciitilde{}\textasciicircum{} & 0.5000 \\",
        r"b & n/a \\",
    ]


def test_markdown_renders_a_label_as_it_was_typed():
    from markdown_it import MarkdownIt

    label = "a|b <i>x</i> *c* _d_ e_f `g` [h](i) ![j](k) ~~l~~ &amp; \\"
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(_table([label, 1]).markdown())
    cells = [[(c.type, c.content) for c in token.children] for token in tokens if token.type == "inline"]
    assert cells[2:] == [[("text", label)], [("text", "1")]]
