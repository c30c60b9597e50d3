import re

import pandas as pd
import pyarrow.csv
import pytest

from hpobench.core.errors import InputError
from hpobench.tasks.table import sheet_files
from hpobench.tasks.table.importing import ImportSettings, import_table
from hpobench.tasks.table.store import open_table
from tests.tasks.table.helpers import SAMPLES, content_of

CLEAN = (SAMPLES / "results.csv").read_text(encoding="utf-8")
TASKS = (SAMPLES / "tasks.csv").read_text(encoding="utf-8")
HEADER, *LINES = CLEAN.splitlines()
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def joined(*lines):
    return "\n".join(lines) + "\n"


@pytest.fixture
def imported(tmp_path):
    def run(text, tasks=TASKS, **settings):
        for name, content in (("results.csv", text), ("tasks.csv", tasks)):
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        given = {"out": tmp_path / "out", "space": SAMPLES / "space.yaml", "tasks": tmp_path / "tasks.csv"}
        run.notes = import_table(tmp_path / "results.csv", ImportSettings(**given | settings))
        return tmp_path / "out"

    return run


SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars and spaces": CLEAN.replace(",", " | "),
    "decimal commas": GERMAN,
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "thousands points": GERMAN.replace("1000", "1.000").replace("1250,25", "1.250,25"),
    "thousands commas": CLEAN.replace("1024", '"1,024"').replace("1534.5", '"1,534.5"'),
    "thousands spaces": GERMAN.replace("1250", "1\u202f250").replace("-0", "\u22120"),
    "exponents and percentages": CLEAN.replace("0.00002", "2E-05").replace("0.0625", "6.25%"),
    "whole numbers as floats": CLEAN.replace(",500,", ",500.0,").replace(",64,", ",64.0,"),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "letter case": joined(HEADER.title().replace("_", " "), *LINES).replace("true", "TRUE"),
    "title": joined("sep=;", "Loss by task, step and kernel", ";;", "") + GERMAN,
    "empty rows": joined(HEADER, "", LINES[0], ",,,,,,,,", "  ", "# checked", *LINES[1:], ""),
    "any order": joined(HEADER, *LINES[::-2], *LINES[::2]),
    "two copies joined": CLEAN + CLEAN,
    "a separator after some rows": joined(HEADER, *(line + "," * (n % 2) for n, line in enumerate(LINES))),
    "index column": joined("," + HEADER, *(f"{n},{line}" for n, line in enumerate(LINES))),
    "filler where inactive": CLEAN.replace(",,", ",unused,", 1).replace(",,", ",0,"),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "empty loss": CLEAN.replace("nan", ""),
    "a bound in single precision": CLEAN.replace(",0.1,", ",0.10000000149011612,"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_gives_the_clean_table(imported, text):
    assert content_of(imported(text)) == content_of(SAMPLES / "format-1")


REFUSED = {
    "rows 2 and 10": (CLEAN + LINES[0].replace("1.234", "1.3"), "row 2 and row 10: these duplicates .* loss"),
    "duplicate costs": (CLEAN + LINES[0].replace("12.5", "13"), "row 2 and row 10: .* disagree on cost_s"),
    "outside": ("Title\n\n" + CLEAN.replace("0.05", "0.5"), "row 8: lr '0.5' is outside the space"),
    "after blanks": (joined(HEADER, "", " ", LINES[0].replace("rbf", "sigmoid")), "row 4: kernel 'sigmoid'"),
    "fraction": (CLEAN.replace(",128,", ",128.5,"), "row 9: units '128.5' is not a whole number"),
    "active but empty": (CLEAN.replace(",5,", ",,"), r"row 9: degree \(empty\)"),
    "backwards": (CLEAN.replace("41.5", "19"), "row 4 and row 5: cost_s runs backwards"),
    "negative cost": (CLEAN.replace(",9\n", ",-9\n"), "row 8: cost_s '-9'"),
    "missing cost": (CLEAN.replace("41.5", ""), "row 5: cost_s is empty"),
    "step": (CLEAN.replace(",500,0.5", ",0.5,0.5"), "row 6: step '0.5'"),
    "words": (CLEAN.replace("0.75", "about 1"), "row 3: loss 'about 1' is not a number"),
    "cut short": (CLEAN[:-14], "row 9: the header has 9 cells, and this row has 7"),
    "unquoted decimal comma": (CLEAN.replace("0.75", "0,75"), "row 3: the header has 9 cells"),
    "mixed marks": (GERMAN.replace("1,234", "1.234").replace("2,5;20", "2.5;20"), "row 2: .*decimal=point"),
    "merged cells": (CLEAN.replace("\n007,poly", "\n,poly"), r"row 7: task \(empty\)"),
    "no loss": (CLEAN.replace("loss", "error"), "has no column loss. Its columns are: .*error.* metric="),
    "no task": (CLEAN.replace("task", "data"), r"has no column task\..* Add a column named task[^.]*\.$"),
    "no step": (CLEAN.replace("step", "epoch"), "add a column named step"),
    "column twice": (CLEAN.replace("cost_s", "LOSS ").replace("loss", "Loss"), "more than one column"),
    "header only": (HEADER, "no rows"),
    "empty": ("", "no header"),
    "not UTF-8": (CLEAN.encode("cp1252"), "isn't UTF-8"),
}


@pytest.mark.parametrize(("text", "message"), REFUSED.values(), ids=REFUSED)
def test_a_faulty_file_is_refused_with_its_row_and_nothing_is_written(imported, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        imported(text)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("decimal", "loss"), [("point", 1.234), ("comma", 1234)])
def test_a_file_that_never_shows_its_decimal_mark_needs_the_option(imported, decimal, loss):
    text = "task;kernel;lr;units;degree;shuffle;loss\nNA;rbf;1e-3;16;;true;1.234\n"
    with pytest.raises(InputError, match="decimal=point or decimal=comma"):
        imported(text)
    assert open_table(str(imported(text, decimal=decimal))).curves("NA").losses.tolist() == [loss]


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        (TASKS.replace("007", "7"), "no row for the task '007'"),
        (TASKS + "007,other,1,1,x\n", "row 3 and row 6: these duplicates"),
        (TASKS.replace("credit", "Credit", 1), "spelt both 'Credit' and 'credit'"),
        (TASKS.replace("690", "about 690"), "row 3: samples 'about 690' is not a number"),
    ],
)
def test_a_faulty_tasks_file_is_refused(imported, tasks, message):
    with pytest.raises(InputError, match=message):
        imported(CLEAN, tasks)


def test_a_maximised_metric_is_negated_and_other_columns_are_named(imported):
    text = joined(HEADER.replace("loss", "accuracy") + ",note", LINES[0] + ",fine")
    table = open_table(str(imported(text, metric="accuracy", mode="max")))
    assert table.curves("3_945").losses.tolist() == [-1.234]
    assert imported.notes == ["Ignored, as not in the space: note."]


def test_a_parquet_folder_opens_and_imports_as_the_same_table(tmp_path, cli):
    folder = tmp_path / "a (1)"
    folder.mkdir()
    frame = pyarrow.csv.read_csv(SAMPLES / "results.csv").to_pandas()
    frame.astype({"kernel": "category"}).sample(frac=1, random_state=0).to_parquet(folder / "table.parquet")
    for name in ("space.yaml", "tasks.csv"):
        (folder / name).write_bytes((SAMPLES / name).read_bytes())
    done = cli("table", "import", folder, "out=3_945")
    assert "task.path=3_945 task.name=007" in done.stdout
    assert content_of(folder) == content_of(tmp_path / "3_945") == content_of(SAMPLES / "format-1")


def test_import_never_overwrites(imported):
    out = imported(CLEAN)
    with pytest.raises(InputError, match="never overwritten"):
        imported(CLEAN.replace("0.75", "0.5"))
    assert content_of(out) == content_of(SAMPLES / "format-1")


def test_files_past_the_limits_are_refused(imported, tmp_path, monkeypatch):
    monkeypatch.setattr(sheet_files, "MAX_CSV_BYTES", 100)
    monkeypatch.setattr(sheet_files, "MAX_CELLS", 100)
    with pytest.raises(InputError, match="over the limit"):
        imported(CLEAN)
    pd.DataFrame({"x": range(101)}).to_parquet(tmp_path / "long.parquet")
    with pytest.raises(InputError, match="over the limit of 100 cells"):
        sheet_files.read_sheet(tmp_path / "long.parquet", ["x"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "needs an action"),
        (["import", "out=t"], "Name one source"),
        (["import", SAMPLES / "results.csv"], "out must be set"),
        (["import", SAMPLES / "results.csv", "out=t"], "Add space=FILE.yaml"),
        (["import", SAMPLES / "results.csv", "out=t", "spaec=s.yaml"], "spaec is not a known key"),
        (["import", "absent.csv", "out=t"], "Can't read absent.csv"),
    ],
)
def test_a_wrong_command_line_is_bad_input(cli, words, message):
    done = cli("table", *words)
    assert done.returncode == 2 and message in done.stderr
