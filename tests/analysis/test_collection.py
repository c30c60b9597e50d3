import shutil

import pytest

from hpobench.analysis.collection import collect
from hpobench.analysis.verdict import cautions
from hpobench.core.errors import InputError

RESULTS = [(1, 3), (2, 2)]
TRAINING = {
    "clock": "wall",
    "config.space.x": {"type": "float", "low": 0.5, "high": 0.5},
    "config.budget.time_s": None,
    "config.budget.max_trials": 1,
    "config.backend": {"name": "direct", "threads": 2},
}


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("data_sha256", "b" * 64),
        ("config.task.model.x", 0.7),
        ("config.space.x.high", 2),
        ("config.budget.time_s", 10),
        ("config.budget.max_trials", 50),
        ("config.budget.max_steps", 2),
        ("config.budget.eval_every", 2),
        ("config.budget.workers", 2),
        ("clock", "wall"),
        ("config.cost.step.fixed", 0.002),
        ("config.backend.thinking", "measured"),
        ("config.backend.gpus_per_trial", 0.25),
        ("config.backend.address", "127.0.0.1:6379"),
    ],
)
def test_runs_that_differ_are_never_pooled(write_run, runs, key, value):
    write_run("asha", 0, RESULTS)
    write_run("asha", 1, RESULTS, {key: value})
    first, second = collect([runs]).comparisons
    assert [run.seed for comparison in (first, second) for run in comparison.runs("asha")] == [0, 1]
    assert first.title != second.title
    assert "#" not in second.title


def test_where_the_data_lies_makes_no_difference(write_run, findings):
    write_run("asha", 0, RESULTS)
    write_run("asha", 1, RESULTS, {"config.task.path": "/elsewhere/text.txt"})
    assert findings().comparison.scale == "1 method, 1 task, 2 seeds"


def test_tasks_are_ranked_together_only_under_one_budget(write_run, runs):
    for task, time_s, trainings in ("a", 9, 20), ("b", 30, 20), ("c", 9, 10):
        budget = {"config.budget.time_s": time_s, "config.budget.trainings": trainings}
        write_run("asha", 0, RESULTS, {"config.task_name": task} | budget)
    assert [[task.name for task in c.tasks] for c in collect([runs]).comparisons] == [["a", "b"], ["c"]]


def test_a_task_that_lacks_a_method_is_reported_apart(write_run, runs):
    for task, method in ("a", "random"), ("a", "asha"), ("b", "random"):
        write_run(method, 0, RESULTS, {"config.task_name": task})
    assert [c.methods for c in collect([runs]).comparisons] == [["random", "asha"], ["random"]]


@pytest.mark.parametrize(
    ("key", "values", "labels"),
    [
        ("config.method.kappa", (1, 2), ["gp kappa=1", "gp kappa=2"]),
        ("config.method.searcher.depth", (1, 2), ["gp searcher.depth=1", "gp searcher.depth=2"]),
        ("config.task.cosine_steps", (None, 5), ["gp", "gp task.cosine_steps=5"]),
        ("config.history.source", ("/a/old", "/a/new"), ["gp history.source=old", "gp history.source=new"]),
        ("config.history.source", ("/a/old", "/b/old"), ["gp #1", "gp #2"]),
    ],
)
def test_different_settings_get_different_labels(write_run, findings, key, values, labels):
    for value in values:
        write_run("gp", 0, RESULTS, {key: value})
    assert findings().comparison.methods == labels


def test_a_method_keeps_its_label_across_kinds_of_task(write_run, runs):
    write_run("asha", 0, RESULTS, {"config.task.warmup_steps": 0})
    write_run("asha", 0, RESULTS, {"config.task": {"kind": "table"}})
    assert collect([runs]).methods == ["asha"]


def test_a_studys_labels_name_the_methods(write_study, findings, runs):
    entries = [
        (
            {"method": "mine", "method.kappa": k, "space": "small"},
            ("gp", 0, RESULTS, {"config.method.kappa": k}),
        )
        for k in (1, 2)
    ]
    write_study(runs, entries)
    assert findings().comparison.methods == ["mine kappa=1", "mine kappa=2"]


def test_a_run_found_twice_counts_once(write_study, tmp_path):
    study = write_study(tmp_path / "study", [({"method": "mine"}, ("asha", 0, RESULTS))])
    (tmp_path / "link").symlink_to(study)
    shutil.copytree(study, tmp_path / "copy")
    found = collect([study / "runs", study, study, tmp_path / "link", tmp_path / "copy"])
    assert [(c.methods, c.seeds) for c in found.comparisons] == [(["mine"], "1 seed")]
    assert [entry.run for entry in found.left_out] == ["copy/runs/run0000"]


def test_incomplete_runs_are_listed_and_left_out(write_study, runs):
    cut = {"complete": False, "ended": "interrupted"}
    write_study(runs, [({}, ("a", 0, RESULTS)), ({}, ("a", 1, [(1, 0)], cut)), ({}, ("a", 2, RESULTS))])
    shutil.rmtree(runs / "runs" / "run0002")
    found = collect([runs])
    assert found.comparisons[0].tasks[0].finals("a").tolist() == [2]
    assert [entry.reason for entry in found.left_out] == [
        "incomplete (interrupted)",
        "incomplete (not begun)",
    ]


def test_only_trainings_of_the_same_task_are_its_reference(write_run, runs):
    write_run("asha", 0, RESULTS)
    write_run(None, 0, [(1, 4)], TRAINING)
    write_run(None, 1, [(1, 6)], TRAINING)
    write_run(None, 0, [(1, 7)], TRAINING | {"config.space.x": {"type": "float", "low": 0.1, "high": 0.1}})
    write_run(None, 0, [(1, 8)], TRAINING | {"config.budget.max_steps": 5})
    search, longer_training = collect([runs]).comparisons
    references = {label: losses.tolist() for label, losses in search.tasks[0].reference_losses().items()}
    assert (search.methods, references) == (["asha"], {"default configuration": [4, 6], "x=0.1": [7]})
    assert longer_training.methods == ["default configuration"]


def test_idle_methods_and_notes_are_flagged(write_run, findings):
    write_run(
        "pbt", 0, RESULTS, {"never_acted": ["exploits"], "notes": ["Used 7 rows.", "pbt never copied."]}
    )
    write_run("pbt", 1, RESULTS, {"notes": ["Used 12 rows."]})
    write_run("pbt", 2, RESULTS)
    idle, note = cautions(findings().comparison)
    assert idle.startswith("pbt never acted as declared in 1 of 3 runs (exploits: 0)")
    assert note == "pbt, in 2 of 3 runs, for example: Used 7 rows."


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("run.json", '{"format": 1, "complete": true}', "run.json is damaged"),
        ("run.json", '{"format": 99}', "format 99"),
        ("trace.csv", "", "holds no result"),
        (
            "trials.csv",
            "trial,status,origin,steps,best_val_loss\n0,cut,random,many,1\n",
            "trials.csv is damaged",
        ),
    ],
)
def test_a_damaged_run_is_refused_by_name(write_run, runs, file, content, words):
    (write_run("a", 0, RESULTS) / file).write_text(content)
    with pytest.raises(InputError, match=words):
        collect([runs])
