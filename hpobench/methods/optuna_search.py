"""An Optuna sampler as a searcher."""

import math
from abc import abstractmethod
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.storages import InMemoryStorage
from optuna.trial import FrozenTrial

from hpobench.core.seeds import stream
from hpobench.core.space import Params
from hpobench.methods.context import Context
from hpobench.methods.learning import LearningSearcher

# Optuna reads its whole study for each suggestion. Past this many finished trials, older ones are dropped.
MOST_TRIALS = 400
_BEST_KEPT = 50
_LATEST_KEPT = 200


class OptunaSearcher(LearningSearcher):
    """Optuna's ask and tell, with three repairs: start-up trials come from the shared prior, the study
    holds the point that really ran, and its size is bounded."""

    def __init__(
        self, context: Context, distributions: dict[str, BaseDistribution], random_trials: int
    ) -> None:
        super().__init__(context)
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self.distributions = distributions
        self.generator = stream(context.seed, "optuna")
        self._random_trials_left = random_trials
        # In a storage with one study, a trial's number is also its id.
        self._numbers: dict[str, int] = {}
        self._start_study([])

    @abstractmethod
    def new_sampler(self, seed: int) -> BaseSampler: ...

    @abstractmethod
    def sample(self, trial: optuna.Trial) -> Params:
        """The sampler's proposal, which must not be stored in the trial."""

    @abstractmethod
    def encode(self, params: Params) -> dict[str, Any]:
        """The point just placed, as values of `distributions`."""

    def stored(self, trial: optuna.Trial) -> FrozenTrial:
        return self._storage.get_trial(trial.number)

    def propose(self, trial_id: str) -> Params | None:
        trial = self.study.ask()
        self._numbers[trial_id] = trial.number
        if self._random_trials_left > 0 or math.isinf(self.best_score) or not self.space.axes:
            return None
        return self.sample(trial)

    def on_trial_placed(self, trial_id: str, params: Params) -> None:
        super().on_trial_placed(trial_id, params)
        for name, value in self.encode(params).items():
            distribution = self.distributions[name]
            internal = distribution.to_internal_repr(value)
            self._storage.set_trial_param(self._numbers[trial_id], name, internal, distribution)

    def learn(self, trial_id: str, params: Params, score: float) -> None:
        self._random_trials_left -= 1
        self.study.tell(self._numbers.pop(trial_id), score)
        trials = self.study.get_trials(deepcopy=False)
        if len(trials) - len(self._numbers) > MOST_TRIALS:
            finished = [trial for trial in trials if trial.state.is_finished()]
            best = sorted(finished, key=lambda trial: trial.values)[:_BEST_KEPT]
            kept = sorted({t.number for t in best + finished[-_LATEST_KEPT:]} | set(self._numbers.values()))
            self._numbers = {running: kept.index(number) for running, number in self._numbers.items()}
            self._start_study([trials[number] for number in kept])

    def _start_study(self, trials: list[FrozenTrial]) -> None:
        self._storage = InMemoryStorage()
        sampler = self.new_sampler(int(self.generator.integers(2**31)))
        self.study = optuna.create_study(storage=self._storage, sampler=sampler, study_name="search")
        self.study.add_trials(trials)
