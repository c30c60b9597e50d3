"""What a free worker should do next: resume a paused trial, or probe a new configuration."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from hpobench.core.seeds import stream
from hpobench.core.space import Params
from hpobench.methods.context import Context
from hpobench.methods.thaw.cost_model import CostModel
from hpobench.methods.thaw.curve_model import Belief, CurveModel, Places, closeness
from hpobench.methods.thaw.curves import Course, Curves
from hpobench.methods.thaw.experience import Experience
from hpobench.methods.thaw.pool import CandidatePool
from hpobench.methods.thaw.worth import expected_improvement, improvement_per_second

_MOST_RESULTS = 128
_MOST_RUNNING = 32
_REFIT_GROWTH = 1.25
_SHORTLIST = 32
_LEADERS = 4
_PROBE_PENALTY = 8
_CHANCE_BESIDE_A_BLOW_UP = 1e-3
# When no new trial can start, a paused one must be expected to gain this many standard scores.
_WORTH_FINISHING = 0.01


class Choice(NamedTuple):
    """With neither of the first two set, the new trial is a draw from the prior."""

    resume: Course | None = None
    params: Params | None = None
    # The paused trials, from the most promising. One that is to resume leads, so that it is never pruned.
    ranking: Sequence[Course] = ()


class _Options(NamedTuple):
    places: Places
    # The rung that each would reach next, and the last that it can reach in the time left.
    soon: np.ndarray
    late: np.ndarray
    leads_soon: np.ndarray
    leads_late: np.ndarray
    seconds_soon: np.ndarray
    seconds_late: np.ndarray
    rough_spreads: np.ndarray

    def take(self, rows: np.ndarray) -> "_Options":
        return _Options(self.places.take(rows), *(column[rows] for column in self[1:]))


class Policy:
    def __init__(
        self,
        context: Context,
        random_trials: int,
        probe_share: float,
        keep_leader: bool,
        weigh_cost: bool,
        use_rows: bool,
    ) -> None:
        self._space, self._random = context.space, stream(context.seed, "thaw start")
        self._probe_share, self._keep_leader, self._weigh_cost = probe_share, keep_leader, weigh_cost
        self._experience = Experience(self._space, context.history)
        self._first_trials = context.budget.workers if self._experience.tasks else random_trials
        no_places = self._experience.places(np.empty((0, len(self._space.axes))))
        self.curves = Curves(context.max_evaluations, no_places)
        columns = no_places.points.shape[1]
        self._model = CurveModel(columns, self.curves.rungs)
        self._costs = CostModel(columns, context.max_evaluations)
        self._pool = CandidatePool(context, use_rows)
        self._tried: set[frozenset] = set()
        self._refit_at = 8.0
        self._started_at = np.r_[0, self.curves.rungs]
        # Evaluations granted so far. The head start lets the first probes be most of them.
        self._probing, self._training = 0, context.max_evaluations

    def begin(self, params: Params) -> Course:
        unit = self._space.to_unit(params)
        self._tried.add(frozenset(params.items()))
        self._pool.remove(unit)
        return self.curves.begin(unit, self._experience.places(unit[None]))

    def pass_rung(self, course: Course, loss: float) -> None:
        evaluations = self._started_at[course.level + 1] - self._started_at[course.level]
        self._training += evaluations
        if not course.level:
            self._probing += evaluations
        if math.isfinite(seconds := course.seconds_an_evaluation):
            if not course.level:
                self._costs.add(self.curves.places.points[course.number], seconds)
            if self._weigh_cost:
                self._costs.spend(evaluations * seconds)
        self.curves.pass_rung(course, loss)

    def choose(
        self, paused: Sequence[Course], running: Collection[Course], may_start: bool, left_s: float
    ) -> Choice | None:
        """None if no new trial may start and no paused one is worth resuming."""
        curves = self.curves
        if may_start and (len(curves.courses) < self._first_trials or not np.isfinite(curves.losses).any()):
            return Choice(params=self._from_experience(), ranking=paused)
        if not (paused or may_start):
            return None
        running = list(running)[:_MOST_RUNNING]
        courses = [course for course in (*paused, *running) if course.level]
        belief, best = self._belief(courses, running)
        old = self._old_options(belief, best, courses, left_s)
        order = np.argsort(-old.leads_late, kind="stable")
        resumable = np.array([row for row in order if courses[row] not in running], int)
        ranking = [courses[row] for row in resumable]
        if self._keep_leader and len(resumable) and resumable[0] == order[0] and old.leads_late[order[0]] > 0:
            return Choice(resume=ranking[0], ranking=ranking)

        old = old.take(resumable[:_SHORTLIST])
        rates = self._rates(belief, old)
        if not may_start:
            rates[rates * old.seconds_late < _WORTH_FINISHING] = 0
        else:
            params, rate = self._best_new(belief, best, left_s)
            if rate >= rates.max(initial=0):
                return Choice(params=params, ranking=ranking)
        if not rates.any():
            return None
        ranking.insert(0, ranking.pop(rates.argmax()))
        return Choice(resume=ranking[0], ranking=ranking)

    def _from_experience(self) -> Params | None:
        """The best point for a random blend of the earlier tasks."""
        if not self._experience.tasks or len(self.curves.losses):
            return None
        blend = self._random.dirichlet(np.ones(self._experience.tasks))
        for _ in range(4):
            units = np.unique(self._pool.draw(self._experience.winners), axis=0)
            units = units[np.argsort(-self._experience.scores(self._space.embed(units)) @ blend)]
            self._pool.keep(units)
        return self._first_untried(units)[0]

    def _belief(self, alive: list[Course], running: list[Course]) -> tuple[Belief, float]:
        """With the best score."""
        curves = self.curves
        trials, levels, scores = curves.thinned(_MOST_RESULTS, alive)
        if len(curves.losses) >= self._refit_at:
            self._refit_at = _REFIT_GROWTH * len(curves.losses)
            self._model.fit(self._costs.with_trend(curves.places.take(trials)), levels, scores)
        on_the_way = np.array([(course.number, course.level) for course in running], int).reshape(-1, 2)
        places = self._costs.with_trend(curves.places.take(np.append(trials, on_the_way[:, 0])))
        belief = Belief(self._model, places, np.append(levels, on_the_way[:, 1]), scores)
        return belief, scores.max()

    def _old_options(self, belief: Belief, best: float, courses: list[Course], left_s: float) -> _Options:
        places = self.curves.places.take(np.array([course.number for course in courses], int))
        levels = np.array([course.level for course in courses], int)
        seconds = np.array([course.seconds_an_evaluation for course in courses])
        return self._options(belief, best, places, levels, seconds, left_s)

    def _best_new(self, belief: Belief, best: float, left_s: float) -> tuple[Params | None, float]:
        curves = self.curves
        leaders = [
            curves.courses[trial].unit for trial in curves.trials[np.argsort(curves.losses)[:_LEADERS]]
        ]
        units = self._pool.draw(np.array(leaders))
        places = self._experience.places(units)
        new = self._options(
            belief, best, places, np.zeros(len(units), int), self._costs.seconds(places.points), left_s
        )
        chances = self._chances(places)
        promise = chances * expected_improvement(new.leads_late, new.rough_spreads) / new.seconds_late
        distinct = np.unique(-promise, return_index=True)[1]
        self._pool.keep(units[distinct])
        shortlist = distinct[:_SHORTLIST]
        rates = chances[shortlist] * self._rates(belief, new.take(shortlist))
        order = np.argsort(-rates, kind="stable")
        params, place = self._first_untried(units[shortlist[order]])
        # When nothing looks promising, the unknown always looks best, and probes would take all the time.
        excess = max(1, self._probing / self._training / self._probe_share)
        return params, rates[order[place]] / excess**_PROBE_PENALTY if params else 0.0

    def _chances(self, places: Places) -> np.ndarray:
        """Of not blowing up. The model keeps few of the worst results, and would try their places again."""
        curves, chances = self.curves, np.ones(len(places.points))
        probes = curves.levels == 0
        blown_up = curves.losses[probes] == curves.losses.max()
        if 1 < blown_up.sum() < len(blown_up):
            tried = curves.places.points[curves.trials[probes]]
            nearest = closeness(places.points / self._model.scales, tried / self._model.scales).argmax(axis=1)
            chances[blown_up[nearest]] = _CHANCE_BESIDE_A_BLOW_UP
        return chances

    def _options(
        self,
        belief: Belief,
        best: float,
        places: Places,
        soon: np.ndarray,
        seconds: np.ndarray,
        left_s: float,
    ) -> _Options:
        rungs, done, rows = self.curves.rungs, self._started_at[soon], np.arange(len(soon))
        late = np.searchsorted(rungs, done + left_s / seconds, "right") - 1
        # What can't even reach its next rung is chosen only if nothing can.
        prices = (self._costs.prices(seconds) if self._weigh_cost else 1) * np.where(late < soon, 1e6, 1)
        late, places = np.maximum(late, soon), self._costs.with_trend(places)
        means, spreads = belief.means(places)
        leads = means[rows, soon] - best, means[rows, late] - best
        costs = (rungs[soon] - done) * prices, (rungs[late] - done) * prices
        return _Options(places, soon, late, *leads, *costs, spreads)

    def _rates(self, belief: Belief, options: _Options) -> np.ndarray:
        return improvement_per_second(
            (options.leads_soon, options.leads_late),
            belief.spreads(options.places, options.soon, options.late),
            (options.seconds_soon, options.seconds_late),
        )

    def _first_untried(self, units: np.ndarray) -> tuple[Params | None, int]:
        for place, params in enumerate(map(self._space.from_unit, units)):
            if frozenset(params.items()) not in self._tried:
                return params, place
            self._pool.remove(units[place])
        return None, 0
