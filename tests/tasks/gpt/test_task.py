import pytest
import torch

import hpobench
from hpobench.runs.planner import Planner

SMOKE = {"task": "pydocs", "budget": "smoke"}


@pytest.mark.parametrize(
    ("budget", "widths", "seconds"), [("paper", (64, 384), (2400, 4800)), ("laptop", (16, 96), (60, 120))]
)
def test_the_budget_gives_the_ranges_and_the_time(budget, widths, seconds):
    small, large = (
        Planner("run").plan({"task": "pydocs", "budget": budget, "space": s}) for s in ("small", "large")
    )
    assert (small.budget.time_s, large.budget.time_s) == seconds
    assert (len(small.task.space.axes), len(large.task.space.axes)) == (5, 11)
    prior = large.task.prior(0, large.budget)
    for params in (prior.draw() for _ in range(300)):
        assert params["n_embd"] % params["n_head"] == 0
        assert widths[0] <= params["n_embd"] <= widths[1]
    assert (large.task.settings.eval_chars is None) == (budget == "paper")


def test_the_width_that_is_used_is_the_width_recorded(tmp_path):
    run = hpobench.train(SMOKE, params={"n_head": 3, "n_embd": 17}, keep_weights=True, out=tmp_path)
    saved = torch.load(tmp_path / "weights.pt", weights_only=True)
    assert saved["model"]["transformer.wte.weight"].shape[1] == run.best["params"]["n_embd"] == 18


def test_the_kept_weights_and_the_whole_score_are_those_of_the_winners_best_step(tmp_path):
    run = hpobench.run(
        SMOKE, backend="sim", space="large", keep_weights=True, out=tmp_path, **{"budget.max_trials": 12}
    )
    task = Planner("run").plan(SMOKE | {"space": "large"}).task
    trainer = task.trainer(run.best["params"], seed=0)
    assert trainer.advance(run.best["step"]) == pytest.approx(run.best["val_loss"], abs=2e-3)
    assert trainer.evaluate(whole=True) == pytest.approx(run.best["whole_val_loss"], abs=2e-3)
    assert run.best["whole_val_loss"] != run.best["val_loss"]
    saved = torch.load(tmp_path / "weights.pt", weights_only=True)["model"]
    torch.testing.assert_close(saved, trainer.weights(), atol=2e-2, rtol=0)


def test_a_finite_blow_up_stops_the_trial_at_once(tmp_path):
    with pytest.raises(hpobench.RunError, match="diverged"):
        hpobench.train(SMOKE, params={"lr": 3.0}, out=tmp_path)
    [run] = hpobench.load_runs(tmp_path)
    assert (len(run.trace), run.trials["status"][0], run.best) == (1, "diverged", None)
    assert 10 < run.trace["val_loss"][0] < float("inf")


@pytest.mark.parametrize("option", [{"warmup_steps": 20}, {"cosine_steps": 20}, {"clip": 0.01}])
def test_each_training_option_reaches_the_trainer(tmp_path, option):
    plain = hpobench.train(SMOKE, out=tmp_path / "plain")
    changed = hpobench.train(SMOKE | {f"task.{k}": v for k, v in option.items()}, out=tmp_path / "changed")
    assert changed.best["val_loss"] != plain.best["val_loss"]


def test_a_text_too_short_for_the_block_says_so(tmp_path):
    (tmp_path / "note.txt").write_text("a short note " * 10)
    with pytest.raises(hpobench.InputError, match="too short for a block size of 16"):
        hpobench.train({"task.path": tmp_path / "note.txt"}, task="text", budget="smoke")


def test_a_text_with_over_256_characters_trains(tmp_path):
    (tmp_path / "été 漢.txt").write_text(
        "".join(map(chr, range(0x4E00, 0x4E00 + 400))) * 10, encoding="utf-8"
    )
    keys = {"task.path": tmp_path / "été 漢.txt", "params.lr": 0.02}
    losses = hpobench.train(keys, task="text", budget="smoke", out=tmp_path / "out").trace["val_loss"]
    assert losses.iloc[-1] < losses.iloc[0] - 0.5
