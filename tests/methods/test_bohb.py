import math

import numpy as np
import pytest
from scipy import stats

from hpobench.methods.bohb import MOST_POINTS
from tests.methods.toy import Toy, bowl, cube, diverging, plan, search

WITH_CHOICE = cube(2) | {"kernel": {"type": "choice", "values": ["a", "b", "c"]}}


def taught(space, height, count, **settings):
    method = plan("bohb", Toy(space), random_fraction=0, **settings).build_method()
    for _ in range(count):
        params = method.context.draw()
        method.searcher.observe(params, 1, height(method.context.space.to_unit(params)))
    return method.searcher


def test_every_result_at_a_rung_reaches_the_model_once_the_last_rung_included():
    run = search("bohb", trials=34, steps=9)
    observed = run.method.searcher.observed
    assert {rung: len(results) for rung, results in observed.items()} == {1: 18, 3: 16, 9: 12}
    assert sorted(loss for _, loss in observed[9]) == sorted(run.trace.query("step == 9").val_loss)


def test_diverged_trials_reach_the_model_as_the_worst():
    run = search("bohb", Toy(height=diverging), trials=60)
    losses = [loss for results in run.method.searcher.observed.values() for _, loss in results]
    assert losses.count(math.inf) == run.record["trials"]["diverged"] > 0


def test_no_model_is_built_whose_good_points_would_include_diverged_ones():
    searcher = taught(cube(2), lambda point: bowl(point) if point[0] < 0.05 else math.inf, 100)
    searcher.suggest("0")
    assert not searcher.model.kde_models


def test_densities_are_the_librarys():
    searcher = taught(WITH_CHOICE, lambda point: bowl(point[:2]), 100)
    searcher.suggest("0")
    points = np.array([vector for vector, _ in searcher.observed[1]])
    for kde in searcher.model.kde_models[1].values():
        np.testing.assert_allclose(
            np.exp(searcher.model.log_density(kde, points)), np.maximum(kde.pdf(points), 1e-32)
        )


@pytest.mark.filterwarnings("ignore")
def test_picks_are_distributed_as_the_librarys():
    searcher = taught(WITH_CHOICE, lambda point: bowl(point[:2]), 100, num_samples=6)
    searcher.suggest("0")
    np.random.seed(0)
    configs, notes = zip(*(searcher.model.get_config(1) for _ in range(300)), strict=True)
    stock = np.array([[config[name] for name in sorted(config)] for config in configs])
    ours = np.array([searcher.model.pick() for _ in range(1000)])
    assert all(note["model_based_pick"] for note in notes)
    assert stats.ks_2samp(ours, stock, method="asymp").pvalue.min() > 0.01


def test_a_choice_on_which_all_good_points_agree_is_picked():
    searcher = taught(WITH_CHOICE, lambda point: bowl(point[:2]) + 5 * (point[2] < 0.7), 100)
    assert {searcher.suggest("0")["kernel"] for _ in range(20)} == {"c"}


def test_an_error_in_the_model_is_not_hidden_by_a_random_draw(monkeypatch):
    monkeypatch.setattr("hpobench.methods.bohb.cdist", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        search("bohb")


def test_the_random_fraction_is_kept_and_the_model_is_bounded():
    run = search("bohb", Toy(cube(2)), trials=MOST_POINTS + 200, steps=1, random_fraction=0.25)
    assert (run.trials.origin == "random").mean() == pytest.approx(0.25, abs=0.04)
    assert len(run.method.searcher.model.losses[1]) == MOST_POINTS
