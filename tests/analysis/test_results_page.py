import re
import shutil

import pytest

from experiments import claims, figures

SEEDS = range(10)


@pytest.fixture
def race(write_run, findings):
    """Each method reaches its loss at its time, with a little noise that no two seeds share."""

    def run(methods, changes=lambda _: {}, seeds=SEEDS):
        for place, (name, (time_s, loss)) in enumerate(methods.items()):
            for seed in seeds:
                noise = ((seed * 7 + place * 3) % 10) / 100
                results = [(0.1, 99), (time_s + noise, loss + noise)]
                write_run(name.split()[0], seed, results, changes(name))
        return findings()

    return run


SLOW, FAST, NEVER = (7, 5), (1, 1), (8, 9)


@pytest.mark.parametrize(
    ("rivals", "seeds", "outcome"),
    [
        ({"asha": FAST, "bohb": FAST}, SEEDS, claims.AGREES),
        ({"asha": FAST, "bohb": SLOW}, SEEDS, claims.PARTLY),
        ({"bohb": SLOW}, SEEDS, claims.UNDECIDED),
        ({"asha": FAST, "bohb": NEVER}, range(20), claims.DISAGREES),
        ({"asha": FAST}, range(3), claims.TOO_FEW),
    ],
)
def test_random_is_slowest(race, rivals, seeds, outcome):
    assert claims.random_is_slowest(race({"random": SLOW} | rivals, seeds=seeds)).outcome == outcome


def test_early_stopping_is_judged_against_the_same_searcher_without_it(race):
    found = race({"random": SLOW, "asha": FAST, "bayesopt": FAST, "bayesopt_asha": (3, 3)}, seeds=range(30))
    evidence = claims.early_stopping_matters(found)
    assert re.search("asha over random .*, faster; bayesopt_asha over bayesopt .*, slower", evidence.text)
    assert evidence.outcome == claims.DISAGREES


@pytest.mark.parametrize(("bohb", "outcome"), [((4, 4), claims.AGREES), (FAST, claims.DISAGREES)])
def test_competitive(race, bohb, outcome):
    assert (
        claims.recommended_are_competitive(race({"random": SLOW, "asha": (3, 3), "bohb": bohb})).outcome
        == outcome
    )


def _settings(name):
    _, grace_period, reduction_factor = name.split()
    return {
        "config.method.grace_period": int(grace_period),
        "config.method.reduction_factor": int(reduction_factor),
        "config.space.n_layer": {"type": "int", "low": 1, "high": 4},
    }


@pytest.mark.parametrize(
    ("best", "outcomes"),
    [
        ("asha 1 4", [claims.DISAGREES, claims.AGREES, claims.AGREES]),
        ("asha 2 2", [claims.DISAGREES, claims.DISAGREES, claims.DISAGREES]),
        (None, [claims.AGREES, claims.UNDECIDED, claims.UNDECIDED]),
    ],
)
def test_claims_about_settings(race, best, outcomes):
    names = "asha 1 2", "asha 1 4", "asha 2 2", "asha 2 4"
    found = race({name: FAST if name == best else SLOW for name in names}, _settings)
    judges = claims.settings_matter_little, claims.grace_period_1_is_best, claims.high_reduction_suits_large
    assert [judge(found).outcome for judge in judges] == outcomes


def test_the_page_and_figures_follow_the_studies(write_study, tmp_path):
    page = shutil.copy(figures.ROOT / "docs" / "results.md", tmp_path)
    arguments = ["--results", str(tmp_path), "--page", page, "--jobs", "1"]
    figures.main(arguments)
    empty = (tmp_path / "results.md").read_text()
    assert "`main` has not been run." in empty
    assert "Our evidence" not in empty

    main = [({}, (m, seed, [(t + seed / 10, t)])) for seed in SEEDS for m, t in (("random", 6), ("asha", 1))]
    write_study(tmp_path / "studies" / "main", [*main, ({}, ("pbt", 0, [(1, 0)], {"complete": False}))])
    live = [
        ({}, ("asha", seed, [(1, 5 + seed), (8, last + seed)], {"clock": clock}))
        for seed in (0, 1)
        for clock, last in (("wall", 1), ("virtual", 3))
    ]
    write_study(tmp_path / "studies" / "live", live)
    figures.main(arguments)
    text = (tmp_path / "results.md").read_text()
    assert "| main | 20 runs finished, 1 not | 2 methods, 1 task, 10 seeds |" in text
    assert f"asha over random {6.45 / 1.45:.2f}x" in text
    assert "**Our evidence: agrees (1 of 1 comparison).**" in text
    assert "`gpt-tables`, `lcbench` and `taskset` have not been run." in text
    assert "| asha | 2/3 | 5.500 | 0.7071 | 5.500 | 0.7071 | yes |" in text
    assert "| asha | end | 1.500 | 0.7071 | 3.500 | 0.7071 | no |" in text
    assert "![main](figures/main.png)" in text
    assert (tmp_path / "figures" / "main.png").exists()

    shutil.rmtree(tmp_path / "studies")
    figures.main(arguments)
    assert (tmp_path / "results.md").read_text() == empty
    assert not list((tmp_path / "figures").iterdir())
