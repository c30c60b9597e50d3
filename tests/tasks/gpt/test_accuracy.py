import os
from pathlib import Path

import pytest

from experiments.accuracy.trainer import bf16_matches_fp32, recipe_reproduces
from experiments.speed.trainer_workloads import read_corpus
from hpobench.tasks.gpt.cpu_runtime import has_native_bf16

pytestmark = pytest.mark.slow


@pytest.fixture
def shakespeare():
    path = Path(os.environ.get("HPOBENCH_DATA", ""), "tiny_shakespeare.txt")
    if not path.is_file():
        pytest.skip("needs $HPOBENCH_DATA/tiny_shakespeare.txt")
    return read_corpus(path)


@pytest.mark.skipif(not has_native_bf16(), reason="this CPU has no bf16")
def test_bf16_ends_where_fp32_does(shakespeare):
    assert bf16_matches_fp32(shakespeare, "cpu")


def test_nanogpts_cpu_recipe_reaches_its_published_loss(shakespeare):
    assert recipe_reproduces(shakespeare, "cpu")
