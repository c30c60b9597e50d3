"""Keeping one blown-up loss from swamping a library's arithmetic."""

import math
from collections.abc import Collection

from hpobench.methods.gaussian_process import HUGE


def worst_sane(losses: Collection[float]) -> float:
    """Infinity if none is finite."""
    limit = HUGE * abs(min(losses)) or math.inf
    return max((loss for loss in losses if loss < limit), default=math.inf)
