import pytest

from hpobench.core.prior import Prior
from hpobench.runs.planner import Planner
from hpobench.tasks.gpt import calibration


def test_the_fit_recovers_a_known_model_on_unseen_shapes():
    task = Planner("run").plan({"task": "pydocs", "space": "large", "budget": "laptop"}).task
    prior = Prior(task.space, 0)
    shapes = [prior.draw() for _ in range(80)]
    timings = [
        calibration.Timing(
            p,
            0.02,
            1e-3 + 2e-8 * p["batch_size"] * p["block_size"] * p["n_layer"] * p["n_embd"],
            0.01 * p["n_layer"],
            1e-3,
        )
        for p in shapes
    ]
    model = calibration.fit(task, timings[:50])
    assert model.step["activations"] == pytest.approx(2e-8, rel=0.01)
    assert task.seconds("setup", shapes[-1], model) == pytest.approx(0.02, rel=0.01)
    assert calibration.relative_errors(task, model, timings[50:], steps=40).max() < 0.01


def test_calibrate_writes_a_model_that_the_virtual_clock_uses(cli, tmp_path):
    assert "unseen shapes" in cli("calibrate", "budget=smoke", "shapes=30", "out=my cost.yaml").stdout
    keys = {"task": "pydocs", "budget": "smoke", "backend": "sim"}
    shipped, own = (
        Planner("run").plan(keys | cost) for cost in ({}, {"cost": str(tmp_path / "my cost.yaml")})
    )
    assert 0 < own.task.full_training_s(own.budget) != shipped.task.full_training_s(shipped.budget)
    assert own.fingerprint() != shipped.fingerprint()
