import os
from pathlib import Path

import numpy as np
import pytest

import hpobench
from experiments.page import Page
from experiments.transfer import results
from hpobench.runs.planner import Planner
from hpobench.runs.study_file import read_study
from tests.methods.toy import LIGHT

FOLDER = Path(results.__file__).parent
PLANNER = Planner("run")


@pytest.mark.parametrize(
    "file", sorted(FOLDER.rglob("*.yaml")), ids=lambda file: str(file.relative_to(FOLDER))
)
def test_each_variant_of_each_study_plans(file, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if "tables/" in file.read_text():
        os.symlink(request.getfixturevalue("public_tables"), "tables")
    if "task: shakespeare" in file.read_text():
        request.getfixturevalue("public_texts")
    study = read_study(file, {})
    size = "full-" * (file.parent != FOLDER)
    assert study.out == Path("results/studies", f"transfer-{size}{file.stem}")
    # One task of each table will do, and the full size differs in nothing else that can be refused.
    variants = {repr([v for k, v in cell.labels.items() if k != "task.name"]): cell for cell in study.cells}
    cells = list(variants.values())[: 1 if size else None]
    assert len({PLANNER.plan(cell.overrides).fingerprint() for cell in cells}) == len(cells)


def test_a_study_without_runs_is_said_to_have_none_and_loses_its_figure(tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / "transfer-svm.png").touch()
    blocks = results.blocks(Page(tmp_path, tmp_path))
    assert all(name.startswith("transfer-") and "has not been run" in text for name, text in blocks.items())
    assert not list((tmp_path / "figures").iterdir())


def test_the_blocks_hold_the_runs_own_numbers(tmp_path):
    light = ", ".join(f"{key}: {value}" for key, value in LIGHT["tnp"].items())
    (tmp_path / "study.yaml").write_text(
        "set: {task: table, task.path: logistic, budget: {workers: 1, time_s: null, max_trials: 20},"
        " history: {source: others, tasks: 2, points: 10}}\n"
        f"vary: {{method: [gp, rgpe_taf, {{label: tnp, name: tnp, {light}}}], task.name: [wine, leaf]}}"
    )
    runs = hpobench.study(tmp_path / "study.yaml", out=tmp_path / "studies" / "transfer-logistic")

    def distance(method, trials):
        chosen = [(run.trials, run.record["table"]) for run in runs if run.labels["method"] == method]
        return 100 * np.mean(
            [(t.best_val_loss[:trials].min() - e["best"]) / (e["worst"] - e["best"]) for t, e in chosen]
        )

    blocks = results.blocks(Page(tmp_path, tmp_path / "docs"))
    table, _, tnp, gp, *_ = blocks["transfer-targets"].splitlines()[2].strip("| ").split(" | ")
    assert table == "logistic"
    assert [float(tnp), float(gp)] == pytest.approx([distance("tnp", 10), distance("gp", 20)], rel=1e-3)
    assert "](../figures/transfer-logistic.png)" in blocks["transfer-logistic"]
    assert {path.suffix for path in (tmp_path / "figures").iterdir()} == {".png", ".pdf"}
