"""From overrides to a plan. Every mistake that can be found before the run starts is found here."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictBool, TypeAdapter

from hpobench.backends.hardware import Hardware, local_hardware
from hpobench.backends.settings import BackendSettings, SimSettings
from hpobench.core.budget import Amount, Budget
from hpobench.core.collector import collector_paused
from hpobench.core.errors import InputError, validating
from hpobench.core.ledger import Schedule
from hpobench.core.plugins import SourceClass, build
from hpobench.core.seeds import OwnGlobalRandomness
from hpobench.core.task import Task
from hpobench.methods.spec import MethodSpec
from hpobench.runs.config import Composer, Overrides, option_name
from hpobench.runs.history import REMEDY, HistorySettings, read_history
from hpobench.runs.history_sources import SourceReader
from hpobench.runs.plan import Plan
from hpobench.runs.resources import AUTO, hardware_for, settle_backend, uses_gpu
from hpobench.runs.schedule import read_schedule

Seed = Annotated[int, Field(ge=0, lt=2**32, strict=True)]


class _TopLevel(BaseModel):
    model_config = ConfigDict(extra="ignore")

    seed: Seed
    keep_weights: StrictBool
    params: dict[str, Any]


class Planner:
    """`command` is `run` or `train`. Plans from one planner share their tasks, and so their data."""

    def __init__(self, command: str, config_dirs: Sequence[Path] = ()) -> None:
        self.composer = Composer(command, config_dirs)
        self._tasks: dict[str, Task] = {}
        self._sources = SourceReader()

    def config(self, overrides: Overrides) -> dict[str, Any]:
        """Every key that these overrides leave open, with its value."""
        return self.composer.compose(self._settle_choices(overrides, local_hardware())[0])

    @collector_paused()
    def plan(self, overrides: Overrides) -> Plan:
        hardware = hardware_for(overrides)
        overrides, gpu = self._settle_choices(overrides, hardware)
        names = {group: option_name(choice) for group, choice in self.composer.choices(overrides).items()}
        config = self.composer.compose(overrides)
        with validating(""):
            top = _TopLevel(**config)
        if config["task"].get("device") == AUTO:
            config["task"]["device"] = "cuda" if gpu else "cpu"
        backend, workers = settle_backend(config["backend"], config["budget"]["workers"], hardware, gpu)

        schedule = read_schedule(Path(config["schedule"]).expanduser()) if config.get("schedule") else ()
        if schedule and top.params:
            raise InputError("schedule= sets every hyperparameter. Leave out params.*, or the schedule.")
        task = self._task(config, schedule[0][1] if schedule else top.params)
        _check_backend_suits(task, backend, config)
        if top.keep_weights and (task.replays or not task.resumable):
            raise InputError(f"keep_weights needs a state_dict, which {task.name} lacks. Leave it out.")
        searching = "method" in config
        space = names.get("space") if searching else None
        budget, trainings = _settle_budget(config["budget"], workers, task, space)

        recorded: dict[str, Any] = {key: config[key] for key in ("task", "params", "keep_weights")} | {
            "task_name": task.name,
            "space_name": names["space"] if "space" in config else "own",
            "space": task.space.to_dict(),
            "budget": {"name": names["budget"], **budget.model_dump()},
            "backend": backend.model_dump(),
        }
        if trainings is not None:
            # Tasks with this in common can be ranked together, though each has its own time_s.
            recorded["budget"]["trainings"] = trainings
        if "cost" in config and isinstance(backend, SimSettings):
            recorded["cost"] = config["cost"]
        plan = Plan(recorded, top.seed, task, budget, backend, top.keep_weights, method=None)
        if searching:
            plan = _with_method(plan, {"name": names["method"]} | config["method"])
            plan = self._with_history(plan, config["history"])
            with OwnGlobalRandomness(plan.seed):
                plan.build_method()
            return plan
        return dataclasses.replace(
            plan, schedule=self._training_schedule(config, plan, schedule or ((0, top.params),))
        )

    def _settle_choices(self, overrides: Overrides, hardware: Hardware) -> tuple[Overrides, bool]:
        """The overrides with the groups that follow from the task, and whether trials get GPUs."""
        settled, kind = dict(overrides), self.composer.task_kind(overrides)
        gpu = kind != "table" and uses_gpu(overrides, hardware)
        if kind == "gpt" and self.composer.choices(overrides)["budget"] == AUTO:
            settled["budget"] = "paper" if gpu else "laptop"
        if kind == "table" and "backend" in self.composer.default_choices:
            settled.setdefault("backend", "sim")
        if kind != "gpt" and (keys := [key for key in overrides if key.lstrip("+~").startswith("space.")]):
            raise InputError(
                f"{keys[0]} would have no effect: a {kind} task brings its own space. Change that."
            )
        return settled, gpu

    def _task(self, config: dict[str, Any], params: dict[str, Any]) -> Task:
        spec = {key: value for key, value in config["task"].items() if key != "kind"}
        offered = {"space": config.get("space"), "cost": config.get("cost"), "params": params}
        identity = json.dumps([spec, offered], default=repr)
        if identity not in self._tasks:
            self._tasks[identity] = build(spec, offered, "task")
        return self._tasks[identity]

    def _with_history(self, plan: Plan, entries: dict[str, Any]) -> Plan:
        """For a method that ignores a history, the plan and its fingerprint stay as they are."""
        assert plan.method
        with validating("history."):
            settings = HistorySettings(**entries)
        if settings.source is None and plan.method.uses_history == "required":
            raise InputError(f"{plan.method.name} learns from earlier tasks, and has no history. {REMEDY}")
        if settings.source is None or plan.method.uses_history == "never":
            return plan
        history = read_history(settings, plan.task, plan.config["task"], self._sources)
        recorded = settings.model_dump() | {"sha256": history.sha256()}
        return dataclasses.replace(plan, config=plan.config | {"history": recorded}, history=history)

    def _training_schedule(self, config: dict[str, Any], plan: Plan, given: Schedule) -> Schedule:
        """With each entry's params checked and completed by the task."""
        schedule = []
        for step, params in given:
            space = self._task(config, params).space
            complete = space.clip({})
            if unset := [name for name in complete if name in space.axes]:
                raise InputError(
                    f"Training needs a value for each hyperparameter. Set params.{', params.'.join(unset)}."
                )
            if step % (plan.budget.eval_every or 1):
                raise InputError(
                    f"The schedule changes at step {step}, so budget.eval_every must divide that."
                )
            schedule.append((step, complete))
        if len(schedule) > 1 and not plan.task.resumable:
            raise InputError(
                f"A schedule needs state_dict and load_state_dict, which {plan.task.name} lacks."
            )
        return tuple(schedule)


def _settle_budget(
    given: dict[str, Any], workers: int, task: Task, space: str | None
) -> tuple[Budget, float | None]:
    """The budget, and the number of full trainings that set its time, if that is how it was set.

    `space` is None for a single training, which has no time limit unless the user sets one.
    """
    defaults = task.budget_defaults()
    values: dict[str, Any] = {
        key: defaults.get(key) if given[key] == AUTO else given[key] for key in ("max_steps", "eval_every")
    }
    values |= {"workers": workers, "max_trials": given["max_trials"] if space else 1}
    time_s, trainings = given["time_s"], given["trainings"]
    if trainings is not None and time_s not in (AUTO, None):
        raise InputError("budget.time_s and budget.trainings both set the time. Leave one out.")
    if trainings is None and time_s == AUTO:
        if space is None:
            time_s = None
        elif "seconds" in given and not task.replays:
            time_s = given["seconds"].get(space, max(given["seconds"].values()))
        else:
            time_s, trainings = defaults.get("time_s"), defaults.get("trainings")
    if trainings is not None:
        with validating("budget.trainings"):
            trainings = TypeAdapter(Amount).validate_python(trainings)
        with validating("budget."):
            time_s = trainings * task.full_training_s(Budget(**values, time_s=1)) / workers
    with validating("budget."):
        return Budget(**values, time_s=time_s), trainings


def _check_backend_suits(task: Task, backend: BackendSettings, config: dict[str, Any]) -> None:
    if task.replays and not isinstance(backend, SimSettings):
        raise InputError(
            "A table has nothing to train. Replay it with `hpobench run task=table backend=sim`."
        )
    if (
        isinstance(backend, SimSettings)
        and "cost" in config
        and config["cost"]["device"] != config["task"]["device"]
    ):
        raise InputError(
            f"The cost model is for {config['cost']['device']}, but trials use {config['task']['device']}. "
            "Fit one with `hpobench calibrate out=cost.yaml`, and pass cost=cost.yaml."
        )


def _with_method(plan: Plan, entries: dict[str, Any]) -> Plan:
    with validating("method."):
        spec = MethodSpec(**entries)
    task = plan.task
    if "mutation" in spec.needs and task.replays:
        raise InputError(
            f"{spec.name} changes hyperparameters in mid-course, and a table can't say what follows. Use "
            "real training on the virtual clock: backend=sim with task=shakespeare, pydocs, text or custom."
        )
    if spec.needs and not task.resumable:
        raise InputError(
            f"{spec.name} pauses or clones trials, so {task.name} needs state_dict() and "
            "load_state_dict(state). Add them, or use a method that never pauses, such as asha."
        )
    targets = [str(part.get("_target_")) for part in (spec.searcher, spec.scheduler)]
    return dataclasses.replace(
        plan,
        config={"method": entries} | plan.config,
        method=spec,
        method_sha256="".join(SourceClass.read(target).sha256() for target in targets if ".py:" in target),
    )
