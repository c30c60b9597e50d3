import json
import math
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml

import hpobench
from hpobench.analysis.collection import collect
from hpobench.core.errors import InputError
from hpobench.runs.planner import Planner
from tests.methods.toy import LIGHT, UNIT
from tests.tasks.table.helpers import files_of

SPACE = {"x": UNIT, "kind": {"type": "choice", "values": ["007", "b", None]}}
FAMILIES = {"target": "ours", "sister": "ours", "one": "theirs", "two": "theirs", "loner": None}
TNP = {"method": "tnp"} | {f"method.{key}": value for key, value in LIGHT["tnp"].items()}
PLANNER = Planner("run")


def write_table(folder, poisoned=(), space=SPACE):
    rows = [
        {"task": task, "x": x, "kind": kind, "loss": (x - 0.3 - number / 20) ** 2 + (kind == "b") / 9}
        for number, task in enumerate(FAMILIES)
        for x in np.linspace(0, 1, 8)
        for kind in ("007", "b")
    ]
    table = pd.DataFrame(rows)
    table.loc[table.task.isin(poisoned), "loss"] *= -1e9
    folder.mkdir()
    table.to_parquet(folder / "table.parquet")
    (folder / "space.yaml").write_text(yaml.safe_dump(space, sort_keys=False))
    described = {"task": list(FAMILIES), "family": list(FAMILIES.values()), "size": [5, 6, 7, 80, 900]}
    pd.DataFrame(described).to_csv(folder / "tasks.csv", index=False)
    return folder


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "table")


def keys_for(table, **history):
    keys = {"task": "table", "task.path": str(table), "task.name": "target", "method": "rgpe"}
    keys |= {"budget.max_trials": 6, "budget.time_s": None, "budget.workers": 1, "history.source": "others"}
    return keys | {f"history.{key}": value for key, value in history.items()}


def drawn(keys):
    return {task.name: task for task in PLANNER.plan(keys).build_method().context.history.tasks}


def earlier_run(table, name, out, **keys):
    return hpobench.run(keys_for(table) | {"method": "random", "task.name": name, "out": out} | keys)


@pytest.mark.parametrize("source", ["others", "a copy of the table", "runs"])
def test_poison_in_the_target_or_its_family_reaches_no_history_weights_or_cache(
    source, tmp_path, monkeypatch
):
    def outcome(*poisoned):
        folder = tmp_path / "-".join(["with", *poisoned])
        folder.mkdir()
        monkeypatch.setenv("HPOBENCH_CACHE", str(folder / "cache"))
        keys = keys_for(path := write_table(folder / "table", poisoned)) | TNP
        if source == "runs":
            for name in FAMILIES:
                plan = PLANNER.plan(keys_for(path) | {"method": "random", "task.name": name})
                (folder / "past" / name).mkdir(parents=True)
                for file, text in files_of(plan).items():
                    (folder / "past" / name / file).write_text(text)
        elif source != "others":
            # With no families of its own, so that the run's table has to say who is related.
            (shutil.copytree(path, folder / "past") / "tasks.csv").unlink()
        plan = PLANNER.plan(keys | ({} if source == "others" else {"history.source": str(folder / "past")}))
        first_points = [line.split(",")[5:] for line in files_of(plan)["trials.csv"].splitlines()[1:4]]
        cached = {file.name: file.read_bytes() for file in (folder / "cache").rglob("*.f32")}
        assert len(cached) == 2
        return plan.config["history"]["sha256"], cached, first_points

    clean = outcome()
    assert outcome("target", "sister") == clean
    assert all(map(lambda a, b: a != b, outcome("one", "two"), clean))


def test_a_live_task_is_known_in_a_table_by_its_data_under_any_name(public_texts, tmp_path):
    shutil.copy(public_texts / "tiny_shakespeare.txt", tmp_path / "plays.txt")
    keys = {"task": "text", "task.path": str(tmp_path / "plays.txt"), "space": "large", "budget": "laptop"}
    history = drawn(keys | {"method": "rgpe", "backend": "sim", "history.source": "gpt-large"})
    assert set(history) == {"moby_dick", "madame_bovary", "kalevala"}


def test_a_renamed_copy_of_the_target_is_left_out_too(table):
    rows = pd.read_parquet(table / "table.parquet")
    rows.loc[rows.task == "loner", "loss"] = rows.query("task == 'target'").loss.to_numpy()
    rows.to_parquet(table / "table.parquet")
    assert set(drawn(keys_for(table))) == {"one", "two"}


def test_the_seed_draws_nested_subsets_of_real_rows(table):
    whole, seen = drawn(keys_for(table)), set()
    assert set(whole) == {"one", "two", "loner"}
    assert whole["one"].features == {"size": 7}
    for seed in range(6):
        small, large = (drawn(keys_for(table, tasks=n, points=3 * n) | {"seed": seed}) for n in (1, 2))
        (name,) = small
        few, more, every = (
            {(*p, y) for p, y in zip(h[name].points, h[name].losses, strict=True)}
            for h in (small, large, whole)
        )
        assert (len(large), len(few), len(more)) == (2, 3, 6)
        assert few < more < every
        seen.add(name)
    assert len(seen) > 1


def test_negate_turns_losses_over_and_leaves_a_diverged_trial_the_worst(table):
    rows = pd.read_parquet(table / "table.parquet")
    rows.loc[rows.x == 1, "loss"] = math.nan
    rows.to_parquet(table / "table.parquet")
    usual, negated = (drawn(keys_for(table, negate=negate))["one"] for negate in (False, True))
    assert list(np.isinf(usual.losses)) == list(usual.points[:, 0] == 1) == list(negated.losses == np.inf)
    assert list(negated.losses[:-2]) == list(-usual.losses[:-2])


def test_only_the_contents_and_only_for_a_method_that_uses_them_enter_a_fingerprint(table, tmp_path):
    def fingerprint(method, **history):
        return PLANNER.plan(keys_for(table, **history) | {"method": method}).fingerprint()

    assert fingerprint("gp", source="nowhere", tasks=2) == fingerprint("gp", source=None)
    assert fingerprint("rgpe") == fingerprint("rgpe", source=str(shutil.copytree(table, tmp_path / "copy")))
    changes = [{}, {"tasks": 2}, {"points": 5}, {"negate": True}]
    changes.append({"source": str(write_table(tmp_path / "other", ["one"]))})
    assert len({fingerprint("rgpe", **change) for change in changes}) == len(changes)


def test_earlier_runs_of_one_task_are_merged_and_each_status_counts_as_it_should(table, tmp_path):
    runs = [earlier_run(table, "one", tmp_path / "past" / str(seed), seed=seed) for seed in (0, 1)]
    keys = keys_for(table, source=str(tmp_path / "past"))
    past = Planner("run").plan(keys).history.tasks
    assert [task.name for task in past] == ["one"]
    assert set(past[0].losses) == {loss for run in runs for loss in run.trials.best_val_loss}

    shutil.rmtree(runs[1].path)
    statuses = ["finished", "pruned", "cut", "diverged", "failed"]
    lines = [f"{n},{status},random,1,{n + 1},0.{n},{'007' * (n > 0)}" for n, status in enumerate(statuses)]
    (runs[0].path / "trials.csv").write_text(
        "\n".join(["trial,status,origin,steps,best_val_loss,x,kind", *lines])
    )
    (past,) = Planner("run").plan(keys).history.tasks
    assert past.points.tolist() == [[0, 5 / 6], [0.1, 1 / 6], [0.3, 1 / 6], [0.4, 1 / 6]]
    assert past.losses.tolist() == [1, 2, math.inf, math.inf]

    (runs[0].path / "lineage.csv").write_text("wallclock_s,trial,parent,step\n0,0,,0\n0,1,,0\n1,1,0,1\n")
    assert Planner("run").plan(keys).history.tasks[0].losses.tolist() == [1, math.inf, math.inf]

    (runs[0].path / "trials.csv").write_text("trial,status\n0,finished\n")
    with pytest.raises(InputError, match="is damaged"):
        Planner("run").plan(keys)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("history.source=null", "has no history"),
        ("history.source=nowhere", "is not a folder"),
        ("history.source=empty", "There is no run.json"),
        ("history.source=wider", "from another space: x is"),
        ("history.source=own", "neither target itself nor its family"),
        ("history.points=1", "The history says nothing"),
        ("history.tasks=0", "history.tasks"),
        ("history.points=many", "history.points"),
        ("history.sauce=others", "Did you mean history.source"),
    ],
)
def test_a_history_that_cant_be_used_is_refused_with_the_reason(change, reason, cli, table, tmp_path):
    (tmp_path / "empty").mkdir()
    write_table(tmp_path / "wider", space=SPACE | {"x": UNIT | {"high": 2}})
    if "own" in change:
        earlier_run(table, "sister", tmp_path / "own")
    words = ["task=table", f"task.path={table}", "task.name=target", "method=tnp", "history.source=others"]
    done = cli("run", *words, change, "out=out")
    assert (done.returncode, reason in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "out").exists()


def test_runs_in_another_space_and_others_without_a_table_are_refused(table, tmp_path):
    earlier_run(table, "one", tmp_path / "past")
    gpt = {"task": "pydocs", "budget": "smoke", "backend": "sim", "method": "tnp"}
    with pytest.raises(InputError, match=r"another space: it lacks lr, .*; it also has x and kind"):
        PLANNER.plan(gpt | {"history.source": str(tmp_path / "past")})
    with pytest.raises(InputError, match="pydocs is not in a table"):
        PLANNER.plan(gpt | {"history.source": "others"})


def test_a_study_mixes_both_kinds_of_method_and_the_report_ranks_them_together(table, tmp_path):
    fixed = {
        key: value
        for key, value in keys_for(table, source="table").items()
        if key not in ("method", "task.name")
    }
    study = {"set": fixed, "vary": {"method": ["random", "efficient"], "task.name": "all"}, "seeds": 2}
    (tmp_path / "study.yaml").write_text(json.dumps(study))
    runs = hpobench.study(tmp_path / "study.yaml", out=tmp_path / "out")
    (comparison,) = collect([tmp_path / "out"]).comparisons
    assert (comparison.methods, len(comparison.tasks)) == (["random", "efficient"], 5)
    histories = {
        run.labels["method"]: run.record.get("history") for run in runs if run.labels["task.name"] == "one"
    }
    assert histories == {"random": None, "efficient": {"target": 16, "sister": 16, "loner": 16}}
