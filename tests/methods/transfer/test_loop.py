import dataclasses
import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import hpobench
from hpobench.core import extras
from hpobench.core.errors import InputError
from hpobench.core.history import History, PastTask
from hpobench.methods.transfer.scores import MOST_TASKS
from tests.methods.toy import LIGHT, Toy, bowl, cube, history_for, plan, search

SQUARE = Toy(cube(2)).space
LEARN_THEIR_START = ["gp_li", "rgpe_li", "rgpe_taf", "tnp"]
# Enough to be of use, in two dimensions.
CAPABLE = {"tnp": {"pretraining": 400, "width": 64, "batch_size": 8, "meta_iterations": 12}}


def with_losses(history, change):
    return History(tuple(dataclasses.replace(task, losses=change(task.losses)) for task in history.tasks))


@pytest.mark.parametrize("method", LIGHT)
def test_runs_under_asha(method):
    run = search(method, trials=14, under_asha=True)
    assert not run.record["never_acted"]
    assert {action for action, count in run.record["actions"].items() if count} == {
        "pruned",
        "promoted",
        "model_picks",
    }


@pytest.mark.parametrize("method", LEARN_THEIR_START)
def test_the_initial_points_cover_two_kinds_of_past_task(method):
    optima, random = np.array([[0.2, 0.75], [0.8, 0.25]]), np.random.default_rng(0)
    samples = [(optima[number % 2], random.random((40, 2))) for number in range(4)]
    tasks = (PastTask(str(n), x, np.square(x - best).sum(axis=1)) for n, (best, x) in enumerate(samples))
    settings = CAPABLE.get(method, {}) | {"design_steps": 30, "initial_points": 2}
    run = search(
        method, Toy(cube(2)), trials=3, steps=1, workers=1, history=History(tuple(tasks)), **settings
    )
    assert list(run.trials.origin) == ["prior", "prior", "model"]
    assert np.abs(run.trials[:2].sort_values("x0")[["x0", "x1"]] - optima).max(axis=None) < 0.17


def test_gradient_ascent_improves_on_the_candidates():
    def first_height(steps):
        options = {"candidates": 4, "initial_points": 1, "design_steps": steps}
        history = history_for(Toy(cube(4)).space, points=60)
        return search("gp_li", Toy(cube(4)), trials=1, history=history, **options).best_height

    assert first_height(100) < 0.5 * first_height(0)


@pytest.mark.parametrize("method", ["gp", "mtgp", "efficient"])
def test_points_that_are_pending_together_lie_apart(method):
    searcher = plan(method, Toy(cube(2)), candidates=2048).build_method().searcher
    points = []
    for trial in map(str, range(9)):
        searcher.on_trial_placed(trial, params := dict(searcher.suggest(trial)))
        points.append(SQUARE.to_unit(params))
        if len(points) <= 5:
            searcher.on_trial_complete(trial, {"val_loss": bowl(points[-1]), "diverged": False})
    assert np.median(pdist(points[5:])) > 0.05


@pytest.mark.parametrize("method", ["tnp", "rgpe_taf", "mtgp", "efficient"])
def test_blow_ups_in_a_history_count_only_as_its_worst(method):
    def trials(*blow_ups):
        def spoil(losses):
            losses = losses.copy()
            losses[np.argsort(losses)[-3:]] = blow_ups
            return losses

        history = with_losses(history_for(SQUARE), spoil)
        return search(method, Toy(cube(2)), trials=7, steps=1, history=history).files["trials.csv"]

    assert trials(1e9, 1e30, math.inf) == trials(1e6, 2e6, 3e6)


@pytest.mark.parametrize("method", ["tnp", "rgpe_taf"])
def test_recovers_from_a_history_whose_best_points_diverge(method):
    task = Toy(cube(2), lambda point: math.nan if point[0] < 0.5 else bowl(point[::-1]))
    run = search(method, task, trials=25, steps=1, workers=1, **CAPABLE.get(method, {}))
    assert run.trials.status[0] == "diverged"
    assert run.best_height < 0.02


@pytest.mark.slow
@pytest.mark.parametrize("method", ["tnp", "rgpe_taf"])
def test_a_misleading_history_leaves_it_no_worse_than_random_search(method):
    misleading = with_losses(history_for(SQUARE, tasks=6, points=40), np.negative)

    def mean_best(name, **settings):
        runs = (
            search(name, Toy(cube(2)), trials=30, steps=1, workers=1, seed=s, **settings) for s in range(6)
        )
        return np.mean([run.best_height for run in runs])

    # A kernel that is fitted only to the first few, clustered results would crawl away from them.
    settings = CAPABLE.get(method, {"refit_growth": 1.05})
    assert mean_best(method, history=misleading, **settings) < mean_best("random")


def test_smac_draws_every_second_trial_at_random():
    assert list(search("smac", trials=8, workers=1).trials.origin[2:]) == ["random", "model"] * 3


def test_too_many_past_tasks_are_refused():
    with pytest.raises(InputError, match=r"Set history\.tasks"):
        plan("rgpe", history=history_for(Toy().space, tasks=MOST_TASKS + 1, points=2)).build_method()


@pytest.mark.parametrize(
    "case",
    [
        "gp inference=exact",
        "gp initial_points=0",
        "gp candidates=1000000",
        "gp under_asha=3",
        "smac random_every=1",
        "bohamiann step_size=1",
        "efficient cross_weight=1.5",
        "cnp width=60",
        "cnp pretraining=gpu",
        "tnp attention=soft",
        "tnp meta_rate=0",
    ],
)
def test_a_bad_setting_is_refused_by_name(cli, tmp_path, case):
    method, setting = case.split()
    words = ["task=table", "task.path=gpt-large", "history.source=others", f"method={method}"]
    done = cli("run", *words, f"method.{setting}")
    assert (done.returncode, f"method.{setting.partition('=')[0]}" in done.stderr) == (2, True), done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("method", ["gp", "rgpe_taf", "mtgp", "efficient"])
def test_without_botorch_the_error_names_the_extra(method, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(hpobench.InputError, match=r"hpobench\[transfer\]"):
        plan(method).build_method()
