"""What is particular to the GPU engine. Its arithmetic is checked in test_model.py."""

import numpy as np
import pytest
import torch

from experiments.speed.trainer_workloads import SCALES
from hpobench.tasks.gpt import gpu_engine
from hpobench.tasks.gpt import trainer as trainer_module
from hpobench.tasks.gpt.settings import TrainerSettings
from hpobench.tasks.gpt.trainer import Trainer

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def test_dropout_follows_the_trainers_stream_alone(monkeypatch, short_corpus, tiny_params):
    monkeypatch.setattr(trainer_module, "CpuEngine", gpu_engine.GpuEngine)
    original, restored, other_masks = (
        Trainer(short_corpus, tiny_params, 0, TrainerSettings()) for _ in range(3)
    )
    original.train(3)
    state = original.state_dict()
    expected = original.advance(3)
    global_state = torch.manual_seed(123).get_state()
    restored.load_state_dict(state)
    assert restored.advance(3) == expected
    assert torch.equal(torch.get_rng_state(), global_state)
    other_masks.load_state_dict(state | {"dropout_stream": np.random.SFC64(5).state})
    assert other_masks.advance(3) != expected


def test_the_text_is_copied_once_for_all_trials():
    text, cpu = np.array([1, 40_000], np.uint16), torch.device("cpu")
    assert gpu_engine._resident_copy(text, cpu) is gpu_engine._resident_copy(text, cpu)
    assert gpu_engine._resident_copy(text[::-1], cpu).tolist() == [40_000, 1]


@needs_gpu
def test_a_captured_step_trains_like_an_eager_one(short_corpus, tiny_params):
    losses = []
    for capture in (False, True):
        settings = TrainerSettings(
            device="cuda", precision="fp32", warmup_steps=20, clip=1.0, cuda_graph=capture
        )
        trainer = Trainer(short_corpus, tiny_params, 0, settings)
        trainer.train(10)
        state = trainer.state_dict()
        losses.append([trainer.advance(20)])
        trainer.load_state_dict(state)
        losses[-1].append(trainer.advance(20))
    assert np.ptp(losses) < 1e-4


@needs_gpu
@pytest.mark.parametrize("capture", [False, True])
def test_training_never_waits_for_the_gpu(short_corpus, tiny_params, capture):
    trainer = Trainer(
        short_corpus, tiny_params, 0, TrainerSettings(device="cuda", clip=1.0, cuda_graph=capture)
    )
    trainer.train(1)
    torch.cuda.set_sync_debug_mode("error")
    try:
        trainer.train(5)
    finally:
        torch.cuda.set_sync_debug_mode("default")


@needs_gpu
def test_a_state_moves_between_devices(short_corpus, tiny_params):
    cpu, gpu = (
        Trainer(short_corpus, tiny_params, 0, TrainerSettings(device=device, precision="fp32"))
        for device in ("cpu", "cuda")
    )
    for source, target in ((gpu, cpu), (cpu, gpu)):
        loss = source.advance(10)
        target.load_state_dict(source.state_dict())
        assert target.evaluate() == pytest.approx(loss, rel=1e-4)


@needs_gpu
@pytest.mark.parametrize("n_head", [1, 6])
def test_the_largest_shape_fits_24_gb(short_corpus, n_head):
    torch.cuda.reset_peak_memory_stats()
    Trainer(
        short_corpus, SCALES["paper"].largest() | {"n_head": n_head}, 0, TrainerSettings(device="cuda")
    ).advance(2)
    assert torch.cuda.max_memory_reserved() < 22e9  # the CUDA context needs some too
