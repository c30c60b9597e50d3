"""What the trials have shown at their rungs."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from hpobench.methods.thaw.curve_model import Places
from hpobench.methods.thinning import best_and_spread

# A shorter probe says little, and deciding would take longer than training.
_MOST_PROBES_IN_A_TRAINING = 64
_LEAST_SECONDS = 1e-9


@dataclass(eq=False)
class Course:
    """One trial."""

    number: int
    unit: np.ndarray
    # How many rungs it has passed, which is also the index of its next.
    level: int = 0
    best: float = math.inf
    # The place of its latest result among all results.
    latest: int = -1
    seconds_an_evaluation: float = math.nan


def rungs_for(evaluations: int) -> np.ndarray:
    """Evaluations at each rung: about doubling, up to a full training."""
    first = math.ceil(evaluations / _MOST_PROBES_IN_A_TRAINING)
    count = 1 + max(1, round(math.log2(evaluations / first)))
    return np.unique(np.geomspace(first, evaluations, count).round().astype(int))


def normal_scores(losses: np.ndarray) -> np.ndarray:
    """Ranks on the scale of a standard normal: higher is better, and a blow-up is merely the worst."""
    ordered = np.sort(losses)
    places = np.searchsorted(ordered, losses, "left") + np.searchsorted(ordered, losses, "right")
    # However many trials tie for the worst, as diverged ones do, each is as bad as a single one would be.
    places[losses == ordered[-1]] = 2 * len(losses) - 1
    return -special.ndtri(places / (2 * len(losses)))


class Curves:
    """A result is a trial's best loss up to a rung, since that is what a run is judged by."""

    def __init__(self, evaluations: int, no_places: Places) -> None:
        self.rungs = rungs_for(evaluations)
        self.courses: list[Course] = []
        self.places = no_places
        self.trials, self.levels, self.losses = np.empty(0, int), np.empty(0, int), np.empty(0)
        self.best = math.inf

    def begin(self, unit: np.ndarray, place: Places) -> Course:
        course = Course(len(self.courses), unit)
        self.courses.append(course)
        self.places = self.places.plus(place._replace(trials=np.array([course.number])))
        return course

    def observe(self, course: Course, loss: float, seconds_an_evaluation: float) -> None:
        course.best, self.best = min(course.best, loss), min(self.best, loss)
        course.seconds_an_evaluation = max(seconds_an_evaluation, _LEAST_SECONDS)

    def pass_rung(self, course: Course, loss: float) -> None:
        course.latest = len(self.trials)
        self.trials = np.append(self.trials, course.number)
        self.levels = np.append(self.levels, course.level)
        self.losses = np.append(self.losses, loss)
        course.level += 1

    def thinned(self, count: int, alive: list[Course]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The trials, levels and scores of `count` results: two thirds from the best trials, the rest spread.

        The latest result of each living trial joins them, or a late probe could never earn more training.
        """
        kept = np.arange(len(self.losses))
        if len(kept) > count:
            merit = np.full(len(self.courses), -np.inf)
            # A longer curve teaches more.
            np.maximum.at(merit, self.trials, normal_scores(self.losses) + 0.3 * np.minimum(self.levels, 2))
            kept = best_and_spread(np.argsort(-merit[self.trials], kind="stable"), count, 2 / 3)
            kept = np.union1d(kept, np.array([course.latest for course in alive], int))
        return self.trials[kept], self.levels[kept], normal_scores(self.losses[kept])
