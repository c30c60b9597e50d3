"""schedule.json: the hyperparameters that a model trained under, step by step."""

from pathlib import Path

from pydantic import BaseModel, Field, NonNegativeInt

from hpobench.core.errors import InputError, validating
from hpobench.core.files import parse_stored_json, read_text, to_json
from hpobench.core.ledger import Schedule
from hpobench.core.schema import SCHEDULE_FORMAT
from hpobench.core.space import Params


class _Change(BaseModel):
    step: NonNegativeInt
    params: Params


class _ScheduleFile(BaseModel):
    schedule: list[_Change] = Field(min_length=1)


def schedule_json(schedule: Schedule) -> str:
    changes = [{"step": step, "params": params} for step, params in dict(schedule).items()]
    return to_json({"format": SCHEDULE_FORMAT, "schedule": changes})


def read_schedule(path: Path) -> Schedule:
    content = parse_stored_json(read_text(path, "schedule"), path, SCHEDULE_FORMAT)
    with validating(f"{path}: "):
        changes = _ScheduleFile.model_validate(content).schedule
    steps = [change.step for change in changes]
    if steps[0] != 0 or steps != sorted(set(steps)):
        raise InputError(f"The steps in {path} must start at 0 and rise, but are {steps}.")
    return tuple((change.step, change.params) for change in changes)
