import dataclasses
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from hpobench.core.errors import InputError
from hpobench.core.history import History
from hpobench.core.seeds import OwnGlobalRandomness
from hpobench.methods.transfer.scores import Scores
from hpobench.methods.transfer.tnp import training
from hpobench.methods.transfer.tnp.cache import cached_weights
from hpobench.methods.transfer.tnp.episodes import padded, tensor
from hpobench.methods.transfer.tnp.network import Network, Trust
from tests.methods.toy import Toy, bowl, cube, history_for, search

SWITCHES = ("transfer_parameters", "transfer_observations", "transfer_initial_points")
TUNED = {"fine_tuning_rate": 1e-3}


def trials_of(method="tnp", **settings):
    return search(method, Toy(cube(2)), trials=8, steps=1, workers=1, **settings).files["trials.csv"]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HPOBENCH_CACHE", str(tmp_path))
    return tmp_path / "tnp"


def test_with_every_switch_off_it_is_cnp():
    assert trials_of(**TUNED, **dict.fromkeys(SWITCHES, False)) == trials_of("cnp", **TUNED)


def test_every_switch_and_setting_has_an_effect():
    changes = [{switch: False} for switch in SWITCHES] + [{"attention": a} for a in ("rescaled", "literal")]
    changes += [{"neighbours": 5}, {"meta_rate": 0.1}, {"learning_rate": 0.02}, {"meta_iterations": 3}]
    changes += [{"width": 24}, {"batch_size": 3}, {"inner_steps": 2}, {"fine_tuning_rate": 0.02}, {}]
    assert len({trials_of(**TUNED | change) for change in changes}) == len(changes)


def test_the_similarity_can_come_from_meta_features():
    tasks = history_for(Toy(cube(2)).space).tasks
    described = tuple(dataclasses.replace(task, features={"rows": 10.0**n}) for n, task in enumerate(tasks))
    near_each = {
        trials_of(similarity="meta_features", history=History(described, {"rows": r})) for r in (1, 10)
    }
    assert len(near_each) == 2
    with pytest.raises(InputError, match="needs meta-features"):
        trials_of(similarity="meta_features")


def test_a_cold_a_warm_and_a_damaged_cache_give_the_same_run(cache, monkeypatch):
    cold = trials_of(**TUNED)
    stored = {path: path.read_bytes() for path in cache.glob("*.f32")}
    assert sorted(path.name.split("-")[0] for path in stored) == ["meta", "pretrained"]
    with monkeypatch.context() as patch:
        patch.delattr(training, "pretrain")
        patch.delattr(training, "meta_train")
        assert trials_of(**TUNED) == cold
    first, second = stored
    for damage in b"", stored[first][:-4] + b"\0\0\0\0", stored[second]:
        first.write_bytes(damage)
        assert trials_of(**TUNED) == cold
        assert first.read_bytes() == stored[first]


def test_a_cache_that_cant_be_written_is_done_without(cache):
    cache.write_text("a file in the folder's place")
    assert cached_weights("test", [], lambda: np.ones(2, np.float32)).tolist() == [1, 1]


def test_weights_that_several_want_at_once_are_trained_once(cache):
    trainings = []

    def train():
        trainings.append(np.linalg.eigvalsh(np.eye(300)).astype(np.float32))
        return trainings[-1]

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: cached_weights("test", [], train).sum(), range(4)))
    assert (len(trainings), results) == (1, [300] * 4)


def test_training_shows_progress_and_is_not_on_the_clock(cli, cache):
    words = [
        "task=table",
        "task.path=gpt-large",
        "method=tnp",
        "history.source=others",
        "budget.max_trials=5",
    ]
    done = cli("run", *words, "method.pretraining=3", "method.meta_iterations=1", "out=out")
    assert done.returncode == 0, done.stderr
    assert "Pre-training TNP: 0 of 3 steps" in done.stdout


def bowls(*signs_and_sizes):
    random = np.random.default_rng(0)
    points = (random.random((size, 2)) for _, size in signs_and_sizes)
    return [
        Scores.of(x, sign * np.array(list(map(bowl, x))))
        for x, (sign, _) in zip(points, signs_and_sizes, strict=True)
    ]


@pytest.fixture
def network():
    with OwnGlobalRandomness(0), torch.no_grad():
        yield Network(2, 16, 2, "additive")


def test_the_learned_similarity_tells_a_related_task_from_a_contrary_one(network):
    *past, target = bowls((1, 50), (-1, 30), (1, 10))
    x, y = tensor(target.points)[None], tensor(target.values)[None, None]
    nearby = network.nearby(network.encode_past(padded(past)), x)
    trust = network.trust(x[None], y, nearby[None], torch.ones(1, 1, 2, dtype=torch.bool), None)
    related, contrary = trust.similarity.ravel()
    assert related > 0.7 and contrary < -0.7


@pytest.mark.parametrize("attention", ["additive", "rescaled", "literal"])
def test_attention_is_one_softmax_over_every_past_point(network, attention):
    """The network adds it up task by task, with padding."""
    network.attention = attention
    *past, target = bowls((1, 7), (-1, 4), (1, 3))
    x, similarity = tensor(target.points)[None], torch.tensor([0.8, -0.3])
    encoded = network.encode_past(padded(past))
    trust = Trust(similarity[None, None], torch.zeros(1, 1), torch.ones(1, 1, 2, dtype=torch.bool), 4)
    real = encoded.past.real.ravel()
    logits = (network._queries(x, network._embed(x)[0], 1) @ encoded.keys.mT)[0][..., real]
    of_rows = similarity.repeat_interleave(torch.tensor([7, 4]))
    printed = torch.cat([of_rows, torch.ones(4)]).softmax(0)[:11]
    logits = {
        "additive": logits + 2 * (3 * network.log_sharpness).exp()[:, None, None] * of_rows,
        "rescaled": 15 * printed * logits,
        "literal": printed * logits,
    }[attention]
    expected = logits.softmax(-1) @ encoded.values[0].flatten(1, 2)[:, real, :-1]
    attended = network.attend_past(network.recall(encoded, x), trust)[0, 0]
    torch.testing.assert_close(attended, expected.transpose(0, 1).flatten(1), atol=1e-4, rtol=1e-4)
