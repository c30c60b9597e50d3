"""SMAC's surrogate: a random forest (Hutter, Hoos and Leyton-Brown, 2011)."""

import numpy as np
import sklearn
from sklearn.tree import DecisionTreeRegressor

from hpobench.methods.transfer.scores import Scores
from hpobench.methods.transfer.surrogate import Surrogate

_MOST_POINTS = 2048


class Forest(Surrogate):
    """The deviation is the spread of the trees. They are grown one by one, since scikit-learn's forest takes
    longer to set up than they take to grow."""

    def __init__(self, trees: int, random: np.random.Generator) -> None:
        self._count, self._random = trees, random
        self._splits = np.random.RandomState(random.integers(2**31))

    def fit(self, seen: Scores) -> None:
        seen = seen.at_most(_MOST_POINTS)
        points, shares = seen.points.astype(np.float32), np.full(len(seen), 1 / len(seen))
        features = -(-5 * points.shape[1] // 6)
        with sklearn.config_context(skip_parameter_validation=True):
            self._trees = [
                DecisionTreeRegressor(
                    min_samples_split=3, max_features=features, random_state=self._splits
                ).fit(points, seen.values, sample_weight=bootstrap.astype(float), check_input=False)
                for bootstrap in self._random.multinomial(len(seen), shares, self._count)
            ]

    def condition(self, known: Scores) -> None:
        self.fit(known)

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.ascontiguousarray(points, np.float32)
        each = np.array([tree.tree_.predict(rows).ravel() for tree in self._trees])
        # Where the trees agree there would otherwise be no improvement to expect.
        return each.mean(axis=0), np.maximum(each.std(axis=0), 0.01)
