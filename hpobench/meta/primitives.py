"""The 46 primitives, and the one space of pipelines that they make.

The ranges are Alpine Meadow's (Shang et al., 2019); docs/meta-dataset.md lists our departures. Stored rows
are read through these definitions, so changing one needs a new format.
"""

import functools
import importlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hpobench.core.space import Params, Space

NONE = "none"
# The most columns that an expansion may make.
MOST_WIDTH = 256
MOST_CATEGORIES = 32
_MOST_COMPONENTS = 32


def _linear(low: float, high: float) -> dict[str, Any]:
    return {"type": "float" if isinstance(low, float) else "int", "low": low, "high": high}


def _log(low: float, high: float) -> dict[str, Any]:
    return _linear(low, high) | {"log": True}


def _choice(*values: Any) -> dict[str, Any]:
    return {"type": "choice", "values": values}


_YES_OR_NO = _choice(False, True)
_INSENSITIVE = ("epsilon_insensitive", "squared_epsilon_insensitive")

# Primitives share a dimension where it means the same to them, which keeps the space small.
_RANGES = {
    "C": _log(2.0**-5, 2.0**15),
    "gamma": _log(2.0**-15, 8.0),
    "tol": _log(1e-5, 0.1),
    "kernel": _choice("linear", "rbf", "poly", "sigmoid"),
    "degree": _linear(2, 5) | {"when": {"kernel": "poly"}},
    "coef0": _linear(-1.0, 1.0),
    "shrinking": _YES_OR_NO,
    "epsilon": _log(0.001, 1.0),
    "svc_penalty": _choice("l1", "l2"),
    "svc_loss": _choice("hinge", "squared_hinge") | {"when": {"svc_penalty": "l2"}},
    "svr_loss": _choice(*_INSENSITIVE),
    "l1_ratio": _choice(0, 1),
    "sgdc_loss": _choice("log_loss", "modified_huber", "hinge", "squared_hinge", "perceptron"),
    "sgdr_loss": _choice("squared_error", "huber", *_INSENSITIVE),
    "sgd_penalty": _choice(None, "l1", "l2", "elasticnet"),
    "sgd_alpha": _log(1e-7, 0.1),
    "sgd_epsilon": _log(1e-5, 0.1),
    "sgd_learning_rate": _choice("optimal", "invscaling", "constant"),
    "power_t": _linear(1e-5, 1.0),
    "average": _YES_OR_NO,
    "bag_n_estimators": _linear(10, 100),
    "criterion": _choice("gini", "entropy"),
    "regression_criterion": _choice("squared_error", "absolute_error"),
    "max_depth": _linear(1, 10),
    "min_samples_split": _linear(2, 20),
    "min_samples_leaf": _linear(1, 20),
    "bootstrap": _YES_OR_NO,
    "max_features": _linear(0.05, 1.0),
    "max_samples": _linear(0.5, 0.8),
    "learning_rate": _log(0.01, 1.0),
    "n_estimators": _linear(50, 500),
    "subsample": _linear(0.01, 1.0),
    "boost_max_features": _linear(0.1, 1.0),
    "boost_loss": _choice("squared_error", "absolute_error", "huber", "quantile"),
    "boost_alpha": _linear(0.75, 0.99),
    "min_child_weight": _linear(1, 20),
    "num_leaves": _linear(2, 128),
    "lgbm_max_depth": _linear(-1, 10),
    "n_neighbors": _log(1, 100),
    "weights": _choice("uniform", "distance"),
    "p": _choice(1, 2),
    "shrinkage": _linear(0.001, 1.0),
    "ridge_alpha": _log(1e-5, 10.0),
    "gp_alpha": _linear(1e-14, 1.0),
    "alpha_1": _linear(1e-10, 1e-3),
    "alpha_2": _log(1e-10, 1e-3),
    "lambda_1": _log(1e-10, 1e-3),
    "lambda_2": _log(1e-10, 1e-3),
    "threshold_lambda": _log(1e3, 1e5),
    "tree_size": _linear(2, 16),
    "rule_n_estimators": _log(5, 50),
    "rule_alpha": _log(0.001, 0.1),
    "strategy": _choice("mean", "median", "most_frequent"),
    "min_frequency": _log(0.001, 0.5),
    "pca_n_components": _linear(0.5, 0.9999),
    "whiten": _YES_OR_NO,
    "kpca_kernel": _choice("poly", "rbf", "sigmoid", "cosine"),
    "kpca_degree": _linear(2, 5) | {"when": {"kpca_kernel": "poly"}},
    "kpca_coef0": _linear(-1.0, 1.0),
    "features_gamma": _log(2.0**-15, 8.0),
    "n_components": _linear(1, MOST_WIDTH),
    "algorithm": _choice("parallel", "deflation"),
    "ica_whiten": _choice("unit-variance", "arbitrary-variance"),
    "fun": _choice("logcosh", "exp", "cube"),
    "poly_degree": _linear(2, 3),
    "interaction_only": _YES_OR_NO,
    "include_bias": _YES_OR_NO,
    "percentile": _linear(90, 99),
    "mode": _choice("fpr", "fdr", "fwe"),
    "param": _linear(0.01, 0.5),
    "threshold": _linear(0.0, 5.0),
    "linkage": _choice("ward", "complete", "average"),
    "metric": _choice("euclidean", "manhattan", "cosine") | {"when": {"linkage": ["complete", "average"]}},
    "rbf_n_components": _log(50, MOST_WIDTH),
}


class Name(NamedTuple):
    """Something to import."""

    module: str
    name: str

    def load(self) -> Any:
        return getattr(importlib.import_module(self.module), self.name)

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Primitive:
    module: str
    # Its hyperparameters, as words: `argument`, or `argument=dimension` where the names differ.
    tuned: str = ""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    seeded: bool = False
    # Where the paper's name is not that of today's class.
    estimator: str | None = None

    @functools.cached_property
    def dimensions(self) -> dict[str, str]:
        return {word.partition("=")[0]: word.rpartition("=")[2] for word in self.tuned.split()}


_SVM, _LINEAR, _ENSEMBLE = "sklearn.svm", "sklearn.linear_model", "sklearn.ensemble"
_PREPROCESSING, _DECOMPOSITION = "sklearn.preprocessing", "sklearn.decomposition"
_SELECTION, _DISCRIMINANT = "sklearn.feature_selection", "sklearn.discriminant_analysis"

_KERNEL_MACHINE = "C gamma tol kernel degree coef0 shrinking"
_SGD = "penalty=sgd_penalty alpha=sgd_alpha epsilon=sgd_epsilon power_t average"
_LEAF = "min_samples_split min_samples_leaf"
_FOREST = f"n_estimators=bag_n_estimators max_depth {_LEAF} bootstrap"
_EXTRA_TREES = f"max_features {_LEAF} bootstrap"
_BOOST = f"learning_rate n_estimators max_depth {_LEAF} subsample max_features=boost_max_features"
_BY_ERROR = "criterion=regression_criterion"
_NEIGHBOURS = Primitive("sklearn.neighbors", "n_neighbors weights p")
_XGBOOST = Primitive(
    "xgboost", "learning_rate n_estimators max_depth subsample min_child_weight", {"n_jobs": 1}, seeded=True
)
_LIGHTGBM = Primitive(
    "lightgbm",
    "learning_rate n_estimators num_leaves max_depth=lgbm_max_depth",
    # Left to itself, it times two ways of adding up and takes the quicker, which can change the last bits.
    {"n_jobs": 1, "verbose": -1, "force_col_wise": True},
    seeded=True,
)

CLASSIFIERS = {
    "SVC": Primitive(_SVM, _KERNEL_MACHINE),
    "LinearSVC": Primitive(_SVM, "C tol penalty=svc_penalty loss=svc_loss", seeded=True),
    "LogisticRegression": Primitive(_LINEAR, "C tol l1_ratio", seeded=True),
    "SGDClassifier": Primitive(_LINEAR, f"loss=sgdc_loss {_SGD}", seeded=True),
    "RandomForestClassifier": Primitive(_ENSEMBLE, f"criterion {_FOREST}", seeded=True),
    "GaussianNB": Primitive("sklearn.naive_bayes"),
    "KNeighborsClassifier": _NEIGHBOURS,
    "BaggingClassifier": Primitive(_ENSEMBLE, "n_estimators=bag_n_estimators max_samples", seeded=True),
    "ExtraTreesClassifier": Primitive(_ENSEMBLE, f"criterion {_EXTRA_TREES}", seeded=True),
    "GradientBoostingClassifier": Primitive(_ENSEMBLE, _BOOST, seeded=True),
    "XGBClassifier": _XGBOOST,
    "LinearDiscriminantAnalysis": Primitive(_DISCRIMINANT, "tol"),
    # Its other solver refuses a class with fewer rows than columns, and its tol only decides when to refuse.
    "QuadraticDiscriminantAnalysis": Primitive(_DISCRIMINANT, "shrinkage", {"solver": "eigen", "tol": 0.0}),
    "DecisionTreeClassifier": Primitive("sklearn.tree", f"criterion max_depth {_LEAF}", seeded=True),
    "LGBMClassifier": _LIGHTGBM,
}
REGRESSORS = {
    "SVR": Primitive(_SVM, f"{_KERNEL_MACHINE} epsilon"),
    "LinearSVR": Primitive(_SVM, "C tol epsilon loss=svr_loss", seeded=True),
    "Ridge": Primitive(_LINEAR, "alpha=ridge_alpha tol"),
    "SGDRegressor": Primitive(_LINEAR, f"loss=sgdr_loss {_SGD} learning_rate=sgd_learning_rate", seeded=True),
    "RandomForestRegressor": Primitive(_ENSEMBLE, f"{_BY_ERROR} {_FOREST}", seeded=True),
    "GaussianProcessRegressor": Primitive(
        "sklearn.gaussian_process", "alpha=gp_alpha", {"normalize_y": True}
    ),
    "KNeighborsRegressor": _NEIGHBOURS,
    "ExtraTreesRegressor": Primitive(_ENSEMBLE, f"{_BY_ERROR} {_EXTRA_TREES}", seeded=True),
    "GradientBoostingRegressor": Primitive(
        _ENSEMBLE, f"loss=boost_loss {_BOOST} alpha=boost_alpha", seeded=True
    ),
    "XGBRegressor": _XGBOOST,
    "ARDRegression": Primitive(_LINEAR, "tol alpha_1 alpha_2 lambda_1 lambda_2 threshold_lambda"),
    "DecisionTreeRegressor": Primitive("sklearn.tree", f"{_BY_ERROR} max_depth {_LEAF}", seeded=True),
    "LGBMRegressor": _LIGHTGBM,
    "RuleFit": Primitive(
        "imodels",
        "tree_size n_estimators=rule_n_estimators alpha=rule_alpha",
        {"max_rules": None, "memory_par": 0.1, "exp_rand_tree_size": False},
        seeded=True,
        estimator="RuleFitRegressor",
    ),
}
IMPUTERS = {
    "Imputer": Primitive(
        "sklearn.impute", "strategy", {"keep_empty_features": True}, estimator="SimpleImputer"
    )
}
SCALERS = dict.fromkeys(("MinMaxScaler", "StandardScaler", "RobustScaler"), Primitive(_PREPROCESSING))
ENCODERS = {
    "LabelEncoder": Primitive(
        _PREPROCESSING,
        fixed={"handle_unknown": "use_encoded_value", "unknown_value": -1, "encoded_missing_value": -1},
        estimator="OrdinalEncoder",
    ),
    "OneHotEncoder": Primitive(
        _PREPROCESSING,
        "min_frequency",
        {"handle_unknown": "infrequent_if_exist", "max_categories": MOST_CATEGORIES, "sparse_output": False},
    ),
}
TRANSFORMS = {
    "PCA": Primitive(_DECOMPOSITION, "n_components=pca_n_components whiten", {"svd_solver": "full"}),
    "KernelPCA": Primitive(
        _DECOMPOSITION,
        "kernel=kpca_kernel gamma=features_gamma degree=kpca_degree coef0=kpca_coef0",
        {"n_components": _MOST_COMPONENTS, "remove_zero_eig": True},
        seeded=True,
    ),
    "TruncatedSVD": Primitive(_DECOMPOSITION, "n_components", seeded=True),
    "FastICA": Primitive(
        _DECOMPOSITION, "algorithm whiten=ica_whiten fun", {"n_components": _MOST_COMPONENTS}, seeded=True
    ),
    "PolynomialFeatures": Primitive(_PREPROCESSING, "degree=poly_degree interaction_only include_bias"),
    "SelectPercentile": Primitive(_SELECTION, "percentile"),
    "GenericUnivariateSelect": Primitive(_SELECTION, "mode param"),
    "VarianceThreshold": Primitive(_SELECTION, "threshold"),
    "FeatureAgglomeration": Primitive("sklearn.cluster", "n_clusters=n_components linkage metric"),
    "RBFSampler": Primitive(
        "sklearn.kernel_approximation", "gamma=features_gamma n_components=rbf_n_components", seeded=True
    ),
    "Normalizer": Primitive(_PREPROCESSING),
}

# A pipeline's places, in order, each with the primitives that can fill it.
SLOTS = {
    "imputer": IMPUTERS,
    "scaler": SCALERS,
    "encoder": ENCODERS,
    "transform": TRANSFORMS,
    "model": CLASSIFIERS | REGRESSORS,
}
PRIMITIVES = {name: primitive for primitives in SLOTS.values() for name, primitive in primitives.items()}


@functools.cache
def pipeline_space() -> Space:
    content: dict[str, dict[str, Any]] = {}
    for slot, primitives in reversed(SLOTS.items()):
        content[slot] = _choice(*primitives) if slot == "model" else _choice(NONE, *primitives)
        for dimension, span in _RANGES.items():
            if users := [name for name, p in primitives.items() if dimension in p.dimensions.values()]:
                content[dimension] = {"when": {slot: users}} | span
    return Space.from_dict(content)


def hyperparameters(name: str, params: Params) -> dict[str, Any]:
    """A primitive's share of a point in the space, by its own arguments' names."""
    return {argument: params[d] for argument, d in PRIMITIVES[name].dimensions.items() if d in params}


def constructor(name: str, params: Params, classify: bool, seed: int) -> tuple[Name, dict[str, Any]]:
    """The class, and all its arguments."""
    primitive = PRIMITIVES[name]
    arguments = hyperparameters(name, params) | dict(primitive.fixed)
    if name == "LogisticRegression":
        arguments["solver"] = "saga" if arguments["l1_ratio"] else "lbfgs"
    if name in ("SelectPercentile", "GenericUnivariateSelect"):
        arguments["score_func"] = Name(_SELECTION, "f_classif" if classify else "f_regression")
    if primitive.seeded:
        arguments["random_state"] = seed
    return Name(primitive.module, primitive.estimator or name), arguments


def layout_of(params: Params) -> dict[str, list[str]]:
    """The primitives in each field of `protocol.Steps`."""
    places = {
        "numeric": ("imputer", "scaler"),
        "categorical": ("encoder",),
        "joined": ("transform",),
        "model": ("model",),
    }
    return {place: [params[s] for s in slots if params[s] != NONE] for place, slots in places.items()}
