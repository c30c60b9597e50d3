import json
import math
import shutil

import pyarrow.parquet as pq
import pytest

from hpobench.core.errors import InputError
from hpobench.tasks.table import sheet_files
from hpobench.tasks.table.store import open_table
from hpobench.tasks.table.task import TableTask
from tests.tasks.table.helpers import SAMPLES, curves_of, write_table


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(SAMPLES / "format-1", tmp_path / "stored")


def test_a_table_stored_in_format_1_still_opens(stored):
    table = open_table(str(stored))
    assert table.task_names == ["007", "3_945", "NA", "café"]
    assert (table.entries["NA"].family, table.entries["NA"].features["samples"]) == ("NA", 48842)
    row = table.curves("3_945").row(1)
    assert row.params == {"kernel": "poly", "lr": 2e-5, "units": 1024, "degree": 3, "shuffle": False}
    assert (row.steps, row.losses, row.costs_s) == ([500, 1000], [2.5, -0.125], [20, 41.5])
    assert math.isnan(table.curves("007").row(1).losses[0])


def test_a_newer_format_is_refused_by_name(stored):
    index = stored / "table.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | {"format": 2}))
    with pytest.raises(InputError, match="has format 2, and this hpobench reads up to 1"):
        open_table(str(stored))


@pytest.mark.parametrize("damage", ["cut", "one bit"])
def test_a_damaged_task_is_named_and_the_others_still_open(stored, damage):
    path = stored / "task-0001.parquet"
    content, column = bytearray(path.read_bytes()), pq.read_metadata(path).row_group(0).column(2)
    content[column.data_page_offset + column.total_compressed_size - 2] ^= 1
    path.write_bytes(content[:200] if damage == "cut" else content)
    with pytest.raises(InputError, match=r"task-0001\.parquet .* damaged"):
        open_table(str(stored)).curves("3_945")
    assert len(open_table(str(stored)).curves("007")) == 2


def test_a_table_is_cached_until_it_changes(tmp_path):
    folder = str(write_table(tmp_path, curves_of({0.5: [1.0]})))
    assert open_table(folder) is open_table(folder)
    write_table(tmp_path, curves_of({0.5: [2.0]}))
    assert open_table(folder).curves("only").losses.tolist() == [2.0]
    (tmp_path / "tasks.csv").write_text("task,family\nonly,lines\n")
    assert open_table(folder).entries["only"].family == "lines"


def test_a_shipped_table_is_found_by_name_unless_a_local_one_has_it(stored, tmp_path, monkeypatch, cli):
    monkeypatch.setattr("hpobench.core.shipped.TABLES", tmp_path / "shipped")
    shutil.copytree(stored, tmp_path / "shipped" / "sample")
    assert "3_945  2 rows, up to 2 results each, with costs, best loss -0.125" in cli("table", "list").stdout
    with pytest.raises(InputError, match="Did you mean sample"):
        open_table("sampel")
    write_table(tmp_path / "sample", curves_of({0.5: [1.0]}))
    assert open_table("sample").task_names == ["only"]


def test_task_names_are_taken_as_typed(stored, cli):
    done = cli("run", "task=table", f"task.path={stored}", "task.name=007", "method=random")
    assert "random on 007" in done.stdout and done.returncode == 0


def test_a_missing_or_unknown_task_name_lists_the_tasks(stored):
    with pytest.raises(InputError, match=r"has 4 tasks, so set task\.name.*007, 3_945"):
        TableTask(str(stored), None, {})
    with pytest.raises(InputError, match="Did you mean 3_945"):
        TableTask(str(stored), "3945", {})


def test_a_file_in_place_of_a_folder_points_to_import():
    with pytest.raises(InputError, match="hpobench table import"):
        open_table(str(SAMPLES / "results.csv"))


def test_a_task_is_gathered_from_every_part_of_a_parquet_file(tmp_path, monkeypatch):
    monkeypatch.setattr(sheet_files, "_BATCH_ROWS", 3)
    records = [{"task": "ab"[n % 3 == 0 and not 5 < n < 30], "x": n / 50, "loss": n} for n in range(50)]
    path = write_table(tmp_path, [*records, {"task": "c", "x": 2.0, "loss": 0}]) / "table.parquet"
    pq.write_table(pq.read_table(path), path, row_group_size=8)
    table = open_table(str(tmp_path))
    for name in "ab":
        assert table.curves(name).losses.tolist() == [r["loss"] for r in records if r["task"] == name]
    with pytest.raises(InputError, match=r"row 51: x 2\.0 is outside"):
        table.curves("c")
