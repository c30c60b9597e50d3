import json

import numpy as np
import pandas as pd

from hpobench.analysis.figures.one_run import ancestry, lineage_figure, schedule_figure
from hpobench.analysis.figures.style import drawing, styles_for
from hpobench.analysis.importance import importance
from hpobench.core.stored import StoredRun


def test_importance_finds_what_the_loss_depends_on(write_run):
    generator = np.random.default_rng(0)
    params = [
        {"idle": generator.random(), "kind": "ab"[trial % 2], "fixed": 1, "x": generator.random()}
        for trial in range(120)
    ]
    results = [(i / 20, 3 * p["x"] + (p["kind"] == "b")) for i, p in enumerate(params)]
    found = importance(StoredRun.in_folder(write_run("a", 0, results, params=params)))
    assert list(found.drops.index) == ["x", "kind", "idle"]
    assert abs(found.drops["idle"]) < 0.02
    assert found.r_squared > 0.9


def test_importance_does_not_take_longer_training_for_a_better_setting(write_run):
    losses = np.random.default_rng(0).random(80).tolist()
    path = write_run("a", 0, [(1, loss) for loss in losses])
    with (path / "trace.csv").open("a") as trace:
        trace.writelines(f"2,{trial},0,2,-5,-5,0.1\n" for trial in range(40))
    found = importance(StoredRun.in_folder(path))
    assert (found.step, found.losses.tolist()) == (1, losses)
    assert found.r_squared < 0.2


def test_a_few_trials_give_no_importance(write_run):
    assert importance(StoredRun.in_folder(write_run("a", 0, [(1, 1), (2, 2)]))) is None


def test_ancestry_follows_only_the_copies_that_the_winner_inherited():
    rows = [(1, 1, 0), (2, 2, 3), (3, 2, 1), (4, 1, 3), (6, 2, 0)]
    copies = pd.DataFrame(rows, columns=["wallclock_s", "trial", "parent"])
    assert ancestry(copies, 2, 5, pd.Series([0.0] * 4)) == [(0, 0), (1, 0), (1, 1), (3, 1), (3, 2), (5, 2)]


def test_lineage_and_schedule_figures(write_run):
    path = write_run("pbt", 0, [(1, 3), (5, 2)], {"best.step": 9})
    (path / "lineage.csv").write_text(
        "wallclock_s,trial,parent,step,x\n0,0,,0,0.1\n0,1,,0,0.5\n2,1,0,4,0.12\n"
    )
    changes = [{"step": 0, "params": {"x": 0.1, "y": 1}}, {"step": 4, "params": {"x": 0.12, "y": 1}}]
    (path / "schedule.json").write_text(json.dumps({"format": 1, "schedule": changes}))
    with drawing():
        lineage, schedule = (draw(StoredRun.in_folder(path)) for draw in (lineage_figure, schedule_figure))
    assert [[0, 0], [2, 0], [2, 1], [5, 1]] in [line.get_xydata().tolist() for line in lineage.axes[1].lines]
    (axes,) = schedule.axes
    assert axes.lines[0].get_xydata().tolist() == [[0, 0.1], [4, 0.12], [9, 0.12]]


def test_each_method_has_its_own_style_and_shipped_ones_keep_theirs():
    styles = styles_for(["random", *(f"mine {number}" for number in range(40)), "asha"])
    assert len(set(styles.values())) == 42
    assert styles["asha"] == styles_for(["asha"])["asha"]
