"""No scheduling: every trial runs to its end."""

from typing import Any

from ray.tune.experiment import Trial
from ray.tune.schedulers import FIFOScheduler


class Fifo(FIFOScheduler):
    """Ray's FIFO scheduler, looking at live trials only, so that its time doesn't grow with the run."""

    def choose_trial_to_run(self, tune_controller: Any) -> Trial | None:
        for trial in tune_controller.get_live_trials():
            if trial.status == Trial.PENDING:
                return trial
        return None
