"""What every YAML file in conf/method is held to."""

import logging
import math
import warnings
from functools import cache

import numpy as np
import pytest

from hpobench.core.prior import Prior
from tests.methods.toy import AWKWARD, LIGHT, METHODS, PLAIN, Toy, bowl, cube, diverging, search, spec_of

# The transfer methods share one loop, for which these stand in the quick suite's longer tests.
SLOW = set(LIGHT) - {"gp", "tnp"}
# A neural process knows nothing until it is trained.
TRAINED = {"cnp": {"pretraining": 200}, "tnp": {"pretraining": 200}}
# Nor can a model learn where the loss blows up if it is hardly ever refitted.
REFITTED = {m: {"refit_growth": 1.1} for m, light in LIGHT.items() if "refit_growth" in light}
TRAINED["cqr_asha"] = {"refit_every": 12, "trees": 25}
REFITTED["dngo"]["epochs"] = 200


def marked(methods):
    return [pytest.param(m, marks=[pytest.mark.slow] if m in SLOW else []) for m in methods]


every_method = pytest.mark.parametrize("method", METHODS)
every_method_at_length = pytest.mark.parametrize("method", marked(METHODS))
every_model = pytest.mark.parametrize(
    "method", marked(m for m in METHODS if "model_picks" in spec_of(m).acts)
)


@cache
def awkward_run(method, workers):
    return search(method, Toy(AWKWARD, diverging), trials=70, workers=workers)


def learns_its_start(method):
    return "design_steps" in spec_of(method).searcher


def first_params(run):
    """Each trial's, as it began. trials.csv has those of its best loss, which PBT may have changed."""
    born = run.table("lineage.csv").query("parent.isna()") if "lineage.csv" in run.files else run.trials
    return born.set_index("trial")


def assert_ran_out(run, trials):
    assert run.record["complete"]
    assert len(run.trials) == trials
    assert "cut" not in run.record["trials"]


@every_method
def test_declares_itself(method):
    spec = spec_of(method)
    assert spec.summary
    assert {"acts", "needs", "synchronous"} <= spec.model_fields_set


@every_method
@pytest.mark.parametrize("workers", [1, 4])
def test_stays_in_an_awkward_space_and_survives_divergence(method, workers):
    run = awkward_run(method, workers)
    space = run.task.space
    assert_ran_out(run, 70)
    # One worker that starts from learned points may never stray there.
    assert run.record["trials"].get("diverged") or (workers == 1 and learns_its_start(method))
    for params in run.task.started:
        assert params == space.clip(params)
        assert list(map(type, params.values())) == list(map(type, space.clip(params).values()))


@every_method
@pytest.mark.parametrize("workers", [1, 4])
def test_acts_as_declared_and_in_no_other_way(method, workers):
    record = awkward_run(method, workers).record
    spec, acted = spec_of(method), {action for action, count in record["actions"].items() if count}
    assert acted - set(spec.may_act) == set(spec.acts)


@every_method
def test_pauses_only_if_it_says_that_it_needs_checkpoints(method):
    run = awkward_run(method, 4)
    resumed = len(run.task.started) > len(run.trials)
    assert resumed == ("checkpoints" in spec_of(method).needs)


@every_method
def test_random_points_are_the_shared_priors_in_order(method):
    run = awkward_run(method, 4)
    prior = Prior(run.task.space, seed=0)
    drawn = first_params(run).loc[run.trials.query("origin == 'random'").trial]
    assert list(drawn.lr) == [prior.draw()["lr"] for _ in drawn.lr]
    assert len(drawn) or set(run.trials.origin) == {"prior"}


@every_method_at_length
@pytest.mark.parametrize("workers", [1, 3, 8])
def test_keeps_the_worker_cap_and_uses_the_whole_time(method, workers):
    time_s = 400 / workers
    run = search(method, trials=None, time_s=time_s, workers=workers)
    ends, starts = run.trace.wallclock_s.to_numpy(), (run.trace.wallclock_s - run.trace.busy_s).to_numpy()
    at_once = ((starts < ends[:, None] - 1e-4) & (ends >= ends[:, None])).sum(axis=1)
    assert at_once.max() == workers
    assert time_s - 2 < ends.max() <= time_s
    # A population of 8 can't keep 8 workers busy to its last step.
    if workers < 8 or "exploits" not in spec_of(method).acts:
        assert run.record["utilisation"] > 0.9


@every_method
def test_survivors_reach_the_last_evaluation_and_none_goes_past_it(method):
    run = search(method, steps=10)
    assert_ran_out(run, 40)
    last_steps = run.trace.groupby("trial").step.last()
    assert run.trace.step.max() == 10
    assert list(last_steps == 10) == list(run.trials.status == "finished")


@every_method
def test_repeats_with_its_seed(method):
    np.random.seed(12345)
    again = search(method, Toy(AWKWARD, diverging), trials=70, workers=4)
    assert again.files["trace.csv"] == awkward_run(method, 4).files["trace.csv"]
    assert search(method, trials=5, seed=1).files["trace.csv"] != search(method, trials=5).files["trace.csv"]


@every_method
@pytest.mark.parametrize(
    ("task", "options"),
    [
        pytest.param({}, {"steps": 1}, id="one evaluation"),
        pytest.param({"length": lambda point: 1 + int(8 * point[1])}, {}, id="short curves"),
        pytest.param({"space": cube(1)}, {}, id="one axis"),
        pytest.param({"height": lambda point: 1.0}, {}, id="flat"),
        pytest.param({"height": lambda point: 1 / int(point[0] < 0.7)}, {}, id="failures"),
        pytest.param({"height": lambda point: bowl(point) - 5}, {"workers": 32}, id="many workers"),
        pytest.param({}, {"trials": 1}, id="one trial"),
    ],
)
def test_runs_to_its_end(method, task, options):
    options = {"trials": 25} | options
    assert_ran_out(search(method, Toy(**task), **options), options["trials"])


@every_method
@pytest.mark.parametrize("values", [["only"], [True, False, None]])
def test_a_space_with_few_points_or_just_one(method, values):
    space = {"pick": {"type": "choice", "values": values}, "depth": {"type": "int", "low": 2, "high": 2}}
    run = search(method, Toy(space), trials=25)
    assert_ran_out(run, len(values) if method == "grid" else 25)
    assert {params["pick"] for params in run.task.started} == set(values)


@every_method
def test_ends_cleanly_when_a_tables_rows_run_out(method):
    assert_ran_out(search(method, Toy(AWKWARD, rows=31), trials=100), 31)


@every_method
def test_is_silent(method, capfd):
    heard = []
    listener = logging.Handler()
    listener.emit = heard.append
    loggers = [logging.getLogger(name) for name in ("ray", "optuna", "hpbandster")]
    for logger in loggers:
        logger.addHandler(listener)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            search(method, Toy(AWKWARD, diverging), trials=60)
    finally:
        for logger in loggers:
            logger.removeHandler(listener)
    assert not heard
    assert capfd.readouterr() == ("", "")


@every_method
def test_says_so_if_it_never_acted(method):
    record = search(method, trials=1, steps=1).record
    assert record["never_acted"] == spec_of(method).acts


def median_best(method, height, space, seeds=5):
    options = {"trials": 80, "steps": 3, "workers": 2} | TRAINED.get(method, {})
    runs = (search(method, Toy(space, height), seed=seed, **options) for seed in range(seeds))
    return np.median([run.best_height for run in runs])


@every_model
def test_beats_random_search(method):
    assert median_best(method, bowl, cube(4)) < 0.5 * median_best("random", bowl, cube(4))


@every_model
@pytest.mark.parametrize("blown_up", [math.nan, 1e30])
def test_learns_to_avoid_a_blown_up_region(method, blown_up):
    if method == "blendsearch" and blown_up == 1e30:
        pytest.xfail("FLAML takes its scale from the first result, which here is a finite blow-up")
    task = Toy(cube(2), lambda p: blown_up if p[0] > 0.4 else bowl(p))
    run = search(method, task, trials=100, steps=3, **(TRAINED | REFITTED).get(method, {}))
    picks = run.trials.query("origin == 'model'")
    # Random search would have 0.6. The transfer loop's plain EI explores anew once it has pinned the optimum.
    late, whole = (picks.x0.tail(30) > 0.4).mean(), (picks.x0 > 0.4).mean()
    assert late < 0.3 or (method in LIGHT and whole < 0.4)
    # A tenth of the safe region lies this low.
    low = [bowl(point) < 0.013 for point in picks[["x0", "x1"]].to_numpy()]
    assert max(np.mean(low[-30:]), np.mean(low)) > 0.2


@every_model
def test_an_optimum_in_a_corner_neither_ends_the_search_nor_repeats_points(method):
    run = search(method, Toy(cube(2), np.sum), trials=60, steps=3)
    assert_ran_out(run, 60)
    assert not run.trials.duplicated(["x0", "x1"]).any()


@pytest.mark.parametrize("method", [m for m in METHODS if not learns_its_start(m)])
def test_first_learning_rates_are_spread_on_a_log_scale(method):
    """Three of the five decades lie under 1e-3. So do two of the three values of a grid.

    Initial points that are learned from a history aren't meant to be spread.
    """
    planned = [search(method, Toy(PLAIN), trials=4, steps=1, seed=seed) for seed in range(25)]
    rates = np.array([params["lr"] for run in planned for params in run.task.started])
    assert 0.48 < (rates < 1e-3).mean() < 0.75
