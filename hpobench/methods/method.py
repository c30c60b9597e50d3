"""A method's spec, made into a searcher and a scheduler."""

from dataclasses import dataclass
from typing import Any

from ray import tune
from ray.tune.schedulers import TrialScheduler
from ray.tune.search import Searcher

from hpobench.core.dimension import Dimension
from hpobench.core.errors import InputError
from hpobench.core.plugins import build
from hpobench.methods.context import LOSS, Context
from hpobench.methods.spec import MethodSpec


@dataclass(frozen=True)
class Method:
    spec: MethodSpec
    context: Context
    searcher: Searcher
    scheduler: TrialScheduler

    @classmethod
    def build(cls, spec: MethodSpec, context: Context) -> "Method":
        offered = {"context": context, "seed": context.seed}
        searcher = build(spec.searcher, offered, "method")
        scheduler = build(spec.scheduler, offered | {"searcher": searcher}, "method")
        for part, base in ((searcher, Searcher), (scheduler, TrialScheduler)):
            if not isinstance(part, base):
                raise InputError(f"{type(part).__name__} must be a subclass of Ray Tune's {base.__name__}.")
        # As Tune does: this is how Ray's own classes learn the metric and the space.
        if searcher.metric is None:
            domains = {name: ray_domain(dimension) for name, dimension in context.space.dimensions.items()}
            searcher.set_search_properties(LOSS, "min", domains)
        if scheduler.metric is None:
            scheduler.set_search_properties(LOSS, "min")
        return cls(spec, context, searcher, scheduler)


def ray_domain(dimension: Dimension) -> Any:
    if dimension.type == "choice" or not dimension.varies:
        return tune.choice(list(dict.fromkeys(dimension.extremes)))
    if dimension.type == "int":
        return (tune.lograndint if dimension.log else tune.randint)(
            int(dimension.low), int(dimension.high) + 1
        )
    return (tune.loguniform if dimension.log else tune.uniform)(dimension.low, dimension.high)
