"""A method's YAML file, made into a searcher and a scheduler."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, StrictBool, model_validator
from ray import tune
from ray.tune.schedulers import TrialScheduler
from ray.tune.search import Searcher

from hpobench.core.dimension import Dimension
from hpobench.core.errors import InputError
from hpobench.core.plugins import build
from hpobench.methods.context import LOSS, Context

Action = Literal["pruned", "promoted", "model_picks", "exploits"]


class MethodSpec(BaseModel):
    """Any other key is a setting, which `searcher` and `scheduler` take by interpolation."""

    model_config = ConfigDict(extra="allow", frozen=True)

    name: str
    summary: str = ""
    searcher: dict[str, Any] = {"_target_": "hpobench.methods.random_search.RandomSearcher"}
    scheduler: dict[str, Any] = {"_target_": "hpobench.methods.fifo.Fifo"}
    acts: list[Action] = []
    # Actions that only some tasks allow, so a run without them is not flagged.
    may_act: list[Action] = []
    needs: list[Literal["checkpoints", "mutation"]] = []
    # Whether workers may wait for each other at barriers.
    synchronous: bool = False
    # Whether `context.history` must be there, is there if the run has one, or never is.
    uses_history: Literal["required", "optional", "never"] = "never"
    # Puts ASHA in the scheduler's place, with the settings `grace_period` and `reduction_factor`.
    under_asha: StrictBool = False

    @model_validator(mode="before")
    @classmethod
    def _schedule(cls, entries: dict[str, Any]) -> dict[str, Any]:
        if entries.get("under_asha") is not True:
            return entries
        rungs = {key: entries.get(key) for key in ("grace_period", "reduction_factor")}
        return entries | {
            "scheduler": {"_target_": "hpobench.methods.asha.Asha", **rungs},
            "acts": list(dict.fromkeys(["pruned", "promoted", *entries.get("acts", [])])),
        }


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
