"""How rows are split, and a pipeline fitted and scored.

An exported script is given this module's text, so it imports nothing but NumPy and the standard library.
"""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np


class Steps(NamedTuple):
    """The two branches' outputs are joined, and go through `joined` to the model."""

    numeric: list[Any]
    categorical: list[Any]
    joined: list[Any]
    model: Any


def with_plain_spaces(text: str) -> str:
    return text.replace("\xa0", " ")


def category_codes(texts: Sequence[str]) -> np.ndarray:
    """Each text's place in natural order, or NaN for ''. Encoders learn their categories later."""
    texts = list(map(with_plain_spaces, texts))
    ordered = sorted(set(texts) - {""}, key=lambda t: (len(t), t) if t.isdigit() else (np.inf, t))
    places = {text: place for place, text in enumerate(ordered)}
    return np.array([places.get(text, np.nan) for text in texts], float)


def labelled_rows(features: np.ndarray, target: np.ndarray, classify: bool) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a target, with classes counted from 0. An infinite cell counts as missing."""
    known = np.isfinite(target)
    features, target = np.where(np.isfinite(features), features + 0.0, np.nan)[known], target[known] + 0.0
    return features, np.unique(target, return_inverse=True)[1] if classify else target


def fingerprint(features: np.ndarray, categorical: np.ndarray, target: np.ndarray) -> str:
    cells = np.column_stack([features, target]).astype("<f8")
    return hashlib.sha256(cells.tobytes() + categorical.tobytes()).hexdigest()


def split(target: np.ndarray, classify: bool, seed: int, max_rows: int | None) -> list[np.ndarray]:
    """Training, validation and test rows, 60/20/20. Any stretch of them holds the classes in proportion."""
    random = np.random.RandomState(seed)  # Its stream, unlike Generator's, is the same in every release.
    order = random.permutation(len(target))
    if classify:
        places = random.uniform(size=len(order))
        for label in np.unique(target):
            members = target[order] == label
            places[members] = (places[members] + np.arange(members.sum())) / members.sum()
        order = order[places.argsort(kind="stable")]
    order = order[:max_rows]
    return np.split(order, [len(order) * 3 // 5, len(order) * 4 // 5])


def score(predicted: np.ndarray, target: np.ndarray, classify: bool) -> float:
    """Accuracy, or the negative of the mean squared error."""
    return float(np.mean(predicted == target) if classify else -np.mean((predicted - target) ** 2))


class Fitted:
    """A pipeline that has learnt from these rows, and from no others."""

    def __init__(
        self, steps: Steps, features: np.ndarray, categorical: np.ndarray, target: np.ndarray, classify: bool
    ) -> None:
        self._steps, self._categorical = steps, categorical
        columns = self._branches(features, "fit_transform")
        self._varying = np.ptp(columns, axis=0) > 0
        columns = columns[:, self._varying]
        self._joined = []
        for step in steps.joined:
            if _adapt(step, columns) and np.ptp(target):
                changed = step.fit_transform(columns, target)
                # A selector that would keep nothing keeps everything.
                if changed.shape[1]:
                    self._joined.append(step)
                    columns = changed
        self.training_columns = columns

        self._constant = np.bincount(target).argmax() if classify else target.mean()
        rows = _learnable(steps.model, columns, target)
        self._learnt = len(np.unique(target[rows])) > 1
        # XGBoost needs classes without gaps, and a small sample may lack some.
        self._classes = np.unique(target[rows]) if classify else None
        if self._learnt:
            if type(steps.model).__name__ == "RuleFitRegressor":
                steps.model.alpha *= target.std()
            labels = target[rows] if self._classes is None else self._classes.searchsorted(target[rows])
            steps.model.fit(columns[rows], labels)

    def transform(self, features: np.ndarray) -> np.ndarray:
        columns = self._branches(features, "transform")[:, self._varying]
        for step in self._joined:
            columns = step.transform(columns)
        return columns

    def predict(self, columns: np.ndarray) -> np.ndarray:
        """From transformed rows."""
        if not self._learnt:
            return np.full(len(columns), self._constant)
        predicted = self._steps.model.predict(columns)
        return predicted if self._classes is None else self._classes[predicted]

    def _branches(self, features: np.ndarray, method: str) -> np.ndarray:
        outputs = []
        for steps, columns in (
            (self._steps.numeric, features[:, ~self._categorical]),
            (self._steps.categorical, features[:, self._categorical]),
        ):
            for step in steps:
                columns = getattr(step, method)(columns)
            outputs.append(columns)
        return np.hstack(outputs)


def _adapt(step: Any, columns: np.ndarray) -> bool:
    """Hold a step to the size of the sample. False if there is nothing for it to do."""
    name, (rows, width) = type(step).__name__, columns.shape
    if not width:
        return False
    if name == "VarianceThreshold":
        return bool((columns.var(axis=0) > step.threshold).any())
    if name == "FastICA":
        strengths = np.linalg.svd(columns - columns.mean(axis=0), compute_uv=False)
        step.n_components = min(step.n_components, int((strengths > 1e-6 * strengths[0]).sum()))
    if name == "KernelPCA":
        step.n_components = min(step.n_components, (rows + 1) // 2)
    if name == "TruncatedSVD":
        step.n_components = min(step.n_components, width)
    if name == "FeatureAgglomeration":
        step.n_clusters = min(step.n_clusters, width)
    return width > 1 or name not in ("TruncatedSVD", "FeatureAgglomeration")


def _learnable(model: Any, columns: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The rows that the model can use. Discriminant analysis needs variation within a class."""
    name = type(model).__name__
    if not np.ptp(columns, axis=0).any():
        return np.zeros(len(target), bool)
    if name.endswith("DiscriminantAnalysis"):
        varied = [label for label in np.unique(target) if np.ptp(columns[target == label], axis=0).any()]
        return np.isin(target, varied) if name.startswith("Quadratic") else np.full(len(target), bool(varied))
    return np.ones(len(target), bool)
