import numpy as np
import pytest
from scipy import stats

from hpobench.analysis import speed_up as speed_up_module
from hpobench.analysis.verdict import verdict


def test_speed_up_on_paper_counts_misses_with_the_whole_budget(write_run, findings):
    # The target is 2. Random search takes 4, 5 and 9 (a miss), and its rival 1, 2 and 9 (a miss).
    for seed, (theirs, ours) in enumerate([((4, 1), (1, 2)), ((5, 2), (2, 0)), ((1, 3), (1, 2.1))]):
        write_run("asha", seed, [ours])
        write_run("random", seed, [theirs])
    speed_up = findings().speed_ups["asha"]
    assert (speed_up.ratio, speed_up.share_of_budget) == pytest.approx((18 / 12, 4 / 9))
    assert (speed_up.missed, speed_up.runs) == (1, 3)


def test_tasks_combine_by_the_geometric_mean(write_run, findings):
    for task, ours_s in ("one", 1), ("two", 4):
        write_run("random", 0, [(8, 1)], {"config.task_name": task})
        write_run("asha", 0, [(ours_s, 1)], {"config.task_name": task})
    speed_up = findings().speed_ups["asha"]
    assert speed_up.ratio == pytest.approx((8 * 2) ** 0.5)
    assert np.isnan(speed_up.low)


def _search(generator, pace=1):
    return list(zip(np.arange(1, 31) * 0.3 / pace, generator.random(30).tolist(), strict=True))


@pytest.mark.parametrize("paired", [True, False])
def test_the_interval_agrees_with_scipys_bootstrap(write_run, findings, monkeypatch, paired):
    # At the usual number, the two bootstraps differ by several percent by chance.
    monkeypatch.setattr(speed_up_module, "RESAMPLES", 10_000)
    monkeypatch.setattr(speed_up_module, "_draws", speed_up_module._draws.__wrapped__)
    searches = [_search(np.random.default_rng(seed)) for seed in range(25)]
    searches += [_search(np.random.default_rng(seed + 25 * (not paired)), pace=2) for seed in range(25)]
    for seed in range(25):
        write_run("random", seed, searches[seed])
        write_run("asha", seed + 100 * (not paired), searches[25 + seed])
    times, losses = np.transpose(searches, (2, 0, 1))

    def ratio(theirs, ours):
        target = np.median(losses[theirs].min(axis=1))
        spent = np.where(losses <= target, times, 9).min(axis=1)
        return spent[theirs].mean() / spent[ours].mean()

    samples = np.arange(25), np.arange(25, 50)
    expected = stats.bootstrap(samples, ratio, paired=paired, method="percentile", n_resamples=10_000, rng=1)
    speed_up = findings().speed_ups["asha"]
    assert speed_up.ratio == pytest.approx(ratio(*samples))
    assert (speed_up.low, speed_up.high) == pytest.approx(tuple(expected.confidence_interval), rel=0.03)


def test_a_method_against_itself_on_other_seeds(write_run, findings):
    generator = np.random.default_rng(0)
    for seed in range(200):
        write_run("random" if seed < 100 else "again", seed, _search(generator))
    found = findings()
    speed_up = found.speed_ups["again"]
    assert speed_up.low < 1 < speed_up.high
    assert speed_up.ratio == pytest.approx(1, abs=0.15)
    assert all("not distinguishable" in sentence for sentence in verdict(found))
