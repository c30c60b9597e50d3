import json
import math
import random
import subprocess
import sys

import numpy as np
import pytest

import hpobench.meta as niseko
from hpobench.core.errors import InputError
from hpobench.core.shipped import META
from hpobench.meta.primitives import PRIMITIVES, SLOTS
from tests.tasks.table.helpers import replay


@pytest.fixture
def price(stored):
    return niseko.get_context(stored).get_dataset_by_id("price")


def test_the_supplements_listings_run_on_format_1(stored, tmp_path, capsys):
    context = niseko.get_context(str(stored))
    for ds in context.list_datasets():
        print(ds.dataset_id)
    ds = context.get_dataset_by_id("grade")
    ds.show_stats()
    assert capsys.readouterr().out.startswith(
        "grade\nprice\nTask Type: CLASSIFICATION\n"
        "NumberOfClasses: 3\nNumberOfFeatures: 6\nNumberOfInstances: 89\n"
    )

    models = [pipeline.model for pipeline in ds.get_pipelines(order_by="performance", num=3)]
    assert models == ["ExtraTreesClassifier", "LogisticRegression", "BaggingClassifier"]

    search_space, choose = ds.get_pipelines(), random.Random(0).choice
    pipelines, round_index = [choose(search_space) for _ in range(128)], 0
    while len(pipelines) > 1:
        pipelines = sorted(pipelines, key=lambda pipeline: pipeline.pipeline_runs[round_index].error)
        pipelines = pipelines[: len(pipelines) // 2]
        round_index += 1
    assert pipelines[0].score > np.mean([pipeline.score for pipeline in search_space])


def test_a_pipeline_of_format_1(price):
    best = price.get_pipelines("performance")[0]
    assert (best.pipeline_id, best.score, best.failure) == ("price-18", pytest.approx(-0.839071), None)
    assert [(step.primitive, step.inputs) for step in best.steps] == [
        *(("Imputer", ["numeric"]), ("StandardScaler", [0])),
        *(("LabelEncoder", ["categorical"]), ("Ridge", [1, 2])),
    ]
    assert best.get_step("Ridge").hyperparameters == {"alpha": 0.00027, "tol": 0.041}
    assert best.get_step("Ridge").get_hyperparameters_vector() == [0.00027, 0.041]
    assert (best.get_step("Imputer").get_hyperparameters_vector(), best.get_step("PCA")) == ([0.0], None)
    last = best.pipeline_runs[9]
    assert (last.sample_size, last.error, last.training_error) == (53, pytest.approx(1.19481), 1.15)
    assert last.time > last.training_time == best.training_time > 0
    assert (last.has_model("Ridge"), last.has_model("SVR")) == (True, False)
    assert (price.num_features, price.num_instances, price.task_type) == (6, 89, "REGRESSION")
    assert math.isnan(price.meta_features["ClassEntropy"].value)


def test_one_that_was_cut_short_has_infinite_errors_and_comes_last(price):
    everything = price.get_pipelines("performance", clean=False)
    assert [pipeline.failure is None for pipeline in everything] == [True] * 22 + [False] * 2
    assert (everything[-1].score, everything[-1].failure[:5]) == (-math.inf, "time:")
    assert [run.error == math.inf for run in everything[-1].pipeline_runs] == [False] * 2 + [True] * 8
    assert len(price.get_pipeline_runs()) == 22 * 10 + 2 * 2


def test_the_order_is_clean_normalise_sort_truncate(price):
    everything, clean = (price.get_pipelines("performance", clean=flag) for flag in (False, True))
    assert (clean, everything[21].score < -1e6) == (everything[:21], True)
    scores = np.array([pipeline.score for pipeline in clean])
    top = price.get_pipelines("performance", num=2, normalize=True)
    assert [p.score for p in top] == pytest.approx(((scores - scores.mean()) / scores.std())[:2])
    assert price.get_pipelines("performance")[0].score == scores[0]
    assert price.get_pipelines(num=0) == []


def test_json_carries_a_whole_pipeline(price):
    for pipeline in price.get_pipelines(clean=False):
        copy = niseko.NisekoPipeline.load_from_json(
            json.loads(json.dumps(pipeline.to_json(), allow_nan=False))
        )
        assert (copy.score, copy.steps, copy.pipeline_runs) == (
            pipeline.score,
            pipeline.steps,
            pipeline.pipeline_runs,
        )
    content = pipeline.to_json()
    content["row"]["params"]["model"] = "os.system"
    with pytest.raises(ValueError, match="damaged"):
        niseko.NisekoPipeline.load_from_json(content)


def test_bad_questions_are_named(stored, price, tmp_path):
    context = niseko.get_context(stored)
    assert [ds.dataset_id for ds in context.list_datasets("regression")] == ["price"]
    for ask, message in (
        (lambda: context.list_datasets("ranking"), "no task type"),
        (lambda: context.get_dataset_by_id("prize"), "Did you mean price"),
        (lambda: price.get_pipelines(order_by="time"), "order_by='time'"),
        (lambda: price.get_pipelines(num=-1), "num=-1"),
    ):
        with pytest.raises(ValueError, match=message):
            ask()
    with pytest.raises(InputError, match="no meta-dataset at"):
        niseko.get_context(tmp_path)
    (stored / "task-0001.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match="damaged"):
        price.get_pipelines()
    (stored / "meta.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="has format 2"):
        niseko.get_context(stored)


def test_a_query_imports_nothing_heavy(stored):
    code = (
        "import sys, hpobench;"
        "hpobench.meta.get_context(sys.argv[1]).list_datasets()[0].get_pipelines()[0].steps;"
        "print({'sklearn', 'pandas', 'scipy', 'torch', 'ray', 'xgboost', 'arff'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, stored], text=True) == "set()\n"


def test_show(cli, stored):
    assert "2 datasets, 48 pipelines, 42 usable. Cut short: 5 (time)." in cli("meta", "show", stored).stdout
    shown = cli("meta", "show", stored, "price", "top=1").stdout
    assert "Task Type: REGRESSION" in shown
    assert "price-18  -0.8391  1.195" in shown
    assert "price-2 " not in shown
    assert cli("meta", "show", stored, "dataset=price", "top=1").stdout == shown
    assert cli("meta", "show", stored, "nope").returncode == 2


@pytest.mark.parametrize(
    "method",
    [
        *("random", "grid", "bayesopt", "bayesopt_asha", "sha", "asha"),
        *("hyperband", "bohb", "tpe", "tpe_asha", "cmaes", "pso"),
    ],
)
def test_a_dataset_is_a_table_for_every_method(stored, price, method):
    budget = {"budget__max_trials": 14, "budget__time_s": None}
    record, trace, trials = replay(stored, task__name="price", method=method, backend="sim", **budget)
    recorded = {
        (n, run.error) for p in price.get_pipelines(clean=False) for n, run in enumerate(p.pipeline_runs, 1)
    }
    assert (record["complete"], len(trials)) == (True, 14)
    assert set(zip(trace.step, trace.val_loss.fillna(math.inf), strict=True)) <= recorded


def test_the_shipped_meta_dataset():
    datasets = niseko.get_context().list_datasets()
    drawn = [dataset.get_pipelines(clean=False) for dataset in datasets]
    everything = [pipeline for pipelines in drawn for pipeline in pipelines]
    assert (len(datasets), min(map(len, drawn)) >= 128) == (140, True)
    assert sum(len(dataset.get_pipelines()) for dataset in datasets) >= 14_000
    assert np.mean([(pipeline.failure or "").startswith("error") for pipeline in everything]) < 0.05
    used = {p.params[slot] for p in everything[::10] if not p.failure for slot in SLOTS}
    assert used == {"none", *PRIMITIVES}
    assert {path.suffix for path in META.glob("task-*")} == {".parquet"}
    assert not (META / "locations.json").exists()
