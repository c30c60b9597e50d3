"""What the searchers that learn are taught."""

import math

import numpy as np
import pytest

from hpobench.methods.cube import Snapper
from hpobench.methods.learning import LearningSearcher
from hpobench.methods.optuna_search import MOST_TRIALS
from tests.methods.toy import AWKWARD, Toy, cube, plan, search


class _Listener(LearningSearcher):
    def propose(self, trial_id):
        return None

    def learn(self, trial_id, params, score):
        self.heard = score


def result(loss, diverged=False):
    return {"val_loss": loss, "diverged": diverged}


@pytest.mark.parametrize(
    ("ending", "score"),
    [
        ({"result": result(1.0)}, 1.0),
        ({"result": result(5.0)}, 2.0),
        ({"result": result(0.5, diverged=True)}, math.inf),
        ({"error": True}, math.inf),
        pytest.param({}, 2.0, id="stopped while paused"),
    ],
)
def test_a_trials_score_is_its_lowest_loss_unless_it_blew_up(ending, score):
    searcher = _Listener(plan("random").build_method().context)
    searcher.on_trial_placed("0", searcher.suggest("0"))
    for loss in (3.0, 2.0):
        searcher.on_trial_result("0", result(loss))
    searcher.on_trial_complete("0", **ending)
    assert searcher.heard == score


LEARNT_POINTS = {
    "bayesopt": lambda searcher: searcher._points,
    "bohb": lambda searcher: [vector for vector, _ in searcher.observed[1]],
    "tpe": lambda searcher: [[trial.params["x0"], trial.params["x1"]] for trial in searcher.study.trials],
    "cmaes": lambda searcher: [[trial.params["x0"], trial.params["x1"]] for trial in searcher.study.trials],
    "pso": lambda searcher: [particle.position for particle in searcher._resting],
}


@pytest.mark.parametrize("method", LEARNT_POINTS)
def test_the_model_holds_the_rows_that_ran_not_its_own_proposals(method):
    run = search(method, Toy(cube(2), rows=60), trials=40, steps=1, workers=1)
    learnt = np.array(LEARNT_POINTS[method](run.method.searcher))
    assert run.record["actions"]["model_picks"] > 10
    assert len(learnt) >= 10
    np.testing.assert_allclose(learnt, run.trials[["x0", "x1"]].tail(len(learnt)))


@pytest.mark.parametrize("method", ["tpe", "cmaes"])
def test_optunas_study_stays_small_and_keeps_what_it_has_learnt(method):
    run = search(method, Toy(cube(8)), trials=MOST_TRIALS + 60, steps=1)
    study, losses = run.method.searcher.study, run.trials.best_val_loss
    assert len(study.trials) <= MOST_TRIALS + 5
    assert study.best_value == losses.min()
    heights = losses - 0.1
    assert heights.tail(50).median() < 1.5 * heights[MOST_TRIALS - 50 : MOST_TRIALS].median()


def test_the_first_generation_of_cmaes_is_not_counted_as_model_picks():
    origins = search("cmaes", trials=12, workers=1, population=6).trials.origin
    assert list(origins) == ["random"] + ["prior"] * 6 + ["model"] * 5


def test_snapping_agrees_with_the_space():
    space = Toy(AWKWARD | {"width": {"type": "int", "low": 6, "high": 48}}).space
    snapped = Snapper(space)(np.random.default_rng(0).random((300, len(space.axes))))
    np.testing.assert_allclose(snapped, [space.to_unit(space.from_unit(point)) for point in snapped])
    assert len({tuple(space.from_unit(point)) for point in snapped}) == 3
