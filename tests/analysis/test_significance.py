import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hpobench.analysis import significance
from hpobench.analysis.significance import critical_difference, holm
from hpobench.analysis.verdict import verdict


def _tests(**columns):
    return significance.Tests.of(pd.DataFrame({name: pd.Series(values) for name, values in columns.items()}))


def test_holm_on_paper():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == pytest.approx([1, 1])


def test_critical_difference_on_paper():
    # The studentised range of 4 groups is 3.633 at 5%: 3.633 / √2 * √(4 * 5 / (6 * 14)).
    assert critical_difference(4, 14) == pytest.approx(1.2535, abs=1e-3)


def test_paired_seeds_get_wilcoxons_test_and_holms_correction():
    a = np.arange(8.0) * 10
    gaps = np.arange(1, 9) / 10
    tests = _tests(a=a, b=a + gaps, c=a + gaps * [1, -1, 1, -1, -1, 1, -1, 1] / 2)
    ab, ac, _ = tests.pairs
    assert (ab.p, ab.p_holm, ab.winner) == (pytest.approx(2 / 2**8), pytest.approx(6 / 2**8), "a")
    assert ac.p == pytest.approx(stats.wilcoxon(a, tests.scores["c"]).pvalue)
    assert ac.winner is None


def test_pairs_with_the_control_are_a_family_of_their_own():
    scores = pd.DataFrame({name: np.arange(1, 9) * scale for scale, name in enumerate("abcde")})
    corrected = {pair[:2]: pair.p_holm * 2**7 for pair in significance.Tests.of(scores, control="b").pairs}
    assert corrected == pytest.approx({pair: 4 if "b" in pair else 6 for pair in corrected})
    assert len(corrected) == 10


def test_pairs_are_matched_by_seed_not_by_position():
    a = {seed: 100.0 * seed for seed in range(10)}
    (pair,) = _tests(a=a, b={seed: a[seed] - seed for seed in range(1, 10)}).pairs
    assert (pair.observations, pair.winner) == ("9 paired", "b")


def test_unpaired_seeds_get_mann_whitneys_test():
    (pair,) = _tests(a={0: 5, 1: 6, 2: 7, 3: 8}, b={3: 0, 4: 1, 5: 2, 6: 3, 7: 4}).pairs
    assert (pair.test, pair.p, pair.winner) == ("Mann-Whitney U", pytest.approx(2 / 126), "b")


@pytest.mark.parametrize("other_seeds", [range(8), range(8, 16)])
def test_ties_are_not_distinguishable(other_seeds):
    (pair,) = _tests(a=[1.0] * 8, b=dict.fromkeys(other_seeds, 1.0)).pairs
    assert (pair.p, pair.winner) == (1, None)


def test_ranks_and_cliques():
    noise = np.array([1.5, -1.5] * 5)
    drift = np.arange(10) / 100
    tests = _tests(c=2 + drift, a=np.zeros(10), b=1 + noise, d=9 + 2 * drift)
    assert tests.average_ranks().to_dict() == {"a": 1.5, "b": 2, "c": 2.5, "d": 4}
    tests.pairs = [
        pair._replace(p_holm=1) if "b" in pair[:2] and "d" not in pair[:2] else pair for pair in tests.pairs
    ]
    assert tests.cliques(list("abcd")) == [(0, 1), (1, 2)]


def _many_tasks(write_run, seeds, gap):
    """A seed's luck is the same on every task, as on a table whose tasks share their rows."""
    generator = np.random.default_rng(0)
    for method, shift in ("random", 0), ("asha", gap):
        for seed, luck in enumerate(seeds[method]):
            for task in range(12):
                loss = luck + shift + generator.normal(0, 0.01)
                write_run(method, seed, [(0.5, 20), (1, loss)], {"config.task_name": f"t{task}"})


@pytest.mark.parametrize(("gap", "winner"), [(0, None), (-10, "asha")])
def test_a_lucky_seed_is_no_difference_however_many_tasks_share_it(write_run, findings, gap, winner):
    _many_tasks(write_run, {"random": [1, 2, 3], "asha": [2, 3, -2]}, gap)
    tests = findings().final_tests
    (pair,) = tests.pairs
    assert pair.p == pytest.approx(2 / 2**12)
    assert pair.p_over_seeds == pytest.approx(stats.ttest_rel(*tests.seed_scores.to_numpy().T).pvalue)
    assert pair.winner == winner


def test_one_seed_on_many_tasks_shows_nothing_and_says_so(write_run, findings):
    _many_tasks(write_run, {"random": [1], "asha": [1]}, -5)
    sentences = verdict(findings())
    assert "not distinguishable from random" in sentences[0]
    assert sentences[-1].endswith("Run more seeds.")


@pytest.mark.parametrize(("seeds", "words"), [(5, "Run more seeds"), (6, "asha is faster than random")])
def test_the_verdict_claims_only_what_the_seeds_allow(write_run, findings, seeds, words):
    for seed in range(seeds):
        write_run("random", seed, [(8, 5 + seed)])
        write_run("asha", seed, [(1 + seed / 10, 1)])
    text = " ".join(verdict(findings()))
    assert words in text
    assert ("It is better than random" in text) == (seeds == 6)


def test_the_verdict_names_a_slower_method_and_a_baseline_that_is_not_random(write_run, findings):
    for seed in range(6):
        write_run("tpe", seed, [(1 + seed / 10, 1)])
        write_run("grid", seed, [(8, 5 + seed)])
    text = " ".join(verdict(findings()))
    assert "Speed-ups are over tpe, not over random search. grid is slower than tpe" in text
    assert "6 of 6 runs missed the target" in text
    assert "tpe is faster than grid" in " ".join(verdict(findings(baseline="grid")))
