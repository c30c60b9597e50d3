"""The studies' machinery, on made-up pools whose right answers are known."""

import json
import shutil

import numpy as np
import pytest

from experiments.meta import bandits, exploration, halving, prediction, q_learning, results, studies
from experiments.meta.pools import Pool, digest, mean_ranks
from experiments.page import Page
from hpobench.backends.threads import limited_threads
from hpobench.meta import get_context
from tests.meta.helpers import ROOT


def pool_of(number, good="SVC"):
    """One model is far better than the others. The test rows agree with the last round."""
    generator = np.random.default_rng(number)
    models = np.repeat(bandits.MODELS[:15], 8)
    errors = generator.uniform(0.4, 0.6, (120, 10)) - 0.3 * (models == good)[:, None]
    return Pool(f"set-{number}", f"family-{number // 2}", True, {}, models, errors, 1 - errors[:, -1])


def test_halving_is_the_supplements_listing():
    errors = pool_of(0).errors.round(2)
    drawn = np.random.default_rng(0).integers(120, size=(20, 128))
    for pipelines, survivor in zip(drawn.tolist(), halving.halve(errors, drawn)[-1], strict=True):
        for round_index in range(7):
            pipelines = sorted(pipelines, key=errors[:, round_index].__getitem__)[: len(pipelines) // 2]
        assert pipelines == [survivor]


def test_random_search_gets_halvings_budget_or_twice_that():
    errors, drawn = np.linspace(1, 0, 128)[:, None], np.arange(128)[None]
    assert halving.BUDGETS[-1] == 49.4
    assert [halving.search_at_random(errors, drawn, k * halving.BUDGETS)[-1, 0] + 1 for k in (1, 2)] == [
        49,
        99,
    ]


def test_higher_ranks_are_better_and_ties_share():
    assert mean_ranks(np.array([[0.9, 0.5], [0.1, 0.5], [0.5, 0.5]])).tolist() == [2.5, 1.5, 2.0]


def test_a_label_that_only_the_family_gives_away_is_not_predicted(monkeypatch):
    monkeypatch.setattr(prediction, "TREES", 10)
    generator, families = np.random.default_rng(0), np.repeat(np.arange(40), 4)
    features, labels = generator.random((40, 5))[families], (generator.random(40) < 0.5)[families]
    assert prediction.cross_validate(features, labels, families.tolist(), 1)[0].mean() < 0.7
    assert prediction.cross_validate(features, features[:, 0] < 0.5, families.tolist(), 1)[0].mean() > 0.85


def test_each_dataset_is_judged_once_by_an_agent_that_never_saw_its_family():
    pools = list(map(pool_of, range(20)))
    folds = list(exploration.folds_of(pools))
    assert sorted(pool.name for _, held in folds for pool in held) == sorted(pool.name for pool in pools)
    assert not any({p.family for p in known} & {p.family for p in held} for known, held in folds)


def test_a_pull_draws_from_its_arm_and_rewards_only_a_gain():
    pools = [pool_of(0), pool_of(1, good="LinearSVC")]
    searches = bandits.Bandits(pools, np.random.default_rng(0))
    assert searches.pull(np.array([1, 1])).tolist() == [0, 0]
    assert (searches.pull(np.array([0, 0])) > 0).tolist() == [True, False]
    assert [pool.models[at] for pool, at in zip(pools, searches.leaders, strict=True)] == ["SVC", "LinearSVC"]


def test_the_agent_and_epsilon_greedy_beat_random_search_where_they_should():
    with limited_threads(1):
        agent = q_learning.train(list(map(pool_of, range(4))), seed=0, generations=5)
    new = pool_of(9)
    learnt, greedy, random = (
        new.scores[bandits.play(policy, bandits.Bandits([new] * 100, np.random.default_rng(0)))].mean(axis=1)
        for policy in (agent.choose, bandits.epsilon_greedy, bandits.at_random)
    )
    assert learnt[4] > random[4] + 0.1
    assert greedy[-1] > random[-1]


def test_the_stored_outcomes_are_of_the_shipped_meta_dataset():
    source = digest(get_context())
    for name in studies.STUDIES:
        assert (
            json.loads((ROOT / "results" / "meta-studies" / f"{name}.json").read_text())["source"] == source
        )


def test_blocks_say_what_is_missing_or_out_of_date(tmp_path, stored):
    stored.rename(tmp_path / "meta")
    (tmp_path / "meta-studies").mkdir()
    shutil.copy(ROOT / "results" / "meta-studies" / "halving.json", tmp_path / "meta-studies")
    blocks = results.blocks(Page(tmp_path, tmp_path / "docs"))
    assert "| usable | 42 (87.5%) |" in blocks["meta-collection"]
    assert blocks["meta-prediction"] == "`prediction` has not been run.\n"
    assert blocks["meta-halving"].startswith("**The meta-dataset has changed")
    assert "![meta-halving](../figures/meta-halving.png)" in blocks["meta-halving"]
    assert {path.name for path in (tmp_path / "figures").iterdir()} == {
        "meta-halving.png",
        "meta-halving.pdf",
    }


@pytest.mark.slow
def test_the_halving_study_comes_out_as_stored(tmp_path):
    studies.main(["--studies", "halving", "--out", str(tmp_path)])
    new, old = (
        json.loads((f / "halving.json").read_text()) for f in (tmp_path, ROOT / "results" / "meta-studies")
    )
    assert new["methods"] == old["methods"]
