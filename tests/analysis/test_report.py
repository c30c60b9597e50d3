import html
import re
import time

import matplotlib
import pytest

import hpobench
from hpobench.analysis import report, sections

AWKWARD = ["=cmd|<script>alert(1)</script>", r"_$\frac{$ & 100%", "../../up\nwards 名"]


def _files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_whole_report_with_awkward_labels(cli, write_study, tmp_path):
    entries = [
        (
            {"method": label},
            ("m", seed, [(1, 5 + seed), (2 + place, place + seed / 9)], {"config.task_name": task}),
        )
        for place, label in enumerate(AWKWARD)
        for seed in range(3)
        for task in ("$x^{", "<b>/..")
    ]
    entries[0][1][3].update({"never_acted": ["pruned"], "notes": ["<i>Mind</i> this.", "m never pruned."]})
    entries.append(({"method": "late"}, ("m", 0, [(1, 1)], {"complete": False, "ended": None})))
    study = write_study(tmp_path / "my study (1)", entries)
    done = cli("report", study)
    assert (done.returncode, done.stderr) == (0, "")

    files = _files(study / "report")
    page = files["report.html"].decode()
    for words in AWKWARD[0], "never acted", "<i>Mind</i>", "not distinguishable", "my study (1)/runs/run0018":
        assert words in done.stdout
        assert html.escape(words) in page
    assert not re.search(r"<(script|i|b)>|(src|href)=\"(?!data:|#)", page)
    assert all(re.fullmatch(r"(figures/|tables/)?[a-z0-9.-]+", name) for name in files)
    for name in "across-tasks", "best-so-far", "thirds", "trials", "speed-up", "critical-difference":
        assert files[f"figures/1-2-tasks-small-space-{name}.png"].startswith(b"\x89PNG")
        assert files[f"figures/1-2-tasks-small-space-{name}.pdf"].startswith(b"%PDF")
    assert page.count("<img") == sum(name.endswith(".png") for name in files)
    assert {f"tables/1-2-tasks-small-space-tests.{kind}" for kind in ("md", "csv", "tex")} <= files.keys()
    for private in str(tmp_path), "/home/someone", "CreationDate":
        assert not [name for name, content in files.items() if private.encode() in content]


def test_a_single_run_gives_the_same_bytes_whenever_it_is_redrawn(write_run, monkeypatch):
    run = write_run("asha", 0, [(1, 3), (2, 2)])
    own = _files(run)
    made = hpobench.report(run)
    first = _files(run)
    assert made.page == run / "report" / "report.html"
    assert "asha ends with a loss of 2." in made.verdict
    assert "report/figures/2-asha-seed0-timeline.png" in first
    monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(time.time()) + 10**6))
    with matplotlib.rc_context({"lines.linewidth": 9, "font.size": 20}):
        hpobench.report(run)
    assert _files(run) == first
    assert own.items() <= first.items()


def test_runs_that_all_tie_at_zero(write_run, runs):
    for method in "random", "asha":
        for seed in range(3):
            write_run(method, seed, [(0, 0.0)] * 12, {"table": {"best": 0, "worst": 0}})
    verdict = hpobench.report(runs).verdict
    assert "not distinguishable in speed from random: speed-up 1.00x" in verdict
    assert "nan" not in verdict


def test_many_tasks_and_many_comparisons_draw_few_figures(write_run, runs, monkeypatch):
    panels = {}
    monkeypatch.setattr(
        sections.Section,
        "show",
        lambda self, name, _, figure, __: panels.update({(self.title, name): figure.axes}),
    )
    for number in range(30):
        write_run("a", 0, [(1, 2)], {"config.budget.workers": number + 2})
        write_run("a", 0, [(1, 2)], {"config.task_name": f"task{number}"})
    page = hpobench.report(runs).page.read_text()
    curves = [len(axes) for (_, name), axes in panels.items() if name == "best-so-far"]
    assert curves == [sections.MOST_TASKS_DRAWN] + [1] * (report.MOST_COMPARISONS_DRAWN - 1)
    assert page.count("largest comparisons are drawn") == 31 - report.MOST_COMPARISONS_DRAWN
    assert "task29" in page


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Give the folder of a run"),
        (["nowhere"], "nowhere is not a folder"),
        (["empty"], "There is no run.json"),
        (["cut"], "No run is complete"),
        (["runs", "ot=x"], "Did you mean out?"),
        (["runs", "out="], "out= needs a value"),
        (["runs", "baseline=ashaa"], "Did you mean asha?"),
    ],
)
def test_bad_input(cli, write_run, tmp_path, words, message):
    write_run("asha", 0, [(1, 2)])
    write_run("asha", 0, [(1, 2)], {"complete": False}, folder=tmp_path / "cut")
    (tmp_path / "empty").mkdir()
    done = cli("report", *words)
    assert done.returncode == 2
    assert message in done.stderr
    assert not list(tmp_path.rglob("report"))


@pytest.mark.slow
def test_real_runs(command, tmp_path):
    task = "task=pydocs", "budget=smoke"
    search = "backend=sim", "budget.time_s=0.5", "method=random,pbt", "seed=0,1"
    assert command("run", "-m", *task, *search, "out=all/search").returncode == 0
    assert command("train", *task, "out=all/default").returncode == 0
    done = command("report", "all")
    assert "2 methods, 1 task, 2 seeds" in done.stdout
    assert "default configuration reaches" in done.stdout
    drawn = {path.stem.rpartition("-")[2] for path in (tmp_path / "all/report/figures").glob("*-pbt-*.png")}
    assert drawn == {"timeline", "importance", "lineage", "schedule"}
