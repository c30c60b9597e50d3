"""Ray Tune's controller for live runs, and its stand-in for the simulator.

Every private name of Ray's controller and trials that we rely on is in this module. Both classes take
a result, ask the scheduler and the searcher in Tune's order, and have the crew carry out the decision.
"""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ray.train._internal.session import _TrainingResult
from ray.train._internal.storage import StorageContext
from ray.tune import CheckpointConfig
from ray.tune.execution.tune_controller import TuneController
from ray.tune.experiment import Trial
from ray.tune.schedulers import TrialScheduler

from hpobench.backends.checkpoint import Checkpoint
from hpobench.backends.crew import Crew
from hpobench.backends.feed import Feed
from hpobench.core.ledger import TrialEntry
from hpobench.methods.context import DONE


class _Crewed:
    """What the two controllers share: the parts of Tune's interface that touch workers and checkpoints.

    Saving doesn't wait for the worker, so a trial is never half paused, as it can be in stock Tune.
    """

    _crew: Crew
    _scheduler_alg: Any
    _search_alg: Any

    def _set_trial_status(self, trial: Any, status: str) -> None:
        raise NotImplementedError

    def get_live_trials(self) -> Iterable[Any]:
        return self._crew.live.keys()

    def start_trial(self, trial: Any) -> None:
        saved = trial.run_metadata.checkpoint_manager._latest_checkpoint_result
        self._set_trial_status(trial, Trial.RUNNING)
        self._crew.start(trial, saved.checkpoint if saved else None)

    def pause_trial(self, trial: Any, should_checkpoint: bool = True) -> None:
        if self._crew.is_running(trial):
            if should_checkpoint:
                self._schedule_trial_save(trial)
            self._crew.release(trial)
            self._set_trial_status(trial, Trial.PAUSED)

    def snapshot(self, trial: Any) -> Any:
        """A running trial's present state, for `start_from`."""
        return _TrainingResult(self._crew.save(trial), trial.last_result)  # type: ignore[arg-type]

    def start_from(self, trial: Any, snapshot: Any) -> None:
        trial.run_metadata.checkpoint_manager._latest_checkpoint_result = snapshot

    def fail_trial(self, trial: Any) -> None:
        self._scheduler_alg.on_trial_error(self, trial)
        self._search_alg.on_trial_complete(trial.trial_id, error=True)
        self._end_trial(trial, Trial.ERROR)

    def _schedule_trial_train(self, trial: Any) -> None:
        if self._crew.is_running(trial):
            self._crew.train(trial)

    def _schedule_trial_save(self, trial: Any, result: dict[str, Any] | None = None) -> Checkpoint | None:
        if not self._crew.is_running(trial):
            return None
        manager, result = trial.run_metadata.checkpoint_manager, result or trial.last_result
        manager._latest_checkpoint_result = _TrainingResult(self._crew.save(trial), result)  # type: ignore[arg-type]
        return manager._latest_checkpoint_result.checkpoint

    def _end_trial(self, trial: Any, status: str) -> None:
        self._set_trial_status(trial, status)
        trial.run_metadata.checkpoint_manager._latest_checkpoint_result = None
        self._crew.end(trial)


class LiveController(_Crewed, TuneController):  # type: ignore[misc]
    """Ray Tune's own trials and result handling, on our warm workers in place of its actor cache.

    That cache drops an actor whenever no trial is waiting, and the next one must import torch again.
    """

    def __init__(self, feed: Feed, scheduler: TrialScheduler, crew: Crew, scratch: Path) -> None:
        super().__init__(
            search_alg=feed,  # type: ignore[arg-type]
            scheduler=scheduler,
            storage=StorageContext(scratch, "tune"),
            resource_manager_factory=lambda: None,  # type: ignore[arg-type,return-value]
        )
        self._crew = crew
        # An error in a method ends the run. By default Tune logs it, blames the trial and goes on.
        self._fail_fast = self.RAISE  # type: ignore[assignment]
        logging.getLogger("ray.tune").setLevel(logging.CRITICAL)

    def create_trial(self, entry: TrialEntry) -> Trial:
        trial = Trial(
            "trial",
            config=dict(entry.first_params),
            trial_id=str(entry.number),
            storage=self._storage,
            stub=True,
        )
        self._crew.live[trial] = entry
        self.add_trial(trial)
        return trial

    def on_result(self, trial: Trial, result: dict[str, Any]) -> None:
        self._on_training_result(trial, result)

    def _set_trial_status(self, trial: Trial, status: str) -> None:
        TuneController._set_trial_status(self, trial, status)

    def _schedule_trial_stop(self, trial: Trial, exception: Exception | None = None) -> None:
        self._end_trial(trial, Trial.TERMINATED)

    def _wrapped(self) -> "LiveController":
        return self


class SimulatedTrial:
    """As much of Ray's `Trial` as schedulers use, at a fiftieth of its cost."""

    is_saving = False
    saving_to = None
    experiment_tag = ""
    checkpoint_config = CheckpointConfig()

    def __init__(self, entry: TrialEntry) -> None:
        self.trial_id = str(entry.number)
        self.config = dict(entry.first_params)
        self.evaluated_params = entry.first_params
        self.status = Trial.PENDING
        self.last_result: dict[str, Any] = {}
        self._latest_checkpoint_result: Any = None

    def __repr__(self) -> str:
        return f"trial_{self.trial_id}"

    @property
    def run_metadata(self) -> "SimulatedTrial":
        return self

    checkpoint_manager = temporary_state = run_metadata

    @property
    def checkpoint(self) -> Checkpoint | None:
        return self._latest_checkpoint_result and self._latest_checkpoint_result.checkpoint

    def is_finished(self) -> bool:
        return self.status in (Trial.TERMINATED, Trial.ERROR)

    def set_config(self, config: dict[str, Any]) -> None:
        self.config = config

    def set_experiment_tag(self, tag: str) -> None:
        self.experiment_tag = tag


class StandInController(_Crewed):
    """Follows `TuneController._process_trial_result` and `stop_trial`, with no cluster."""

    def __init__(self, feed: Feed, scheduler: TrialScheduler, crew: Crew) -> None:
        self.search_alg = self._search_alg = feed
        self._scheduler_alg = scheduler
        self._crew = crew
        self._trials: list[SimulatedTrial] = []

    def get_trials(self) -> list[SimulatedTrial]:
        return self._trials

    def create_trial(self, entry: TrialEntry) -> SimulatedTrial:
        trial = SimulatedTrial(entry)
        self._trials.append(trial)
        self._crew.live[trial] = entry
        self._scheduler_alg.on_trial_add(self, trial)
        return trial

    def on_result(self, trial: SimulatedTrial, result: dict[str, Any]) -> None:
        result["trial_id"] = trial.trial_id
        decision = (
            TrialScheduler.STOP if result[DONE] else self._scheduler_alg.on_trial_result(self, trial, result)
        )
        if decision == TrialScheduler.STOP:
            result[DONE] = True
        else:
            self.search_alg.on_trial_result(trial.trial_id, result)
        trial.last_result = result
        if decision == TrialScheduler.CONTINUE:
            self._schedule_trial_train(trial)
        elif decision == TrialScheduler.PAUSE:
            self.pause_trial(trial)
        elif decision == TrialScheduler.STOP:
            self.stop_trial(trial)
        elif decision != TrialScheduler.NOOP:
            raise ValueError(f"Invalid decision: {decision}")

    def stop_trial(self, trial: SimulatedTrial) -> None:
        if trial.is_finished():
            return
        if trial.status == Trial.RUNNING:
            self._scheduler_alg.on_trial_complete(self, trial, trial.last_result)
            self.search_alg.on_trial_complete(trial.trial_id, result=trial.last_result)
        else:
            self._scheduler_alg.on_trial_remove(self, trial)
            self.search_alg.on_trial_complete(trial.trial_id)
        self._end_trial(trial, Trial.TERMINATED)

    def _set_trial_status(self, trial: SimulatedTrial, status: str) -> None:
        trial.status = status
