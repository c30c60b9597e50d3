"""Both engines against the plain fp32 GPT, which shares no code with them."""

import numpy as np
import pytest
import torch

from experiments.speed.plain_gpt import PlainGPT
from hpobench.tasks.gpt.cpu_dropout import WordDropout
from hpobench.tasks.gpt.cpu_engine import CpuEngine
from hpobench.tasks.gpt.gpu_engine import GpuEngine
from hpobench.tasks.gpt.model import GPT, Shape
from hpobench.tasks.gpt.optimiser import AdamW

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
ENGINES = [(CpuEngine, "cpu"), (GpuEngine, "cpu"), pytest.param(GpuEngine, "cuda:0", marks=needs_gpu)]
TEXT = np.random.default_rng(0).integers(37, size=500).astype(np.uint8)


def build(shape, dtype=torch.float32, device="cpu", attention_gain=1.0):
    """A model and its reference, with weights large and uneven enough that every term matters."""
    model = GPT(shape, 0, torch.device(device), dtype)
    generator = torch.Generator().manual_seed(1)
    weights = model.named(model.master)
    for name, weight in weights.items():
        weight += (torch.randn(weight.shape, generator=generator) * shape.n_embd**-0.5).to(device)
        if "c_attn" in name:
            weight *= attention_gain
    model.refresh_working_copy()
    reference = PlainGPT(shape.vocabulary, vars(shape) | {"dropout": 0.0})
    reference.load_state_dict(weights | {"lm_head.weight": weights["transformer.wte.weight"]})
    return model, reference


def optimiser_for(model):
    return AdamW(model, 1e-2, 0.8, 0.95, 1e-4, 0.3, decay_matrices_only=True, clip=None)


def windows_at(starts, shape):
    windows = TEXT[starts[:, None] + np.arange(shape.block_size + 1)].astype(np.int64)
    return windows[:, :-1].copy(), windows[:, 1:].copy()


def assert_matches(engine, model, reference, batch_size, tolerance):
    starts = np.arange(batch_size) * 31
    inputs, targets = windows_at(starts, model.shape)
    expected = reference(torch.from_numpy(inputs), torch.from_numpy(targets))
    expected.backward()
    assert engine.score([(inputs, targets)]) / targets.size == pytest.approx(
        expected.item(), rel=tolerance / 4
    )
    engine.train(starts[None], [0.0])
    grads = model.named(model.master_grad.cpu())
    for name, weight in reference.named_parameters():
        assert (grads[name] - weight.grad).norm() < tolerance * weight.grad.norm(), name


@pytest.mark.parametrize(("engine_type", "device"), ENGINES)
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.06)])
@pytest.mark.parametrize(
    ("block_size", "n_layer", "n_head", "n_embd", "batch_size"),
    [(32, 2, 4, 32, 4), (23, 3, 3, 21, 5), (17, 1, 1, 19, 3), (9, 1, 16, 16, 1), (197, 2, 2, 18, 2)],
)
def test_loss_and_gradients_match_the_reference(
    engine_type, device, dtype, tolerance, block_size, n_layer, n_head, n_embd, batch_size
):
    model, reference = build(Shape(37, block_size, n_layer, n_head, n_embd), dtype, device)
    engine = engine_type(model, optimiser_for(model), TEXT, 0.0, np.random.SFC64(0))
    assert_matches(engine, model, reference, batch_size, tolerance)


def test_a_batch_in_uneven_pieces_gives_the_whole_gradient():
    model, reference = build(Shape(37, 16, 2, 2, 16))
    engine = CpuEngine(model, optimiser_for(model), TEXT, 0.0, np.random.SFC64(0))
    engine.most_windows = 3
    assert_matches(engine, model, reference, 7, 1e-4)


def test_scores_too_large_to_exponentiate_still_match():
    model, reference = build(Shape(37, 16, 1, 2, 16), attention_gain=8.0)
    assert_matches(
        CpuEngine(model, optimiser_for(model), TEXT, 0.0, np.random.SFC64(0)), model, reference, 4, 1e-3
    )


@pytest.mark.parametrize(("engine_type", "device"), ENGINES)
@pytest.mark.parametrize(("matrices_only", "clip"), [(True, None), (False, 0.5), (True, 1e3)])
def test_steps_match_torch_adamw(engine_type, device, matrices_only, clip):
    model, reference = build(Shape(37, 16, 2, 2, 16), device=device)
    optimiser = optimiser_for(model)
    optimiser.decay_matrices_only, optimiser.clip = matrices_only, clip
    groups = [
        {"params": [weight], "weight_decay": 0.0 if matrices_only and weight.dim() == 1 else 0.3}
        for weight in reference.parameters()
    ]
    stock = torch.optim.AdamW(groups, betas=(0.8, 0.95), eps=1e-4)
    starts, rates = np.random.default_rng(0).integers(400, size=(4, 3)), [0.01, 0.02, 0.005, 0.01]
    engine_type(model, optimiser, TEXT, 0.0, np.random.SFC64(0)).train(starts, rates)
    for batch, rate in zip(starts, rates, strict=True):
        reference(*map(torch.from_numpy, windows_at(batch, model.shape))).backward()
        if clip:
            torch.nn.utils.clip_grad_norm_(reference.parameters(), clip)
        for group in stock.param_groups:
            group["lr"] = rate
        stock.step()
        stock.zero_grad()
    weights = model.named(model.master.cpu())
    for name, weight in reference.named_parameters():
        torch.testing.assert_close(weights[name], weight.detach(), rtol=0, atol=5e-5)


def test_initial_weights_are_spread_like_the_reference():
    shape = Shape(65, 64, 3, 4, 96)
    model = GPT(shape, 0, torch.device("cpu"), torch.float32)
    weights = model.named(model.master)
    torch.manual_seed(0)
    for name, weight in PlainGPT(65, vars(shape) | {"dropout": 0.0}).named_parameters():
        assert weights[name].std().item() == pytest.approx(weight.std().item(), rel=0.05), name
        assert weights[name].mean().item() == pytest.approx(weight.mean().item(), abs=0.002), name


def test_dropout_gradients_match_the_reference_under_the_same_masks(monkeypatch):
    """Also shows that dropout acts at the reference's sites, and at no others."""
    masks = []
    words_for = WordDropout.words_for

    def recording(self, x):
        words, draw = words_for(self, x)

        def draw_and_record():
            draw()
            masks.append((words.numpy() >= -16384) / 0.75)  # the lowest quarter of int16 is dropped

        return words, draw_and_record

    def next_mask():
        return torch.from_numpy(masks.pop(0)).float()

    def dropout(x, *_):
        return x * next_mask().T.view(x.shape)

    def attention(query, key, value, **_):
        batch, heads, block, size = query.shape
        future = torch.ones(block, block, dtype=torch.bool).triu(1)
        weights = (query @ key.mT / size**0.5).masked_fill(future, -torch.inf).softmax(-1)
        return weights * next_mask().view(heads, batch, block, block).permute(1, 0, 3, 2) @ value

    monkeypatch.setattr(WordDropout, "words_for", recording)
    monkeypatch.setattr(torch.nn.functional, "dropout", dropout)
    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", attention)
    model, reference = build(Shape(37, 11, 2, 3, 15))
    starts = np.array([3, 90, 200, 311])
    engine = CpuEngine(model, optimiser_for(model), TEXT, 0.25, np.random.SFC64(0))
    engine.train(starts[None] + 1, [0.0])  # so that the step checked finds used buffers
    masks.clear()
    engine.train(starts[None], [0.0])
    reference(*map(torch.from_numpy, windows_at(starts, model.shape))).backward()
    assert not masks
    grads = model.named(model.master_grad)
    for name, weight in reference.named_parameters():
        assert (grads[name] - weight.grad).norm() < 1e-4 * weight.grad.norm(), name
