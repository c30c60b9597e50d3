"""The primitives, how they are drawn and how they are measured."""

import dataclasses
import math
from collections import Counter

import numpy as np
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from hpobench.meta import primitives
from hpobench.meta.datasets import Source
from hpobench.meta.protocol import Fitted, split
from hpobench.meta.rounds import build_steps, measure_rounds
from hpobench.meta.sample import Part
from tests.meta.helpers import awkward_source, drawn, sample_of

RIDGE = {
    "model": "Ridge",
    "ridge_alpha": 0.5,
    "tol": 1e-4,
    "transform": "none",
    "scaler": "StandardScaler",
    "encoder": "OneHotEncoder",
    "min_frequency": 0.05,
    "imputer": "Imputer",
    "strategy": "mean",
}


@pytest.fixture
def regression(tmp_path):
    return sample_of(awkward_source(tmp_path, classify=False))


def test_there_are_46_primitives():
    assert (len(primitives.CLASSIFIERS), len(primitives.REGRESSORS), len(primitives.PRIMITIVES)) == (
        15,
        14,
        46,
    )


def test_draws_are_distinct_points_of_the_space_and_share_out_the_models(regression):
    pipelines, space = drawn(regression, 280), primitives.pipeline_space()
    assert all(space.clip(params) == params for params in pipelines)
    assert len({tuple(params.items()) for params in pipelines}) == 280
    assert Counter(params["model"] for params in pipelines) == dict.fromkeys(primitives.REGRESSORS, 20)
    assert drawn(regression, 30) == pipelines[:30]
    assert drawn(dataclasses.replace(regression, seed=1), 30) != pipelines[:30]


def test_wide_data_is_not_expanded():
    transforms = {params["transform"] for params in drawn(sample_of(Source("digits")), 300)}
    assert transforms == {"none", *primitives.TRANSFORMS} - {"PolynomialFeatures"}


@pytest.mark.parametrize("max_rows", [None, 500])
def test_parts_are_apart_and_stratified(max_rows):
    target = np.repeat([0, 1, 2, 3], [699, 200, 100, 1])
    training, validation, test = split(target, True, 0, max_rows)
    rows = max_rows or 1000
    assert [len(training), len(validation), len(test)] == [0.6 * rows, 0.2 * rows, 0.2 * rows]
    assert len({*training, *validation, *test}) == rows
    for part in (*np.split(training, 10), validation, test):
        assert np.abs(np.bincount(target[part])[:3] - len(part) * np.array([0.7, 0.2, 0.1])).max() <= 2


def test_rounds_agree_with_a_plain_scikit_learn_pipeline(regression):
    rounds = list(measure_rounds(regression, RIDGE))
    numeric = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    encoder = OneHotEncoder(min_frequency=0.05, handle_unknown="infrequent_if_exist", sparse_output=False)
    branches = [("numeric", numeric, ~regression.categorical), ("text", encoder, regression.categorical)]
    plain = make_pipeline(ColumnTransformer(branches), Ridge(0.5))

    def error(part):
        return np.mean((plain.predict(part.features) - part.target) ** 2)

    assert len(rounds) == 10
    for tenths in (2, 5, 10):
        part = Part(*(array[: math.ceil(tenths * 53 / 10)] for array in regression.training))
        plain.fit(*part)
        assert rounds[tenths - 1].error == pytest.approx(error(regression.validation))
        assert rounds[tenths - 1].training_error == pytest.approx(error(part))
    assert rounds[-1].score == pytest.approx(-error(regression.test))


def test_held_out_rows_change_nothing_that_is_learnt(regression):
    def measured(**changed):
        return list(measure_rounds(dataclasses.replace(regression, **changed), RIDGE))

    def spoilt(part, start=0):
        features, target = part.features.copy(), part.target.copy()
        features[start:] += 1000
        target[start:] += 1000
        return Part(features, target)

    clean = measured()
    other_test = measured(test=spoilt(regression.test))
    assert [r.error for r in other_test] == [r.error for r in clean]
    assert other_test[-1].score != clean[-1].score
    other_validation = measured(validation=spoilt(regression.validation))
    assert other_validation[-1].score == clean[-1].score
    assert other_validation[0].error != clean[0].error
    other_half = measured(training=spoilt(regression.training, start=27))
    assert [r.error == c.error for r, c in zip(other_half, clean, strict=True)] == [True] * 5 + [False] * 5


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", ["XGBClassifier", "QuadraticDiscriminantAnalysis", "SVC"])
def test_a_sample_may_lack_classes(model):
    sample = sample_of(Source("iris"))
    params = next(p for p in drawn(sample, 200) if (p["model"], p["transform"]) == (model, "none"))
    params |= {"min_child_weight": 1, "subsample": 1.0, "kernel": "linear", "C": 1.0}
    features, target = sample.training
    for classes in ([2], [0, 2]):
        rows = np.isin(target, classes)
        fitted = Fitted(build_steps(params, True, 0), features[rows], sample.categorical, target[rows], True)
        assert (fitted.predict(fitted.transform(features[rows])) == target[rows]).all()
