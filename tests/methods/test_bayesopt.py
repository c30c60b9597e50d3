import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from hpobench.methods.gaussian_process import MOST_POINTS, GaussianProcess, goodness_of
from tests.methods.toy import Toy, bowl, cube, search

NO_PENDING = np.empty((0, 3))


@pytest.mark.parametrize("kind", ["ucb", "ei", "poi"])
def test_each_acquisition_finds_the_optimum_of_a_noisy_function(kind):
    def noisy(point):
        return bowl(point[:2]) + 0.002 * math.sin(1e6 * point.sum())

    for seed in range(3):
        run = search("bayesopt", Toy(cube(5), noisy), trials=40, steps=1, workers=1, seed=seed, kind=kind)
        scales = run.method.searcher.model.kernel.k1.k2.length_scale
        assert run.best_height < 0.003
        assert scales.min() > 0.099
        assert scales[:2].max() < scales[2:].min()


def test_pending_points_keep_suggestions_apart():
    searcher = search("bayesopt", Toy(cube(3)), trials=12, workers=1).method.searcher

    def batch(placed):
        points = []
        for name in "abcd":
            params = searcher.suggest(name)
            points.append(list(params.values()))
            if placed:
                searcher.on_trial_placed(name, params)
        return pdist(points).min()

    assert batch(placed=False) < 0.05 < batch(placed=True)


@pytest.mark.parametrize("blown_up", [1e30, 1e308, math.inf])
@pytest.mark.parametrize("share", [0.1, 0.7])
def test_huge_losses_are_merely_the_worst(blown_up, share):
    real = np.sort(np.random.default_rng(0).uniform(2, 3, round(40 * (1 - share))))
    goodness = goodness_of(np.append(real, np.full(40 - len(real), blown_up)))
    assert (np.diff(goodness[: len(real) + 1]) < 0).all()
    assert np.abs(goodness).max() < 4
    assert goodness[0] - goodness[len(real) // 2] > 0.5


def test_good_losses_keep_their_shape():
    goodness = goodness_of(np.array([1.0, 1.8, 1.9, 2.0, 2.1, 7.0, 50.0]))
    assert goodness[0] - goodness[1] == pytest.approx(8 * (goodness[1] - goodness[2]))


def test_the_model_is_bounded_and_still_predicts_well():
    generator = np.random.default_rng(0)
    points, unseen = generator.random((2000, 3)), generator.random((100, 3))
    model = GaussianProcess(3)
    model.fit(points, list(map(bowl, points)), NO_PENDING)
    assert len(model._regressor.X_train_) == MOST_POINTS
    assert np.corrcoef(model.predict(unseen)[0], list(map(bowl, unseen)))[0, 1] < -0.95


def test_a_small_discrete_space_is_searched_without_repeats():
    space = {name: {"type": "int", "low": 0, "high": 4} for name in "ab"}
    trials = search("bayesopt", Toy(space), trials=20, random_trials=3).trials
    picks = trials.origin == "model"
    assert picks.sum() > 10
    assert not trials.duplicated(["a", "b"])[picks].any()
