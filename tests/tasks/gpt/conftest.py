import pytest
import torch

from hpobench.tasks.gpt.corpus import Corpus, pydocs


@pytest.fixture(autouse=True)
def one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def short_corpus():
    whole = pydocs()
    return Corpus(whole.train[:50_000], whole.val[:1_500], whole.vocabulary, whole.sha256)


@pytest.fixture
def tiny_params():
    return {
        "lr": 3e-3,
        "beta1": 0.9,
        "beta2": 0.99,
        "weight_decay": 0.01,
        "eps": 1e-8,
        "dropout": 0.2,
        "block_size": 19,
        "batch_size": 5,
        "n_layer": 2,
        "n_head": 3,
        "n_embd": 21,
    }
