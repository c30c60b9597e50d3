import csv
import hashlib
import http.server
import json
import math
import threading

import numpy as np
import pandas as pd
import pytest

from hpobench.core.errors import InputError
from hpobench.meta.datasets import Source, load
from hpobench.meta.index_file import read_index
from hpobench.meta.meta_features import meta_features
from hpobench.meta.sources import SourceSettings, find_sources
from tests.meta.helpers import AWKWARD, SAMPLES, awkward_rows, awkward_source, write_csv

ARFF = (
    "% A comment\n@RELATION my data\n@attribute\t'size (cm)'\tinteger\n@attribute kind {NA, 'a, b', 10, 2}\n"
    '@attribute day date "yyyy-MM-dd"\n@attribute y {no,yes} % the class\n@DATA\n'
    + "1.5,NA,2020-01-01,no\n?, 'a, b' ,?,yes\n% more\n3 10 '2020-01-02' yes\n4,2,2020-01-01,?\n"
    * 8
)
SPARSE_ARFF = (
    "@relation r\n@attribute a numeric\n@attribute b {z, x}\n@attribute y {no, yes}\n@data\n"
    + "{0 2.5, 2 yes}\n{1 x}\n{}\n" * 8
)


def loaded(tmp_path, header, rows, target="y", **settings):
    return load(Source("mine", write_csv(tmp_path / "mine.csv", header, rows), target, **settings))


def test_awkward_columns_and_targets(tmp_path):
    data = load(awkward_source(tmp_path, classify=True))
    assert data.features.shape == (89, 6)
    assert data.categorical.tolist() == [False, False, True, False, True, False]
    assert np.isnan(data.features[:, 1]).sum() == 13
    assert len(np.unique(data.features[:, 2])) == 4  # "None" is a category, and an empty cell isn't.
    assert np.bincount(data.target)[2] == 1
    assert data.notes[0] == "Left out 1 row with no y."
    assert "differs in most rows" in data.notes[1]


def test_csv_as_a_spreadsheet_saves_it_and_parquet_give_the_same(tmp_path):
    clean = load(Source("a", SAMPLES / "orchard.csv", "grade"))
    frame = pd.read_csv(SAMPLES / "orchard.csv", keep_default_na=False, na_values=[""])
    frame.to_parquet(tmp_path / "a.parquet")
    text = frame.to_csv(sep=";", decimal=",", na_rep="NA", lineterminator="\r\n")
    (tmp_path / "a.csv").write_text(f"Apples by grade\n\n{text}", encoding="utf-8-sig")
    for name in ("a.parquet", "a.csv"):
        data = load(Source("a", tmp_path / name, "Grade"))
        np.testing.assert_array_equal(data.features, clean.features)
        np.testing.assert_array_equal(data.target, clean.target)
    assert "taken to be line 3" in data.notes[0]
    assert "Left out column 1, which has no name" in data.notes[1]


def test_arff_as_weka_allows_it(tmp_path):
    (tmp_path / "a.arff").write_text(ARFF)
    data = load(Source("a", tmp_path / "a.arff"))
    np.testing.assert_array_equal(data.features[:3], [[1.5, 2, 0], [np.nan, 3, np.nan], [3, 1, 1]])
    assert (data.target[:4].tolist(), data.categorical.tolist()) == ([0, 1, 1, 0], [False, True, True])
    (tmp_path / "a.arff").write_text(ARFF + "1,100%,?,no\n")
    with pytest.raises(InputError, match="line 48"):
        load(Source("a", tmp_path / "a.arff"))
    (tmp_path / "a.arff").write_text(ARFF.replace("{no,yes}", "{" + "'a',b," * 50))
    with pytest.raises(InputError, match="line 6 doesn't end with"):
        load(Source("a", tmp_path / "a.arff"))


def test_the_task_is_guessed_aloud_and_can_be_set(tmp_path):
    rows = [[number % 7, number % 3, number / 2] for number in range(30)]
    data = loaded(tmp_path, ["x", "y", "z"], rows)
    assert data.classify
    assert "task=regression" in data.notes[0]
    assert not loaded(tmp_path, ["x", "y", "z"], rows, task="regression").classify
    assert not loaded(tmp_path, ["x", "y", "z"], rows, "z").classify


def test_codes_among_numbers_are_categories_and_a_slip_is_refused(tmp_path):
    rows = [[number * 7 if number % 4 else f"A/{number}", "ab"[number % 2]] for number in range(40)]
    assert loaded(tmp_path, ["ticket", "y"], rows).categorical.tolist() == [True]
    rows = [[number if number != 8 else "1O", "ab"[number % 2]] for number in range(40)]
    with pytest.raises(InputError, match=r"row 10: x '1O' is not a number.*categorical=x"):
        loaded(tmp_path, ["x", "y"], rows)
    assert loaded(tmp_path, ["x", "y"], rows, categorical=["x"]).categorical.tolist() == [True]


def test_a_class_spelt_in_two_ways_is_refused_and_a_category_noted(tmp_path):
    rows = [["red", "yes"], ["Red", "no"]] * 10 + [["red", "Yes."]]
    with pytest.raises(InputError, match=r"row 2 and row 22: y has both 'yes' and 'Yes\.'"):
        loaded(tmp_path, ["x", "y"], rows)
    data = loaded(tmp_path, ["x", "y"], rows, categorical=["y"])
    assert data.target.max() == 2
    assert data.notes == ["x has both 'red' and 'Red', which are read as two categories."]


@pytest.mark.parametrize("form", ["({})", "{}-"])
def test_negative_numbers_as_accounts_write_them(form, tmp_path):
    rows = [[form.format("1.250"), "a"], [form.format("0.5"), "b"], ["2", "b"]] * 10
    assert loaded(tmp_path, ["x", "y"], rows).features[:3, 0].tolist() == [-1.25, -0.5, 2]


def test_a_space_that_does_not_break_makes_no_new_category(tmp_path):
    data = loaded(tmp_path, ["x", "y"], [["New York", "a b"], ["New\xa0York", "a\xa0b"], ["Oslo", "c"]] * 10)
    assert data.features[:3, 0].tolist() == data.target[:3].tolist() == [0, 0, 1]
    assert not data.notes


def test_a_row_of_totals_is_refused(tmp_path):
    rows = [["ab"[number % 2], number / 2] for number in range(30)]
    with pytest.raises(InputError, match="row 32: its y is the total"):
        loaded(tmp_path, ["x", "y"], [*rows, ["Total", 217.5]])


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (90, {"target": "grades"}, "columns: grades. It begins with .*größe"),
        (90, {"target": None}, "Add target=COLUMN"),
        (0, {}, "no rows"),
        (15, {}, "20 are needed"),
        (90, {"drop": ["nope"]}, "no column nope"),
        (90, {"drop": ["y"]}, "is the target"),
        (90, {"drop": [*AWKWARD[:6], "Y"]}, "no column to predict y from"),
        (90, {"task": "regression"}, "row 2 .*: y 'high' is not a number"),
        (90, {"target": AWKWARD[3]}, "the same in every row"),
        (90, {"target": AWKWARD[4]}, "90 classes in 90 rows"),
    ],
)
def test_bad_input_is_named(tmp_path, rows, settings, message):
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, AWKWARD, awkward_rows()[:rows], **settings)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,y,a.csv,,\na,y,b.csv,,", "two datasets are called 'a'"),
        ("a,y,a.csv,ranking,", "row 2: task 'ranking'"),
        ("a,y,a.csv,,Heart disease\nb,y,b.csv,,heart-disease", "spelt both"),
        ("a,y,,,", "file is empty"),
    ],
)
def test_a_bad_index_is_named(tmp_path, rows, message):
    (tmp_path / "index.csv").write_text(f"name,target,file,task,family\n{rows}\n")
    with pytest.raises(InputError, match=message):
        read_index(tmp_path / "index.csv")


def test_sources(tmp_path):
    def names(*paths, **settings):
        return [source.name for source in find_sources(paths, SourceSettings(**settings))]

    assert names() == ["iris", "wine", "breast_cancer", "digits", "diabetes"]
    assert names(SAMPLES / "index.csv") == ["grade", "price"]
    assert names(index=SAMPLES / "index.csv", datasets="price") == ["price"]
    assert names(tmp_path / "a.b.arff.gz") == ["a.b"]
    with pytest.raises(InputError, match="Did you mean iris"):
        names(datasets="irs")
    with pytest.raises(InputError, match="target= describes one data file"):
        names(target="y")


def test_meta_features_of_known_data(tmp_path):
    iris = meta_features(load(Source("iris")))
    assert len(iris) == 46
    known = {"ClassEntropy": math.log2(3), "InverseDatasetRatio": 37.5, "LandmarkDecisionNodeLearner": 2 / 3}
    known |= {
        "KurtosisMin": -1.3955,
        "SkewnessMax": 0.3158,
        "PCAFractionOfComponentsFor95PercentVariance": 0.5,
    }
    assert {name: iris[name] for name in known} == pytest.approx(known, abs=1e-4)
    assert iris["LandmarkLDA"] == pytest.approx(0.98, abs=0.01)

    awkward = meta_features(load(awkward_source(tmp_path, classify=False)))
    known = {"NumberOfFeaturesWithMissingValues": 3, "RatioNumericalToNominal": 2, "SymbolsSum": 92}
    assert {name: awkward[name] for name in known} == known
    undefined = [name for name, value in awkward.items() if math.isnan(value)]
    assert len(undefined) == 12
    assert all("Class" in name or "Landmark" in name for name in undefined)


@pytest.mark.parametrize("step", [0, 1e300])
def test_meta_features_of_constant_or_huge_numbers(tmp_path, step):
    rows = [[step * (number % 2), "ab"[number % 2]] for number in range(20)]
    assert meta_features(loaded(tmp_path, ["x", "y"], rows))["Landmark1NN"] == (1 if step else 0.5)


@pytest.mark.slow
def test_public_sets_are_as_their_index_says(public_tabular):
    with (public_tabular / "index.csv").open() as file:
        rows = list(csv.DictReader(file))
    for source, row in zip(read_index(public_tabular / "index.csv"), rows, strict=True):
        data = load(source)
        assert data.features.shape[1] == int(row["features"])
        assert len(data.target) == int(row["rows"]) or "rows with no" in data.notes[0]
        assert not data.classify or data.target.max() + 1 == int(row["classes"])


@pytest.fixture
def openml(tmp_path, monkeypatch):
    """Dataset 61 is sound, 62 fails its checksum, and there is no other."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            description = {
                "name": "toy",
                "url": f"{url}/toy.arff",
                "default_target_attribute": "y",
                "ignore_attribute": "day",
                "md5_checksum": hashlib.md5(ARFF.encode()).hexdigest(),
            }
            answers = {
                "/api/v1/json/data/61": json.dumps({"data_set_description": description}),
                "/api/v1/json/data/62": json.dumps(
                    {"data_set_description": description | {"md5_checksum": "0" * 32}}
                ),
                "/toy.arff": ARFF,
            }
            self.send_response(200 if self.path in answers else 412)
            self.end_headers()
            self.wfile.write(answers.get(self.path, "").encode())

    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield url
        server.shutdown()


def test_an_openml_id(cli, openml):
    done = cli("meta", "collect", "openml=61", f"openml_url={openml}", "out=m", "pipelines=1", "jobs=1")
    assert done.returncode == 0, done.stderr
    shown = cli("meta", "show", "m", "61_toy").stdout
    assert "NumberOfFeatures: 2\nNumberOfInstances: 24\n" in shown
    for number, message in ((62, "checksum"), (63, "answered 412")):
        done = cli("meta", "collect", f"openml={number}", f"openml_url={openml}", "out=m")
        assert (done.returncode, message in done.stderr) == (2, True)
