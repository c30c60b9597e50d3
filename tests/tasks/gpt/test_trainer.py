import gc
import io
import math
import pickle
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
import torch

from experiments.speed.plain_gpt import PlainGPT
from hpobench.tasks.gpt import trainer as trainer_module
from hpobench.tasks.gpt.corpus import Corpus
from hpobench.tasks.gpt.cpu_runtime import has_native_bf16
from hpobench.tasks.gpt.settings import TrainerSettings
from hpobench.tasks.gpt.trainer import Trainer, resolve_precision

ROOT = Path(__file__).parents[3]
both_precisions = pytest.mark.parametrize("precision", ["bf16", "fp32"])


@pytest.fixture
def build(short_corpus, tiny_params):
    def build(seed=0, params=None, corpus=short_corpus, **settings):
        return Trainer(corpus, tiny_params | (params or {}), seed, TrainerSettings(**settings))

    return build


def run_python(code, argument):
    done = subprocess.run(
        [sys.executable, "-c", code],
        input=pickle.dumps(argument),
        cwd=ROOT,
        stdout=subprocess.PIPE,
        check=True,
    )
    return done.stdout.decode()


@both_precisions
def test_training_learns_what_only_context_can_tell(build, precision):
    corpus = Corpus.from_text("aabb" * 500)  # the latest character alone says nothing about the next
    trainer = build(corpus=corpus, precision=precision, params={"lr": 1e-2, "dropout": 0.1})
    assert trainer.evaluate() > 0.6
    assert trainer.advance(200) < 0.3


@both_precisions
def test_losses_ignore_how_steps_are_split_and_scored(build, precision):
    settings = {"precision": precision, "warmup_steps": 3, "cosine_steps": 8, "eval_chars": 300}
    split = build(**settings)
    split.advance(1)
    split.evaluate(whole=True)
    split.advance(0)
    split.advance(3)
    assert split.advance(5) == build(**settings).advance(9)


@both_precisions
def test_a_restored_trainer_continues_to_the_same_bits(build, precision):
    settings = {"precision": precision, "cosine_steps": 12, "clip": 1.0}
    original = build(**settings)
    saved_loss = original.advance(5)
    state = original.state_dict()
    pickled = pickle.dumps(state)
    expected = [original.advance(3), original.advance(4)]
    for source in (state, pickle.loads(pickled)):
        restored = build(seed=1, **settings)
        restored.load_state_dict(source)
        assert restored.evaluate() == saved_loss
        assert [restored.advance(3), restored.advance(4)] == expected
    assert pickle.dumps(state) == pickled


@pytest.mark.parametrize(
    "change",
    [
        {"lr": 1e-2},
        {"beta1": 0.5},
        {"beta2": 0.5},
        {"eps": 1e-3},
        {"weight_decay": 1},
        {"dropout": 0.4},
        {"batch_size": 8},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_mutated_hyperparameter_survives_loading_and_takes_effect(build, tiny_params, change):
    donor, heir = build(), build(params=change)
    donor.train(3)
    heir.load_state_dict(donor.state_dict())
    assert heir.advance(3) != donor.advance(3)
    assert heir.hyperparameters() == tiny_params | change


def test_a_state_of_another_shape_is_refused(build):
    with pytest.raises(ValueError, match="n_head"):
        build(params={"n_head": 1}).load_state_dict(build().state_dict())


def test_the_schedule_sets_the_rate_of_each_step(build):
    assert build(warmup_steps=1, params={"lr": 2e-2}).advance(1) == build(params={"lr": 1e-2}).advance(1)


def test_streams_are_separate_and_global_state_is_left_alone(build):
    before = torch.get_rng_state(), pickle.dumps(np.random.get_state())
    with_dropout, without = build(), build(params={"dropout": 0.0})
    assert with_dropout.evaluate() == without.evaluate() != build(seed=1).evaluate()
    with_dropout.train(2)
    without.train(2)
    streams = [pickle.dumps(trainer.state_dict()["batch_stream"]) for trainer in (with_dropout, without)]
    assert streams[0] == streams[1]
    assert torch.equal(torch.get_rng_state(), before[0])
    assert pickle.dumps(np.random.get_state()) == before[1]
    assert math.ulp(0.0) * 2 > 0, "denormals are still being flushed"


def test_a_seed_gives_the_same_bits_in_another_process(build, short_corpus, tiny_params):
    code = """
import pickle, sys, torch
from hpobench.tasks.gpt.trainer import Trainer
torch.set_num_threads(1)
print(Trainer(*pickle.load(sys.stdin.buffer)).advance(6))
"""
    assert float(run_python(code, (short_corpus, tiny_params, 7, TrainerSettings()))) == build(7).advance(6)


def test_saved_weights_give_the_same_loss_in_a_plain_gpt(build, short_corpus, tiny_params):
    text = short_corpus.val[: 1 + 40 * tiny_params["block_size"]]
    corpus = Corpus(short_corpus.train, text, short_corpus.vocabulary, "")
    trainer = build(corpus=corpus, precision="fp32", eval_chars=50)
    subset_loss = trainer.advance(20)
    file = io.BytesIO()
    torch.save(trainer.weights(), file)
    file.seek(0)
    plain = PlainGPT(len(corpus.vocabulary), tiny_params).eval()
    plain.load_state_dict(torch.load(file, weights_only=True))
    tokens = torch.from_numpy(text.astype(np.int64))
    expected = plain(tokens[:-1].view(40, -1), tokens[1:].view(40, -1)).item()
    assert trainer.evaluate(whole=True) == pytest.approx(expected, rel=1e-5)
    assert subset_loss != pytest.approx(expected, rel=1e-5)


@both_precisions
def test_divergence_is_returned_not_raised(build, precision):
    assert not math.isfinite(build(precision=precision, params={"lr": 1e30}).advance(5))


@pytest.mark.parametrize("dtype", [np.uint16, np.uint32])
def test_wide_read_only_tokens_one_longer_than_a_block(build, tiny_params, dtype):
    text = (np.arange(tiny_params["block_size"] + 1) * 15).astype(dtype)
    text.flags.writeable = False
    trainer = build(corpus=Corpus(text, text, "".join(map(chr, range(300))), ""))
    assert trainer.evaluate() - 0.5 > trainer.advance(20)


@pytest.mark.parametrize(("native", "expected"), [(True, "bf16"), (False, "fp32")])
def test_auto_precision_follows_the_hardware(monkeypatch, build, native, expected):
    monkeypatch.setattr(trainer_module, "has_native_bf16", lambda: native)
    assert build().precision == expected
    assert resolve_precision(TrainerSettings(precision="fp32")) == "fp32"


def test_a_finished_trainer_frees_its_buffers_without_the_garbage_collector(build):
    gc.disable()
    try:
        trainer = build()
        trainer.advance(1)
        (recorded,) = trainer._engine._passes.values()
        references = [weakref.ref(recorded._forward[0]), weakref.ref(trainer._model)]
        del trainer, recorded
        assert [reference() for reference in references] == [None, None]
    finally:
        gc.enable()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stays_flat_over_many_shapes():
    code = """
import torch
from experiments.speed.trainer_workloads import SCALES, read_corpus
from hpobench.tasks.gpt.settings import TrainerSettings
from hpobench.tasks.gpt.trainer import Trainer
torch.set_num_threads(1)
for params in SCALES["laptop"].draw(400, seed=0):
    Trainer(read_corpus(None), params, 0, TrainerSettings(eval_chars=8192)).advance(1)
    print(next(line for line in open("/proc/self/status") if line.startswith("VmRSS")).split()[1])
"""
    megabytes = [int(line) / 1024 for line in run_python(code, None).split()]
    # Freed buffers stay with the allocator, and are twice as large in fp32.
    assert megabytes[-1] - megabytes[100] < (60 if has_native_bf16() else 120)
    assert max(megabytes) < 1000
