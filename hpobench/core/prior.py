"""Where trials come from: the one prior that every method's random draws share."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from hpobench.core.seeds import stream
from hpobench.core.space import Params, Space


class Prior:
    """Uniform in the unit cube. With one seed, the n-th draw is the same point under every method."""

    def __init__(self, space: Space, seed: int) -> None:
        self.space = space
        self.generator = stream(seed, "prior")

    @property
    def exhausted(self) -> bool:
        """Whether no further trial can be made. Neither `draw` nor `place` is called after that."""
        return False

    def draw(self) -> Params:
        return self.space.from_unit(self.generator.random(len(self.space.axes)))

    def place(self, proposal: Params) -> Params:
        """The point that will really run in place of a method's proposal."""
        return self.space.clip(proposal)

    def remaining(self) -> np.ndarray | None:
        """The points that can still run, as rows in the unit cube. None if that is the whole space."""
        return None

    def settle(self, started: Iterable[Params]) -> None:
        """Told, when the run is over, which of the points that it gave out really ran."""

    def facts(self) -> dict[str, Any]:
        """Entries for run.json."""
        return {}

    def notes(self) -> list[str]:
        """Sentences that a reader of the result must see."""
        return []
