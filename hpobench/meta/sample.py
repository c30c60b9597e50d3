"""The rows of a dataset on which its pipelines are measured."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hpobench.meta.datasets import Data
from hpobench.meta.protocol import split


class Part(NamedTuple):
    features: np.ndarray
    target: np.ndarray


@dataclass(frozen=True, eq=False)
class Sample:
    training: Part
    validation: Part
    test: Part
    categorical: np.ndarray
    classify: bool
    seed: int

    @classmethod
    def of(cls, data: Data, seed: int, max_rows: int | None) -> "Sample":
        training, validation, test = (
            Part(data.features[rows], data.target[rows])
            for rows in split(data.target, data.classify, seed, max_rows)
        )
        return cls(training, validation, test, data.categorical, data.classify, seed)

    @property
    def sizes(self) -> tuple[int, int, int]:
        return len(self.training.target), len(self.validation.target), len(self.test.target)

    @property
    def lacks_numbers(self) -> bool:
        parts = self.training, self.validation, self.test
        return any(math.isnan(part.features[:, ~self.categorical].sum()) for part in parts)
