"""From the `history.*` keys to the past tasks that a run may see."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StrictBool

from hpobench.core.errors import InputError
from hpobench.core.history import History, PastTask
from hpobench.core.task import Task
from hpobench.core.wording import listed
from hpobench.runs.history_sources import Known, Origin, SourceReader, known_in_table
from hpobench.tasks.table.store import open_table

OTHERS = "others"
REMEDY = (
    f"Set history.source={OTHERS} for a table's other tasks, or history.source=DIR for earlier runs or a "
    "table."
)


class HistorySettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    source: str | None = Field(min_length=1)
    tasks: int | None = Field(gt=0, strict=True)
    points: int | None = Field(gt=0, strict=True)
    negate: StrictBool


def read_history(
    settings: HistorySettings, task: Task, task_config: dict[str, Any], reader: SourceReader
) -> History:
    """All that the source offers this task. `History.drawn` applies the limits."""
    assert settings.source
    source = settings.source
    target = Known(task.name, {task.data_sha256}, task_config.get("kind", "custom") == "custom")
    neighbours: Sequence[Known] = ()
    if task.replays:
        table = open_table(task_config["path"])
        neighbours = [known_in_table(entry) for entry in table.entries.values()]
        target = known_in_table(table.entry(task.name), task.data_sha256)
        source = task_config["path"] if source == OTHERS else source
    elif source == OTHERS:
        raise InputError(
            f"history.source={OTHERS} means the other tasks of the run's table, and {task.name} is not in "
            "a table. Set history.source=DIR, with earlier runs or a table."
        )
    origins = reader.read(source, task.space)
    past = [origin.task for origin in _unrelated(target, neighbours, origins)]
    if not past:
        names = list(dict.fromkeys(origin.task.name for origin in origins))
        raise InputError(
            f"The history in {Path(source)} holds only {listed(names[:5])}, and neither {task.name} itself "
            "nor its family may be in its history. Give results on other tasks."
        )
    # A live task has meta-features if the source has described it.
    described = (known.features for known in (target, *(o.known for o in origins)) if known.is_same(target))
    return History(tuple(map(_negated, past) if settings.negate else past), next(filter(None, described), {}))


def _unrelated(target: Known, neighbours: Sequence[Known], origins: Sequence[Origin]) -> list[Origin]:
    """The target's family may be stated by its own table or by the source, under any name of the target."""
    known = [target, *neighbours, *(origin.known for origin in origins)]
    aliases = [other for other in known if other.is_same(target)]
    families = {alias.family for alias in aliases} - {None}
    barred = aliases + [other for other in known if other.family in families]
    return [origin for origin in origins if not any(map(origin.known.is_same, barred))]


def _negated(task: PastTask) -> PastTask:
    return dataclasses.replace(task, losses=np.where(np.isfinite(task.losses), -task.losses, np.inf))
