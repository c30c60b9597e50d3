"""What a method's YAML file declares."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, StrictBool, model_validator

from hpobench.core.schema import Action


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
