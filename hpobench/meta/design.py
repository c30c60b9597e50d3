"""Drawing pipelines for a dataset."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from hpobench.core.dimension import Dimension
from hpobench.core.seeds import stream
from hpobench.core.space import Params
from hpobench.meta import primitives
from hpobench.meta.primitives import MOST_CATEGORIES, MOST_WIDTH, NONE, pipeline_space
from hpobench.meta.sample import Sample

_SHARE_UNTRANSFORMED = 1 / 3
# Of the training rows. The first round has a tenth of them, so it can hold this many neighbours or axes.
_SHARE_OF_ROWS = 0.05


def draw_pipelines(sample: Sample) -> Iterator[Params]:
    """Distinct pipelines without end. They follow from the seed and the data's shape, and not from its name.

    The models take turns in shuffled order, so that even a short collection has all of them.
    """
    generator = stream(sample.seed, f"pipelines for {sample.training.features.shape}")
    models = list(primitives.CLASSIFIERS if sample.classify else primitives.REGRESSORS)
    drawer, seen = _Drawer(sample, generator), set()
    while True:
        for model in generator.permutation(models).tolist():
            params = next(
                p for p in map(drawer.draw, itertools.repeat(model)) if tuple(p.items()) not in seen
            )
            seen.add(tuple(params.items()))
            yield params


class _Drawer:
    def __init__(self, sample: Sample, generator: np.random.Generator) -> None:
        self._generator, self._space = generator, pipeline_space()
        features, categorical = sample.training.features, sample.categorical
        rows, self._width = features.shape
        self._one_hot_width = int((~categorical).sum()) + sum(
            min(len(np.unique(column)), MOST_CATEGORIES) for column in features[:, categorical].T
        )
        self._options = {
            "imputer": list(primitives.IMPUTERS) if sample.lacks_numbers else [NONE],
            "scaler": [NONE] if categorical.all() else list(primitives.SCALERS),
            "encoder": list(primitives.ENCODERS) if categorical.any() else [NONE],
        }
        self._dimensions = dict(self._space.dimensions)
        few = int(_SHARE_OF_ROWS * rows)
        for name, high in (("n_neighbors", few - 1), ("n_components", min(self._width - 1, few))):
            whole = self._dimensions[name]
            self._dimensions[name] = whole.model_copy(update={"high": min(max(high, 2), whole.high)})

    def draw(self, model: str) -> Params:
        while True:
            params: Params = {slot: self._pick(options) for slot, options in self._options.items()}
            plain = self._generator.random() < _SHARE_UNTRANSFORMED
            params |= {
                "model": model,
                "transform": NONE if plain else self._pick(list(primitives.TRANSFORMS)),
            }
            # In the space's order, which has parents first.
            for name, dimension in self._dimensions.items():
                if name not in params and self._space.is_active(name, params):
                    params[name] = self._value(dimension)
            if self._fits(params):
                return {name: params[name] for name in self._dimensions if name in params}

    def _pick(self, options: list[str]) -> str:
        return options[self._generator.integers(len(options))]

    def _value(self, dimension: Dimension) -> object:
        value = dimension.from_unit(self._generator.random())
        # Three digits read well in a script, and pack well.
        return dimension.clip(float(f"{value:.3g}")) if dimension.type == "float" else value

    def _fits(self, params: Params) -> bool:
        if params["transform"] != "PolynomialFeatures":
            return True
        width = self._one_hot_width if params["encoder"] == "OneHotEncoder" else self._width
        return math.comb(width + params["poly_degree"], width) <= MOST_WIDTH
