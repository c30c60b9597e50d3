import json

import numpy as np
import pytest

from tests.methods.toy import AWKWARD, UNIT, Run, Toy, bowl, cube, diverging, search


def exploits(run):
    return run.table("lineage.csv").dropna(subset="parent")


def donors_and_clones(run):
    """For each exploit: the params that the donor had at that step, and those that the clone got."""
    latest = {}
    for row in run.table("lineage.csv").itertuples():
        if not np.isnan(row.parent):
            yield latest[row.parent], row
        latest[row.trial] = row


@pytest.mark.parametrize("workers", [1, 4, 8, 12])
def test_a_population_trains_together_and_the_next_starts_when_it_ends(workers):
    run = search("pbt", trials=24, steps=12, workers=workers)
    trace = run.trace.assign(population=run.trace.trial // 8)
    assert trace.population.is_monotonic_increasing
    assert (exploits(run).trial // 8 == exploits(run).parent // 8).all()
    for _, rows in trace.groupby("population"):
        assert rows[rows.step == 1].index.max() < rows[rows.step == 7].index.min()
        at_start = rows.wallclock_s - rows.busy_s < rows.wallclock_s.min() - 1e-4
        assert at_start.sum() == min(workers, 8)
    assert set(exploits(run).trial // 8) == {0, 1, 2}


def test_workers_wait_little_at_the_end_of_a_population():
    assert search("pbt", trials=40, steps=25).record["utilisation"] > 0.95


def test_steps_travel_with_the_weights_and_compute_is_counted_apart():
    run = search("pbt", Toy(cost=lambda point: 1 + 8 * point[1]), trials=16, steps=24)
    assert set(run.trace.groupby("trial").step.last()) == {24}
    assert list(run.trials.steps) == list(run.trace.groupby("trial").size())
    assert set(run.trials.steps) != {24}
    for exploit in exploits(run).itertuples():
        later = run.trace.query("trial == @exploit.trial and wallclock_s > @exploit.wallclock_s")
        assert later.step.iloc[0] == exploit.step + 1


def test_each_loss_stands_beside_the_params_that_gave_it():
    run = search("pbt", trials=16, steps=12)
    space = run.task.space
    for trial in run.trials.to_dict("records"):
        step = run.trace.query("val_loss == @trial['best_val_loss']").step.iloc[0]
        assert trial["best_val_loss"] == pytest.approx(bowl(space.to_unit(trial)) + 0.1 / step)


def test_a_mutation_multiplies_by_a_factor_and_stays_in_the_space():
    run = search(
        "pbt",
        Toy({"beta2": UNIT | {"low": 0.1, "high": 0.9999}}, lambda p: -p[0]),
        steps=30,
        resample_probability=0,
    )
    pairs = list(donors_and_clones(run))
    assert max(params["beta2"] for params in run.task.started) == 0.9999
    assert len(pairs) > 20
    for donor, clone in pairs:
        assert clone.beta2 in (max(donor.beta2 * 0.8, 0.1), min(donor.beta2 * 1.2, 0.9999))


def test_the_shape_and_whatever_decides_it_travel_with_the_weights():
    space = AWKWARD | {
        "width": AWKWARD["width"] | {"mutable": False},
        "experts": {"type": "int", "low": 1, "high": 9, "mutable": False, "when": {"bias": True}},
    }
    pairs = list(donors_and_clones(search("pbt", Toy(space), steps=30, resample_probability=0.5)))
    changed = {name for name in space for a, b in pairs if str(getattr(a, name)) != str(getattr(b, name))}
    assert changed == {"kernel", "degree", "shift", "lr"}


def test_nothing_is_copied_during_the_burn_in_or_between_intervals():
    run = search("pbt", steps=20, burn_in=6, perturbation_interval=4)
    assert set(exploits(run).step) == {6, 10, 14, 18}


@pytest.mark.parametrize("workers", [1, 2])
def test_a_population_ends_even_if_training_makes_the_loss_worse(monkeypatch, workers):
    monkeypatch.setattr("tests.methods.toy._Curve.head_start", staticmethod(float))
    run = search(
        "pbt", Toy(cube(2)), trials=8, time_s=5000, steps=12, workers=workers, perturbation_interval=1
    )
    assert run.record["trials"] == {"finished": 8}


def test_ended_members_are_forgotten():
    assert not search("pbt", Toy(height=diverging), trials=30).method.scheduler._trial_state


def test_beats_random_search_for_the_same_trials():
    def median_best(method):
        return np.median(
            [search(method, Toy(cube(3)), trials=8, steps=90, seed=s).best_height for s in range(5)]
        )

    assert median_best("pbt") < 0.5 * median_best("random")


@pytest.mark.parametrize("space", ["small", "large"])
def test_on_a_gpt_the_optimiser_has_the_recorded_values_and_the_schedule_replays(
    cli, tmp_path, monkeypatch, space
):
    from hpobench.tasks.gpt.trainer import Trainer

    names, used, advance = ["lr", "beta1", "beta2", "eps", "weight_decay"], {}, Trainer.advance

    def advance_and_read_back(trainer, steps):
        loss = advance(trainer, steps)
        used[loss] = [getattr(trainer._optimiser, name) for name in names]
        return loss

    monkeypatch.setattr(Trainer, "advance", advance_and_read_back)
    monkeypatch.setattr("hpobench.analysis.trace_plot.draw_trace", lambda *_: None)
    common = ["task=pydocs", "budget=smoke", "budget.max_steps=80"]
    limits = ["budget.time_s=null", "budget.max_trials=8", "method.perturbation_interval=2"]
    # Every rate is too low, which favours a winner whose rate was raised on the way.
    limits.append("space.lr.high=1e-3")
    # Which member wins depends on the last bits of the losses, so seeds are tried until a clone does.
    for seed in range(12):
        words = [f"space={space}", *common, *limits, f"seed={seed}", f"out={seed}"]
        assert cli("run", "method=pbt", "backend=sim", *words).returncode == 0
        run = Run({file.name: file.read_text() for file in (tmp_path / str(seed)).iterdir()}, None, None)
        if len(json.loads(run.files["schedule.json"])["schedule"]) > 1:
            break
    lineage = run.table("lineage.csv")
    assert len(exploits(run)) == run.record["actions"]["exploits"] > 3
    for row in run.trace.itertuples():
        recorded = lineage.query("trial == @row.trial and wallclock_s < @row.wallclock_s").iloc[-1]
        assert used[row.val_loss] == list(recorded[names])

    assert len(json.loads(run.files["schedule.json"])["schedule"]) > 1
    assert (
        cli("train", f"schedule={seed}/schedule.json", f"seed={seed}", *common, "out=replay").returncode == 0
    )
    replayed = json.loads((tmp_path / "replay" / "run.json").read_text())["best"]
    assert (replayed["val_loss"], replayed["step"]) == (
        run.record["best"]["val_loss"],
        run.record["best"]["step"],
    )
