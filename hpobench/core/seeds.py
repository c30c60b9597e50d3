"""Random streams that follow from a run's seed and don't disturb each other."""

import random
import sys
import zlib
from typing import Any

import numpy as np


def stream(seed: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


def derived_seed(seed: int, purpose: str) -> int:
    return int(stream(seed, purpose).integers(2**31))


class OwnGlobalRandomness:
    """Inside `with`, the global generators of Python, NumPy and torch (if loaded) belong to this object.

    Libraries and users' models draw from those, and may seed them too. In one process they would
    otherwise change each other's results.
    """

    def __init__(self, seed: int) -> None:
        self.state: list[Any] = [random.Random(seed).getstate(), np.random.RandomState(seed).get_state()]
        if torch := sys.modules.get("torch"):
            self.state.append(torch.Generator().manual_seed(seed).get_state())

    def __enter__(self) -> None:
        self._swap()

    def __exit__(self, *_: object) -> None:
        self._swap()

    def _swap(self) -> None:
        wanted, self.state = self.state, [random.getstate(), np.random.get_state()]
        random.setstate(wanted[0])
        np.random.set_state(wanted[1])
        if len(wanted) > 2:
            self.state.append(sys.modules["torch"].get_rng_state())
            sys.modules["torch"].set_rng_state(wanted[2])
