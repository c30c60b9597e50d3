"""A dataset's 46 meta-features, as auto-sklearn defines them (Feurer et al., 2015)."""

import math
import warnings
from typing import Any

import numpy as np
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from hpobench.meta.datasets import Data
from hpobench.meta.protocol import Fitted, Steps, score, split

# For the moments, the landmarks and the PCA. Counts are of the whole dataset.
MOST_ROWS = 2000
_MOST_CATEGORIES = 100
_FOLDS = 10


def meta_features(data: Data) -> dict[str, float]:
    """NaN where one is undefined, as those of classes and the landmarks are for regression."""
    rows = np.concatenate(split(data.target, data.classify, 0, MOST_ROWS))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        columns = _standardised(data.features[rows], data.categorical)
        found = {
            **_counts(data),
            **_classes(data),
            **_summary("Kurtosis", stats.kurtosis(columns)),
            **_summary("Skewness", stats.skew(columns)),
            **_landmarks(columns, data.target[rows], data.classify),
            **_principal_components(columns),
        }
    return {name: float(value) for name, value in sorted(found.items())}


def _counts(data: Data) -> dict[str, Any]:
    (rows, width), missing = data.features.shape, np.isnan(data.features)
    nominal = int(data.categorical.sum())
    numeric = width - nominal
    found: dict[str, Any] = {}
    for name, value in (
        ("NumberOfInstances", rows),
        ("NumberOfFeatures", width),
        ("DatasetRatio", width / rows),
        ("InverseDatasetRatio", rows / width),
    ):
        found |= {name: value, f"Log{name}": math.log(value)}
    for name, flags in (
        ("InstancesWithMissingValues", missing.any(axis=1)),
        ("FeaturesWithMissingValues", missing.any(axis=0)),
        ("MissingValues", missing),
    ):
        # Despite its name, auto-sklearn's percentage is a share from 0 to 1.
        found |= {f"NumberOf{name}": flags.sum(), f"PercentageOf{name}": flags.mean()}
    symbols = [len(np.unique(c[~np.isnan(c)])) for c in data.features[:, data.categorical].T] or [0]
    return found | {
        "NumberOfNumericFeatures": numeric,
        "NumberOfCategoricalFeatures": nominal,
        "RatioNumericalToNominal": numeric / nominal if nominal else 0,
        "RatioNominalToNumerical": nominal / numeric if numeric else 0,
        **_summary("Symbols", np.array(symbols)),
        "SymbolsSum": sum(symbols),
    }


def _classes(data: Data) -> dict[str, Any]:
    shares = np.bincount(data.target) / len(data.target) if data.classify else np.array([math.nan])
    return {
        "NumberOfClasses": len(shares) if data.classify else math.nan,
        "ClassEntropy": -(shares * np.log2(shares)).sum(),
        **_summary("ClassProbability", shares),
    }


def _summary(prefix: str, values: np.ndarray) -> dict[str, Any]:
    values = values[np.isfinite(values)]
    measures = {"Min": np.min, "Max": np.max, "Mean": np.mean, "STD": np.std}
    return {prefix + name: measure(values) if len(values) else math.nan for name, measure in measures.items()}  # type: ignore[operator]


def _standardised(features: np.ndarray, categorical: np.ndarray) -> np.ndarray:
    """One-hot, with means in the gaps, and without the constant columns."""
    columns = features[:, ~categorical]
    # To about 1 first, by a power of two, which is exact. The squares of huge numbers would overflow.
    columns = np.ldexp(columns, -np.frexp(np.abs(np.nan_to_num(columns)).max(axis=0))[1])
    columns = np.where(np.isnan(columns), np.nan_to_num(np.nanmean(columns, axis=0)), columns)
    if categorical.any():
        encoder = OneHotEncoder(sparse_output=False, max_categories=_MOST_CATEGORIES)
        columns = np.hstack([columns, encoder.fit_transform(features[:, categorical])])
    columns = columns[:, np.ptp(columns, axis=0) > 0]
    return (columns - columns.mean(axis=0)) / columns.std(axis=0)


def _landmarks(columns: np.ndarray, target: np.ndarray, classify: bool) -> dict[str, Any]:
    stump = {"criterion": "entropy", "max_depth": 1, "random_state": 0}
    models = {
        "LDA": LinearDiscriminantAnalysis(),
        "NaiveBayes": GaussianNB(),
        "DecisionTree": DecisionTreeClassifier(random_state=0),
        "DecisionNodeLearner": DecisionTreeClassifier(**stump),
        "RandomNodeLearner": DecisionTreeClassifier(**stump, max_features=1),
        "1NN": KNeighborsClassifier(1),
    }
    return {
        f"Landmark{name}": _cross_validated(model, columns, target) if classify else math.nan
        for name, model in models.items()
    }


def _cross_validated(model: Any, columns: np.ndarray, target: np.ndarray) -> float:
    """The rows are in `split`'s order, so consecutive ones make a stratified fold."""
    folds = np.arange(len(target)) * _FOLDS // len(target)
    steps, categorical = Steps([], [], [], model), np.zeros(columns.shape[1], bool)
    predicted = np.empty_like(target)
    for fold in range(_FOLDS):
        held = folds == fold
        fitted = Fitted(steps, columns[~held], categorical, target[~held], classify=True)
        predicted[held] = fitted.predict(fitted.transform(columns[held]))
    return score(predicted, target, classify=True)


def _principal_components(columns: np.ndarray) -> dict[str, Any]:
    fraction = kurtosis = skewness = math.nan
    if columns.shape[1]:
        _, strengths, axes = np.linalg.svd(columns, full_matrices=False)
        explained = np.cumsum(strengths**2) / np.sum(strengths**2)
        fraction = (explained.searchsorted(0.95) + 1) / columns.shape[1]
        # An axis has no sign of its own. This is scikit-learn's rule.
        first = columns @ axes[0] * np.sign(axes[0, np.abs(axes[0]).argmax()])
        kurtosis, skewness = stats.kurtosis(first), stats.skew(first)
    return {
        "PCAFractionOfComponentsFor95PercentVariance": fraction,
        "PCAKurtosisFirstPC": kurtosis,
        "PCASkewnessFirstPC": skewness,
    }
