import csv
import gzip
import runpy
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hpobench.meta import get_context
from hpobench.meta.datasets import Source, load
from hpobench.meta.index_file import read_index
from hpobench.meta.primitives import PRIMITIVES, SLOTS
from hpobench.meta.protocol import fingerprint, labelled_rows
from hpobench.meta.sandbox import Limits, Sandbox
from hpobench.meta.script import script_for
from hpobench.meta.stored import Provenance, Recipe
from tests.meta.helpers import (
    AWKWARD,
    SAMPLES,
    awkward_rows,
    awkward_source,
    drawn,
    quick,
    sample_of,
    write_csv,
)
from tests.meta.test_datasets import ARFF, SPARSE_ARFF

WITHOUT_OURS = """
import runpy, sys
class Absent:
    def find_spec(self, name, *_):
        if name in ("hpobench", "arff", "pandas", "pyarrow", "pydantic", "torch"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent())
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def write_script(source, params, path):
    data = load(source)
    recipe = Recipe(
        task="classification" if data.classify else "regression",
        data_sha256=fingerprint(data.features, data.categorical, data.target),
        seed=0,
        max_rows=None,
        time_limit_s=1,
        memory_limit_mb=1,
    )
    provenance = Provenance(config=recipe, reading=data.reading, target=data.target_name, rows=(1, 1, 1))
    path.write_text(script_for('"""\n1/0', params, provenance, str(source.path), 0.0), encoding="utf-8")
    return path


@pytest.fixture
def run_script(monkeypatch, capsys):
    def run(path, *arguments):
        monkeypatch.setattr(sys, "argv", [str(path), *map(str, arguments)])
        runpy.run_path(str(path), run_name="__main__")
        captured = capsys.readouterr()
        return float(captured.out.removeprefix("score: ")), captured.err

    return run


def test_every_primitive_fits_and_its_script_reproduces_the_score(tmp_path, run_script):
    sandbox, covered = Sandbox(), set()
    for classify in (True, False):
        source = awkward_source(tmp_path, classify)
        sample = sample_of(source)
        for params in map(quick, drawn(sample, 100)):
            names = {params[slot] for slot in SLOTS} - {"none"}
            # scikit-learn refuses a sigmoid kernel whose matrix has negative eigenvalues.
            if names <= covered or params.get("kpca_kernel") == "sigmoid":
                continue
            covered |= names
            outcome = sandbox.run(sample, params | {"max_features": 1.0}, Limits(60, 2048))
            assert outcome.failure is None, params
            script = write_script(source, params | {"max_features": 1.0}, tmp_path / "pipeline.py")
            assert run_script(script) == (outcome.rounds[-1].score, ""), params
    sandbox.close()
    assert covered == set(PRIMITIVES)


def test_rulefit_takes_trees_without_a_split(tmp_path, run_script):
    rows = [[number, 100.5 * (number % 9 == 0)] for number in range(20)]
    source = Source("spikes", write_csv(tmp_path / "spikes.csv", ["x", "y"], rows), "y")
    sample, sandbox = sample_of(source), Sandbox()
    params = next(quick(params) for params in drawn(sample, 14) if params["model"] == "RuleFit")
    outcome = sandbox.run(sample, params, Limits(60, 2048))
    sandbox.close()
    assert outcome.failure is None
    assert run_script(write_script(source, params, tmp_path / "pipeline.py")) == (
        outcome.rounds[-1].score,
        "",
    )


def test_a_script_of_format_1_needs_only_scikit_learn_and_the_file(stored, tmp_path):
    best = get_context(stored).get_dataset_by_id("price").get_pipelines("performance")[0]
    best.to_script(tmp_path / "pipeline.py")
    command = [sys.executable, "-c", WITHOUT_OURS, "pipeline.py", SAMPLES / "orchard.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr == ""
    assert float(done.stdout.removeprefix("score: ")) == pytest.approx(best.score)


def test_a_script_finds_its_data_or_says_so(stored, tmp_path, run_script, monkeypatch):
    best, script = get_context(stored).get_dataset_by_id("price").get_pipelines(num=1)[0], tmp_path / "s.py"
    monkeypatch.delenv("HPOBENCH_TABULAR", raising=False)
    best.to_script(script)
    with pytest.raises(SystemExit, match=r"Give its path: python .* orchard\.csv"):
        run_script(script)
    (tmp_path / "orchard.csv").write_text((SAMPLES / "orchard.csv").read_text().replace("1.", "2."))
    score, warning = run_script(script)
    assert score != pytest.approx(best.score)
    assert "differs from that which was collected" in warning

    best.to_script(script, data_path=SAMPLES / "orchard.csv")
    assert run_script(script) == (pytest.approx(best.score), "")
    monkeypatch.setenv("HPOBENCH_TABULAR", str(SAMPLES))
    best.to_script(script)
    assert run_script(script) == (pytest.approx(best.score), "")


def test_without_a_path_the_script_is_printed(stored, capsys):
    get_context(stored).get_dataset_by_id("price").get_pipelines("performance")[0].to_script()
    assert "model=Ridge(alpha=0.00027, tol=0.041)" in capsys.readouterr().out


def assert_script_reads_the_same(source, folder, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["script"])
    script = runpy.run_path(str(write_script(source, drawn(sample_of(source), 1)[0], folder / "reader.py")))
    data = script["DATA"]
    features, categorical, target = script[f"read_{load(source).reading.form}"](data)
    features, target = labelled_rows(features, target, data["task"] == "classification")
    assert fingerprint(features, categorical, target) == data["data_sha256"], source.name


def test_scripts_read_each_form_as_collection_does(tmp_path, monkeypatch):
    rows = awkward_rows()
    german = [[str(cell).replace(".", ",") for cell in row] for row in rows]
    messy = write_csv(tmp_path / "messy.csv", AWKWARD, [[], *german, AWKWARD, ["# end"]], delimiter=";")
    messy.write_bytes("\ufeffA title\r\n\r\n".encode() + messy.read_bytes())
    quoted = write_csv(tmp_path / "quoted.csv", AWKWARD, rows, quoting=csv.QUOTE_ALL, delimiter="\t")
    (tmp_path / "packed.csv.gz").write_bytes(gzip.compress(quoted.read_bytes()))
    columns = [
        pa.array([None if cell == "" else cell for cell in cells]) for cells in zip(*rows, strict=True)
    ]
    columns[0], columns[2] = columns[0].cast(pa.float32()), columns[2].dictionary_encode()
    pq.write_table(pa.table(columns, AWKWARD), tmp_path / "typed.parquet")
    (tmp_path / "weka.arff").write_text(ARFF)
    (tmp_path / "sparse.arff").write_text(SPARSE_ARFF)
    for name in ("messy.csv", "packed.csv.gz", "typed.parquet", "weka.arff", "sparse.arff"):
        assert_script_reads_the_same(Source(name, tmp_path / name, "y"), tmp_path, monkeypatch)
    assert_script_reads_the_same(Source("diabetes"), tmp_path, monkeypatch)


@pytest.mark.slow
def test_scripts_read_every_public_set(public_tabular, tmp_path, monkeypatch):
    for source in read_index(public_tabular / "index.csv"):
        assert_script_reads_the_same(source, tmp_path, monkeypatch)


@pytest.mark.slow
def test_shipped_scores_are_reproduced(public_tabular, tmp_path, run_script):
    """One pipeline of each dataset. Another CPU may round differently, which a few pipelines amplify."""
    same, datasets = [], get_context().list_datasets()
    for position, dataset in enumerate(datasets):
        pipeline = dataset.get_pipelines()[position % 50]
        pipeline.to_script(tmp_path / "pipeline.py")
        score, warning = run_script(tmp_path / "pipeline.py")
        assert warning == ""
        same.append(score == pytest.approx(pipeline.score, rel=1e-4))
    assert sum(same) >= 0.9 * len(datasets)
