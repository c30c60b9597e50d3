"""Importing from Optuna and Ray Tune, from files that their own code wrote."""

import math
from types import SimpleNamespace

import numpy as np
import optuna
import pytest
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend

from hpobench.core.errors import InputError
from hpobench.tasks.table.importing import ImportSettings, import_table
from hpobench.tasks.table.store import open_table
from tests.tasks.table.helpers import replay


def accuracy(trial):
    lr = trial.suggest_float("lr", 1e-4, 1, log=True)
    if trial.suggest_categorical("loss", ["hinge", "huber", None]) == "huber":
        trial.suggest_int("delta", 1, 5)
    for epoch in range(3):
        trial.report(lr * (epoch + 1), epoch)
        if trial.number == 1:
            raise optuna.TrialPruned
        if trial.number == 2:
            raise MemoryError
    return lr * 3


def journal(path):
    return JournalStorage(JournalFileBackend(str(path)))


def imported(source, **settings):
    notes = import_table(source, ImportSettings(out=source.with_name("out"), **settings))
    return open_table(str(source.with_name("out"))), " ".join(notes)


@pytest.mark.parametrize("storage", [lambda path: f"sqlite:///{path}", journal], ids=["sqlite", "journal"])
def test_an_optuna_study_replays_to_its_own_best(tmp_path, storage):
    path, sampler = tmp_path / "study", optuna.samplers.RandomSampler(0)
    study = optuna.create_study(
        storage=storage(path), study_name="mine", direction="maximize", sampler=sampler
    )
    study.optimize(accuracy, n_trials=10, catch=MemoryError)
    study.ask()
    before = path.read_bytes()
    table, notes = imported(path)
    assert path.read_bytes() == before
    assert table.space.to_dict()["delta"]["when"] == {"param_loss": ["huber"]}
    assert table.space.to_dict()["lr"] == {"type": "float", "low": 1e-4, "high": 1, "log": True}
    assert "maximises" in notes and "want of a result: 1" in notes

    rows = {row.params["lr"]: row for row in table.curves("mine").rows()}
    whole, pruned, failed = (rows[trial.params["lr"]] for trial in study.trials[:3])
    assert len(rows) == 10 and (whole.steps, pruned.steps, failed.steps) == ([1, 2, 3], [1], [1, 2])
    assert math.isnan(failed.losses[-1])
    assert whole.costs_s[-1] == pytest.approx(study.trials[0].duration.total_seconds())
    assert replay(tmp_path / "out", budget__time_s=1e6)[0]["best"]["val_loss"] == -study.best_value


def test_repeats_are_dropped_and_an_objective_must_be_picked(tmp_path):
    study = optuna.create_study(storage=journal(tmp_path / "log"), directions=["minimize", "maximize"])
    study.optimize(lambda trial: (trial.suggest_int("n", 7, 7), trial.number + 1), n_trials=3)
    with pytest.raises(InputError, match="Set metric="):
        imported(tmp_path / "log")
    with pytest.raises(InputError, match="has no study 'other'"):
        imported(tmp_path / "log", study="other")
    table, notes = imported(tmp_path / "log", metric="1")
    assert table.curves(study.study_name).losses.tolist() == [-1]
    assert "repeat a configuration: 2" in notes


def test_a_damaged_database_is_bad_input(tmp_path):
    (tmp_path / "study.db").write_bytes(b"SQLite format 3\0" + bytes(100))
    with pytest.raises(InputError, match="Optuna can't read"):
        imported(tmp_path / "study.db")


class LoggedTrial(SimpleNamespace):
    __hash__ = object.__hash__


def log_trial(folder, config, scores, configs=None):
    from ray.tune.logger import JsonLoggerCallback

    logger = JsonLoggerCallback()
    logger._restore_from_remote = lambda *_: None
    folder.mkdir(parents=True)
    trial = LoggedTrial(config=config, local_path=folder, init_local_path=lambda: None)
    logger.log_trial_start(trial)
    (folder / "params.pkl").write_text("Opening this as a pickle would fail.")
    for step, score in enumerate(scores, 1):
        result = {"eval": {"score": score}, "training_iteration": step, "time_total_s": 1.5 * step}
        logger.log_trial_result(step, trial, result | {"config": configs[step - 1] if configs else config})
    logger.log_trial_end(trial)


@pytest.fixture
def experiment(tmp_path):
    folder = tmp_path / "tune_2025"
    log_trial(folder / "a", {"lr": 1e-4, "net": {"sizes": [8, 8]}, "epochs": 2}, [0.5, 0.75])
    log_trial(folder / "b", {"lr": 0.1, "net": {"sizes": [16]}, "epochs": 2}, [np.float32("nan")])
    log_trial(folder / "c", {"lr": 0.01, "net": {"sizes": [16]}, "epochs": 2}, [])
    with (folder / "a" / "result.json").open("a") as log:
        log.write('{"eval": {"sco')
    return folder


def test_a_ray_experiment_is_read_from_its_json_alone(experiment):
    table, notes = imported(experiment, metric="eval/score", mode="max")
    first, second = table.curves("tune_2025").rows()
    assert first.params == {"epochs": 2, "lr": 1e-4, "net/sizes": "[8, 8]"}
    assert (first.steps, first.losses, first.costs_s) == ([1, 2], [-0.5, -0.75], [1.5, 3])
    assert math.isnan(second.losses[0]) and table.space.dimensions["lr"].log
    assert "guessed" in notes and "want of a eval/score: 1" in notes


def test_ray_needs_a_metric_a_direction_and_fixed_hyperparameters(experiment):
    with pytest.raises(InputError, match=r"Set metric=.*eval/score"):
        imported(experiment)
    with pytest.raises(InputError, match="mode=min or mode=max"):
        imported(experiment, metric="eval/score")
    log_trial(experiment / "d", {"lr": 0.1}, [1, 2], configs=[{"lr": 0.1}, {"lr": 0.12}])
    with pytest.raises(InputError, match="d changes its hyperparameters"):
        imported(experiment, metric="eval/score", mode="max")


def test_a_given_space_holds_the_trials_to_it(experiment, tmp_path):
    (tmp_path / "space.yaml").write_text("lr: {type: float, low: 1e-3, high: 1}")
    with pytest.raises(InputError, match=r"tune_2025, a \(1 more after it\): lr '0.0001' is outside"):
        imported(experiment, metric="eval/score", mode="max", space=tmp_path / "space.yaml")


@pytest.mark.slow
def test_a_real_ray_experiment_replays_to_its_own_best(tmp_path):
    from ray import tune

    from hpobench.backends.cluster import private_ray

    def train(config):
        for step in range(1, 4):
            tune.report({"loss": config["x"] + 1 / step})

    with private_ray(cpus=1, gpus=0):
        results = tune.Tuner(
            train,
            param_space={"x": tune.uniform(0, 1)},
            tune_config=tune.TuneConfig(num_samples=3, reuse_actors=True),
            run_config=tune.RunConfig(name="real", storage_path=str(tmp_path), verbose=0),
        ).fit()
    table, _ = imported(tmp_path / "real")
    assert [row.steps for row in table.curves("real").rows()] == [[1, 2, 3]] * 3
    best = results.get_best_result("loss", "min")
    found = replay(tmp_path / "out", budget__time_s=1e6)[0]["best"]
    assert (found["val_loss"], found["params"]) == (best.metrics["loss"], best.config)
