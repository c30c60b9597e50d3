"""Reading Optuna's studies from SQLite or journal storage. Each study becomes a task."""

import math
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from optuna.distributions import CategoricalDistribution, IntDistribution
from optuna.storages import BaseStorage, JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from hpobench.core.errors import InputError, choices_hint
from hpobench.tasks.table.past_trials import PastTrial, PastTrials, choice_of, scalar


def read_optuna(path: Path, is_journal: bool, only: str | None, metric: str | None) -> PastTrials:
    """`metric` picks one of several objectives, by its name or its position."""
    trials: list[PastTrial] = []
    distributions: dict[str, set[Any]] = {}
    notes = ["Optuna times whole trials, so each one's duration is spread evenly over its steps."]
    for name, directions, metric_names, found in _studies(path, is_journal, only):
        objective = _objective(name, metric_names or [], len(directions), metric)
        sign = -1 if directions[objective] == StudyDirection.MAXIMIZE else 1
        if sign < 0:
            notes.append(f"{name} maximises its value, so the loss is the value's negative.")
        usable = _usable(found)
        if len(usable) < len(found):
            notes.append(f"Trials of {name} left out for want of a result: {len(found) - len(usable):,}.")
        reported = [step for trial in usable for step in trial.intermediate_values]
        # Most code reports its first epoch as step 0.
        shift = int(min(reported, default=1) == 0)
        last_step = max(reported, default=1) + shift
        for trial in usable:
            trials.append(_past_trial(name, trial, objective, sign, shift, last_step))
            for parameter, distribution in trial.distributions.items():
                distributions.setdefault(parameter, set()).add(distribution)
    ranges = {name: _range(name, seen) for name, seen in distributions.items()}
    return PastTrials(str(path), trials, ranges, notes)


def _studies(
    path: Path, is_journal: bool, only: str | None
) -> list[tuple[str, list, Any, list[FrozenTrial]]]:
    try:
        with _storage(path, is_journal) as storage:
            studies = {study.study_name: study for study in storage.get_all_studies()}
            if only is not None and only not in studies:
                raise InputError(f"{path} has no study {only!r}. {choices_hint(only, studies)}")
            return [
                (
                    name,
                    study.directions,
                    study.system_attrs.get("study:metric_names"),
                    storage.get_all_trials(storage.get_study_id_from_name(name), deepcopy=False),
                )
                for name, study in studies.items()
                if only in (None, name)
            ]
    except InputError:
        raise
    except Exception as error:
        # Optuna lets through whatever its database or its JSON parser raises.
        raise InputError(f"Optuna can't read {path}: {type(error).__name__}: {error}") from None


@contextmanager
def _storage(path: Path, is_journal: bool) -> Iterator[BaseStorage]:
    if is_journal:
        yield JournalStorage(JournalFileBackend(str(path)))
        return
    # From a copy, since Optuna writes to a database as it opens it.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "study.db")
        with (
            closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as original,
            closing(sqlite3.connect(copy)) as target,
        ):
            original.backup(target)
        storage = RDBStorage(f"sqlite:///{copy}")
        try:
            yield storage
        finally:
            storage.engine.dispose()


def _objective(study: str, names: list[str], count: int, metric: str | None) -> int:
    positions = {str(position): position for position in range(count)}
    positions |= {name: position for position, name in enumerate(names)}
    if metric is None and count == 1:
        return 0
    if metric is None or metric not in positions:
        raise InputError(f"Set metric= to an objective of {study}. {choices_hint(metric or '', positions)}")
    return positions[metric]


def _usable(trials: list[FrozenTrial]) -> list[FrozenTrial]:
    """A failure counts as a result, unless it came before the trial had all its hyperparameters."""

    def has_result(trial: FrozenTrial) -> bool:
        return trial.state.is_finished() and bool(trial.values or trial.intermediate_values)

    whole = {frozenset(trial.params) for trial in trials if has_result(trial)}
    return [
        t for t in trials if has_result(t) or (t.state == TrialState.FAIL and frozenset(t.params) in whole)
    ]


def _past_trial(
    study: str, trial: FrozenTrial, objective: int, sign: int, shift: int, last_step: int
) -> PastTrial:
    curve = {step + shift: sign * value for step, value in sorted(trial.intermediate_values.items())}
    if trial.state == TrialState.FAIL:
        curve[min(max(curve) + 1, last_step) if curve else last_step] = math.nan
    elif trial.values:
        # The returned value is the one that the study ranks by, whatever was last reported.
        final = sign * trial.values[objective]
        if not curve or final != curve[max(curve)]:
            curve[max(curve) + 1 if curve else last_step] = final
    seconds = max(trial.duration.total_seconds(), 0.0) if trial.duration is not None else None
    return PastTrial(
        study,
        f"trial {trial.number} of {study}",
        {name: scalar(value) for name, value in trial.params.items()},
        list(curve),
        list(curve.values()),
        None if seconds is None else [seconds * step / max(curve) for step in curve],
    )


def _range(name: str, seen: set[Any]) -> dict[str, Any]:
    """A study's ranges can change from trial to trial. This one covers them all."""
    choices = [d for d in seen if isinstance(d, CategoricalDistribution)]
    if len(choices) == len(seen):
        return choice_of(scalar(value) for d in sorted(choices, key=repr) for value in d.choices)
    if choices:
        raise InputError(
            f"{name} is a choice in one study and a range in another. Import one, with study=NAME."
        )
    return {
        "type": "int" if all(isinstance(d, IntDistribution) for d in seen) else "float",
        "low": min(d.low for d in seen),
        "high": max(d.high for d in seen),
        "log": all(d.log for d in seen),
    }
