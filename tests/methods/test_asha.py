import math

import numpy as np
from ray.tune.schedulers import ASHAScheduler

from tests.methods.toy import Toy, bowl, plan, search


class _Trial:
    def __init__(self, number):
        self.trial_id = str(number)


def test_decides_as_rays_own_scheduler_does():
    ours = plan("asha", steps=27).build_method().scheduler
    stock = ASHAScheduler("training_iteration", "val_loss", "min", 27, 1, 3)
    generator, stops = np.random.default_rng(0), 0
    for trial in map(_Trial, range(200)):
        ours.on_trial_add(None, trial)
        stock.on_trial_add(None, trial)
        for evaluation in range(1, 27):
            result = {"training_iteration": evaluation, "val_loss": round(generator.random(), 2)}
            decision = ours.on_trial_result(None, trial, result)
            assert decision == stock.on_trial_result(None, trial, result)
            if decision == "STOP":
                stops += 1
                break
    assert 100 < stops < 200


def test_a_trial_that_blows_up_is_stopped_at_once_and_never_wins():
    losses = [math.nan, math.inf, 418_790.0]
    task = Toy(height=lambda point: losses[int(3 * point[1])] if point[0] > 0.5 else bowl(point))
    task.diverged_above = 10
    run = search("asha", task)
    blown_up = run.trials[run.trials.lr > math.sqrt(1e-6 * 0.1)]
    assert len(blown_up) > 10
    assert set(blown_up.status) == {"diverged"}
    assert set(blown_up.steps) == {1}
    assert run.record["best"]["trial"] not in set(blown_up.trial)
