"""Population-based training (Jaderberg et al., 2017)."""

import logging
import random
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from ray.tune.experiment import Trial
from ray.tune.schedulers import PopulationBasedTraining
from ray.tune.schedulers.pbt import _explore

from hpobench.core.dimension import Dimension
from hpobench.core.plugins import checked
from hpobench.core.space import Params, Space
from hpobench.methods.context import EVALUATION, LOSS, Context


class Pbt(PopulationBasedTraining):
    """Ray's asynchronous PBT. A member in the worst quantile takes the weights and the step of one in the
    best, and a mutation of its hyperparameters.

    Repairs: one population lives at a time; its members take turns on the workers, even those that
    haven't been created yet; a mutation stays in the space and leaves the shape of the weights alone;
    every member saves when it is ranked, where Ray skips an exploit if the donor only later rose to
    the top; and members that have ended are forgotten, with their checkpoints.
    """

    @checked
    def __init__(
        self,
        context: Context,
        population: Annotated[int, Field(ge=2)],
        burn_in: NonNegativeInt,
        perturbation_interval: PositiveInt,
        perturbation_factors: Annotated[tuple[PositiveFloat, ...], Field(min_length=1)],
        quantile: Annotated[float, Field(gt=0, le=0.5)],
        resample_probability: Annotated[float, Field(ge=0, le=1)],
    ) -> None:
        super().__init__(
            EVALUATION,
            LOSS,
            "min",
            perturbation_interval,
            burn_in,
            quantile_fraction=quantile,
            resample_probability=resample_probability,
            perturbation_factors=perturbation_factors,  # type: ignore[arg-type]
            custom_explore_fn=self._made_valid,
            log_config=False,
        )
        # Ray prints two paragraphs for each exploit.
        logging.getLogger(PopulationBasedTraining.__module__).setLevel(logging.WARNING)
        self._space = context.space
        self._mutations = {
            name: _mutation(self._space.dimensions[name]) for name in _free_to_mutate(self._space)
        }
        self._population = population
        self._vacancies = population

    def admits_trial(self) -> bool:
        return self._vacancies > 0 or not self._trial_state

    def on_trial_add(self, tune_controller: Any, trial: Trial) -> None:
        self._vacancies = (self._vacancies or self._population) - 1
        super().on_trial_add(tune_controller, trial)

    def on_trial_result(self, tune_controller: Any, trial: Trial, result: dict[str, Any]) -> str:
        state, age = self._trial_state[trial], result[EVALUATION]
        if age < self._burn_in_period or age - state.last_perturbation_time < self._perturbation_interval:
            return self.CONTINUE
        self._save_trial_state(state, age, result, trial)
        state.last_perturbation_time = age
        # To the back of the queue. A clone that kept its place could go back to the same donor for ever.
        self._trial_state[trial] = self._trial_state.pop(trial)

        worst, best = self._quantiles()
        donors = [member for member in best if self._trial_state[member].last_checkpoint]
        if trial in worst and donors:
            self._checkpoint_or_exploit(trial, tune_controller, donors, [trial])
            return self.NOOP
        self._checkpoint_or_exploit(trial, tune_controller, [trial], [])
        waiting = self.choose_trial_to_run(tune_controller)
        unborn = self._vacancies and not tune_controller.search_alg.is_finished()
        if unborn or (waiting and self._trial_state[waiting].last_train_time < age):
            tune_controller.pause_trial(trial, should_checkpoint=False)
            return self.NOOP
        return self.CONTINUE

    def choose_trial_to_run(self, tune_controller: Any) -> Trial | None:
        """The member that is furthest behind, so that the population ends together."""
        waiting = (member for member in self._trial_state if member.status != Trial.RUNNING)
        return min(waiting, key=lambda member: self._trial_state[member].last_train_time, default=None)

    def on_trial_remove(self, tune_controller: Any, trial: Trial) -> None:
        del self._trial_state[trial]

    def on_trial_complete(self, tune_controller: Any, trial: Trial, result: dict[str, Any]) -> None:
        self.on_trial_remove(tune_controller, trial)

    def on_trial_error(self, tune_controller: Any, trial: Trial) -> None:
        self.on_trial_remove(tune_controller, trial)

    def _get_new_config(self, trial: Trial, trial_to_clone: Trial) -> tuple[Params, dict[str, Any]]:
        params = trial_to_clone.config
        active = {name: mutation for name, mutation in self._mutations.items() if name in params}
        return _explore(
            params,
            active,
            self._resample_probability,
            self._perturbation_factors,  # type: ignore[arg-type]
            self._custom_explore_fn,
        )

    def _made_valid(self, params: Params) -> Params:
        """Whatever the mutation has switched on gets a random value."""
        fresh = {name: _draw(self._space.dimensions[name]) for name in self._mutations if name not in params}
        return self._space.clip(params | fresh)


def _free_to_mutate(space: Space) -> list[str]:
    """Not an immutable hyperparameter, nor one that could switch it on or off, or round it anew."""
    frozen = [name for name, dimension in space.dimensions.items() if not dimension.mutable]
    for name in frozen:
        dimension = space.dimensions[name]
        frozen += [
            parent for parent in (*dimension.when, dimension.multiple_of) if parent and parent not in frozen
        ]
    return [name for name in space.axes if name not in frozen]


def _mutation(dimension: Dimension) -> Any:
    """In Ray's terms: a list to step along, or a function to resample a number."""
    return list(dimension.values) or (lambda: _draw(dimension))


def _draw(dimension: Dimension) -> Any:
    # Ray's PBT draws from Python's global generator, which each run seeds for itself.
    return dimension.from_unit(random.random())
