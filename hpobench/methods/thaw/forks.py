"""Short branches of the leader at a lower learning rate, which take the noise out of its weights."""

from collections.abc import Sequence

from hpobench.core.space import Params
from hpobench.methods.context import Context

# Longer cool-downs gained no more.
_FORKS_IN_A_TRAINING = 25
_SPACING = 4
_FEWEST_EVALUATIONS = 8


class Forking:
    def __init__(self, context: Context, factor: float | None, names: Sequence[str]) -> None:
        self._space, self._factor = context.space, factor
        last, dimensions = context.max_evaluations, context.space.dimensions
        self.evaluations = max(1, round(last / _FORKS_IN_A_TRAINING))
        rates = (n for n in context.space.axes if n.lower() in map(str.lower, names))
        self._names = [n for n in rates if dimensions[n].type == "float" and dimensions[n].mutable]
        # A table has no row for the changed rate.
        possible = factor and context.prior.remaining() is None and last >= _FEWEST_EVALUATIONS
        self._at = range(last - self.evaluations, last // 4, -_SPACING * self.evaluations) if possible else ()

    def params_at(self, evaluation: int, params: Params) -> Params | None:
        """Those of the fork that is due now, if one is."""
        if evaluation not in self._at:
            return None
        lowered = {name: params[name] * self._factor for name in self._names if name in params}
        forked = self._space.clip(params | lowered)
        return forked if forked != params else None
