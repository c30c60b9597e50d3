import math

import pytest

from tests.methods.toy import PLAIN, Toy, bowl, diverging, search

MIXED = PLAIN | {
    "kernel": {"type": "choice", "values": ["a", "b", "c"]},
    "one": {"type": "choice", "values": [1]},
}


def steps_reached(trials):
    return trials.steps.value_counts().to_dict()


@pytest.mark.parametrize("workers", [1, 4, 50])
def test_brackets_follow_the_papers_formula(workers):
    trials = search("hyperband", trials=49 + 27, steps=27, workers=workers).trials
    assert steps_reached(trials[:27]) == {1: 18, 3: 6, 9: 2, 27: 1}
    assert steps_reached(trials[27:39]) == {3: 8, 9: 2, 27: 2}
    assert steps_reached(trials[39:45]) == {9: 4, 27: 2}
    assert steps_reached(trials[45:49]) == {27: 4}
    assert steps_reached(trials[49:]) == steps_reached(trials[:27])


def test_the_best_are_promoted_and_go_on_from_where_they_paused():
    run = search("sha", trials=27, steps=27)
    first_losses = run.trace.query("step == 1").set_index("trial").val_loss
    assert list(run.trials.steps[first_losses.sort_values().index]) == [27, 9, 9] + [3] * 6 + [1] * 18
    assert not run.trace.duplicated(["trial", "step"]).any()
    assert run.record["actions"]["promoted"] == 9 + 3 + 1


@pytest.mark.parametrize(
    ("steps", "factor", "rungs"),
    [(30, 4, {2, 8, 30}), (25, 3, {1, 3, 8, 25}), (243, 3, {1, 3, 9, 27, 81, 243})],
)
def test_rungs_count_back_from_the_last_evaluation(steps, factor, rungs):
    trials = search("sha", trials=factor ** (len(rungs) - 1), steps=steps, reduction_factor=factor).trials
    assert set(trials.steps) == rungs


@pytest.mark.parametrize("workers", [1, 4])
def test_a_part_filled_bracket_is_halved_and_finished(workers):
    assert steps_reached(search("sha", trials=10, steps=27, workers=workers).trials) == {
        1: 6,
        3: 2,
        9: 1,
        27: 1,
    }


@pytest.mark.parametrize("method", ["sha", "hyperband", "bohb"])
@pytest.mark.parametrize("seed", range(4))
def test_trials_that_end_between_rungs_never_leave_a_bracket_waiting(method, seed):
    task = Toy(height=diverging, length=lambda point: 27 if point[1] < 0.4 else math.ceil(12 * point[2]))
    run = search(method, task, trials=100, steps=27, workers=1 + seed, seed=seed)
    assert len(run.trials) == 100
    assert "cut" not in run.record["trials"]


@pytest.mark.parametrize("method", ["hyperband", "bohb"])
def test_an_open_ended_run_keeps_few_trials_waiting_and_every_worker_busy(method):
    run = search(method, trials=None, time_s=3000, steps=27)
    scheduler = run.method.scheduler
    assert len(run.trials) > 500
    assert run.record["utilisation"] > 0.99
    assert run.record["trials"]["cut"] <= 49
    assert len(scheduler._brackets) <= 5
    assert len(scheduler._trial_info) <= run.record["trials"]["cut"] + 1


@pytest.mark.parametrize("method", ["hyperband", "bohb"])
@pytest.mark.parametrize("steps", [8, 27, 30])
@pytest.mark.parametrize("factor", [2, 3, 4])
@pytest.mark.parametrize("workers", [1, 4])
def test_the_first_bracket_is_promoted_under_a_time_budget(method, steps, factor, workers):
    time_s = 60 * steps / workers
    options = {"steps": steps, "workers": workers, "reduction_factor": factor}
    run = search(method, Toy(MIXED, bowl), trials=None, time_s=time_s, **options)
    first_bracket = run.trials[: factor ** round(math.log(steps, factor))]
    assert list(first_bracket.status).count("finished") == 1
    assert not run.record["never_acted"]
