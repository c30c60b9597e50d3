import json
from functools import cache

import numpy as np
import pytest

import hpobench
from hpobench.core.history import History, PastTask
from hpobench.methods.thaw.cost_model import CostModel
from hpobench.methods.thaw.curve_model import Belief, CurveModel, Places
from hpobench.methods.thaw.curves import Curves, normal_scores, rungs_for
from hpobench.methods.thaw.worth import expected_improvement, improvement_per_second
from tests.methods.toy import PLAIN, Toy, bowl, cube, history_for, search


def places(points, trials):
    points = np.array(points, float).reshape(len(trials), -1)
    return Places(points, np.zeros(len(points)), np.ones((len(points), 1)), np.array(trials))


@pytest.mark.parametrize(
    ("evaluations", "rungs"),
    [(1, [1]), (2, [1, 2]), (25, [1, 2, 4, 7, 13, 25]), (640, [10, 20, 40, 80, 160, 320, 640])],
)
def test_rungs_about_double(evaluations, rungs):
    assert list(rungs_for(evaluations)) == rungs


def test_scores_depend_only_on_the_order_of_the_losses():
    assert list(normal_scores(np.array([1, 2, 3.0]))) == list(normal_scores(np.array([-9, 1e30, np.inf])))


def test_a_living_trial_stays_in_the_model_however_many_are_better():
    curves = Curves(8, places([0], [0]).take([]))
    for loss in range(100):
        curves.pass_rung(curves.begin(np.zeros(1), places([0], [-1])), loss)
    dropped = set(range(100)) - set(curves.thinned(10, [])[0])
    assert dropped <= set(curves.thinned(10, [curves.courses[trial] for trial in dropped])[0])


def test_a_first_result_says_how_its_own_trial_and_its_neighbours_will_end():
    model = CurveModel(1, rungs_for(16))
    belief = Belief(model, places([0.1, 0.9], [0, 1]), np.array([0, 0]), np.array([1.0, -1.0]))
    good, beside_good, beside_poor, poor = belief.means(places([0.1, 0.1, 0.9, 0.9], [0, -1, -1, 1]))[0][
        :, -1
    ]
    assert good > beside_good > beside_poor > poor


def test_the_fit_finds_the_axis_that_matters():
    points = np.random.default_rng(0).random((60, 3))
    model = CurveModel(3, np.ones(1))
    for _ in range(3):
        model.fit(places(points, range(60)), np.zeros(60, int), np.sin(8 * points[:, 1]))
    assert 3 * model.scales[1] < min(model.scales[[0, 2]])


def test_a_probe_that_reveals_the_end_is_worth_more_than_one_that_does_not():
    lead, one = np.full(2, -1.0), np.ones(2)
    telling, blind = improvement_per_second((lead - 9, lead), (one, one, np.array([0.9, 0])), (one, 50 * one))
    assert telling > 2 * blind
    assert expected_improvement(np.zeros(1), np.ones(1)) == pytest.approx(1 / np.sqrt(2 * np.pi))


def test_costs_are_a_product_of_factors():
    model, points = CostModel(2, 10), np.random.default_rng(0).random((40, 2))
    for point in points:
        model.add(point, 3 * 16 ** point[0])
    assert model.seconds(np.array([[0, 0.5], [1, 0.5]])) == pytest.approx([3, 48], rel=0.05)


def test_cost_counts_in_full_at_first_and_less_as_time_is_spent():
    model, ends = CostModel(1, 10), places([[0.0], [1.0]], [0, 1])
    for point, seconds in zip(ends.points, (0.25, 4), strict=True):
        model.add(point, seconds)
    model.spend(25)
    assert model.prices(np.array([16])) == 16 and not model.with_trend(ends).expected.any()
    model.spend(1000)
    cheap, costly = model.with_trend(ends).expected
    assert 1 < model.prices(np.array([16])) < 4 and cheap < 0 < costly


def test_of_two_equally_good_regions_it_searches_the_cheaper():
    def picks(**settings):
        task = Toy(cube(2), lambda p: (p[0] - 0.3) ** 2, cost=lambda p: 30 ** p[1])
        runs = (search("thaw", task, trials=60, seed=seed, **settings) for seed in range(2))
        return np.mean([run.trials.query("origin == 'model'").x1.mean() for run in runs])

    assert picks() < 0.25 < picks(weigh_cost=False)


class SizePaysLate(Toy):
    def start(self, params, seed, budget):
        curve = super().start(params, seed, budget)
        curve.head_start = lambda step: 0.1 / step - 0.3 * params["x0"] * (step / budget.max_steps) ** 2
        return curve


def test_it_moves_on_to_costly_models_whose_worth_no_probe_shows():
    task = SizePaysLate(cube(5), lambda p: bowl(p[1:]), cost=lambda p: 100 ** p[0])
    runs = (search("thaw", task, trials=None, time_s=1000, steps=16, seed=seed) for seed in range(2))
    # A search that stays frugal ends near 0.55.
    assert np.mean([run.record["best"]["params"]["x0"] for run in runs]) > 0.65


def test_no_more_trials_are_paused_than_allowed():
    run = search("thaw", trials=None, time_s=100, most_paused=3)
    assert run.record["trials"]["cut"] <= 3 + 4 + 1 < run.record["trials"]["pruned"]


@cache
def first_losses(sign):
    task = Toy(cube(4))
    past = history_for(task.space, tasks=3, points=80).tasks
    history = History(tuple(PastTask(t.name, t.points, sign * t.losses) for t in past)) if sign else None
    return search("thaw", task, trials=60, history=history).trials.best_val_loss


def test_a_history_gives_a_head_start_and_a_misleading_one_is_overcome():
    assert 3 * first_losses(1)[:4].mean() < first_losses(0)[:4].mean() < first_losses(-1)[:4].mean()
    assert first_losses(-1).min() < search("random", Toy(cube(4)), trials=60).trials.best_val_loss.min()


def test_a_fork_is_the_leader_at_a_lower_rate():
    run = search("thaw", Toy(PLAIN), steps=25, trials=60)
    lineage = run.table("lineage.csv")
    born, forks = lineage[lineage.parent.isna()].set_index("trial"), lineage.dropna(subset="parent")
    assert len(forks) == run.record["actions"]["exploits"] > 0
    for fork in forks.itertuples():
        parent = born.loc[fork.parent]
        assert (fork.lr, fork.width) == (pytest.approx(max(1e-6, 0.2 * parent.lr)), parent.width)
        assert list(run.trace.step[run.trace.trial == fork.trial]) == [fork.step + 1]
    assert not search("thaw", Toy(PLAIN), steps=25, trials=60, fork_factor=None).record["actions"]["exploits"]


def test_the_schedule_of_a_winning_fork_repeats_its_loss(tmp_path):
    # One window a step at a high rate leaves much noise for a fork to take out.
    keys = {"task": "pydocs", "budget": "smoke", "budget.max_steps": 200, "budget.eval_every": 20}
    keys |= {"budget.model.batch_size": 1, "budget.eval_chars": 2048}
    (tmp_path / "space.yaml").write_text("lr: {type: float, low: 0.01, high: 0.1, log: true}")
    searching = {"space": tmp_path / "space.yaml", "budget.time_s": 1.5, "budget.workers": 1}
    # Whether a fork wins a given search turns on the CPU's last bits.
    for seed in range(10):
        run = hpobench.run(
            keys | searching, method="thaw", backend="sim", seed=seed, out=tmp_path / str(seed)
        )
        schedule = run.path / "schedule.json"
        if schedule.exists() and len(json.loads(schedule.read_text())["schedule"]) == 2:
            break
    else:
        pytest.fail("No fork won.")
    again = hpobench.train(keys, schedule=schedule, seed=seed, out=tmp_path / "again")
    assert again.trace.set_index("step").val_loss[run.best["step"]] == run.best["val_loss"]
