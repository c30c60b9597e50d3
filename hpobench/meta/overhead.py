"""Shortcuts through the libraries' bookkeeping, which on small data costs more than the fitting.

None changes a result: exported scripts do without them, and the tests compare the two.
"""

import functools
import gc
import operator
from typing import Any

import numpy as np

_COMPARISONS = {"<=": operator.le, "<": operator.lt, ">": operator.gt, ">=": operator.ge, "==": operator.eq}


def cut_overhead() -> None:
    """For good, so only for a process that does nothing but fit pipelines."""
    import sklearn
    import sklearn.tree._classes
    from imodels import RuleFitRegressor
    from sklearn.base import BaseEstimator

    gc.freeze()
    sklearn.set_config(skip_parameter_validation=True)
    # An ensemble inspects its trees' signature five times for each, and checks the same labels again.
    if names := vars(BaseEstimator).get("_get_param_names"):
        remembered: Any = functools.cache(names.__func__)
        BaseEstimator._get_param_names = classmethod(lambda kind: list(remembered(kind)))
    sklearn.tree._classes.check_classification_targets = lambda target: None
    # imodels has pandas parse each rule, at 2 ms a time.
    RuleFitRegressor.transform = _rule_columns
    RuleFitRegressor._eval_weighted_rule_sum = _rule_sum


def _holds(rule: str, columns: dict[str, np.ndarray]) -> np.ndarray:
    held = []
    for name, sign, bound in (term.split(" ") for term in rule.split(" and ")):
        # A tree without a split gives the rule X_0 == X_0.
        held.append(_COMPARISONS[sign](columns[name], columns[bound] if bound in columns else float(bound)))
    return np.all(held, axis=0)


def _rule_columns(model: Any, features: np.ndarray, rules: list[str]) -> np.ndarray:
    columns = dict(zip(model.feature_placeholders, features.T, strict=True))
    held = np.zeros((len(features), len(rules)))
    for position, rule in enumerate(rules):
        held[:, position] = _holds(rule, columns)
    return held


def _rule_sum(model: Any, features: np.ndarray) -> np.ndarray:
    columns = dict(zip(model.feature_placeholders, features.T, strict=True))
    total = np.zeros(len(features))
    for rule in model.rules_without_feature_names_:
        total[_holds(str(rule), columns)] += rule.args[0]
    return total
