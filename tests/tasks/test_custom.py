import copy
import random
from pathlib import Path

import pytest

import hpobench
from hpobench.runs.planner import Planner
from tests import toy

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_model"
DIGITS = {
    "task": "custom",
    "task.target": f"{EXAMPLE}/digits.py:Digits",
    "task.space": f"{EXAMPLE}/space.yaml",
}


def test_the_worked_example_learns(tmp_path):
    run = hpobench.run(
        DIGITS, method="pbt", backend="sim", out=tmp_path, budget={"max_trials": 8, "max_steps": 12}
    )
    assert run.best["val_loss"] < 0.6
    assert not run.record["failures"]


def test_a_clone_keeps_its_mutated_rate_and_a_resumed_trial_its_losses():
    plan = Planner("run").plan(DIGITS)
    params = {"lr": 0.01, "batch_size": 200, "width": 8, "optimiser": "adam"}
    donor, resumed, clone = (plan.task.start(params | {"lr": lr}, 0, plan.budget) for lr in (0.01, 0.01, 0.5))
    donor.advance()

    for learner in (resumed, clone):
        learner.load_state_dict(copy.deepcopy(donor.state_dict()))
    assert clone.state_dict()["model"]["optimiser"]["param_groups"][0]["lr"] == 0.5
    assert resumed.advance() == donor.advance()


def test_auto_is_100_steps_and_a_minute():
    budget = Planner("run").plan(toy.settings()).budget
    assert (budget.eval_every, budget.max_steps, budget.time_s) == (1, 100, 60)


def test_trials_that_seed_the_global_generator_disturb_nothing(tmp_path):
    random.seed(5)
    expected = random.random()
    random.seed(5)
    one, four = (
        hpobench.run(
            toy.settings("GlobalNoise", max_trials=4, max_steps=5, workers=n),
            method="random",
            backend="sim",
            out=tmp_path / str(n),
        ).trace
        for n in (1, 4)
    )
    assert one["val_loss"].tolist() == four.sort_values(["trial", "step"])["val_loss"].tolist()
    assert random.random() == expected


def test_steps_cost_what_they_are_measured_to_take(tmp_path):
    run = hpobench.run(
        toy.settings("Slow", max_trials=4, max_steps=3), method="random", backend="sim", out=tmp_path
    )
    assert run.trace["busy_s"].min() >= 0.02
    assert run.record["elapsed_s"] < run.trace["busy_s"].sum()


@pytest.mark.parametrize("method", ["pbt", "hyperband", "bohb", "sha"])
def test_a_class_with_no_state_is_refused_by_methods_that_pause(method):
    with pytest.raises(hpobench.InputError, match="needs state_dict"):
        hpobench.run(toy.settings("Stateless"), method=method)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("class Other: pass", "has no Model"),
        ("class Model:\n    def __init__(self, params, seed): pass", "needs a method `step"),
        ("class Model:\n    def step(self): pass", "needs `__init__"),
        ("import no_such_library", "No module named 'no_such_library'"),
        ("class Model(:", "SyntaxError"),
    ],
)
def test_a_class_that_cannot_work_is_refused_up_front(tmp_path, source, cause):
    (tmp_path / "model.py").write_text(source)
    with pytest.raises(hpobench.InputError, match=cause):
        hpobench.run(toy.settings() | {"task.target": f"{tmp_path}/model.py:Model"})
