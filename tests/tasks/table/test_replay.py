import dataclasses
import json
import math
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from hpobench.core.budget import Budget
from hpobench.core.errors import InputError
from hpobench.runs.config import CONF
from hpobench.tasks.table.store import open_table
from hpobench.tasks.table.task import TableTask
from tests.methods.toy import light_overrides
from tests.tasks.table.helpers import LINE, curves_of, files_of, plan_on, replay, write_table

METHODS = sorted(path.stem for path in (CONF / "method").glob("*.yaml") if path.stem != "pbt")
CONDITIONAL = LINE | {
    "kind": {"type": "choice", "values": ["a", "b", "c"]},
    "depth": {"type": "int", "low": 1, "high": 9, "when": {"kind": "b"}},
}


def awkward_records(shape):
    records = []
    for row, x in enumerate(np.linspace(0, 1, 24).tolist()):
        params, length = {"x": x}, {"ragged": 1 + row % 9, "single": 1}.get(shape, 9)
        if shape == "conditional":
            params |= {"kind": "abc"[row % 3]} | ({"depth": 1 + row % 9} if row % 3 == 1 else {})
        for step in range(1, length + 1):
            loss = (x - 0.3) ** 2 + 1 / step
            if shape == "non-finite" and row % 3 == 0 and step > row % 4:
                loss = (math.nan, math.inf, -math.inf, 1e19)[row // 3 % 4]
            records.append(params | {"loss": loss} | ({} if shape == "single" else {"step": step}))
    return records


@pytest.fixture(scope="module", params=["conditional", "non-finite", "ragged", "single"])
def awkward(request, tmp_path_factory):
    space = CONDITIONAL if request.param == "conditional" else LINE
    return write_table(tmp_path_factory.mktemp("table"), awkward_records(request.param), space)


@pytest.fixture
def bowl(tmp_path):
    losses = {x / 10: [(x / 10 - 0.3) ** 2 + 1 / step for step in range(1, 7)] for x in range(11)}
    return write_table(tmp_path / "bowl", curves_of(losses))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_replays_recorded_rows_once_and_stops_when_they_run_out(awkward, method):
    light = light_overrides(method, plan_on(awkward).task.space, awkward / "past")
    record, trace, trials = replay(awkward, method=method, budget__time_s=1e6, **light)
    recorded = pd.read_parquet(awkward / "table.parquet")
    assert record["complete"] and not record["failures"]
    assert trials.x.is_unique and len(trials) == record["table"]["rows_used"]
    # A grid may have fewer points than the table has rows.
    assert len(trials) == 24 or method == "grid"
    assert "cut" not in set(trials.status)
    keys = ["x", "step"] if "step" in recorded else ["x"]
    joined = trace.merge(trials[["trial", "x"]]).merge(recorded, on=keys)
    assert len(joined) == len(trace) and not joined.duplicated(keys).any()
    np.testing.assert_array_equal(joined.val_loss, joined.loss)
    if "depth" in trials:
        assert (trials.depth.notna() == (trials.kind == "b")).all()


def test_pbt_and_held_params_and_ray_are_refused(bowl):
    with pytest.raises(InputError, match="backend=sim with task=shakespeare"):
        plan_on(bowl, method="pbt")
    with pytest.raises(InputError, match=r"params\.x can't be held"):
        plan_on(bowl, params__x=0.5)
    with pytest.raises(InputError, match="nothing to train"):
        plan_on(bowl, backend="ray")


def test_a_seed_gives_the_same_bytes_and_another_seed_does_not(bowl):
    first, again, other = (files_of(plan_on(bowl, method="asha", seed=s))["trace.csv"] for s in (1, 1, 2))
    assert first == again != other


def test_the_default_budget_is_twenty_trainings_of_every_step(bowl):
    budget = plan_on(bowl).budget
    assert (budget.time_s, budget.max_steps, budget.eval_every) == (20 * 6 / 4, 6, None)
    assert plan_on(bowl, budget__trainings=3, budget__workers=1, budget__max_steps=4).budget.time_s == 12


def test_recorded_costs_drive_the_clock(tmp_path):
    table = write_table(tmp_path, curves_of({0.5: [3.0, 2.0, 1.0]}, cost_s=lambda step: step**2))
    _, trace, _ = replay(table)
    assert list(trace.wallclock_s) == [1, 4, 9] and list(trace.busy_s) == [1, 3, 5]


def test_a_table_that_counts_from_zero_pays_for_step_zero(tmp_path):
    _, trace, _ = replay(write_table(tmp_path, [{"x": 0.5, "step": s, "loss": 1.0} for s in range(3)]))
    assert list(trace.step) == [0, 1, 2] and list(trace.wallclock_s) == [1, 2, 3]


def test_max_steps_and_eval_every_are_obeyed(bowl):
    record, trace, trials = replay(bowl, budget__max_steps=5, budget__eval_every=2)
    first = trace[trace.trial == 0]
    assert list(first.step) == [2, 4, 5] and list(first.busy_s) == [2, 2, 1]
    assert set(trials.status) == {"finished"}
    assert (record["table"]["best"], record["table"]["worst"]) == pytest.approx((0.2, 0.69))


def test_steps_that_the_table_lacks_are_refused(tmp_path):
    table = write_table(tmp_path, [{"x": 0.5, "step": step, "loss": 1.0} for step in (40, 80, 120)])
    with pytest.raises(InputError, match="eval_every=50 asks for steps"):
        plan_on(table, budget__eval_every=50)
    with pytest.raises(InputError, match="before the first result, at step 40"):
        plan_on(table, budget__max_steps=39)


def test_a_row_with_no_result_within_max_steps_is_never_drawn(tmp_path):
    records = [{"x": 0.1, "step": 1, "loss": 2.0}, {"x": 0.9, "step": 5, "loss": 1.0}]
    record, _, trials = replay(write_table(tmp_path, records), budget__max_steps=3)
    assert list(trials.x) == [0.1] and record["table"]["rows"] == 1


def test_extremes_leave_out_what_lies_past_a_divergence(tmp_path):
    losses = {0.1: [4.0, math.nan, 0.0], 0.2: [3.0, 1.0, 2.0], 0.3: [-math.inf, 9.0, 9.0]}
    record, _, trials = replay(write_table(tmp_path, curves_of(losses)))
    assert (record["table"]["best"], record["table"]["worst"]) == (1.0, 4.0)
    assert sorted(trials.status) == ["diverged", "diverged", "finished"]


@pytest.mark.parametrize(("seconds", "used", "flagged"), [(6, 5, False), (7, 10, True)])
def test_using_over_half_the_rows_is_flagged(bowl, seconds, used, flagged):
    # A sixth trial is waiting, and would tip the count if it were taken for used.
    record, _, trials = replay(bowl, budget__time_s=seconds - 0.5, budget__workers=5)
    assert record["table"]["rows_used"] == len(trials) == used
    assert any("more than half" in note for note in record["notes"]) == flagged


def test_a_proposal_becomes_the_nearest_unseen_row(bowl):
    prior = plan_on(bowl).build_method().context.prior
    assert [prior.place({"x": 0.32})["x"] for _ in range(3)] == [0.3, 0.4, 0.2]
    assert prior.facts()["table"]["median_distance"] == pytest.approx(0.08)
    assert not prior.notes()
    assert sorted(prior.draw()["x"] for _ in range(8)) == [0, 0.1, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
    assert prior.exhausted


def test_proposals_that_move_far_are_noted(tmp_path):
    prior = (
        plan_on(write_table(tmp_path, curves_of({0.0: [1.0], 0.1: [1.0], 1.0: [1.0]})))
        .build_method()
        .context.prior
    )
    prior.place({"x": 0.5})
    assert "median distance of 0.40" in prior.notes()[0]


def test_no_choice_is_nearer_for_being_listed_next(tmp_path):
    space = LINE | {"kind": CONDITIONAL["kind"]}
    records = [{"x": 0.6, "kind": "b", "loss": 1.0}, {"x": 0.5, "kind": "c", "loss": 1.0}]
    prior = plan_on(write_table(tmp_path, records, space)).build_method().context.prior
    assert prior.place({"x": 0.5, "kind": "a"})["kind"] == "c"


def test_a_task_carries_and_hashes_only_its_own_rows(tmp_path):
    def task(others, loss=1.0, space=LINE):
        records = [{"task": "other", "x": x, "loss": x} for x in np.linspace(0, 1, others)]
        return TableTask(str(write_table(tmp_path, [*records, {"x": 0.5, "loss": loss}], space)), "only", {})

    small, large = task(2), task(2000)
    assert small.data_sha256 == large.data_sha256
    assert len(pickle.dumps(small)) == len(pickle.dumps(large))
    budget = Budget(time_s=1, max_trials=None, max_steps=1, eval_every=None, workers=1)
    assert pickle.loads(pickle.dumps(large)).prior(0, budget).draw() == {"x": 0.5}
    assert task(2, loss=2.0).data_sha256 != small.data_sha256
    assert task(2, space={"x": LINE["x"] | {"high": 2}}).data_sha256 != small.data_sha256


def test_a_run_from_the_command_line_never_imports_torch(bowl, tmp_path):
    code = "import sys; from hpobench.cli.main import main; sys.exit(main() or 'torch' in sys.modules)"
    words = ["run", "task=table", f"task.path={bowl}", "backend=sim", f"out={tmp_path / 'run'}"]
    done = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "more than half" in done.stdout


@pytest.mark.parametrize("name", ["lcbench", "taskset", "cnn_cifar10", "svm", "deepar"])
def test_the_public_tables_run(public_tables, name):
    folder = public_tables / name
    record, _, _ = replay(folder, method="asha", task__name=open_table(str(folder)).task_names[0])
    assert record["table"]["best"] <= record["best"]["val_loss"] < record["table"]["worst"]


def test_random_search_on_svm_gives_the_known_distances(public_tables):
    distances, seeds = [], 20
    for name in open_table(str(public_tables / "svm")).task_names:
        plan = plan_on(
            public_tables / "svm",
            task__name=name,
            budget__max_trials=50,
            budget__time_s=None,
            budget__workers=1,
        )
        # Tasks that shared their seeds would share their luck.
        for seed in range(len(distances), len(distances) + seeds):
            files = files_of(dataclasses.replace(plan, seed=seed))
            table, lines = json.loads(files["run.json"])["table"], files["trace.csv"].splitlines()
            best = np.array([float(lines[evaluations].split(",")[5]) for evaluations in (1, 10, 50)])
            distances.append(100 * (best - table["best"]) / (table["worst"] - table["best"]))
    errors = np.std(distances, axis=0) / math.sqrt(len(distances))
    assert (abs(np.mean(distances, axis=0) - [54.36, 11.01, 3.05]) < 3 * errors).all()
